//! What Kubernetes objects prove.

mod addons;
mod agents;
mod fleet;
mod nodes;
mod rancher;
mod services;
mod view;

use std::collections::BTreeSet;

use self::fleet::Fleet;
use self::view::View;
use super::{Case, Claim, Claims, Health};
use crate::catalog::{Confidence, Severity};
use crate::facts::Quote;
use crate::facts::cluster::{PodState, PodWarning};

pub(super) fn join(case: &Case<'_>, claims: &mut Claims) {
    let view = View::new(case);
    let fleet = Fleet::new(case);
    retire_warnings(&view, claims);
    fleet.join(case, claims);
    nodes::join(&view, claims);
    agents::join(&view, claims);
    addons::join(&view, claims);
    services::join(&view, claims);
    rancher::join(&view, &fleet, claims);
    agents::note_absence(&view, claims);
}

/// Records what the objects show to be working or failing. Runs before messages are judged, so that
/// state can end them; `case.events` is not to be used yet.
pub(in crate::reason) fn health(case: &Case<'_>, claims: &mut Claims) {
    let view = View::new(case);
    let states = || view.nodes.iter().filter_map(|node| Some((node, node.ready.as_ref()?)));
    for (node, ready) in states().filter(|(node, _)| node.is_ready() == Some(true)) {
        claims.healthy(Health::NodeReady(node.name.clone()), &ready.quote);
    }
    if let Some((_, ready)) = states().next() {
        let are_all_ready = states().all(|(node, _)| node.is_ready() == Some(true));
        let health = if are_all_ready { Health::AllNodesReady } else { Health::Understood };
        claims.healthy(health, &ready.quote);
    }

    for pod in &view.pods {
        if pod.state == PodState::Ready && view.has_settled(pod) {
            claims.healthy(Health::PodRunning(pod.name.name.clone()), &pod.quote);
        } else if pod.state == PodState::Crashing && pod.component.is_essential() {
            claims.failing_pods.push(pod.name.name.clone());
        }
    }
    if let Some(pod) = view.pods.iter().find(|pod| pod.component.is_essential()) {
        claims.healthy(Health::Understood, &pod.quote);
    }
    Fleet::new(case).health(claims);
}

/// Events outlive their faults by an hour, so those of pods that now run, or are gone, are dropped.
fn retire_warnings(view: &View<'_>, claims: &mut Claims) {
    let warnings = view.case.facts.all::<PodWarning>().iter();
    let over = warnings.filter(|warning| view.has_recovered(&warning.pod));
    drop_claims(claims, over.map(|warning| &warning.quote));
}

/// Drops the claims that rest on these lines alone.
fn drop_claims<'a>(claims: &mut Claims, void: impl Iterator<Item = &'a Quote>) {
    let void: BTreeSet<_> = void.map(|quote| (&quote.place.source, quote.line)).collect();
    let is_void = |quote: &Quote| void.contains(&(&quote.place.source, quote.line));
    claims.made.retain(|claim| claim.quotes.is_empty() || !claim.quotes.iter().all(is_void));
}

/// An error if something is broken now, else a warning.
fn claim(cause: &str, confidence: Confidence, is_broken: bool) -> Claim {
    if is_broken { Claim::error(cause, confidence) } else { Claim::warning(cause, confidence) }
}

fn has_error(claims: &Claims, cause: &str) -> bool {
    claims.of(cause).any(|claim| claim.severity == Severity::Error)
}

fn cite_all<'a>(claim: Claim, quotes: impl IntoIterator<Item = &'a Quote>) -> Claim {
    const MAX_QUOTES: usize = 8;
    quotes.into_iter().take(MAX_QUOTES).fold(claim, Claim::cite)
}

/// The first few names, for a sentence.
fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_NAMES: usize = 5;
    let mut names = names.into_iter();
    let shown = names.by_ref().take(MAX_NAMES).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} (+{more})"),
    }
}
