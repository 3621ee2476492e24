//! The logs of a node's services: from the journal, or else from files.

use futures_util::future::join_all;

use super::install::{self, SYSTEM_AGENT};
use super::process::{self, Failure};
use super::{Node, commands, files};
use crate::collect::Piece;

const TAIL_LINES: &str = "--lines=5000";
const SYSLOGS: [&str; 2] = ["/var/log/syslog", "/var/log/messages"];

pub(super) async fn read(node: &Node) -> Vec<Piece> {
    let mut units: Vec<_> = node.installs.iter().flat_map(|install| install.units).collect();
    if has_system_agent(node) {
        units.push(SYSTEM_AGENT);
    }
    let journals = join_all(units.iter().map(|unit| journal(node, unit))).await;

    let (mut pieces, mut failure) = (Vec::new(), None);
    let mut logged = Vec::new();
    for (unit, journal) in units.iter().zip(journals) {
        let name = node.name(&format!("journal/{unit}.log"));
        let log = match journal {
            Ok(log) if !log.is_empty() => Some(Piece::new(name, log)),
            other => {
                failure = failure.or(other.err());
                files::tail(node, &format!("/var/log/{unit}.log"))
            }
        };
        logged.extend(log.is_some().then_some(*unit));
        pieces.extend(log);
    }
    if let Some(unit) = units.first().filter(|_| pieces.is_empty()) {
        let syslog = SYSLOGS.into_iter().find_map(|path| files::tail(node, path));
        let reason =
            failure.map_or("the service has logged nothing".to_owned(), |it| it.to_string());
        let name = node.name(&format!("journal/{unit}.log"));
        pieces.push(syslog.unwrap_or_else(|| Piece::missing_decisive(name, &reason)));
    }
    if node.is_running {
        // RKE2 installs both of its units, and the one that never ran is no fault.
        let statuses = join_all(logged.into_iter().map(|unit| commands::status(node, unit))).await;
        pieces.extend(statuses.into_iter().flatten());
    }
    pieces
}

fn has_system_agent(node: &Node) -> bool {
    node.disk.list("/etc/rancher/agent").is_ok()
        || !install::unit_files(&node.disk, SYSTEM_AGENT).is_empty()
}

/// Empty if the unit has logged nothing.
async fn journal(node: &Node, unit: &str) -> Result<Vec<u8>, Failure> {
    let mut arguments = vec!["--unit", unit, "--output=short-iso", "--no-pager", TAIL_LINES];
    let folder = node.disk.locate("/var/log/journal").ok().filter(|folder| folder.is_dir());
    let folder = folder.map(|folder| format!("--directory={}", folder.display()));
    if !node.is_running {
        let missing = || Failure::Other("the disk has no journal".to_owned());
        arguments.push(folder.as_deref().ok_or_else(missing)?);
    }
    let output = process::run("journalctl", &arguments).await?.successful()?;
    let mut lines = output.stdout.split(|&byte| byte == b'\n');
    if lines.any(|line| !line.is_empty() && !line.starts_with(b"-- ")) {
        return Ok(output.stdout);
    }
    let is_hidden = output.stderr.contains("not seeing messages");
    if is_hidden { Err(Failure::Denied) } else { Ok(Vec::new()) }
}
