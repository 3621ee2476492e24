//! Tells how a connection failed.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::spellings::SPELLINGS;
use crate::catalog::ErrorKind::{
    self, NoRoute, NoSuchHost, ProxyDenied, Refused, Reset, ResolverFailing, Status, Timeout,
};
use crate::catalog::template::{before_cut_mark, is_cut_in};

/// The spellings in their order. Preparing a search costs more than making it.
static FINDERS: LazyLock<Vec<(ErrorKind, Finder<'static>)>> = LazyLock::new(|| {
    let of_kind = |&(kind, spellings): &(ErrorKind, &'static [&'static str])| {
        spellings.iter().map(move |spelling| (kind, Finder::new(spelling)))
    };
    SPELLINGS.iter().flat_map(of_kind).collect()
});

/// What stands before an HTTP status.
const STATUS_LEADS: [&str; 8] = [
    "response status: ",
    "returned error: ",
    "invalid response ",
    "status code: ",
    "status code ",
    "statuscode: ",
    "http status: ",
    "unexpected status: ",
];

/// What stands after one. With no number before it, a phrase is a proxy's answer to CONNECT.
const STATUS_PHRASES: [&str; 11] = [
    "400 bad request",
    "401 unauthorized",
    "403 forbidden",
    "404 not found",
    "429 too many requests",
    "500 internal server error",
    "502 bad gateway",
    "503 service unavailable",
    "503 service temporarily unavailable",
    "504 gateway time",
    " received while ",
];
const PROXY_PHRASES: [&str; 5] = [
    ": forbidden",
    ": service unavailable",
    ": bad gateway",
    ": gateway timeout",
    ": method not allowed",
];

/// Go's last words, where a few letters are enough after what leads up to them: the lead, how many
/// letters, and the words. Go gives up on a silent host before the kernel does, so "connection" is a refusal.
const CUT_ENDINGS: [(&str, usize, &str, ErrorKind); 10] = [
    (": read", 0, "connection reset", Reset),
    (": connect", 1, "connection refused", Refused),
    (": connect", 12, "connection timed out", Timeout),
    (": connect", 1, "no route to host", NoRoute),
    (": connect", 2, "network is unreachable", NoRoute),
    ("dial tcp", 2, "i/o timeout", Timeout),
    ("read udp", 2, "i/o timeout", Timeout),
    ("read tcp", 2, "i/o timeout", Timeout),
    ("lookup ", 4, "no such host", NoSuchHost),
    ("lookup ", 6, "server misbehaving", ResolverFailing),
];

/// A literal of each line that [`classify`] understands.
pub(super) fn literals<'a>() -> impl Iterator<Item = &'a str> {
    let spellings = SPELLINGS.iter().flat_map(|(_, spellings)| spellings.iter().copied());
    spellings.chain(STATUS_LEADS).chain(STATUS_PHRASES).chain(PROXY_PHRASES)
}

/// The kind of the error, where its words start, and its HTTP status.
pub(super) fn classify(text: &str) -> Option<(ErrorKind, usize, Option<u16>)> {
    let status = status(text).map(|(at, status)| (Status, at, Some(status)));
    // What follows a response's status is its body, which may hold any words.
    if text.contains("response body") && status.is_some() {
        return status;
    }
    let spelled = FINDERS
        .iter()
        .find_map(|(kind, finder)| Some((*kind, finder.find(text.as_bytes())?, None)));
    let follows_url =
        |at: &usize| text[..*at].rsplit(' ').next().is_some_and(|word| word.contains("://"));
    let proxy = || {
        PROXY_PHRASES
            .iter()
            .find_map(|phrase| text.find(phrase).filter(follows_url))
            .map(|at| (ProxyDenied, at, None))
    };
    let end_of_file = || {
        let ends_there =
            |at: &usize| !text[at + ": eof".len()..].starts_with(char::is_alphanumeric);
        text.rfind(": eof")
            .or_else(|| text.rfind("r=\"eof"))
            .filter(ends_there)
            .map(|at| (Reset, at, None))
    };
    let bare_eof =
        || text.find("error=eof").or_else(|| text.find("\"eof\"")).map(|at| (Reset, at, None));
    spelled
        .or(status)
        .or_else(proxy)
        .or_else(end_of_file)
        .or_else(bare_eof)
        .or_else(|| cut_short(text))
}

/// An error whose last words a pager cut off, if only one kind starts that way.
fn cut_short(text: &str) -> Option<(ErrorKind, usize, Option<u16>)> {
    let mut kinds = SPELLINGS
        .iter()
        .filter(|(_, spellings)| spellings.iter().any(|spelling| is_cut_in(text, spelling)))
        .map(|(kind, _)| *kind);
    let by_last_words = || {
        let text = before_cut_mark(text);
        let (before, rest) =
            text.rsplit_once(": ").or_else(|| Some((text.strip_suffix(':')?, "")))?;
        let ending = CUT_ENDINGS.iter().find(|(lead, shortest, whole, _)| {
            leads_up(before, lead) && rest.len() >= *shortest && whole.starts_with(rest)
        });
        ending.map(|(.., kind)| *kind)
    };
    let kind = match (kinds.next(), kinds.next()) {
        (Some(kind), None) => kind,
        _ => by_last_words()?,
    };
    Some((kind, text.len(), None))
}

/// A system call stands right before its error, and an operation before its addresses.
fn leads_up(text: &str, lead: &str) -> bool {
    if lead.starts_with(':') { text.ends_with(lead) } else { text.contains(lead) }
}

fn status(text: &str) -> Option<(usize, u16)> {
    let code_at = |at: usize| {
        let is_whole = !text.get(at + 3..)?.starts_with(|c: char| c.is_ascii_digit());
        text.get(at..at + 3)?
            .parse()
            .ok()
            .filter(|code| is_whole && (200..600).contains(code))
            .map(|code| (at, code))
    };
    let led = STATUS_LEADS.iter().find_map(|lead| code_at(text.find(lead)? + lead.len()));
    let phrased = || {
        STATUS_PHRASES.iter().find_map(|phrase| {
            code_at(text.find(phrase)?.checked_sub(if phrase.starts_with(' ') { 3 } else { 0 })?)
        })
    };
    led.or_else(phrased).filter(|&(_, code)| code >= 300 || text.contains("response status"))
}
