//! All that can go wrong.

use std::time::Duration;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a call failed. The [`Sandbox`](crate::Sandbox) takes further calls after any of these.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// wasmtime or its cache cannot be set up on this machine.
    #[error("cannot set up wasmtime: {0}")]
    Setup(String),
    /// The bytes are not WebAssembly, or are some other module.
    #[error("not a diagnose module: {0}")]
    NotAModule(String),
    /// The module speaks another version of the ABI.
    #[error("the module has ABI version {found}, and this host needs {}", crate::ABI_VERSION)]
    AbiVersion {
        /// The module's version.
        found: u32,
    },
    /// The module crashed.
    #[error("the module trapped: {0}")]
    Trap(String),
    /// The work outlasted [`Settings::deadline`](crate::Settings::deadline).
    #[error("the module did not finish within {0:?}")]
    Deadline(Duration),
    /// The module outgrew [`Settings::memory_cap`](crate::Settings::memory_cap).
    #[error("the module needs more than {0} bytes of memory")]
    MemoryCap(usize),
    /// The module answered with something that the ABI does not allow.
    #[error("the module broke the ABI: {0}")]
    BadAnswer(String),
    /// An option is not valid.
    #[error("bad request: {0}")]
    BadRequest(String),
    /// A rule pack is not valid. The message has its line and a remedy.
    #[error("{0}")]
    BadRules(String),
    /// The catalog has no cause of that id. The message has the nearest ids.
    #[error("{0}")]
    UnknownId(String),
    /// The caller's reader or writer failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    /// The error for a status other than 0.
    pub(crate) fn refusal(status: u32, message: &[u8]) -> Self {
        let message = String::from_utf8_lossy(message).into_owned();
        match status {
            1 => Self::BadRequest(message),
            2 => Self::BadRules(message),
            3 => Self::UnknownId(message),
            _ => Self::BadAnswer(format!("status {status}: {message}")),
        }
    }

    /// The error for a call that did not return. The limits stop a module with our own errors.
    pub(crate) fn stopped(error: wasmtime::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::Trap(error.root_cause().to_string()))
    }

    pub(crate) fn bad_answer(reason: impl std::fmt::Display) -> Self {
        Self::BadAnswer(reason.to_string())
    }

    pub(crate) fn not_a_module(reason: impl std::fmt::Display) -> Self {
        Self::NotAModule(format!("{reason:#}"))
    }

    pub(crate) fn setup(reason: impl std::fmt::Display) -> Self {
        Self::Setup(format!("{reason:#}"))
    }
}
