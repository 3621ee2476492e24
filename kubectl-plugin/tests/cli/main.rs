//! The binary, run as a user runs it.
mod files;
mod limits;
mod live;
