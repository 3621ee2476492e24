//! Secrets that are known by their own look, wherever they stand.

use std::ops::Range;

use super::text::{
    decode_base64, find, is_base64, is_one_of, is_text, is_word, run_end, run_start,
};
use super::value::{is_placeholder, word_end};
use super::{MASK_BASE64, Secret};

/// A masked bootstrap token keeps its form, because a server refuses a token of that form.
const BOOTSTRAP_MASK: &str = "xxxxxx.xxxxxxxxxxxxxxxx";

/// The prefix and the least length of keys that clouds and code hosts issue.
const KEY_PREFIXES: &[(&str, usize)] = &[
    ("AKIA", 20),
    ("ASIA", 20),
    ("LTAI", 16),
    ("AKID", 32),
    ("AIza", 39),
    ("ya29.", 30),
    ("ghp_", 30),
    ("gho_", 30),
    ("ghs_", 30),
    ("github_pat_", 40),
    ("glpat-", 24),
    ("hvs.", 28),
    ("dop_v1_", 40),
    ("dckr_pat_", 24),
    ("tskey-", 20),
    ("xoxb-", 24),
    ("xoxp-", 24),
];

/// The secret in, or right after, the word at `word`.
pub(super) fn in_word(line: &[u8], word: Range<usize>) -> Option<Secret> {
    match &line[word.end..] {
        [b':', b'/', b'/', ..] => return url_password(line, &word, 3),
        [b':', b'\\', b'/', b'\\', b'/', ..] => return url_password(line, &word, 5),
        [b'@', ..] if let Some(secret) = before_at_sign(line, word.end) => return Some(secret),
        _ => {}
    }
    let text = &line[word.clone()];
    let head = &line[..word.start];
    if head.ends_with(b"/v3/import/") {
        let length = text.iter().position(|byte| b"_.".contains(byte)).unwrap_or(text.len());
        return whole(line, word.start..word.start + length);
    }
    // The hash before these may be cut, masked, or on the line above.
    if (head.ends_with(b"::") && matches!(text, b"server" | b"node") && !is_rust_path(line, &word))
        || (text.starts_with(b"token-") && text.len() == 11 && is_long_after_colon(line, word.end))
        || (text.starts_with(b"kubeconfig-u") && is_long_after_colon(line, word.end))
    {
        let start = line[word.end..].starts_with(b":").then_some(word.end + 1)?;
        return whole(line, start..word_end(line, start, b""));
    }
    if text.starts_with(b"K10") && line[word.end..].starts_with(b"::") {
        return join_token(line, word.start..word_end(line, word.start, b""));
    }
    let end = run_start(line, word.end, |byte| byte == b'.').max(word.start);
    (end - word.start >= 16).then(|| long_word(line, word.start..end))?
}

/// The password that ends at `at`, if a server's address follows.
pub(super) fn before_at_sign(line: &[u8], at: usize) -> Option<Secret> {
    (line[at..].starts_with(b"@tcp(") || is_address(line, at + 1))
        .then(|| data_source_password(line, at))?
}

/// Whether `host:port` starts at `start`, and not an image's `sha256:digest`.
fn is_address(line: &[u8], start: usize) -> bool {
    let end = run_end(line, start, is_word);
    matches!(line[end..], [b':', b'1'..=b'9', ..]) && !line[start..].starts_with(b"sha")
}

fn is_rust_path(line: &[u8], word: &Range<usize>) -> bool {
    line[word.end..].starts_with(b"::")
}

fn is_long_after_colon(line: &[u8], colon: usize) -> bool {
    line[colon..].starts_with(b":")
        && run_end(line, colon + 1, |byte| byte.is_ascii_alphanumeric()) > colon + 8
}

fn long_word(line: &[u8], word: Range<usize>) -> Option<Secret> {
    let text = &line[word.clone()];
    let is_issued = |&(prefix, least): &(&str, usize)| {
        text.starts_with(prefix.as_bytes()) && text.len() >= least
    };
    if is_bootstrap_token(text) && text.iter().any(u8::is_ascii_digit) && !is_name(text) {
        return Some(Secret { range: word, stand_in: BOOTSTRAP_MASK });
    }
    if (text.starts_with(b"eyJ") && text.contains(&b'.')) || KEY_PREFIXES.iter().any(is_issued) {
        return Some(Secret::at(word));
    }
    let mut start = word.start;
    for part in text.split(|byte| !byte.is_ascii_alphanumeric()) {
        if is_rancher_token(part) {
            return Some(Secret::at(start..start + part.len()));
        }
        start += part.len() + 1;
    }
    None
}

/// Kubernetes names an event `OBJECT.HEXTIME`, which for an object of six letters has the form of
/// a bootstrap token. The time starts with 15 to 19 from 2017 until 2029.
fn is_name(token: &[u8]) -> bool {
    matches!(token[7..], [b'1', b'5'..=b'9' | b'a' | b'b', ..])
        && token[7..].iter().all(u8::is_ascii_hexdigit)
}

fn is_bootstrap_token(text: &[u8]) -> bool {
    let is_part = |part: &[u8]| part.iter().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit());
    text.len() == 23 && text[6] == b'.' && is_part(&text[..6]) && is_part(&text[7..])
}

/// Rancher draws 54 characters from an alphabet without vowels, and agents log the first 27.
fn is_rancher_token(text: &[u8]) -> bool {
    text.len() >= 27
        && text.iter().all(|byte| b"bcdfghjklmnpqrstvwxz2456789".contains(byte))
        && !text.iter().all(u8::is_ascii_hexdigit)
        && !text.iter().all(|&byte| byte == b'x')
}

/// The secret part of a value that its label calls secret.
pub(super) fn in_value(line: &[u8], value: Range<usize>) -> Option<Secret> {
    let text = &line[value.clone()];
    if text.starts_with(b"K10") {
        join_token(line, value)
    } else if is_bootstrap_token(text) && text != BOOTSTRAP_MASK.as_bytes() {
        Some(Secret { range: value, stand_in: BOOTSTRAP_MASK })
    } else if text.starts_with(b"LS0tLS1") {
        Some(Secret { range: value, stand_in: MASK_BASE64 })
    } else {
        whole(line, value)
    }
}

fn whole(line: &[u8], range: Range<usize>) -> Option<Secret> {
    (!is_placeholder(&line[range.start..], range.len())).then(|| Secret::at(range))
}

/// `K10<CA hash>::<user>:<password>`. The hash and the user are not secret, and explain faults.
fn join_token(line: &[u8], token: Range<usize>) -> Option<Secret> {
    const HASH: usize = 64;
    let start = token.start + "K10".len();
    let text = &line[start..token.end];
    let Some(hash) = find(text, "::").filter(|&length| length <= 2 * HASH) else {
        let is_hash = text.len() == HASH && text.iter().all(u8::is_ascii_hexdigit);
        return if is_hash { None } else { whole(line, start..token.end) };
    };
    let credentials = start + hash + "::".len();
    let user = run_end(&line[..token.end], credentials, |byte| byte.is_ascii_lowercase());
    if line[user..token.end].starts_with(b":") {
        whole(line, user + 1..token.end)
    } else if is_bootstrap_token(&line[credentials..token.end]) {
        in_value(line, credentials..token.end)
    } else {
        whole(line, credentials..token.end)
    }
}

/// The password of `scheme://user:password@host`, where people leave `@`, `/` and `#` unescaped.
fn url_password(line: &[u8], scheme: &Range<usize>, separator: usize) -> Option<Secret> {
    const LONGEST: usize = 512;
    let is_database = is_one_of(&line[scheme.clone()], "postgres postgresql mysql");
    let start = scheme.end + separator;
    let line = &line[..line.len().min(start + LONGEST)];
    let url = &line[start..run_end(line, start, |byte| byte > b' ' && byte != b'"')];
    let url = &url[..find(url, "://").unwrap_or(url.len())];
    let first_at = memchr::memchr(b'@', url)?;
    // A `?` starts a query only if an `=` follows.
    let has_query = url[first_at..].contains(&b'=');
    let authority =
        run_end(url, first_at, |byte| !b",\\".contains(&byte) && (byte != b'?' || !has_query));
    let at = memchr::memrchr(b'@', &url[..authority])?;
    let user = run_end(url, 0, |byte| !b":/[".contains(&byte));
    if user > at {
        // With no password, a long user name is a token.
        return (at >= 20).then(|| Secret::at(start..start + at));
    }
    let port = run_end(url, user + 1, |byte| byte.is_ascii_digit());
    // A path on the web may hold an `@`; the name of a database does not.
    let may_be_path = !is_database || url[..first_at].contains(&b'?');
    let is_port =
        may_be_path && (user + 2..=user + 6).contains(&port) && matches!(url[port], b'/' | b',');
    (url[user] == b':' && !is_port).then(|| whole(line, start + user + 1..start + at))?
}

/// The password of `user:password@tcp(host)`, or of a proxy written without its scheme.
fn data_source_password(line: &[u8], at: usize) -> Option<Secret> {
    let window = at.saturating_sub(256);
    let start =
        window + run_start(&line[window..], at - window, |b| b > b' ' && !b"\"'".contains(&b));
    let start = start + find(&line[start..at], "://").map_or(0, |scheme| scheme + 3);
    let user = run_end(line, start, |byte| is_word(byte) || byte == b'=');
    line[user..].starts_with(b":").then(|| whole(line, user + 1..at))?
}

/// Base64 at `start` that hides a secret, such as an encoded key or kubeconfig, and where it ends.
pub(super) fn in_base64(line: &[u8], start: usize) -> (Option<Secret>, usize) {
    let padding = run_end(line, start, |byte| is_base64(byte) && byte != b'=');
    let end = run_end(line, padding, |byte| byte == b'=');
    let hides_secret = end - start >= 32
        && decode_base64(&line[start..end]).filter(|bytes| is_text(bytes)).is_some_and(|bytes| {
            let mut masker = super::Masker::default();
            bytes.split(|&byte| byte == b'\n').any(|line| !masker.find(line).is_empty())
        });
    (hides_secret.then_some(Secret { range: start..end, stand_in: MASK_BASE64 }), end)
}

/// The first field of a line of K3s's `cred/passwd`: `PASSWORD,node,node,k3s:agent`.
pub(super) fn in_password_file(line: &[u8]) -> Option<Secret> {
    let roles = [",k3s:agent", ",k3s:server", ",rke2:agent", ",rke2:server"];
    let end =
        roles.iter().any(|role| line.ends_with(role.as_bytes())).then(|| find(line, ","))??;
    whole(line, run_start(line, end, |byte| byte != b' ')..end)
}
