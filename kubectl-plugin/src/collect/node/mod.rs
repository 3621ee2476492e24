//! Reads the machine that this runs on, or a node's mounted disk. It changes nothing.

mod commands;
mod disk;
mod docker;
mod files;
mod install;
mod process;
mod services;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::future::{join, join_all};
use http::Uri;

use super::{Piece, endpoint};
use crate::output;
use disk::Disk;
use install::Install;

const NEEDS_ROOT: &str = "denied: run this as root";
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
const MOST_SERVERS: usize = 12;

struct Node {
    hostname: String,
    disk: Disk,
    installs: Vec<Install>,
    /// This is the machine itself, so its commands can be run.
    is_running: bool,
}

pub(crate) async fn running(may_probe: bool) -> Result<Vec<Piece>> {
    ensure!(
        cfg!(target_os = "linux"),
        "`node` runs on the Linux node itself; here it can read a node's mounted disk with --root"
    );
    let _progress = output::progress("Reading this node");
    let node = Node::new(Path::new("/"), true);
    let files = files::read(&node);
    let probes = async { if may_probe { probe(&node).await } else { Vec::new() } };
    let (services, docker, commands, probes) =
        tokio::join!(services::read(&node), docker::read(&node), commands::read(&node), probes);
    Ok(node.finish([services, docker], [files, commands, probes]))
}

pub(crate) async fn mounted(root: &Path) -> Result<Vec<Piece>> {
    root.read_dir().with_context(|| format!("--root: cannot read {}", root.display()))?;
    let node = Node::new(root, false);
    Ok(node.finish([services::read(&node).await], [files::read(&node)]))
}

impl Node {
    fn new(root: &Path, is_running: bool) -> Self {
        let disk = Disk::new(root);
        let file = if is_running { "/proc/sys/kernel/hostname" } else { "/etc/hostname" };
        let hostname = disk.text(file).trim().to_lowercase();
        let hostname = if is_host_name(&hostname) { hostname } else { "unnamed".to_owned() };
        Self { hostname, installs: install::find(&disk), disk, is_running }
    }

    /// The name of one of its pieces.
    fn name(&self, path: &str) -> String {
        format!("node/{}/{path}", self.hostname)
    }

    /// Without `logs` of some service or container, this machine is no node that we know.
    fn finish(
        &self,
        logs: impl IntoIterator<Item = Vec<Piece>>,
        state: impl IntoIterator<Item = Vec<Piece>>,
    ) -> Vec<Piece> {
        let mut pieces: Vec<_> = logs.into_iter().flatten().collect();
        if pieces.is_empty() {
            let reason = "no K3s, RKE2, RKE or Rancher agent is installed here";
            pieces.push(Piece::missing_decisive(self.name("journal/k3s.log"), reason));
        }
        pieces.extend(state.into_iter().flatten());
        pieces.sort_by(|a, b| a.name.cmp(&b.name));
        pieces.dedup_by(|a, b| a.name == b.name);
        pieces
    }
}

/// Dials only what the node's own configuration names, never an address from a log.
async fn probe(node: &Node) -> Vec<Piece> {
    let joined = node.installs.iter().flat_map(|install| install.servers.iter().cloned());
    let mut urls = Vec::new();
    for url in install::rancher_url(&node.disk).into_iter().chain(joined) {
        if !urls.contains(&url) && urls.len() < MOST_SERVERS {
            urls.push(url);
        }
    }
    let folder = node.name("probe");
    let walks = urls.iter().map(|url| endpoint::probe(url, &folder, PROBE_TIMEOUT));
    let hosts: Vec<_> = urls.iter().filter_map(|url| host(url)).collect();
    let ways = hosts.iter().map(|host| commands::way_to(node, host));
    let (walks, ways) = join(join_all(walks), join_all(ways)).await;
    walks.into_iter().chain(ways).flatten().collect()
}

fn host(url: &str) -> Option<String> {
    let url = url.parse::<Uri>().ok()?;
    let host = url.host()?.trim_matches(['[', ']']);
    (is_host_name(host) || host.parse::<std::net::IpAddr>().is_ok()).then(|| host.to_owned())
}

/// Such a name is safe in a path, and as a command's argument.
fn is_host_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "-._".contains(it))
}
