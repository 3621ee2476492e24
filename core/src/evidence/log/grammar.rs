//! Reads the errors of Go, curl and OpenSSL into what was dialled and how it failed.
//!
//! Errors nest from left to right, purpose first and cause last:
//! `Get "https://a/ping": dial tcp: lookup a on 10.43.0.10:53: no such host`.

#[allow(clippy::enum_glob_use, reason = "this file is a table of these kinds")]
use crate::catalog::ErrorKind::{self, *};
use crate::catalog::template::{Haystack, is_cut_in};
use crate::facts::message::{Address, Failure, Url};

/// Spellings, most specific first: a proxy's or a resolver's error holds a TCP error inside it.
const SPELLINGS: &[(ErrorKind, &[&str])] = &[
    (
        ProxyUnreachable,
        &[
            "proxyconnect tcp",
            "could not resolve proxy",
            "couldn't resolve proxy",
            "proxy authentication required",
            "407 from proxy after",
            "tunnel failed, response 407",
        ],
    ),
    (
        ProxyDenied,
        &["from proxy after connect", "connect tunnel failed", "failed to do connect handshake"],
    ),
    (NotYetValid, &["certificate is not yet valid"]),
    (Expired, &["certificate has expired", "peer's certificate has expired"]),
    (
        NameMismatch,
        &[
            "certificate is valid for",
            "cannot validate certificate for",
            "certificate is not valid for any names",
            "legacy common name field",
            "no alternative certificate subject name",
            "does not match target host",
            ": hostname mismatch",
            "ip address mismatch",
        ],
    ),
    (
        UnknownAuthority,
        &[
            "certificate signed by unknown",
            "unable to get local issuer certificate",
            "unable to get issuer certificate",
            "unable to verify the first certificate",
            ": self-signed certificate",
            ": self signed certificate",
            "server certificate verification failed",
            "certificate issuer is not recognized",
            "certificate issuer has been marked as not trusted",
            "certificate signature failure",
            "certificate verify failed",
        ],
    ),
    (
        RejectedByPeer,
        &[
            "tls: bad certificate",
            "tls: unknown certificate",
            "tls: expired certificate",
            "tls: certificate required",
            "alert bad certificate",
            "alert unknown ca",
        ],
    ),
    (
        HandshakeFailed,
        &[
            "tls: unrecognized name",
            "tls: handshake failure",
            "tls: protocol version not supported",
            "tls: internal error",
            "tls: no cipher suite supported",
            "server selected unsupported protocol",
            "alert handshake failure",
            "alert protocol version",
            "unrecognized name",
            "alert internal error",
        ],
    ),
    (
        KeyMismatch,
        &[
            "private key does not match public key",
            "private key type does not match public key",
            "failed to find any pem data",
            "key values mismatch",
        ],
    ),
    (
        SchemeMismatch,
        &[
            "server gave http response to https client",
            "first record does not look like a tls handshake",
            "sent an http request to an https server",
            "plain http request was sent to https port",
            "wrong version number",
            "tls: oversized record received",
            "packet length too long",
            "malformed http response",
        ],
    ),
    (HandshakeTimeout, &["tls handshake timeout", "ssl connection timeout"]),
    (RedirectLoop, &["stopped after 10 redirects", "redirects followed"]),
    (
        NoSuchHost,
        &[
            ": no such host",
            "name or service not known",
            "name does not resolve",
            "no address associated with hostname",
        ],
    ),
    (ResolverFailing, &["server misbehaving"]),
    (
        ResolverUnreachable,
        &[
            "resolving timed out",
            ": try again",
            "temporary failure in name resolution",
            "could not contact dns servers",
            "timeout while contacting dns servers",
        ],
    ),
    (Unresolved, &["could not resolve host", "t resolve host"]),
    (
        Refused,
        &[
            ": connection refused",
            "; connection refused",
            "was refused - did you specify",
            "actively refused it",
        ],
    ),
    (
        NoRoute,
        &[
            ": no route to host",
            "; no route to host",
            ": network is unreachable",
            "; network is unreachable",
            ": host is unreachable",
            ": host is down",
        ],
    ),
    (
        Timeout,
        &[
            ": connection timed out",
            "; connection timed out",
            "connection timed out after",
            "connection timeout after",
            "timeout was reached",
            ": operation timed out",
            "i/o timeout",
            "while waiting for connection",
        ],
    ),
    (Unreachable, &["t connect to server"]),
    (
        Reset,
        &[
            "connection reset by peer",
            ": broken pipe",
            "unexpected eof",
            "ssl_error_syscall",
            "empty reply from server",
            "unknown ssl protocol error",
            "forcibly closed by the remote host",
            "encountered end of file",
        ],
    ),
    (
        Stalled,
        &[
            "context deadline exceeded",
            "code = deadlineexceeded",
            "client.timeout exceeded",
            "net/http: request canceled",
            "client connection lost",
            "operation timed out after",
            "timeout awaiting response headers",
        ],
    ),
];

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

/// The tunnel's lines, whose URL tells whom the errors beside them were meant for.
const TUNNEL_LINES: [&str; 3] =
    ["connecting to proxy", "connect to proxy", "remotedialer proxy error"];

const FALLBACK_NAMES: [&str; 4] = [
    "ingress.local",
    ".traefik.default",
    "ingress controller fake certificate",
    "traefik default cert",
];

/// A literal of each line that [`read`] understands.
pub(super) fn literals<'a>() -> impl Iterator<Item = &'a str> {
    let spellings = SPELLINGS.iter().flat_map(|(_, spellings)| spellings.iter().copied());
    spellings.chain(STATUS_LEADS).chain(STATUS_PHRASES).chain(PROXY_PHRASES).chain(TUNNEL_LINES)
}

pub(crate) fn is_tunnel_line(message: &Haystack) -> bool {
    TUNNEL_LINES.iter().any(|line| message.lower().contains(line))
}

pub(crate) fn read(message: &Haystack) -> Option<Failure> {
    let text = message.lower();
    let (kind, at, status) = classify(text)?;
    let mut failure = Failure {
        kind,
        url: url_near(message, at),
        dialled: None,
        local: None,
        resolver: None,
        status,
        valid_for: Vec::new(),
    };
    let (before, after) = text.split_at(at);
    if let Some(lookup) = before
        .rfind("lookup ")
        .filter(|_| kind.stage() <= Refused.stage() && kind != ProxyUnreachable)
    {
        read_lookup(&text[lookup + "lookup ".len()..], &mut failure);
    } else {
        read_endpoints(if kind == ProxyUnreachable { after } else { text }, &mut failure);
    }
    match failure.kind {
        ResolverUnreachable if after.starts_with(": try again") && !before.contains("lookup ") => {
            return None;
        }
        Refused | Reset | Timeout if failure.dialled.is_none() && text.contains(" unix ") => {
            return None;
        }
        // A timeout on an open connection says nothing of the path to the server.
        Timeout if failure.local.is_some() => failure.kind = Stalled,
        Expired if after.contains(" is before ") => failure.kind = NotYetValid,
        NameMismatch => read_names(after, &mut failure),
        _ => {}
    }
    Some(failure)
}

/// The kind of the error, where its words start, and its HTTP status.
fn classify(text: &str) -> Option<(ErrorKind, usize, Option<u16>)> {
    let status = status(text).map(|(at, status)| (Status, at, Some(status)));
    // What follows a response's status is its body, which may hold any words.
    if text.contains("response body") && status.is_some() {
        return status;
    }
    let spelled = SPELLINGS.iter().find_map(|(kind, spellings)| {
        Some((*kind, spellings.iter().find_map(|spelling| text.find(spelling))?, None))
    });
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
    let is_broken_read = || {
        text.rsplit_once(": read: ")
            .is_some_and(|(_, rest)| "connection reset".starts_with(rest.trim_end_matches('>')))
    };
    let kind = match (kinds.next(), kinds.next()) {
        (Some(kind), None) => kind,
        _ if is_broken_read() => Reset,
        _ => return None,
    };
    Some((kind, text.len(), None))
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

/// `name on 10.43.0.10:53: read udp …: i/o timeout`: whatever failed, it failed for the resolver.
fn read_lookup(text: &str, failure: &mut Failure) {
    failure.dialled = address_at(text);
    failure.resolver = after(text, " on ").and_then(address_at);
    if failure.kind.stage() != NoSuchHost.stage() {
        failure.kind = ResolverUnreachable;
    }
}

fn read_endpoints(text: &str, failure: &mut Failure) {
    if let Some((local, remote)) =
        text.split_once("->").filter(|(local, _)| local.contains(" tcp") || local.contains(" udp"))
    {
        failure.local =
            local.rsplit(' ').next().and_then(address_at).and_then(|address| address.ip());
        failure.dialled = address_at(remote);
        return;
    }
    let go = || {
        let rest = after(text, "dial tcp")?;
        let rest = rest.strip_prefix("4 ").or_else(|| rest.strip_prefix("6 ")).unwrap_or(rest);
        address_at(rest.trim_start_matches(':').trim_start().trim_start_matches("lookup "))
    };
    let curl = || {
        let leads = [
            "failed to connect to ",
            "failed connect to ",
            "* connect to ",
            "in connection to ",
            "to the server ",
            "resolve host: ",
            "resolve host '",
            "resolve proxy: ",
        ];
        let rest = leads
            .iter()
            .find_map(|lead| after(text, lead).filter(|rest| !rest.starts_with("proxy. ")))?;
        let mut address = address_at(rest)?;
        let port = rest.split(' ').skip(1).take(2).collect::<Vec<_>>();
        if let ["port", port] = port[..] {
            address.port = port.trim_end_matches(':').parse().ok();
        }
        (address.port.is_some() || address.host.contains('.') || failure.kind == Unresolved)
            .then_some(address)
    };
    let etcd = || {
        address_at(after(text, "etcd-endpoints://")?.split_once('/')?.1)
            .filter(|address| address.port.is_some())
    };
    failure.dialled = go().or_else(curl).or_else(etcd);
}

fn read_names(text: &str, failure: &mut Failure) {
    if let Some((names, _)) =
        text.strip_prefix("certificate is valid for ").and_then(|rest| rest.split_once(", not "))
    {
        failure.valid_for = names.split(", ").map(str::to_owned).collect();
    }
    if failure.dialled.is_none() {
        let leads = [
            ", not ",
            "validate certificate for ",
            "wanted to match ",
            "none matched ",
            " name '",
            " address '",
        ];
        failure.dialled = leads.iter().find_map(|lead| address_at(after(text, lead)?));
    }
    if FALLBACK_NAMES.iter().any(|name| text.contains(name)) {
        failure.kind = FallbackCertificate;
    }
}

/// The last URL before `at`, or else that of a `url` field after it.
pub(crate) fn url_near(message: &Haystack, at: usize) -> Option<Url> {
    let (text, lower) = (message.text(), message.lower());
    let mut chosen = None;
    for (separator, _) in lower.match_indices("://") {
        let Some(scheme) = ["https", "http", "wss", "ws"]
            .into_iter()
            .find(|scheme| lower[..separator].ends_with(scheme))
        else {
            continue;
        };
        let start = separator - scheme.len();
        let is_field = lower[..start].trim_end_matches(['"', '=', ':']).ends_with("url");
        if start < at || (is_field && chosen.is_none()) {
            chosen = Some(start);
        }
    }
    let url = text[chosen?..].split([' ', '"', '\'', '`', '\\']).next()?;
    Url::parse(url.trim_end_matches([':', ',', '.', ')', ';']))
}

fn after<'a>(text: &'a str, lead: &str) -> Option<&'a str> {
    text.split_once(lead).map(|(_, rest)| rest)
}

fn address_at(text: &str) -> Option<Address> {
    let word = text.split([' ', '"', '\'', ',', ';', ')', '\\', '/']).next()?;
    Address::parse(word.trim_end_matches([':', '.']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::template::MIN_LITERAL;

    fn summary(text: &str) -> String {
        let Some(failure) = read(&Haystack::new(text)) else { return "none".to_owned() };
        let parts = [
            failure.address().map(ToString::to_string),
            failure.resolver.as_ref().map(ToString::to_string),
            failure.status.map(|status| status.to_string()),
        ];
        format!("{:?} {}", failure.kind, parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn every_spelling_can_be_found_by_the_scanner() {
        assert_eq!(literals().find(|literal| literal.len() < MIN_LITERAL), None);
    }

    #[test]
    fn errors_yield_their_kind_and_address() {
        for (text, expected) in [
            (
                r#"Get "https://a.test/v3": dial tcp 10.0.0.1:443: connect: connection refused"#,
                "Refused a.test:443",
            ),
            ("dial tcp[fd00::1]:6443: connect: no route to host", "NoRoute [fd00::1]:6443"),
            (
                "dial tcp: lookup a.test on 10.43.0.10:53: read udp 10.42.0.5:41->10.43.0.10:53: i/o timeout",
                "ResolverUnreachable a.test 10.43.0.10:53",
            ),
            ("dial tcp: lookup a.test: no such host", "NoSuchHost a.test"),
            (
                "proxyconnect tcp: dial tcp 10.1.1.1:3128: connect: connection refused",
                "ProxyUnreachable 10.1.1.1:3128",
            ),
            (r#"Get "https://10.43.0.1:443/api": Forbidden"#, "ProxyDenied 10.43.0.1:443"),
            ("read tcp 10.0.0.2:4->10.0.0.1:443: i/o timeout", "Stalled 10.0.0.1:443"),
            (r#"Get "https://127.0.0.1:6444/cacerts": EOF"#, "Reset 127.0.0.1:6444"),
            (
                "x509: certificate is valid for ingress.local, not a.test",
                "FallbackCertificate a.test",
            ),
            (
                "x509: certificate has expired or is not yet valid: current time T is before U",
                "NotYetValid ",
            ),
            (
                "curl: (7) Failed to connect to a.test port 8443 after 2 ms: Couldn't connect to server",
                "Unreachable a.test:8443",
            ),
            (
                "https://a.test/ping is not accessible (The requested URL returned error: 404)",
                "Status a.test:443 404",
            ),
            ("https://a.test:6443/cacerts: 401 Unauthorized", "Status a.test:6443 401"),
            (
                "Response status: 502 - 502 Bad Gateway. Response body: dial tcp 1.1.1.1:80: i/o timeout",
                "Status 1.1.1.1:80 502",
            ),
            ("dial unix /run/containerd.sock: connect: connection refused", "none"),
            ("I think the connection refused to open", "none"),
        ] {
            assert_eq!(summary(text), expected, "{text}");
        }
    }
}
