//! Names that messages give away: the distribution, and the cluster and pod that a line is about.

use super::case::Event;
use crate::catalog::Distro;
use crate::facts::Facts;
use crate::facts::agent::AgentSettings;
use crate::facts::cluster::Name;
use crate::facts::log::LogEnd;

/// RKE2 embeds K3s and logs its name now and then, so its own marks are tested first.
const MARKS: [(Distro, &[&str]); 3] = [
    (Distro::Rke2, &["rke2"]),
    (
        Distro::K3s,
        &[
            "/v1-k3s/",
            "/rancher/k3s",
            "k3s.service",
            "k3s-agent",
            "+k3s",
            "k3s_",
            "get.k3s.io",
            "k3s is up",
            "k3s agent",
            "k3s server",
        ],
    ),
    (
        Distro::Rke1,
        &[
            "rke up",
            "[controlplane]",
            "[workerplane]",
            "[reconcile]",
            "[dialer]",
            "rke-network-plugin",
            "cattle-node-agent",
            "[network] ",
            "[etcd] ",
        ],
    ),
];

pub(super) fn distro(facts: &Facts, events: &[Event<'_>]) -> Option<Distro> {
    let processes = facts
        .all::<LogEnd>()
        .iter()
        .flat_map(|end| end.process.iter().chain(&end.quote.place.unit));
    let of_process = |name: &String| match name.split('-').next() {
        Some("rke2") => Some(Distro::Rke2),
        Some("k3s") => Some(Distro::K3s),
        _ => None,
    };
    let is_rke1_agent = facts
        .all::<AgentSettings>()
        .iter()
        .any(|agent| agent.is_rke1 == Some(true) || agent.is_cluster_agent == Some(false));
    let is_marked = |marks: &[&str]| {
        events.iter().any(|event| marks.iter().any(|mark| event.haystack.lower().contains(mark)))
    };
    processes
        .filter_map(of_process)
        .max()
        .or(is_rke1_agent.then_some(Distro::Rke1))
        .or_else(|| MARKS.iter().find(|(_, marks)| is_marked(marks)).map(|(distro, _)| *distro))
}

/// Rancher's id (`c-4k8qp`, `c-m-7hx2bd4k`) or the provisioning name of the cluster in `text`.
pub(super) fn cluster(text: &str) -> Option<&str> {
    fn name(rest: &str) -> &str {
        &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '-').unwrap_or(rest.len())]
    }
    let is_id = |word: &&str| {
        matches!(word.split('-').map(str::len).collect::<Vec<_>>()[..], [1, 5] | [1, 1, 8])
    };
    let starts = text
        .match_indices("c-")
        .filter(|(at, _)| !text[..*at].ends_with(|c: char| c.is_ascii_alphanumeric()));
    let id = starts.map(|(at, _)| name(&text[at..])).find(is_id);
    id.or_else(|| Some(name(text.split_once("rkecluster ")?.1.split_once('/')?.1)))
}

/// The pod in the kubelet's field `pod="NAMESPACE/NAME"`.
pub(super) fn pod(text: &str) -> Option<Name> {
    let (namespace, name) = text.rsplit_once(" pod=\"")?.1.split_once('"')?.0.split_once('/')?;
    Some(Name::new(namespace, name))
}

/// Two names of clusters differ for certain only if both are ids, or neither is.
pub(super) fn clusters_differ(one: &str, other: &str) -> bool {
    one != other && one.starts_with("c-") == other.starts_with("c-")
}

/// A journal names its host without the domain, and Kubernetes in lower case.
pub(super) fn is_same_node(one: &str, other: &str) -> bool {
    fn short(name: &str) -> &str {
        if name.parse::<std::net::IpAddr>().is_ok() {
            name
        } else {
            name.split('.').next().unwrap_or(name)
        }
    }
    short(one).eq_ignore_ascii_case(short(other))
}
