//! The binary, run as a user runs it.
mod completion;
mod files;
mod help;
mod limits;
mod live;
mod readme;
