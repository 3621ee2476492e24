//! What a host can tell a diagnosis beside the evidence.

use jiff::Timestamp;
use serde::Deserialize;

use crate::lang::Lang;

/// The settings of one diagnosis. Start from [`Options::default`] and set what you need.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// The language of the report.
    pub lang: Lang,
    /// The present. Certificates are judged at this time when the evidence has none of its own.
    pub now: Option<Timestamp>,
    /// Leaves out log lines before this time.
    pub since: Option<Timestamp>,
    /// Leaves out log lines after this time.
    pub until: Option<Timestamp>,
    /// Ids of causes to keep out of the report.
    pub ignore: Vec<String>,
    /// The URL that agents dial, where the evidence does not show it.
    pub rancher_url: Option<String>,
    /// The CA that agents trust, as PEM.
    pub ca: Option<String>,
    /// The agents' `CATTLE_CA_CHECKSUM`.
    pub ca_checksum: Option<String>,
    /// The id or display name of the one cluster to look into, among those that Rancher manages.
    pub rancher_cluster: Option<String>,
}
