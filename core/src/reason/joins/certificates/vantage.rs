//! What a probe proves about the agents, given where it ran.

use super::probe::Survey;
use super::scene::Scene;
use super::{Claim, Claims, Health, answers};
use crate::catalog::{Confidence, ErrorKind, Severity, Stage};
use crate::facts::Seen;
use crate::facts::certificates::Probe;
use crate::facts::message::Failure;
use crate::input::Vantage;

pub(super) fn conclude(
    scene: &Scene<'_>,
    probe: &Seen<Probe>,
    survey: Survey<'_>,
    claims: &mut Claims,
) {
    let vantage = probe.quote.place.vantage;
    if matches!(vantage, Vantage::Workstation | Vantage::Unknown) && scene.has_agents() {
        compare(scene, probe, &survey, claims);
        for (stage, claim) in survey.problems {
            let claim = as_a_second_view(scene, probe, stage, claim, claims);
            claims.add(claim);
        }
        return;
    }
    let broken = survey.problems.iter().filter(|(_, claim)| claim.severity == Severity::Error);
    let broken: Vec<_> = broken.map(|(stage, _)| *stage).collect();
    for (stage, quote) in survey.passed.iter().filter(|(stage, _)| !broken.contains(stage)) {
        claims.healthy(Health::Passed(*stage), quote);
    }
    claims.healthy(Health::Understood, &probe.quote);
    // A node that has joined talks to its servers directly, and no longer needs this address.
    let has_joined = vantage == Vantage::Node
        && claims.health.iter().any(|(health, _)| match health {
            Health::NodeReady(node) => probe.quote.place.node.as_ref() == Some(node),
            health => *health == Health::AllNodesReady,
        });
    for (_, claim) in survey.problems {
        claims.add(if has_joined { warning(claim) } else { claim });
    }
}

/// What the workstation meets is an error only if the agents meet it too.
fn as_a_second_view(
    scene: &Scene<'_>,
    probe: &Probe,
    stage: Stage,
    claim: Claim,
    claims: &Claims,
) -> Claim {
    let is_shared = failures(scene, probe).any(|failure| failure.kind.stage() == stage)
        || claims.of(&claim.cause).any(|other| other.severity == Severity::Error);
    if claim.severity != Severity::Error {
        claim
    } else if is_shared && !scene.is_connected {
        // The two may still fail for different reasons.
        Claim { confidence: Confidence::Likely.min(claim.confidence), ..claim }
            .note("certificates.here-too")
    } else if stage <= Stage::Connect {
        let severity = if scene.is_connected { Severity::Info } else { Severity::Warning };
        let own = Claim::warning("net.unreachable-from-here", Confidence::Confirmed);
        Claim { severity, quotes: claim.quotes, ..own.about(&probe.url.address) }
    } else {
        warning(scene.soften_if_connected(claim)).note("certificates.seen-from-here")
    }
}

/// Reasons from an agent failing where the workstation gets through.
fn compare(scene: &Scene<'_>, probe: &Probe, survey: &Survey<'_>, claims: &mut Claims) {
    let passed =
        |stage| survey.passed.iter().find(|(passed, _)| *passed == stage).map(|(_, quote)| *quote);
    let resolved = probe
        .resolved
        .as_ref()
        .and_then(|outcome| Some((outcome.fact.as_ref().ok()?, &outcome.quote)));
    let resolved = resolved.filter(|_| probe.url.address.ip().is_none());
    for (event, failure) in scene.case.failures().filter(|(_, failure)| is_to(probe, failure)) {
        let mut add = |cause: &str, confidence, note, quote| {
            let here = resolved.iter().flat_map(|(ips, _)| *ips).map(ToString::to_string);
            let claim = Claim::error(cause, confidence).about(&probe.url.address);
            let claim = failure.ip().iter().fold(claim, |claim, ip| claim.value("ip", ip));
            let claim = claim.value("here", here.collect::<Vec<_>>().join(", "));
            claims.add(claim.note(note).cite(event.quote).cite(quote));
        };
        let is_elsewhere =
            resolved.zip(failure.ip()).is_some_and(|((ips, _), ip)| !ips.contains(&ip));
        match (failure.kind, resolved, passed(Stage::Server)) {
            (ErrorKind::NoSuchHost, Some((_, quote)), _) => {
                add(
                    "dns.name-not-found",
                    Confidence::Confirmed,
                    "certificates.resolves-here",
                    quote,
                );
            }
            (ErrorKind::Unresolved, Some((_, quote)), _) => {
                add(
                    "dns.name-not-found",
                    Confidence::Possible,
                    "certificates.resolves-here",
                    quote,
                );
            }
            (ErrorKind::ProxyUnreachable | ErrorKind::ProxyDenied, ..) => {}
            (_, Some((_, quote)), Some(_)) if is_elsewhere => {
                add(
                    "dns.wrong-answer",
                    Confidence::Possible,
                    "certificates.other-address-here",
                    quote,
                );
            }
            (ErrorKind::Refused | ErrorKind::NoRoute | ErrorKind::Timeout, _, Some(quote)) => {
                let cause = answers::of_failure(failure.kind, quote).1.cause;
                add(&cause, Confidence::Possible, "certificates.answers-here", quote);
            }
            _ => {}
        }
    }
}

fn failures<'a>(scene: &'a Scene<'_>, probe: &'a Probe) -> impl Iterator<Item = &'a Failure> {
    scene.case.failures().map(|(_, failure)| failure).filter(|failure| is_to(probe, failure))
}

fn is_to(probe: &Probe, failure: &Failure) -> bool {
    failure.address().is_some_and(|address| address.host == probe.url.address.host)
}

fn warning(claim: Claim) -> Claim {
    Claim { severity: claim.severity.min(Severity::Warning), ..claim }
}
