//! What a Rancher agent was told.

use std::net::IpAddr;

use super::Fact;

/// An agent's settings, from its start-up banner, its pod's environment or its install command.
#[derive(Clone, Debug, Default)]
pub(crate) struct AgentSettings {
    pub(crate) server_url: Option<String>,
    /// `Some("")` if it is known to be unset.
    pub(crate) ca_checksum: Option<String>,
    /// The pod's address for the cluster agent, the node's for the node agent.
    pub(crate) address: Option<IpAddr>,
    pub(crate) is_cluster_agent: Option<bool>,
    /// The pod's name for the cluster agent, the node's for the node agent.
    pub(crate) node_name: Option<String>,
    pub(crate) strict: Option<bool>,
    pub(crate) is_rke1: Option<bool>,
}

impl AgentSettings {
    pub(crate) fn from_environment<'a>(
        variables: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let mut settings = Self::default();
        for (name, value) in variables {
            match name {
                "CATTLE_SERVER" => settings.server_url = Some(value.to_owned()),
                "CATTLE_CA_CHECKSUM" => settings.ca_checksum = Some(value.to_owned()),
                "CATTLE_ADDRESS" => settings.address = value.parse().ok(),
                "CATTLE_CLUSTER" => settings.is_cluster_agent = value.parse().ok(),
                "CATTLE_NODE_NAME" => settings.node_name = Some(value.to_owned()),
                "STRICT_VERIFY" | "CATTLE_AGENT_STRICT_VERIFY" => {
                    settings.strict = value.parse().ok();
                }
                "CATTLE_IS_RKE" => settings.is_rke1 = value.parse().ok(),
                _ => {}
            }
        }
        settings
    }
}

impl Fact for AgentSettings {}

/// The resolver file that an agent printed at start.
#[derive(Clone, Debug, Default)]
pub(crate) struct AgentResolver {
    pub(crate) nameservers: Vec<IpAddr>,
    pub(crate) search: Vec<String>,
    pub(crate) ndots: Option<u8>,
}

impl Fact for AgentResolver {}
