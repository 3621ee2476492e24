//! The state of a machine.
