//! Reads configuration files and install commands.

use super::{Block, Sink};

pub(super) fn read(_block: &Block, _sink: &mut Sink) {}
