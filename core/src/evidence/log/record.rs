//! The costly steps, for the few lines that need them: undoing escapes, and envelopes that cannot be
//! peeled in place.

use std::borrow::Cow;

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::envelope::peel;
use crate::facts::Quote;
use crate::mask;

/// Whether the line is a JSON record of Docker or of `journalctl -o json`.
pub(crate) fn is_json_record(line: &[u8]) -> bool {
    line.starts_with(br#"{"log":"#)
        || (line.starts_with(b"{")
            && memchr::memmem::find(line, b"\"__REALTIME_TIMESTAMP\"").is_some())
}

/// A JSON record as the plain line that `docker logs -t` or `journalctl -o short-iso` would print.
pub(crate) fn unwrap_json(line: &str) -> Option<String> {
    let record: Map<String, Value> = serde_json::from_str(line).ok()?;
    let text = |name: &str| record.get(name).and_then(Value::as_str);
    if let Some(log) = text("log") {
        return Some(format!("{} {}", text("time").unwrap_or_default(), log.trim_end()));
    }
    let time = Timestamp::from_microsecond(text("__REALTIME_TIMESTAMP")?.parse().ok()?).ok()?;
    let message = match record.get("MESSAGE")? {
        Value::String(message) => Cow::from(message),
        bytes => String::from_utf8_lossy(&serde_json::from_value::<Vec<u8>>(bytes.clone()).ok()?)
            .into_owned()
            .into(),
    };
    let process = text("SYSLOG_IDENTIFIER")
        .or_else(|| text("_SYSTEMD_UNIT"))
        .unwrap_or("-")
        .trim_end_matches(".service");
    Some(format!("{time} {} {process}[0]: {message}", text("_HOSTNAME").unwrap_or("-")))
}

/// The log line behind an unknown prefix, such as that of grep, stern, Compose or a line cut short.
pub(crate) fn after_prefix(line: &str) -> Option<&str> {
    const LONGEST_PREFIX: usize = 160;
    const MOST_WORDS: usize = 4;
    let line = line.trim_start();
    let bytes = line.as_bytes();
    let mut words = 0;
    for (at, pair) in bytes.windows(2).take(LONGEST_PREFIX).enumerate() {
        if !matches!(pair, [b' ' | b':' | b'\t', next] if *next != b' ') {
            continue;
        }
        let envelope = peel(&bytes[at + 1..]);
        let is_tagged = pair[0] == b':'
            || bytes[..at].ends_with(b"|")
            || bytes[at + 1..].starts_with(b"level=");
        // A bare date may be a value in a table or a document, so it needs a level or a program.
        let is_logger = !envelope.process.is_empty()
            || !bytes[at + 1].is_ascii_digit()
            || envelope.body.len() > 40;
        if envelope.is_log
            && (is_tagged
                || (envelope.stamp.is_some() && is_logger && !line[..at].ends_with([':', ','])))
        {
            return Some(&line[at + 1..]);
        }
        words += usize::from(pair[0] != b':');
        if words > MOST_WORDS {
            break;
        }
    }
    None
}

/// A message's body as a person would read it, and of a length that can be kept.
pub(crate) fn readable(body: &str) -> String {
    let body = body.trim();
    let sole_string = body.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let bare = sole_string.filter(|inside| !inside.replace("\\\"", "").contains('"'));
    let text = unescape(bare.unwrap_or(body));
    if text.len() <= Quote::MAX_TEXT {
        return text;
    }
    // The purpose of an error is at its start and the cause at its end. A cut could part a secret from
    // what marks it as one, so it is masked first.
    let text = mask::secrets(&text);
    let half = Quote::MAX_TEXT / 2 - 8;
    let (head, tail) =
        (text.floor_char_boundary(half), text.ceil_char_boundary(text.len().saturating_sub(half)));
    format!("{} … {}", &text[..head], &text[tail.max(head)..])
}

/// Undoes the escapes of Go and JSON, however many times they were applied.
fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, escaped)) = rest.split_once('\\') {
        plain.push_str(before);
        let escaped = escaped.trim_start_matches('\\');
        let unicode = escaped
            .strip_prefix('u')
            .and_then(|hex| char::from_u32(u32::from_str_radix(hex.get(..4)?, 16).ok()?));
        let (c, length) = match (escaped.bytes().next(), unicode) {
            (_, Some(c)) => (c, 5),
            (Some(b'n' | b'r' | b't'), _) if !is_in_login(&plain, escaped) => (' ', 1),
            (Some(c @ (b'"' | b'\'' | b'/')), _) => (char::from(c), 1),
            _ => ('\\', 0),
        };
        plain.push(c);
        rest = &escaped[length..];
    }
    plain + rest
}

/// Whether a backslash is that of `DOMAIN\tom:password@`, which a space would hide from the masker.
fn is_in_login(before: &str, after: &str) -> bool {
    let user = after.split([' ', '\\', '"']).next().and_then(|word| word.rsplit_once('@'));
    before.ends_with(char::is_alphanumeric) && user.is_some_and(|(login, _)| login.contains(':'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_undone_at_any_depth() {
        assert_eq!(
            readable(r#""Get \\\"https://a\\\": a-\u003eb\n""#).trim(),
            r#"Get "https://a": a->b"#
        );
        assert_eq!(readable(r#""Retrying" error="EOF""#), r#""Retrying" error="EOF""#);
    }

    #[test]
    fn unknown_prefixes_are_passed_over() {
        let log = "E0304 09:15:02.123456 1 a.go:1] M";
        for prefix in
            ["journald/k3s:41:", "cattle-system agent-x1 cluster-register ", "rancher-1  | "]
        {
            assert_eq!(after_prefix(&format!("{prefix}{log}")), Some(log));
        }
        assert_eq!(after_prefix("  creationTimestamp: 2025-03-04T09:15:02Z"), None);
    }
}
