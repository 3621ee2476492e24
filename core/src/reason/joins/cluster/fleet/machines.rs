//! The machine that a cluster waits on, and what its plan reports.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};

use super::{Case, Claim, Claims, Confidence, Fleet, Member, Trouble, cite_all, claim, list};
use crate::facts::Seen;
use crate::facts::cluster::{Machine, Plan};

/// The self-signed certificates of two components last a year, and nothing renews them.
const CERTIFICATE_LIFE: SignedDuration = SignedDuration::from_hours(365 * 24);

/// Longer than creating and installing a machine takes.
const PROVISIONING: SignedDuration = SignedDuration::from_mins(20);

pub(super) fn join(fleet: &Fleet<'_>, case: &Case<'_>, claims: &mut Claims) {
    let clusters: BTreeMap<_, _> = fleet.selected().map(|member| (member.alias, member)).collect();
    let is_covered = |alias: &str| {
        clusters.contains_key(alias) || fleet.chosen.is_none_or(|chosen| chosen == alias)
    };
    // A machine whose cluster is not shown is judged by itself.
    let is_stuck = |alias: &str| {
        clusters
            .get(alias)
            .is_none_or(|member| member.fault.as_ref().is_some_and(|fault| !fault.is_recent))
    };
    let mut by_cluster = BTreeMap::<_, Vec<_>>::new();
    for machine in case.facts.all::<Machine>().iter().filter(|machine| is_covered(&machine.cluster))
    {
        by_cluster.entry(machine.cluster.as_str()).or_default().push(machine);
        let found = waiting(machine, is_stuck(&machine.cluster));
        claims.made.extend(found.map(|found| about(found, &machine.name.name, &machine.cluster)));
    }
    for plan in case.facts.all::<Plan>().iter().filter(|plan| is_covered(&plan.cluster)) {
        let machines = by_cluster.get(plan.cluster.as_str()).map_or(&[][..], Vec::as_slice);
        let machine = machines.iter().find(|machine| machine.name.name == plan.machine);
        let created = machine.and_then(|machine| machine.created);
        let found = failing(plan, is_stuck(&plan.cluster), created, case.time);
        claims.made.extend(found.map(|found| about(found, &plan.machine, &plan.cluster)));
    }
    for (alias, machines) in by_cluster {
        claims.made.extend(clusters.get(alias).and_then(|member| missing_roles(member, &machines)));
    }
}

fn about(claim: Claim, machine: &str, cluster: &str) -> Claim {
    let claim = claim.about(machine).value("machine", machine);
    if cluster.is_empty() { claim } else { claim.value("cluster", cluster) }
}

fn waiting(machine: &Seen<Machine>, is_stuck: bool) -> Option<Claim> {
    let is_overdue = machine.age.is_some_and(|age| age >= PROVISIONING);
    if is_overdue && matches!(machine.phase.as_str(), "Pending" | "Provisioning" | "Failed") {
        let found = claim("rancher.cluster-not-ready", Confidence::Likely, is_stuck);
        return Some(
            found.value("waiting", &machine.phase).note("machine-waiting").cite(&machine.quote),
        );
    }
    let condition = machine.waiting.as_ref().filter(|_| machine.phase != "Deleting")?;
    let trouble = Trouble::of(&condition.message, false);
    // The other messages mean that it is queued behind another machine.
    let is_own = matches!(
        trouble,
        Trouble::CheckIn | Trouble::PlanFailed | Trouble::Probes | Trouble::AgentAwaited
    );
    let found =
        claim(trouble.cause(), Confidence::Likely, is_stuck).value("waiting", &condition.message);
    is_own.then(|| found.note("machine-waiting").cite(&machine.quote).cite(&condition.quote))
}

fn failing(
    plan: &Seen<Plan>,
    is_stuck: bool,
    created: Option<Timestamp>,
    now: Option<Timestamp>,
) -> Option<Claim> {
    let probes = list(plan.failing_probes.iter().map(String::as_str));
    let is_young = now
        .zip(created)
        .is_some_and(|(now, created)| now.duration_since(created) < CERTIFICATE_LIFE);
    let (cause, note) = match probes.as_str() {
        _ if plan.failures > 0 => ("rancher.plan-failed", "plan-failures"),
        "" => return None,
        "kube-controller-manager, kube-scheduler" if !is_young => {
            ("tls.probe-cert-expired", "probes-failing")
        }
        "calico" => ("rancher.probes-failing", "probes-calico"),
        _ if probes.contains("kubelet") => ("rancher.probes-failing", "probes-kubelet"),
        _ if probes.contains("etcd") => ("rancher.probes-failing", "probes-etcd"),
        _ => ("rancher.probes-failing", "probes-failing"),
    };
    let found = claim(cause, Confidence::Likely, is_stuck)
        .value("probes", probes)
        .value("failures", plan.failures);
    Some(found.note(note).cite(&plan.quote))
}

fn missing_roles(member: &Member<'_>, machines: &[&Seen<Machine>]) -> Option<Claim> {
    let fault = member.fault.as_ref().filter(|fault| fault.trouble == Trouble::MissingRole)?;
    let held: BTreeSet<_> =
        machines.iter().flat_map(|machine| &machine.roles).map(String::as_str).collect();
    let missing =
        list(["etcd", "control-plane", "worker"].into_iter().filter(|role| !held.contains(role)));
    if held.is_empty() || missing.is_empty() {
        return None;
    }
    let found = claim("join.missing-role", Confidence::Confirmed, !fault.is_recent)
        .about(member.name)
        .value("cluster", member.id)
        .value("roles", missing)
        .note("machines-lack-role")
        .cite(&fault.condition.quote);
    Some(cite_all(found, machines.iter().map(|machine| &machine.quote)))
}
