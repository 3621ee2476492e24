//! The diagnosis engine as WebAssembly.
//!
//! `engine` holds every operation. The crate exports them in one of two ways: to JavaScript with
//! the `browser` feature, and else through a plain ABI that needs no imports. `docs/embedding.md`
//! describes both.

#[cfg(not(feature = "browser"))]
mod abi;
#[cfg(feature = "browser")]
mod browser;
mod engine;
mod error;
mod request;
