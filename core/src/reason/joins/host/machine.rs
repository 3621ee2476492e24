//! A machine's disks, clock, kernel and etcd membership.

use std::collections::BTreeMap;

use jiff::SignedDuration;

use super::scene::may_share_machine;
use super::{Claim, Claims, Scene, proof, raised, suspect};
use crate::catalog::Confidence;
use crate::facts::host::{
    ClockAdrift, ClockReading, EtcdHealth, EtcdMember, FullDisk, Hazard, Release, Sysctl,
};
use crate::facts::{Quote, Seen};

/// From here the kubelet evicts pods, by the defaults of K3s and RKE2.
const EVICTION_PERCENT: u8 = 95;
/// What `protect-kernel-defaults` and the CIS profile insist on.
const HARDENED: [(&str, i64); 4] = [
    ("vm.overcommit_memory", 1),
    ("vm.panic_on_oom", 0),
    ("kernel.panic", 10),
    ("kernel.panic_on_oops", 1),
];
/// The kernel's default, which a busy node exhausts.
const FEW_INOTIFY_INSTANCES: i64 = 128;
/// How many minor versions a kubelet may be behind its API server.
const MAX_SKEW: u32 = 3;

pub(super) fn join(scene: &Scene<'_>, claims: &mut Claims) {
    disks(scene, claims);
    clock(scene, claims);
    kernel_parameters(scene, claims);
    hazards(scene, claims);
    versions(scene, claims);
    etcd(scene, claims);
}

/// Adds `state` as evidence to a cause that is already raised on the same machine.
fn support(claims: &mut Claims, cause: &'static str, state: &Quote, note: Option<&str>) -> bool {
    let claim = raised(claims, &[cause])
        .filter(|claim| claim.quotes.iter().any(|quote| may_share_machine(quote, state)));
    let Some(claim) = claim else { return false };
    claims.add(note.into_iter().fold(claim.cite(state), Claim::note));
    true
}

fn disks(scene: &Scene<'_>, claims: &mut Claims) {
    let is_ours = |mount: &str| {
        let mut folders =
            scene.nodes.iter().filter_map(|node| Some(node.get("data-dir")?.value.as_str())).chain(
                [
                    "/var/lib/rancher/k3s",
                    "/var/lib/rancher/rke2",
                    "/var/lib/kubelet",
                    "/var/lib/docker",
                    "/var/lib/etcd",
                ],
            );
        folders.any(|folder| {
            folder
                .strip_prefix(mount.trim_end_matches('/'))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    };
    for disk in scene.all::<FullDisk>().iter().filter(|disk| is_ours(&disk.mount)).take(64) {
        if !support(claims, "node.disk-pressure", &disk.quote, None)
            && disk.percent >= EVICTION_PERCENT
        {
            // A full disk stops everything, in ways that seldom name it.
            let failure = proof(
                claims,
                &[
                    "node.runtime-down",
                    "node.kubelet-exited",
                    "join.server-not-ready",
                    "etcd.no-quorum",
                    "pod.unschedulable",
                ],
            );
            let failure = failure.filter(|failure| may_share_machine(failure, &disk.quote));
            claims.add(
                suspect("node.disk-pressure", Confidence::Likely, failure.as_ref())
                    .cite(&disk.quote),
            );
        }
    }
}

fn clock(scene: &Scene<'_>, claims: &mut Claims) {
    if let Some(adrift) = scene.all::<ClockAdrift>().first() {
        support(claims, "tls.clock-skew", &adrift.quote, Some("host.clock-adrift"));
    }
    // The commands of one paste are typed minutes apart, and those of bundles perhaps days.
    let readings = scene.all::<ClockReading>();
    let is_far_apart = |pair: &&[Seen<ClockReading>]| {
        let [one, other] = [&pair[0].quote, &pair[1].quote];
        one.place.source == other.place.source
            && !may_share_machine(one, other)
            && pair[0].0.duration_until(pair[1].0).abs() > SignedDuration::from_hours(1)
    };
    if let Some(pair) = readings.windows(2).find(is_far_apart) {
        let failure = proof(claims, &["tls.clock-skew", "tls.expired"]);
        claims.add(
            suspect("tls.clock-skew", Confidence::Likely, failure.as_ref())
                .note("host.clocks-differ")
                .cite(&pair[0].quote)
                .cite(&pair[1].quote),
        );
    }
}

fn kernel_parameters(scene: &Scene<'_>, claims: &mut Claims) {
    for sysctl in scene.all::<Sysctl>() {
        let is_hardened = || {
            let mut nodes =
                scene.nodes.iter().filter(|node| may_share_machine(&node.quote, &sysctl.quote));
            nodes.any(|node| {
                node.has_item("protect-kernel-defaults", "true")
                    || node.get("profile").is_some_and(|profile| profile.value.starts_with("cis"))
            })
        };
        let (wanted, faults): (i64, &[&'static str]) = match sysctl.key {
            "fs.inotify.max_user_instances" if sysctl.value <= FEW_INOTIFY_INSTANCES => {
                support(claims, "node.limits", &sysctl.quote, None);
                continue;
            }
            "net.ipv4.ip_forward" | "net.bridge.bridge-nf-call-iptables" => (
                1,
                &[
                    "node.sysctl",
                    "dns.resolver-unreachable",
                    "net.service-unreachable",
                    "net.overlay-blocked",
                ],
            ),
            key => match HARDENED.iter().find(|(hardened, _)| *hardened == key) {
                Some((_, wanted)) if is_hardened() => {
                    (*wanted, &["node.sysctl", "node.kubelet-exited"])
                }
                _ => continue,
            },
        };
        let failure = proof(claims, faults);
        // A node sets forwarding itself as it starts, so before that it is rightly off.
        if sysctl.value != wanted && (failure.is_some() || !sysctl.key.starts_with("net.")) {
            let claim =
                suspect("node.sysctl", Confidence::Likely, failure.as_ref()).note("host.sysctl");
            claims.add(claim.value("key", sysctl.key).value("wanted", wanted).cite(&sysctl.quote));
        }
    }
}

fn hazards(scene: &Scene<'_>, claims: &mut Claims) {
    for hazard in scene.all::<Hazard>().iter().take(64) {
        let (cause, note, is_fault) = match hazard.fact {
            Hazard::ModuleAbsent(_) => ("node.kernel-module", None, false),
            Hazard::ModuleFailed(_) => ("node.kernel-module", None, true),
            Hazard::SelinuxEnforcing => ("node.selinux", None, false),
            // No kubelet starts without it.
            Hazard::MemoryCgroupOff => {
                claims.add(Claim::error("node.cgroups", Confidence::Likely).cite(&hazard.quote));
                continue;
            }
            Hazard::CloudSetupEnabled => ("node.network-manager", None, true),
            Hazard::FirewalldRunning => ("net.no-route", Some("host.firewalld-running"), false),
        };
        if !support(claims, cause, &hazard.quote, note) && is_fault {
            let stuck = proof(
                claims,
                &["join.server-not-ready", "node.not-registered", "node.kubelet-exited"],
            );
            let stuck = stuck.filter(|stuck| may_share_machine(stuck, &hazard.quote));
            // In a container, modprobe fails even if the host has the module.
            let claim = suspect(cause, Confidence::Possible, stuck.as_ref()).cite(&hazard.quote);
            claims.add(
                if let Hazard::ModuleAbsent(module) | Hazard::ModuleFailed(module) = hazard.fact {
                    claim.about(module)
                } else {
                    claim
                },
            );
        }
    }
}

fn versions(scene: &Scene<'_>, claims: &mut Claims) {
    let releases = scene.all::<Release>();
    let Some((oldest, newest)) = releases
        .iter()
        .min_by_key(|release| release.minor)
        .zip(releases.iter().max_by_key(|release| release.minor))
    else {
        return;
    };
    if newest.minor - oldest.minor > MAX_SKEW && oldest.distro == newest.distro {
        let failure = proof(claims, &["join.version-skew"]);
        claims.add(
            suspect("join.version-skew", Confidence::Possible, failure.as_ref())
                .cite(&oldest.quote)
                .cite(&newest.quote),
        );
    }
}

fn etcd(scene: &Scene<'_>, claims: &mut Claims) {
    let members = scene.all::<EtcdMember>();
    if let Some(health) = scene.all::<EtcdHealth>().last() {
        // One endpoint that fails alone may be a wrong command.
        let claim = match (health.healthy, health.unhealthy) {
            (0, 1) => Claim::warning("etcd.no-quorum", Confidence::Possible),
            (0, _) => Claim::error("etcd.no-quorum", Confidence::Likely),
            _ => Claim::warning("etcd.peer-unreachable", Confidence::Likely),
        };
        claims.add(claim.cite(&health.quote));
    }
    let mut first_use = BTreeMap::new();
    for member in members {
        // K3s and RKE2 name a member after its node, with a random suffix.
        let node = member
            .name
            .rsplit_once('-')
            .filter(|(_, suffix)| suffix.len() == 8)
            .map_or(member.name.as_str(), |(node, _)| node);
        let earlier = first_use.insert((&member.quote.place.source, node), member);
        let twin =
            earlier.filter(|earlier| earlier.name != member.name || earlier.peer != member.peer);
        if member.is_learner || member.name.is_empty() || twin.is_some() {
            let failure = proof(claims, &["etcd.member-conflict"]);
            let remark =
                if twin.is_some() { "host.member-repeated" } else { "host.member-not-started" };
            let claim = suspect("etcd.member-conflict", Confidence::Likely, failure.as_ref())
                .about(&member.peer)
                .note(remark);
            return claims.add(
                twin.into_iter()
                    .fold(claim.cite(&member.quote), |claim, twin| claim.cite(&twin.quote)),
            );
        }
    }
}
