//! Reasoning across facts, a file a topic.

pub(super) mod certificates;
pub(super) mod cluster;
pub(super) mod host;

use super::{Case, Claim, Claims, Health};

/// Runs after the catalog's signatures, whose claims a join may strengthen or rule out.
pub(super) fn run(case: &Case<'_>, claims: &mut Claims) {
    cluster::join(case, claims);
    certificates::join(case, claims);
    host::join(case, claims);
}
