//! Reads certificates, keys and checksums in the forms in which they arrive.

use super::{Block, Sink};

pub(super) fn read(_block: &Block, _sink: &mut Sink) {}
