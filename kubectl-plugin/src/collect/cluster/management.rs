//! The cluster that Rancher runs in.

use anyhow::{Result, bail};
use futures_util::future::{OptionFuture, join, join_all, join3, join4, join5};
use serde_json::Value;

use super::api::Api;
use super::object::{self, condition, text};
use super::reader::Reader;
use super::resource::{
    CLUSTERS, CONTROL_PLANES, DEPLOYMENTS, FLEET_CLUSTERS, INGRESSES, MACHINES, PODS,
    PROVISIONING_CLUSTERS, SECRETS, SERVICES, SETTINGS,
};
use super::{CATTLE_SYSTEM, logs, platform, probe_pod};
use crate::collect::Piece;
use crate::output;

/// Read by name, because other settings hold credentials.
const SETTING_NAMES: [&str; 6] = [
    "cacerts",
    "agent-tls-mode",
    "internal-server-url",
    "internal-cacerts",
    "server-version",
    "install-uuid",
];
const CERTIFICATES: [&str; 3] = ["tls-rancher-ingress", "tls-ca", "tls-rancher"];

/// A machine's plan can take 100 KB, so they are read for this many troubled clusters at most.
const MOST_OPENED: usize = 25;

pub(super) struct Management {
    pub(super) pieces: Vec<Piece>,
    pub(super) server_url: Option<String>,
    /// The id and display name of each cluster; `None` if they could not all be listed.
    clusters: Option<Vec<(String, String)>>,
}

impl Management {
    fn knows(&self, wanted: &str) -> Option<bool> {
        Some(self.clusters.as_ref()?.iter().any(|(id, name)| id == wanted || name == wanted))
    }

    pub(super) fn require(&self, wanted: &str) -> Result<()> {
        const SHOWN: usize = 8;
        if self.knows(wanted) != Some(false) {
            return Ok(());
        }
        let mut names: Vec<_> = self.clusters.iter().flatten().map(|(_, name)| &**name).collect();
        names.sort_by_cached_key(|name| strsim::levenshtein(name, wanted));
        names.truncate(SHOWN);
        if names.is_empty() {
            bail!("Rancher has no cluster {wanted:?}, nor any other");
        }
        bail!("Rancher has no cluster {wanted:?}; the nearest names are {}", names.join(", "));
    }
}

/// Whether Rancher runs here. Its CRDs do not tell, since the agent installs them downstream too.
pub(super) async fn is_here(api: &Api, groups: &Value) -> bool {
    if SETTINGS.as_served(groups).is_none() {
        return false;
    }
    let get = async |path: String, name| api.get(&format!("{path}/{name}")).await.ok();
    let (service, setting, agent) = join3(
        get(SERVICES.within(CATTLE_SYSTEM).path(), "rancher"),
        get(SETTINGS.everywhere().path(), "server-url"),
        get(DEPLOYMENTS.within(CATTLE_SYSTEM).path(), "cattle-cluster-agent"),
    )
    .await;
    if service.is_some() && agent.is_some() {
        output::notice(
            "This cluster runs Rancher and is managed by another. To diagnose its own agent \
             instead, name the other Rancher's cluster with --management-context.",
        );
    }
    service.is_some() || (agent.is_none() && setting.as_ref().and_then(value).is_some())
}

/// `focus` is the id or name of the cluster to open; otherwise the troubled ones are.
pub(super) async fn read(api: &Api, groups: &Value, focus: Option<&str>) -> Management {
    let reader = Reader::new(api, "management");
    let (server_url, clusters, ..) = join5(
        reader.get(SETTINGS.everywhere().decisive(), "server-url"),
        fleet(&reader, groups, focus),
        rancher(&reader),
        join_all(SETTING_NAMES.map(|name| reader.get(SETTINGS.everywhere(), name))),
        platform::read(&reader),
    )
    .await;
    let server_url = server_url.as_ref().and_then(value).map(str::to_owned);
    Management { pieces: reader.finish(), server_url, clusters }
}

fn value(setting: &Value) -> Option<&str> {
    [text(setting, "/value"), text(setting, "/default")].into_iter().find(|it| !it.is_empty())
}

async fn rancher(reader: &Reader<'_>) {
    // An agent here answers to another Rancher, and would seem to dial the wrong URL.
    let is_agent = |pod: &Value| logs::CLUSTER_AGENT.has(pod) || logs::NODE_AGENT.has(pod);
    let pods = async {
        let mut candidates = Vec::new();
        let is_wanted = |pod: &Value| {
            let is_wanted = !is_agent(pod) && !probe_pod::is_probe(&pod["metadata"]["name"]);
            candidates.extend((is_wanted && logs::is_candidate(pod)).then(|| pod.clone()));
            is_wanted
        };
        reader.list(PODS.within(CATTLE_SYSTEM), is_wanted).await;
        logs::read(reader, &candidates).await;
    };
    join4(
        pods,
        reader.list(DEPLOYMENTS.within(CATTLE_SYSTEM), |it| !is_agent(&it["spec"]["template"])),
        reader.all(INGRESSES.within(CATTLE_SYSTEM)),
        join_all(CERTIFICATES.map(|name| reader.get(SECRETS.within(CATTLE_SYSTEM), name))),
    )
    .await;
}

async fn fleet(
    reader: &Reader<'_>,
    groups: &Value,
    focus: Option<&str>,
) -> Option<Vec<(String, String)>> {
    let mut clusters = Vec::new();
    let note_cluster = |cluster: &Value| {
        let (id, name) = (object::name(cluster), text(cluster, "/spec/displayName"));
        clusters.push((id.to_owned(), if name.is_empty() { id } else { name }.to_owned()));
        true
    };
    let others = [CONTROL_PLANES, FLEET_CLUSTERS].into_iter().filter_map(|it| it.as_served(groups));
    let (is_whole, ..) = join3(
        reader.list(CLUSTERS.everywhere().decisive(), note_cluster),
        provisioning(reader, groups, focus),
        join_all(others.map(|resource| reader.all(resource.everywhere()))),
    )
    .await;
    is_whole.then_some(clusters)
}

async fn provisioning(reader: &Reader<'_>, groups: &Value, focus: Option<&str>) {
    let Some(resource) = PROVISIONING_CLUSTERS.as_served(groups) else { return };
    let mut opened = Vec::new();
    let note_cluster = |cluster: &Value| {
        let name = object::name(cluster);
        let is_troubled = ["Ready", "Provisioned", "Updated"]
            .into_iter()
            .any(|kind| condition(cluster, kind) == Some(false));
        let is_focus = |focus| [name, text(cluster, "/status/clusterName")].contains(&focus);
        if focus.map_or(is_troubled, is_focus) {
            opened.push(name.to_owned());
        }
        true
    };
    reader.list(resource.everywhere(), note_cluster).await;
    if opened.is_empty() {
        return;
    }
    if opened.len() > MOST_OPENED {
        let rest = opened.split_off(MOST_OPENED).len();
        let reason =
            format!("the machines of {rest} more clusters; open one with --rancher-cluster");
        reader.lose("machines.others.json", &reason, false);
    }
    let names = opened.join(",");
    let of_machines = format!("cluster.x-k8s.io/cluster-name in ({names})");
    let of_plans = format!("rke.cattle.io/cluster-name in ({names})");
    let machines = MACHINES.as_served(groups).map(|it| it.everywhere().labels(&of_machines));
    let plans = SECRETS.everywhere().labels(&of_plans).fields("type=rke.cattle.io/machine-plan");
    join(OptionFuture::from(machines.map(|query| reader.all(query))), reader.all(plans)).await;
}
