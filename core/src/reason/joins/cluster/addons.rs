//! The pods that agents and nodes depend on. One that is absent is no fault; one that is down is.

use std::collections::BTreeMap;

use super::agents::about;
use super::{Claim, Claims, Confidence, Severity, View, cite_all, claim, has_error};
use crate::catalog::ErrorKind;
use crate::facts::Quote;
use crate::facts::cluster::{ApiService, Component, Endpoints, PodState};

pub(super) fn join(view: &View<'_>, claims: &mut Claims) {
    applications_images(view, claims);
    per_node(view, claims);
    without_addresses(view, claims);
    if !view.has_no_usable_node() {
        dns(view, claims);
        webhook(view, claims);
        rancher(view, claims);
        controllers(view, claims);
    }
    aggregated_apis(view, claims);
}

/// Applications use Rancher's images too. If the system's pods all have theirs, the pull that keeps
/// failing in a Ready node's log is not for one of them.
fn applications_images(view: &View<'_>, claims: &mut Claims) {
    let mut needed = view.pods.iter().filter(|pod| pod.component.is_essential()).peekable();
    if needed.peek().is_some() && needed.all(|pod| pod.state != PodState::PullFailing) {
        claims.made.retain(|claim| {
            claim.cause != "image.pull-failed"
                || claim.severity == Severity::Error
                || claim.quotes.iter().any(|quote| quote.place.bundle.is_empty())
        });
    }
}

/// The pods of which every node, or every server, needs its own.
fn per_node(view: &View<'_>, claims: &mut Claims) {
    for pod in
        view.pods.iter().filter(|pod| pod.component.is_essential() && !pod.component.is_agent())
    {
        let is_per_node = matches!(pod.component, Component::Cni | Component::ControlPlane);
        let is_stuck = !view.is_new(pod.created, pod.age);
        let found = match (pod.state, pod.component) {
            (PodState::PullFailing, component) => {
                let is_needed = is_per_node || !view.has_ready(component);
                claim("image.pull-failed", Confidence::Likely, is_needed).note("pod-pull-failing")
            }
            // It tolerates a node that is not Ready, since the node waits for it.
            (PodState::Unscheduled, Component::CniInstaller) => claim(
                "pod.unschedulable",
                Confidence::Likely,
                is_stuck && !view.has_ready(Component::Cni),
            )
            .note("cni-installer-pending"),
            (PodState::Crashing, Component::CniInstaller) => claim(
                "node.cni-not-ready",
                Confidence::Likely,
                is_stuck && !view.has_ready(Component::Cni),
            )
            .note("pod-down"),
            (PodState::Crashing, Component::Cni) => {
                claim("node.cni-not-ready", Confidence::Likely, is_stuck).note("pod-down")
            }
            (PodState::Unready, Component::Cni) if is_stuck => {
                Claim::warning("node.cni-not-ready", Confidence::Possible).note("pod-down")
            }
            (PodState::Crashing, Component::ControlPlane) => {
                let cause = match pod.name.name.as_str() {
                    name if name.starts_with("kube-proxy") => "net.service-unreachable",
                    name if name.starts_with("cloud-") => "node.cloud-provider",
                    _ => "join.server-not-ready",
                };
                claim(cause, Confidence::Possible, is_stuck).note("pod-down")
            }
            _ => continue,
        };
        claims.add(about(pod, found));
    }
}

/// One pod stuck in creation may lack a volume. Unrelated ones on one node lack its network.
fn without_addresses(view: &View<'_>, claims: &mut Claims) {
    let mut by_node = BTreeMap::<_, Vec<_>>::new();
    for pod in view.pods.iter().filter(|pod| pod.component.needs_pod_network()) {
        by_node.entry(&pod.node).or_default().push(*pod);
    }
    for mut pods in by_node.into_values() {
        if pods.iter().any(|pod| pod.state == PodState::Ready) {
            continue;
        }
        pods.retain(|pod| pod.status == "ContainerCreating" && !view.is_new(pod.created, pod.age));
        if pods.iter().any(|pod| pod.component != pods[0].component) {
            let found =
                Claim::error("node.cni-not-ready", Confidence::Likely).note("pods-lack-addresses");
            claims.add(cite_all(about(pods[0], found), pods[1..].iter().map(|pod| &pod.quote)));
        }
    }
}

/// A component that should run, and of which no pod is ready.
struct Outage<'a> {
    quotes: Vec<&'a Quote>,
    is_crashing: bool,
}

impl<'a> Outage<'a> {
    fn of(view: &View<'a>, component: Component) -> Option<Self> {
        if view.has_ready(component) || view.workloads_of(component).any(|own| own.ready > 0) {
            return None;
        }
        let pods = view.pods_of(component).filter(|pod| !view.is_new(pod.created, pod.age));
        let workloads =
            view.workloads_of(component).filter(|own| !view.is_new(own.created, own.age));
        let backends = || {
            view.case
                .facts
                .all::<Endpoints>()
                .iter()
                .filter(|own| Component::of(&own.name) == Some(component))
        };
        let mut quotes: Vec<_> =
            pods.map(|pod| &pod.quote).chain(workloads.map(|own| &own.quote)).collect();
        let is_unlisted = view.pods_of(component).next().is_none()
            && view.workloads_of(component).next().is_none();
        if is_unlisted && backends().all(|own| own.ready.is_empty()) {
            quotes.extend(backends().map(|own| &own.quote));
        }
        let is_crashing = view.pods_of(component).any(|pod| pod.state == PodState::Crashing);
        (!quotes.is_empty()).then_some(Self { quotes, is_crashing })
    }

    fn cited(self, claim: Claim, name: &str) -> Claim {
        cite_all(claim.value("component", name).note("component-down"), self.quotes)
    }
}

fn dns(view: &View<'_>, claims: &mut Claims) {
    const CAUSE: &str = "dns.resolver-unreachable";
    let Some(outage) = Outage::of(view, Component::Dns) else { return };
    let lookup = view.case.failures().find(|(_, failure)| {
        matches!(failure.kind, ErrorKind::ResolverUnreachable | ErrorKind::Unresolved)
    });
    let found = match lookup {
        Some((event, _)) => Claim::error(CAUSE, Confidence::Confirmed).cite(event.quote),
        None => claim(CAUSE, Confidence::Possible, outage.is_crashing),
    };
    claims.add(outage.cited(found.about("CoreDNS"), "CoreDNS"));
}

fn webhook(view: &View<'_>, claims: &mut Claims) {
    const CAUSE: &str = "rancher.webhook-down";
    let Some(outage) = Outage::of(view, Component::Webhook) else { return };
    let found = if has_error(claims, CAUSE) {
        Claim::error(CAUSE, Confidence::Confirmed)
    } else {
        Claim::warning(CAUSE, Confidence::Likely)
    };
    claims.add(outage.cited(found, "rancher-webhook"));
}

fn rancher(view: &View<'_>, claims: &mut Claims) {
    let Some(outage) = Outage::of(view, Component::Rancher) else { return };
    // Its log may well say why it is down, and that is to come first.
    let found = if has_error(claims, "http.backend-down") {
        Claim::error("http.backend-down", Confidence::Likely)
    } else {
        Claim::error("net.service-no-endpoints", Confidence::Possible)
            .about("rancher.cattle-system:443")
    };
    claims.add(outage.cited(found, "Rancher"));
}

fn controllers(view: &View<'_>, claims: &mut Claims) {
    let controllers = [
        (Component::Capi, "capi-controller-manager", "rancher.capi-down", Confidence::Likely),
        (
            Component::FleetAgent,
            "fleet-agent",
            "rancher.fleet-agent-unregistered",
            Confidence::Possible,
        ),
    ];
    for (component, name, cause, confidence) in controllers {
        if let Some(outage) = Outage::of(view, component) {
            let is_felt = outage.is_crashing || has_error(claims, cause);
            claims.add(outage.cited(claim(cause, confidence, is_felt).about(name), name));
        }
    }
}

/// Many sound clusters have an unavailable API, so it only lends proof to a failure that names it.
/// Rancher's own is the exception: its tokens and kubeconfigs are served there.
fn aggregated_apis(view: &View<'_>, claims: &mut Claims) {
    const CAUSE: &str = "rancher.apiservice-unavailable";
    let is_failing = has_error(claims, CAUSE);
    for api in view.case.facts.all::<ApiService>() {
        let group = api.name.split_once('.').map_or(api.name.as_str(), |(_, group)| group);
        let is_named = claims
            .of(CAUSE)
            .flat_map(|claim| &claim.quotes)
            .any(|quote| quote.text.contains(group));
        let found = if is_failing && is_named {
            Claim::error(CAUSE, Confidence::Confirmed)
        } else if group == "ext.cattle.io" && Outage::of(view, Component::Rancher).is_none() {
            claim(CAUSE, Confidence::Likely, api.quote.place.bundle.is_empty())
        } else {
            continue;
        };
        claims.add(
            found.about(&api.name).value("api", &api.name).note("api-unavailable").cite(&api.quote),
        );
    }
}
