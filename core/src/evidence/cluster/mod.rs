//! Reads Kubernetes objects: JSON, YAML, `describe` and tables.

mod cells;
mod describe;
mod documents;
mod messages;
mod objects;
mod pods;
mod tables;
#[cfg(test)]
mod tests;
mod tree;

pub(super) use documents::Documents;

use super::{Block, Line, Sink, Statement, Tense};

/// Reads `describe` output and tables.
pub(super) fn read(block: &Block, sink: &mut Sink) {
    describe::read(block, sink);
    tables::read(block, sink);
}
