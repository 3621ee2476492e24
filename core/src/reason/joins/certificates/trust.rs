//! Why a chain does not lead to a CA that the client trusts.

use super::Claim;
use super::chain::{Trial, Trust};
use super::scene::identity;
use crate::catalog::{Confidence, Severity};
use crate::facts::certificates::{Bundle, Purpose};
use crate::pki::{End, Identity, Verdict};

pub(super) fn claims(trial: &Trial<'_>, verdict: &Verdict<'_>) -> Vec<Claim> {
    let is_anchored = verdict.end == End::Trusted;
    if is_anchored && trial.authorities().contains(&verdict.top()) {
        return Vec::new();
    }
    let identity = identity(trial.chain);
    let claim = |cause| {
        let claim = trial.claim(cause, verdict.top()).value("issuer", verdict.top().issuer.label());
        match trial.trust {
            Trust::Unknown => claim,
            Trust::NonePublished(quote) | Trust::NoneDownloaded(quote) => claim.cite(quote),
            Trust::Ca(ca) => {
                let first = &ca.certificates[0];
                claim.value("ca", first.subject.label()).cite(&first.quote)
            }
        }
    };
    if identity == Identity::Interceptor {
        let intercepted = likely(claim("proxy.tls-intercepted")).note("certificates.interceptor");
        return vec![if is_anchored { warning(intercepted) } else { intercepted }];
    }
    if identity == Identity::Public || is_anchored {
        return trusted_by_systems(trial, verdict, claim);
    }
    match trial.trust {
        Trust::Ca(ca) => unrelated(trial, verdict, ca, claim),
        Trust::Unknown => Vec::new(),
        _ if is_strict(trial) => vec![cite_mode(claim("tls.strict-mode-no-ca"), trial)],
        Trust::NonePublished(_) => {
            let missing =
                likely(claim("tls.cacerts-missing")).note("certificates.private-unpublished");
            vec![missing, likely(claim("tls.unknown-authority"))]
        }
        Trust::NoneDownloaded(_) => {
            vec![likely(claim("tls.unknown-authority")).note("certificates.no-checksum")]
        }
    }
}

/// The chain is one that a system's own roots accept, and the client's CA does not.
fn trusted_by_systems(
    trial: &Trial<'_>,
    verdict: &Verdict<'_>,
    claim: impl Fn(&'static str) -> Claim,
) -> Vec<Claim> {
    let mut claims = Vec::new();
    // No public CA signs a server's certificate with its root.
    if verdict.end != End::Trusted && is_leaf_alone(trial, verdict) {
        let incomplete = likely(claim("tls.incomplete-chain")).note("certificates.leaf-alone");
        let is_a_mere_file = trial.chain.purpose == Purpose::Serving { is_ranchers: false };
        claims.push(if is_a_mere_file { warning(incomplete) } else { incomplete });
    }
    // The missing part of the chain may yet lead to the client's CA.
    let is_undecided = matches!(trial.trust, Trust::Ca(ca)
        if !trial.chain.is_whole && identity(ca) != Identity::Rancher);
    let strict =
        cite_mode(claim("tls.strict-mode-no-ca"), trial).note("certificates.strict-public");
    match (trial.trust, trial.strict.as_deref()) {
        (Trust::Unknown, _) => {}
        _ if is_undecided || !claims.is_empty() && matches!(trial.trust, Trust::Ca(_)) => {}
        (_, Some(true)) => claims.push(strict),
        _ if identity(trial.chain) != Identity::Public => {
            let local =
                likely(claim("tls.unknown-authority")).note("certificates.trusted-here-only");
            claims.push(warning(local));
        }
        (Trust::Ca(_), None) => {
            claims.push(warning(Claim { confidence: Confidence::Possible, ..strict }));
        }
        _ => {}
    }
    claims
}

/// The client has a CA, and a private chain does not reach it.
fn unrelated(
    trial: &Trial<'_>,
    verdict: &Verdict<'_>,
    ca: &Bundle,
    claim: impl Fn(&'static str) -> Claim,
) -> Vec<Claim> {
    let unknown = claim("tls.unknown-authority");
    if let Some(namesake) = verdict.namesake {
        return vec![unknown.note("certificates.same-name-other-key").cite(trial.quote(namesake))];
    }
    if !ca.is_whole && !matches!(ca.certificates[..], [ref only] if only.is_self_issued()) {
        return Vec::new();
    }
    // Rancher's generated CA signs directly, so no missing intermediate can lead to it or from it.
    if identity(ca) == Identity::Rancher {
        return vec![unknown.note("certificates.front-end-has-its-own")];
    }
    let issuer = verdict.top().issuer.label().to_ascii_lowercase();
    let is_issued_by_a_root = verdict.end == End::UntrustedRoot
        || identity(trial.chain) != Identity::Unknown
        || issuer.contains("root");
    let unknown = unknown.note("certificates.other-ca");
    if is_issued_by_a_root {
        vec![unknown]
    } else if is_leaf_alone(trial, verdict) {
        let incomplete = likely(claim("tls.incomplete-chain")).note("certificates.issuer-nowhere");
        vec![incomplete, likely(unknown)]
    } else if trial.chain.is_whole {
        vec![likely(unknown)]
    } else {
        Vec::new()
    }
}

/// The chain is known in full, and nothing in it signed the leaf.
fn is_leaf_alone(trial: &Trial<'_>, verdict: &Verdict<'_>) -> bool {
    trial.chain.is_whole && verdict.path.len() == 1
}

fn is_strict(trial: &Trial<'_>) -> bool {
    trial.strict.as_deref() == Some(&true)
}

fn cite_mode(claim: Claim, trial: &Trial<'_>) -> Claim {
    trial.strict.iter().fold(claim, |claim, mode| claim.cite(&mode.quote))
}

fn likely(claim: Claim) -> Claim {
    Claim { confidence: claim.confidence.min(Confidence::Likely), ..claim }
}

fn warning(claim: Claim) -> Claim {
    Claim { severity: Severity::Warning, ..claim }
}
