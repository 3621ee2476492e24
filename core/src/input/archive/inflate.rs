//! Deflate, within the budget.

use flate2::{Decompress, FlushDecompress, Status};

use super::corrupt;
use crate::input::Loss;
use crate::input::source::Context;

const STEP: usize = 64 << 10;

pub(super) struct Inflater {
    pub(super) stream: Decompress,
    output: Vec<u8>,
}

impl Inflater {
    pub(super) fn new(stream: Decompress) -> Self {
        Self { stream, output: vec![0; STEP] }
    }

    /// Consumes `bytes` up to the end of the stream, and tells whether that came. `emit` tells
    /// whether it wants more.
    pub(super) fn push(
        &mut self,
        bytes: &mut &[u8],
        context: &mut Context<'_>,
        mut emit: impl FnMut(&[u8], &mut Context<'_>) -> bool,
    ) -> Result<bool, Loss> {
        loop {
            let (read, written) = (self.stream.total_in(), self.stream.total_out());
            let status = self.stream.decompress(bytes, &mut self.output, FlushDecompress::None);
            let read = usize::try_from(self.stream.total_in() - read).unwrap_or(bytes.len());
            let written = usize::try_from(self.stream.total_out() - written).unwrap_or(0);
            *bytes = &bytes[read..];
            let wants_more = emit(&self.output[..written], context);
            context.budget.spend(written)?;
            match status {
                Ok(Status::StreamEnd) => return Ok(true),
                Ok(_) if !wants_more || (read == 0 && written == 0) => return Ok(false),
                Ok(_) => {}
                Err(_) => return Err(corrupt()),
            }
        }
    }
}
