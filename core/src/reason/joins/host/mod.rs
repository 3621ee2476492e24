//! What the state and configuration of machines prove.
//!
//! Healthy nodes have firewalls, odd flags and nearly full disks, so state alone gives a warning at
//! most. It becomes an error when something is failing now in the way that the state predicts.

mod addresses;
mod firewall;
mod forwarder;
mod hostport;
mod ipvs;
mod joining;
mod machine;
mod names;
mod proxy;
mod rancher;
mod scene;
mod settings;

use std::collections::BTreeSet;

use scene::{Attempt, Scene};
use settings::Settings;

use super::{Case, Claim, Claims, Health};
use crate::catalog::{Confidence, Distro, Severity, Stage};
use crate::facts::Quote;
use crate::facts::config::{NodeConfig, RancherInstall};
use crate::facts::host::{Daemon, Reached, Release};

const NOT_FAILING: &str = "config.not-failing";

pub(super) fn join(case: &Case<'_>, claims: &mut Claims) {
    let probed = scene::failed_probes(case);
    let scene = Scene::new(case, &probed);
    hostport::join(&scene, claims);
    ipvs::join(&scene, claims);
    names::join(&scene, claims);
    addresses::join(&scene, claims);
    firewall::join(&scene, claims);
    forwarder::join(&scene, claims);
    proxy::join(&scene, claims);
    joining::join(&scene, claims);
    rancher::join(&scene, claims);
    machine::join(&scene, claims);
    drop_reassurances(claims);
    record_health(&scene, claims);
    fill_values(&scene, claims);
}

/// The strongest claim so far that one of these causes is breaking something now.
fn raised(claims: &Claims, causes: &[&'static str]) -> Option<Claim> {
    let all = causes.iter().flat_map(|cause| claims.of(cause));
    all.filter(|claim| claim.severity == Severity::Error)
        .max_by_key(|claim| claim.confidence)
        .cloned()
}

/// An error that cites `failure`, or without one a warning that says that nothing fails yet.
fn suspect(cause: &str, confidence: Confidence, failure: Option<&Quote>) -> Claim {
    match failure {
        Some(quote) => Claim::error(cause, confidence).cite(quote),
        None => Claim::warning(cause, confidence.min(Confidence::Likely)).note(NOT_FAILING),
    }
}

/// A line that shows one of these causes to be breaking something now.
fn proof(claims: &Claims, causes: &[&'static str]) -> Option<Quote> {
    raised(claims, causes)?.quotes.into_iter().next()
}

/// A warning merges into the error for its cause, where "nothing fails yet" would be untrue.
fn drop_reassurances(claims: &mut Claims) {
    let errors = claims.made.iter().filter(|claim| claim.severity == Severity::Error);
    let failing: BTreeSet<String> = errors.map(|claim| claim.cause.clone()).collect();
    for claim in claims.made.iter_mut().filter(|claim| failing.contains(&claim.cause)) {
        claim.notes.retain(|note| note != NOT_FAILING);
    }
}

fn record_health(scene: &Scene<'_>, claims: &mut Claims) {
    let configured = scene.all::<NodeConfig>().first().map(|config| &config.quote);
    if let Some(quote) =
        configured.or_else(|| scene.all::<RancherInstall>().first().map(|install| &install.quote))
    {
        claims.healthy(Health::Understood, quote);
    }
    // A probe from elsewhere says nothing of a connection that is failing.
    if scene.attempts.is_empty()
        && let Some(reached) = scene.all::<Reached>().iter().find(|reached| reached.is_recognised)
    {
        for health in
            [Health::Understood, Health::Passed(Stage::Connect), Health::Passed(Stage::Server)]
        {
            claims.healthy(health, &reached.quote);
        }
    }
}

/// Gives commands the user's own distribution, unit and folders, where all the evidence agrees.
fn fill_values(scene: &Scene<'_>, claims: &mut Claims) {
    let daemons = scene.all::<Daemon>();
    let configured = scene.nodes.iter().filter_map(|node| node.distro);
    let running = daemons
        .iter()
        .map(|daemon| daemon.distro)
        .chain(scene.all::<Release>().iter().map(|release| release.distro));
    let distro = scene.case.distro.or_else(|| only(configured.chain(running)));
    let is_server = only(
        scene
            .nodes
            .iter()
            .filter_map(|node| node.is_server)
            .chain(daemons.iter().map(|daemon| daemon.is_server)),
    );
    // A server's settings are often shown beside an agent's log.
    let agent_fails = scene.attempts.iter().any(Attempt::is_from_agent);
    let unit = match (distro, is_server) {
        (Some(Distro::K3s), Some(true)) if !agent_fails => Some("k3s"),
        (Some(Distro::Rke2), Some(true)) if !agent_fails => Some("rke2-server"),
        (Some(Distro::K3s), Some(false)) => Some("k3s-agent"),
        (Some(Distro::Rke2), Some(false)) => Some("rke2-agent"),
        _ => None,
    };
    let distro = distro.map(|distro| match distro {
        Distro::K3s => "k3s",
        Distro::Rke2 => "rke2",
        Distro::Rke1 => "rke1",
    });
    let agreed =
        |key| only(scene.nodes.iter().filter_map(|node| Some(node.get(key)?.value.as_str())));
    for (name, value) in [
        ("distro", distro),
        ("unit", unit),
        ("data_dir", agreed("data-dir")),
        ("join_url", agreed("server")),
    ] {
        if let Some(value) = value {
            claims.values.entry(name.to_owned()).or_insert_with(|| value.to_owned());
        }
    }
}

/// The value that all of `values` share.
fn only<T: Ord>(values: impl Iterator<Item = T>) -> Option<T> {
    let mut distinct: BTreeSet<T> = values.collect();
    distinct.pop_first().filter(|_| distinct.is_empty())
}
