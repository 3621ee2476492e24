//! How nodes and Rancher are configured.
