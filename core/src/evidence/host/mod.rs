//! Reads the output of commands that show the state of a machine.

use super::{Block, Sink};

pub(super) fn read(_block: &Block, _sink: &mut Sink) {}
