//! The clusters that a Rancher manages, as a report shows them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A cluster as Rancher sees it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ManagedCluster {
    /// Rancher's id, such as `c-m-7hx2bd4k`.
    pub id: String,
    /// The display name.
    pub name: String,
    /// Whether it is connected and ready.
    pub healthy: bool,
    /// Its state in a few words.
    pub state: String,
    /// When it entered that state.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::report::time::Time>"))]
    pub since: Option<Timestamp>,
}

/// Managed clusters that broke for one reason or at one moment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Incident {
    /// What they have in common.
    pub title: String,
    /// What that suggests, and what the healthy clusters rule out.
    pub explanation: String,
    /// When it began.
    #[cfg_attr(feature = "schema", schemars(with = "Option<crate::report::time::Time>"))]
    pub since: Option<Timestamp>,
    /// The display names of the clusters.
    pub clusters: Vec<String>,
}
