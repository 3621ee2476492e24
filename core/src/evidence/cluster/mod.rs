//! Reads Kubernetes objects: JSON, YAML, `describe` and tables.

use super::{Block, Line, Sink};

/// Reads `describe` output and tables.
pub(super) fn read(_block: &Block, _sink: &mut Sink) {}

/// Reads JSON and YAML objects line by line, since a list can be larger than any block.
#[derive(Default)]
pub(super) struct Documents {}

impl Documents {
    /// Sees each line that is not a log line before any other reader, and claims those it takes.
    pub(super) fn offer(&mut self, _line: Line<'_>, _sink: &mut Sink) {}

    /// A prompt, a fence, a log line or the end of the source ends any open document.
    pub(super) fn close(&mut self, _sink: &mut Sink) {}
}
