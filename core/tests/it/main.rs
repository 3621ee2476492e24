//! Evidence in, report out, through the public API.

mod support;
