//! What the certificates prove.

use super::{Case, Claims};

pub(super) fn join(_case: &Case<'_>, _claims: &mut Claims) {}
