//! Reads a cluster through its API server.
