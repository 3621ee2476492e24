//! The engine in a sandbox.
