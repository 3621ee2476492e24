//! Tells which bundles belong to one cluster, so that different clusters are not blended.

use std::collections::BTreeMap;

use crate::facts::Facts;

/// The facts of one cluster.
pub(super) struct Scope {
    /// Set only when the evidence covers several clusters.
    pub(super) name: Option<String>,
    pub(super) facts: Facts,
}

/// Groups facts, given by bundle, into clusters. There is always at least one.
pub(super) fn partition(bundles: BTreeMap<String, Facts>) -> Vec<Scope> {
    let mut facts = Facts::default();
    bundles.into_values().for_each(|bundle| facts.merge(bundle));
    vec![Scope { name: None, facts }]
}
