//! Evidence in, report out, through the public API.

mod certificates;
mod fleet;
mod go_differential;
mod host;
mod objects;
mod support;
