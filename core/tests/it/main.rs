//! Evidence in, report out, through the public API.

mod bundles;
mod certificates;
mod compatibility;
mod fleet;
mod go_differential;
mod host;
mod objects;
mod packing;
mod recovery;
mod secrets;
mod support;
