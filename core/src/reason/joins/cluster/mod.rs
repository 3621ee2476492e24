//! What Kubernetes objects prove.

use super::{Case, Claims};

pub(super) fn join(_case: &Case<'_>, _claims: &mut Claims) {}

/// Records what the objects show to be working or failing. Runs before messages are judged, so that
/// state can end them; `case.events` is not to be used yet.
pub(in crate::reason) fn health(_case: &Case<'_>, _claims: &mut Claims) {}
