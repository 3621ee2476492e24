//! Evidence in, report out, through the public API.

mod certificates;
mod bundles;
mod fleet;
mod go_differential;
mod host;
mod objects;
mod packing;
mod secrets;
mod support;
