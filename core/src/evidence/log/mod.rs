//! Log lines: found by their literals, peeled of their envelopes and tallied by shape.

mod clock;
pub(super) mod envelope;
pub(crate) mod grammar;
mod grams;
pub(crate) mod prefilter;
pub(super) mod record;
mod shape;
pub(super) mod sift;
pub(super) mod tally;
