//! Why an operation was refused.

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// The engine is unchanged after an error, and takes further calls.
#[derive(Debug)]
pub(crate) struct Error {
    pub(crate) code: Code,
    pub(crate) message: String,
}

/// The numbers are the statuses of the plain ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    BadRequest = 1,
    BadRules = 2,
    UnknownId = 3,
    OutOfOrder = 4,
}

impl Code {
    /// A message may quote its input, so it is masked like a report.
    pub(crate) fn because(self, reason: impl std::fmt::Display) -> Error {
        Error { code: self, message: diagnose_core::render::printable(&reason.to_string()) }
    }
}
