//! What a probe's failed steps and HTTP answers mean.

use super::Claim;
use super::scene::identity;
use crate::catalog::{Confidence, ErrorKind, Stage};
use crate::facts::Quote;
use crate::facts::certificates::{Answer, Request, Visit};
use crate::facts::message::Url;
use crate::pki::Identity;

/// A claim, with the stage at which the probe met it.
pub(super) type Problem = (Stage, Claim);

pub(super) fn of_failure(kind: ErrorKind, quote: &Quote) -> Problem {
    use Confidence::{Confirmed, Likely};
    let (cause, confidence) = match kind {
        ErrorKind::NoSuchHost => ("dns.name-not-found", Confirmed),
        ErrorKind::Unresolved | ErrorKind::ResolverUnreachable => {
            ("dns.resolver-unreachable", Likely)
        }
        ErrorKind::Refused => ("net.refused", Confirmed),
        ErrorKind::NoRoute => ("net.no-route", Confirmed),
        ErrorKind::Timeout => ("net.timeout", Confirmed),
        ErrorKind::Reset => ("net.reset", Likely),
        ErrorKind::HandshakeTimeout | ErrorKind::Stalled => ("net.no-answer", Confirmed),
        ErrorKind::ProxyUnreachable => ("proxy.unreachable", Confirmed),
        ErrorKind::ProxyDenied => ("proxy.no-proxy-missing", Confidence::Possible),
        ErrorKind::SchemeMismatch => ("http.scheme-mismatch", Confirmed),
        // The probe offers fewer ciphers than Go.
        ErrorKind::HandshakeFailed => ("tls.handshake-failed", Likely),
        ErrorKind::RejectedByPeer => ("http.blocked", Likely),
        ErrorKind::Status => ("http.wrong-backend", Likely),
        _ => ("net.unreachable", Likely),
    };
    let claim = Claim::error(cause, confidence).cite(quote);
    match kind {
        ErrorKind::RejectedByPeer => {
            (Stage::Server, claim.note("certificates.wants-client-certificate"))
        }
        _ => (kind.stage(), claim),
    }
}

/// What is wrong with the answers, if anything. Only what an agent asks for counts.
pub(super) fn of_requests(visit: &Visit, url: &Url) -> Option<Problem> {
    let ping = visit.request("/ping")?;
    let is_pong = |answer: &Answer| answer.status == 200 && answer.body().trim() == "pong";
    let request = if !ping.outcome.fact.as_ref().is_ok_and(is_pong) {
        ping
    } else if visit.cacerts.is_none() {
        visit.request("/cacerts")?
    } else {
        return None;
    };
    let answer = match &request.outcome.fact {
        Ok(answer) => answer,
        Err(kind) => return Some((Stage::Server, of_failure(*kind, &request.outcome.quote).1)),
    };
    let claim = of_answer(visit, url, request, answer).value("status", answer.status);
    let details = answer.location.iter().chain(&answer.body).map(|detail| &detail.quote).take(1);
    let claim = details.fold(claim.cite(&request.outcome.quote), Claim::cite);
    Some((Stage::Server, claim))
}

/// A Kubernetes API server answers every stranger with a Status object.
pub(super) fn is_api_server(visit: &Visit) -> bool {
    visit.answer("/ping").is_some_and(|answer| {
        let body = answer.body();
        matches!(answer.status, 401 | 403)
            && body.contains("\"Status\"")
            && body.contains("apiVersion")
    })
}

fn of_answer(visit: &Visit, url: &Url, request: &Request, answer: &Answer) -> Claim {
    let likely = |cause| Claim::error(cause, Confidence::Likely);
    let confirmed = |cause| Claim::error(cause, Confidence::Confirmed);
    let leaf = visit.chain.as_ref().and_then(|chain| chain.certificates.first());
    let issuer = leaf.map_or("", |leaf| leaf.issuer.common_name());
    let is_supervisor = visit.chain.as_ref().map(identity) == Some(Identity::Distribution);
    match answer.status {
        300..=399 if is_a_loop(visit, url, request, answer) => confirmed("http.redirect-loop"),
        300..=399 => likely("http.blocked").note("certificates.redirected-away"),
        _ if is_api_server(visit) && issuer.starts_with("rke2-") => {
            confirmed("join.wrong-port").note("certificates.api-server")
        }
        _ if is_api_server(visit) => {
            confirmed("http.wrong-backend").note("certificates.api-server")
        }
        401 | 403 | 407 | 429 => likely("http.blocked"),
        500..=599 if is_supervisor => likely("join.server-not-ready"),
        502..=504 => confirmed("http.backend-down"),
        500..=599 => likely("http.backend-down"),
        400 if url.scheme == "http" && answer.body().contains("HTTPS") => {
            confirmed("http.scheme-mismatch")
        }
        200..=299 if is_a_login_page(request, answer) => {
            likely("http.blocked").note("certificates.login-page")
        }
        200..=299 if answer.is_cut => likely("http.wrong-backend").note("certificates.endless"),
        _ if request.page == "/cacerts" => {
            likely("http.wrong-backend").note("certificates.pong-alone")
        }
        _ if !url.path.is_empty() => {
            likely("net.server-url-invalid").note("certificates.url-has-a-path")
        }
        _ => confirmed("http.wrong-backend").note("certificates.no-pong"),
    }
}

/// The last redirect leads back to a page of this host that was already asked for.
fn is_a_loop(visit: &Visit, url: &Url, request: &Request, answer: &Answer) -> bool {
    let Some(location) = &answer.location else { return false };
    let mut hops = visit.requests.iter().filter(|hop| hop.page == request.page);
    match Url::parse(location) {
        // The probe follows every redirect within the server, until one repeats or there are ten.
        None => !location.starts_with("//") && location.starts_with('/'),
        Some(next) if next.address == url.address => true,
        Some(next) => {
            next.address.host == url.address.host && hops.any(|hop| hop.path == next.path)
        }
    }
}

fn is_a_login_page(request: &Request, answer: &Answer) -> bool {
    let text = format!("{} {}", request.path, answer.body()).to_ascii_lowercase();
    ["login", "log in", "signin", "sign in", "sign_in", "password", "oauth", "saml", "登录"]
        .iter()
        .any(|word| text.contains(word))
}
