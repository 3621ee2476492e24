//! Runs the diagnosis engine in a wasmtime sandbox.
//!
//! The module imports nothing, so evidence cannot reach a file, a socket or a clock. A [`Sandbox`]
//! compiles it once and can be shared between threads. Each diagnosis gets a fresh instance, under
//! a memory cap and a deadline.
//!
//! ```no_run
//! use diagnose_host::{Options, Sandbox};
//!
//! let sandbox = Sandbox::new(&std::fs::read("diagnose.wasm")?)?;
//! let log = std::fs::File::open("agent.log")?;
//! let report = sandbox.start(&Options::default())?.source("agent.log", log)?.finish()?;
//! println!("{}", report.summary);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod instance;
mod options;
mod report;
mod sandbox;

pub use error::Error;
pub use options::{Cache, Format, Lang, Options, RulePack, Settings};
pub use report::{Check, Confidence, Evidence, Finding, Fix, Report, Severity, Symptom, Verdict};
pub use sandbox::{Diagnosis, Sandbox};

/// The version of the module's ABI that this crate speaks.
pub const ABI_VERSION: u32 = 1;
