//! Copies of a node's files. Keys, token files and kubeconfigs are never among them.

use std::io;

use super::Node;
use super::install::{self, Install, SYSTEM_AGENT};
use crate::collect::Piece;

const SYSTEM: &[&str] = &[
    "/etc/os-release",
    "/etc/hosts",
    "/etc/resolv.conf",
    "/run/systemd/resolve/resolv.conf",
    "/etc/selinux/config",
    "/proc/cmdline",
    "/proc/cgroups",
    "/sys/fs/cgroup/cgroup.controllers",
];
const RKE_CERTIFICATES: [&str; 2] = ["/etc/kubernetes/ssl", "/opt/rke/etc/kubernetes/ssl"];
const CERTIFICATES: [&str; 5] = [
    "agent",
    "server/tls",
    "server/tls/etcd",
    "server/tls/kube-controller-manager",
    "server/tls/kube-scheduler",
];

/// Folders in `/var/log/pods` that start so.
const PODS: &[&str] = &[
    "cattle-system_cattle-",
    "cattle-fleet-system_fleet-agent-",
    "kube-system_etcd-",
    "kube-system_kube-",
    "kube-system_cloud-controller-manager-",
    "kube-system_coredns-",
    "kube-system_rke2-coredns-",
    "kube-system_canal-",
    "kube-system_rke2-canal-",
    "kube-system_cilium-",
    "calico-system_calico-node-",
];
const MOST_POD_LOGS: usize = 64;
const POD_LOG_BYTES: usize = 256 << 10;
const SERVICE_LOG_BYTES: usize = 4 << 20;

pub(super) fn read(node: &Node) -> Vec<Piece> {
    let disk = &node.disk;
    let mut whole: Vec<_> = SYSTEM.iter().map(|&path| path.to_owned()).collect();
    whole.extend(install::unit_files(disk, SYSTEM_AGENT));
    for folder in RKE_CERTIFICATES {
        let is_certificate = |path: &String| !path.ends_with("-key.pem");
        whole.extend(disk.ending_in(folder, &[".pem"]).into_iter().filter(is_certificate));
    }
    let mut pieces = Vec::new();
    for install in &node.installs {
        whole.extend(configuration(node, install));
        for log in ["logs/kubelet.log", "containerd/containerd.log"] {
            pieces.extend(tail(node, &format!("{}/agent/{log}", install.data_dir)));
        }
    }
    pieces.extend(whole.iter().filter_map(|path| copy(node, path, disk.read(path))));
    for path in pod_logs(node).iter().take(MOST_POD_LOGS) {
        pieces.extend(copy(node, path, disk.tail(path, POD_LOG_BYTES)));
    }
    pieces
}

/// The end of a service's log, if there is one.
pub(super) fn tail(node: &Node, path: &str) -> Option<Piece> {
    copy(node, path, node.disk.tail(path, SERVICE_LOG_BYTES))
}

fn configuration(node: &Node, install: &Install) -> Vec<String> {
    let Install { name, data_dir, .. } = install;
    let mut paths = install.files.clone();
    paths.push(format!("/etc/rancher/{name}/registries.yaml"));
    paths.extend(node.disk.ending_in(&format!("{data_dir}/agent/etc"), &["-load-balancer.json"]));
    for folder in CERTIFICATES {
        paths.extend(node.disk.ending_in(&format!("{data_dir}/{folder}"), &[".crt"]));
    }
    paths
}

/// The last two runs of each container.
fn pod_logs(node: &Node) -> Vec<String> {
    const FOLDER: &str = "/var/log/pods";
    let list = |folder: &str| node.disk.list(folder).unwrap_or_default();
    let pods = list(FOLDER);
    let starting =
        |start| pods.iter().filter(move |pod| pod[FOLDER.len() + 1..].starts_with(start));
    let mut paths = Vec::new();
    for container in PODS.iter().flat_map(starting).flat_map(|pod| list(pod)) {
        let mut runs = node.disk.ending_in(&container, &[".log"]);
        // By number: 10.log comes after 9.log.
        runs.sort_by_key(String::len);
        paths.extend(runs.drain(runs.len().saturating_sub(2)..));
    }
    paths
}

fn copy(node: &Node, path: &str, content: io::Result<Vec<u8>>) -> Option<Piece> {
    // A path from a configuration file may have dots, which no archive takes.
    let steps: Vec<_> = path.split('/').filter(|step| !["", ".", ".."].contains(step)).collect();
    let name = node.name(&format!("files/{}", steps.join("/")));
    match content.map_err(|error| (error.kind(), error)) {
        Ok(content) => Some(Piece::new(name, content)),
        Err((io::ErrorKind::NotFound | io::ErrorKind::NotADirectory, _)) => None,
        Err((io::ErrorKind::PermissionDenied, _)) => {
            Some(Piece::missing_decisive(name, super::NEEDS_ROOT))
        }
        Err((_, error)) => Some(Piece::not_collected(name, &error.to_string())),
    }
}
