//! Evidence in, report out, through the public API.

mod fleet;
mod objects;
mod support;
