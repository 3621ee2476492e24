//! The binary against real servers and a real cluster. `scripts/test` installs what these need.
