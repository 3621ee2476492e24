//! What the Node objects say of themselves and of each other.

use std::collections::BTreeMap;

use super::{Claim, Claims, Confidence, View, cite_all, claim, has_error, list};
use crate::facts::Seen;
use crate::facts::cluster::{Node, PodState};
use crate::order::Order;

pub(super) fn join(view: &View<'_>, claims: &mut Claims) {
    for node in &view.nodes {
        readiness(view, node, claims);
        pressure(node, claims);
        cloud_provider(view, node, claims);
    }
    shared_addresses(view, claims);
    version_skew(view, claims);
    missing_worker(view, claims);
}

fn about(node: &Node, claim: Claim) -> Claim {
    if node.name.is_empty() { claim } else { claim.about(&node.name).value("node", &node.name) }
}

fn readiness(view: &View<'_>, node: &Node, claims: &mut Claims) {
    let Some(ready) = node.ready.as_ref().filter(|ready| ready.holds != Some(true)) else { return };
    let excuse = if node.cordoned {
        Some("node-cordoned")
    } else {
        view.is_new(node.created, node.age).then_some("still-starting")
    };
    let found = claim("node.not-ready", Confidence::Likely, excuse.is_none()).cite(&ready.quote);
    let remark = excuse.or(ready.holds.is_none().then_some("node-silent"));
    claims.add(about(node, remark.into_iter().fold(found, Claim::note)));
}

fn pressure(node: &Node, claims: &mut Claims) {
    for condition in &node.pressure {
        let (cause, confidence) = match condition.kind.as_str() {
            "DiskPressure" => ("node.disk-pressure", Confidence::Confirmed),
            "MemoryPressure" => ("node.out-of-memory", Confidence::Likely),
            "PIDPressure" => ("node.limits", Confidence::Likely),
            "NetworkUnavailable" => ("node.cni-not-ready", Confidence::Likely),
            _ => continue,
        };
        let found = Claim::error(cause, confidence).value("condition", &condition.kind);
        claims.add(about(node, found.note("node-condition").cite(&condition.quote)));
    }
}

fn cloud_provider(view: &View<'_>, node: &Seen<Node>, claims: &mut Claims) {
    const CAUSE: &str = "node.cloud-provider";
    let is_new = view.is_new(node.created, node.age);
    if let Some(taint) = node.awaits_cloud() {
        // K3s and RKE2 set this taint on every node, and lift it once their own controller runs.
        let confidence =
            if node.is_ready() == Some(false) { Confidence::Possible } else { Confidence::Likely };
        claims.add(about(
            node,
            claim(CAUSE, confidence, !is_new).note("node-cloud-taint").cite(&taint.quote),
        ));
    } else if node.is_machine && node.has_provider_id == Some(false) && !is_new {
        let found = claim(CAUSE, Confidence::Likely, has_error(claims, "rancher.bootstrap-stuck"));
        claims.add(about(node, found.note("node-no-provider-id").cite(&node.quote)));
    }
}

fn shared_addresses(view: &View<'_>, claims: &mut Claims) {
    let mut holders = BTreeMap::<_, Vec<_>>::new();
    for node in view.nodes.iter().filter(|node| !node.name.is_empty()) {
        if let Some(ip) = node.internal_ips.first() {
            holders.entry((node.quote.place.side, ip.fact)).or_default().push((node, &ip.quote));
        }
    }
    for ((_, ip), nodes) in holders.into_iter().filter(|(_, nodes)| nodes.len() > 1) {
        let running = nodes.iter().filter(|(node, _)| node.is_ready() != Some(false)).count();
        let found = if running > 1 {
            // Whoever pastes the list has noticed that logs and exec reach the wrong node.
            let is_felt = view.case.failures().next().is_some()
                || nodes.iter().all(|(_, quote)| quote.place.bundle.is_empty());
            claim("net.wrong-node-ip", Confidence::Likely, is_felt).note("nodes-share-address")
        } else {
            Claim::warning("node.hostname", Confidence::Possible).note("node-renamed")
        };
        let names = list(nodes.iter().map(|(node, _)| node.name.as_str()));
        let found = found.about(ip).value("ip", ip).value("nodes", names);
        claims.add(cite_all(found, nodes.iter().map(|(_, quote)| *quote)));
    }
}

/// A kubelet may be three minor versions behind the API server, and never ahead.
fn version_skew(view: &View<'_>, claims: &mut Claims) {
    let versions = || {
        view.nodes.iter().filter_map(|node| {
            let version = node.version.as_ref()?;
            let minor = version.strip_prefix("v1.")?.split('.').next()?.parse::<u16>().ok()?;
            Some((node, version, minor))
        })
    };
    let servers = versions().filter(|(node, ..)| node.has_role("control-plane"));
    let newest: BTreeMap<_, _> = {
        let mut servers: Vec<_> = servers.collect();
        servers.order_by(|(.., minor)| *minor);
        servers
            .into_iter()
            .map(|(node, version, minor)| (node.quote.place.side, (version, minor)))
            .collect()
    };
    for (node, version, minor) in versions() {
        let Some(&(server, server_minor)) = newest.get(&node.quote.place.side) else { continue };
        if minor > server_minor || server_minor - minor > 3 {
            let found =
                claim("join.version-skew", Confidence::Likely, node.is_ready() == Some(false))
                    .value("version", &version.fact)
                    .value("server_version", &server.fact);
            claims.add(about(
                node,
                found.note("node-version-skew").cite(&version.quote).cite(&server.quote),
            ));
        }
    }
}

/// Rancher and RKE taint the other roles, so nothing runs without a worker. K3s and RKE2 on their
/// own label no workers at all.
fn missing_worker(view: &View<'_>, claims: &mut Claims) {
    let is_reserved = |node: &Seen<Node>| {
        !node.has_role("worker")
            && node.taints.iter().any(|key| key.starts_with("node-role.kubernetes.io/"))
    };
    let pending = view
        .pods
        .iter()
        .find(|pod| pod.state == PodState::Unscheduled && pod.component.is_essential());
    if let Some(pod) =
        pending.filter(|_| !view.nodes.is_empty() && view.nodes.iter().all(is_reserved))
    {
        let found =
            claim("join.missing-role", Confidence::Possible, !view.is_new(pod.created, pod.age));
        let taints = view.nodes.iter().filter_map(|node| Some(&node.taints.first()?.quote));
        claims.add(cite_all(found.note("no-worker-node").cite(&pod.quote), taints));
    }
}
