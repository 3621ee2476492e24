//! Evidence that exists but could not be read.

use crate::lang::Phrase;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LossKind {
    /// Passed over on purpose, such as a binary file.
    Skipped,
    /// The collector found nothing to collect, or failed.
    NotCollected,
    /// Read in part: damaged, or past a limit.
    CutShort,
    /// The collector lacked the right to read it.
    Denied,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loss {
    pub(crate) kind: LossKind,
    pub(crate) reason: Phrase,
    /// What was lost could have decided the matter, so finding nothing is not "no fault found".
    pub(crate) decisive: bool,
}
