//! Evidence in, report out, through the public API.

mod fleet;
mod host;
mod objects;
mod support;
