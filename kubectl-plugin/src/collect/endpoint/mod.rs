//! Walks an agent's steps against a server.

use std::time::Duration;

use super::Piece;

/// Probes `url` as an agent would, and names the pieces under `folder`, such as `workstation`.
pub(crate) async fn probe(_url: &str, _folder: &str, _timeout: Duration) -> Vec<Piece> {
    Vec::new()
}
