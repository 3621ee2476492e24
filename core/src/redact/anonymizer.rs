//! Finds the hosts, addresses and certificates in a line.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::addresses::Addresses;
use super::hosts::Hosts;
use crate::lang::Phrase;
use crate::mask::{contains, decode_base64, is_base64, run_end};

/// Words after which a host's name stands, with the marks that must part them from it.
const INTRODUCTIONS: &[(&str, &[u8])] = &[
    ("nodename", b":="),
    ("node_name", b":="),
    ("node-name", b":= "),
    ("hostname", b":="),
    ("hostname-override", b":= "),
    ("node", b":=\""),
    ("host", b":="),
    ("tls-san", b":= "),
    ("dns", b":"),
    ("cn", b"="),
    ("lookup", b" "),
];
const CERTIFICATE: &[u8] = b"-----BEGIN CERTIFICATE-----";
const LEFT_OUT: &[u8] = b"(certificate left out)";

pub(super) struct Anonymizer {
    addresses: Addresses,
    hosts: Hosts,
    is_in_certificate: bool,
    certificates: u64,
}

impl Anonymizer {
    pub(super) fn new() -> Self {
        Self {
            addresses: Addresses::new(),
            hosts: Hosts::default(),
            is_in_certificate: false,
            certificates: 0,
        }
    }

    pub(super) fn rewrite(&mut self, line: &[u8], output: &mut Vec<u8>) {
        let line = self.without_certificates(line);
        self.learn(&line);
        self.rewrite_words(&line, output);
    }

    pub(super) fn rewrite_path(&mut self, path: &str, node: Option<&str>) -> String {
        node.into_iter().for_each(|node| self.hosts.learn(node));
        let path = match node.filter(|node| node.contains('.')) {
            Some(node) => path.replace(node, &self.hosts.rewrite(node, true)),
            None => path.to_owned(),
        };
        let mut output = Vec::new();
        self.rewrite_words(path.as_bytes(), &mut output);
        String::from_utf8_lossy(&output).into_owned()
    }

    /// Notes the names that this line shows to be hosts.
    pub(super) fn learn(&mut self, line: &[u8]) {
        let mut previous = 0..0;
        for word in words(line) {
            let (text, gap) = (ascii(&line[word.clone()]), &line[previous.end..word.start]);
            let before = ascii(&line[previous.clone()]).trim_start_matches('-');
            let rest = &line[word.end..];
            let is_introduced = gap.len() <= 16
                && gap.iter().all(|byte| b" :=\"\\'".contains(byte))
                && INTRODUCTIONS.iter().any(|(name, marks)| {
                    let is_name = before.len().checked_sub(name.len()).is_some_and(|at| {
                        before[at..].eq_ignore_ascii_case(name) && (at == 0 || name.len() > 8)
                    });
                    is_name && gap.iter().any(|byte| marks.contains(byte))
                });
            // `node: failed to` is a sentence; a name has a digit, quotes, or ends its clause.
            let is_name = text.contains(|c: char| c.is_ascii_digit())
                || !rest.starts_with(b" ")
                || rest.starts_with(b" on ");
            let is_in_prompt =
                gap == b"@" && matches!(rest, [b':', b'~' | b'/', ..] | [b' ', b'~', ..]);
            let status = rest.trim_ascii_start();
            let is_node_row = word.start == 0
                && rest.starts_with(b"  ")
                && (status.starts_with(b"Ready") || status.starts_with(b"NotReady"));
            let is_in_url = gap.ends_with(b"://") && before.starts_with(['h', 'w']);
            if (is_introduced && is_name)
                || is_in_prompt
                || is_node_row
                || is_in_url
                || is_syslog_host(line, &word)
            {
                self.hosts.learn(text);
            }
            previous = word;
        }
    }

    fn rewrite_words(&mut self, line: &[u8], output: &mut Vec<u8>) {
        let (mut done, mut base64_end) = (0, 0);
        for word in words(line) {
            if word.start < done {
                continue;
            }
            output.extend_from_slice(&line[done..word.start]);
            let mut encoded = None;
            if word.start >= base64_end {
                base64_end = run_end(line, word.start, is_base64);
                encoded = self
                    .rewrite_base64(&line[word.start..base64_end])
                    .map(|text| (text, base64_end));
            }
            let (text, end) = encoded
                .or_else(|| self.ipv6(line, word.start))
                .unwrap_or_else(|| (self.word(line, &word), word.end));
            output.extend_from_slice(text.as_bytes());
            done = end;
        }
        output.extend_from_slice(&line[done..]);
    }

    fn word(&mut self, line: &[u8], word: &Range<usize>) -> String {
        let (head, text) = (&line[..word.start], ascii(&line[word.clone()]));
        if let Ok(address) = text.parse::<Ipv4Addr>() {
            return self.address(address.into(), &line[word.end..]);
        }
        let text = self.embedded_addresses(text);
        let is_host = [&b"://"[..], b"lookup ", b"DNS:", b"*.", b"host: "]
            .iter()
            .any(|lead| head.ends_with(lead));
        // A domain that starts with an address, as those of sslip.io do, is anonymous by now.
        if text.starts_with(|c: char| c.is_ascii_digit())
            && (text.ends_with("ip.io") || text.ends_with("in-addr.arpa"))
        {
            return text;
        }
        self.hosts.rewrite(&text, is_host)
    }

    /// Addresses inside a longer word: `etcd-10.0.0.5`, or tcpdump's `10.0.0.5.443`.
    fn embedded_addresses(&mut self, word: &str) -> String {
        let mut output = String::new();
        for part in word.split_inclusive(['-', '_']) {
            let bare = part.trim_end_matches(['-', '_']);
            let labels: Vec<&str> = bare.split('.').collect();
            let mut windows = labels.windows(4).map(|four| four.join("."));
            match windows.find_map(|text| Some((text.parse::<Ipv4Addr>().ok()?, text))) {
                Some((address, text)) => {
                    output += &part.replacen(&text, &self.address(address.into(), b""), 1);
                }
                None => output += part,
            }
        }
        output
    }

    fn ipv6(&mut self, line: &[u8], start: usize) -> Option<(String, usize)> {
        const LONGEST: usize = 46;
        let window = &line[..line.len().min(start + LONGEST)];
        let run =
            ascii(&line[start..run_end(window, start, |b| b.is_ascii_hexdigit() || b == b':')]);
        let text = if run.ends_with("::") { run } else { run.trim_end_matches(':') };
        let address: Ipv6Addr = (text.find(':')? == 4).then(|| text.parse().ok())??;
        let end = start + text.len();
        Some((self.address(address.into(), &line[end..]), end))
    }

    fn address(&mut self, address: IpAddr, rest: &[u8]) -> String {
        let prefix = rest
            .strip_prefix(b"/")
            .and_then(|rest| ascii(&rest[..run_end(rest, 0, |b| b.is_ascii_digit())]).parse().ok());
        match prefix {
            Some(length) => self.addresses.stand_in_with_prefix(address, length),
            None => self.addresses.stand_in(address),
        }
        .to_string()
    }

    /// A Secret's public fields are base64: a URL, or a certificate.
    fn rewrite_base64(&mut self, run: &[u8]) -> Option<String> {
        let decoded = (run.len() >= 16).then(|| decode_base64(run))??;
        if contains(&decoded, "-----BEGIN CERT") {
            self.certificates += 1;
            return Some(STANDARD.encode(LEFT_OUT));
        }
        (decoded.is_ascii() && contains(&decoded, "://")).then(|| {
            let mut output = Vec::new();
            self.learn(&decoded);
            self.rewrite_words(&decoded, &mut output);
            STANDARD.encode(output)
        })
    }

    /// A certificate names hosts, and is signed, so it cannot be rewritten.
    fn without_certificates(&mut self, mut line: &[u8]) -> Vec<u8> {
        const END: &[u8] = b"-----END CERTIFICATE-----";
        let mut output = Vec::with_capacity(line.len());
        let mut is_header_line = false;
        loop {
            if self.is_in_certificate {
                let end = memchr::memmem::find(line, END);
                let body = &line[..end.unwrap_or(line.len())];
                let had_body = drop_body(body, &mut output);
                self.is_in_certificate = end.is_none() && (had_body || is_header_line);
                line = &line[end.map_or(line.len(), |end| end + END.len())..];
            }
            let Some(start) = memchr::memmem::find(line, CERTIFICATE) else { break };
            output.extend_from_slice(&line[..start]);
            output.extend_from_slice(LEFT_OUT);
            line = &line[start + CERTIFICATE.len()..];
            (self.is_in_certificate, is_header_line) = (true, true);
            self.certificates += 1;
        }
        output.extend_from_slice(line);
        output
    }

    pub(super) fn notes(&self) -> Vec<Phrase> {
        let mut notes = Vec::new();
        if let count @ 1.. = self.certificates {
            notes.push(Phrase::new(
                format!("Certificates left out: {count}. They name hosts and cannot be rewritten, so the copy cannot show a fault in them."),
                format!("已略去 {count} 张证书：证书含有主机名且无法改写，因此副本无法反映证书问题。"),
            ));
        }
        if self.addresses.is_full || self.hosts.is_full {
            notes.push(Phrase::new(
                "There were too many hosts or networks to keep apart, so some share a stand-in.",
                "主机或网段过多，部分共用同一替代值。",
            ));
        }
        notes
    }
}

/// Copies `text` without its runs of base64, and tells whether it had any.
fn drop_body(text: &[u8], output: &mut Vec<u8>) -> bool {
    let (mut at, mut had_body) = (0, false);
    while at < text.len() {
        let end = if text[at] == b'\\' { at } else { run_end(text, at, is_base64) };
        let is_tail = end > at
            && (end - at).is_multiple_of(4)
            && matches!(text[end..], [] | [b'\\' | b'\r' | b'\n', ..]);
        let next = end.max(at + if text[at] == b'\\' { 2 } else { 1 }).min(text.len());
        if end - at >= 20 || is_tail {
            had_body = true;
        } else {
            output.extend_from_slice(&text[at..next]);
        }
        at = next;
    }
    had_body
}

/// The ranges of the names and numbers in a line, without the escapes and full stops around them.
fn words(line: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        while !line.get(at)?.is_ascii_alphanumeric() {
            at += match line[at..] {
                [b'\\', b'n' | b'r' | b't', ..] => 2,
                [b'%', b'2' | b'3', b'A' | b'F', ..] => 3,
                [0x1B, b'[', ..] => {
                    run_end(line, at + 2, |b| b.is_ascii_digit() || b == b';') + 1 - at
                }
                _ => 1,
            };
        }
        let start = at;
        at = run_end(line, start, |byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        let last = line[start..at].iter().rposition(u8::is_ascii_alphanumeric)?;
        Some(start..start + last + 1)
    })
}

/// Whether the word stands between a time and `program[pid]:`.
fn is_syslog_host(line: &[u8], word: &Range<usize>) -> bool {
    let head = &line[..word.start];
    let follows_time = word.start <= 48
        && matches!(head, [.., b'0'..=b'9' | b'Z', b' '])
        && head.rsplit(|&byte| byte == b' ').nth(1).is_some_and(|time| time.contains(&b':'));
    follows_time
        && line[word.end..].strip_prefix(b" ").is_some_and(|rest| {
            let program = &rest[..run_end(rest, 0, |byte| byte != b' ')];
            program.ends_with(b"]:") || program == b"kernel:"
        })
}

fn ascii(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}
