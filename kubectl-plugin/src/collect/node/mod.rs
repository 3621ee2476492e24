//! Reads the machine that this runs on.
