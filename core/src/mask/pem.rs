//! Private keys in PEM: on lines of their own, inside log lines, or escaped into one string.

use super::Secret;
use super::text::{before, contains, escape_length, find, is_base64, run_end};

/// Whether the lines so far have opened a key and not closed it.
#[derive(Clone, Default)]
pub(super) struct PrivateKey {
    is_open: bool,
}

impl PrivateKey {
    pub(super) fn find(&mut self, line: &[u8], found: &mut Vec<Secret>) {
        // Editors turn the dashes of a header into other dashes, so only its words count.
        const WORDS: &str = "PRIVATE KEY";
        let mut at = 0;
        while let Some(offset) = find(&line[at..], WORDS) {
            let lead = before(line, at + offset, "BEGIN ENCRYPTED ".len());
            if self.is_open {
                let end = find(lead, "END ").map_or(0, |end| lead.len() - end);
                body(&line[..(at + offset - end).max(at)], at, found);
            }
            self.is_open = contains(lead, "BEGIN ");
            at += offset + WORDS.len();
        }
        if self.is_open {
            let has_body = body(line, at, found);
            let is_header = contains(line, "Proc-Type:") || contains(line, "DEK-Info:");
            // A paste may end in the middle of a key; what follows is evidence again.
            self.is_open = has_body || at > 0 || is_header || line.trim_ascii().len() < 4;
        }
    }
}

/// Finds the runs of base64 from `at` on, and tells whether there were any.
fn body(line: &[u8], mut at: usize, found: &mut Vec<Secret>) -> bool {
    const SURELY_BODY: usize = 20;
    let known = found.len();
    while at < line.len() {
        if let Some(length) = escape_length(&line[at..]) {
            at += length;
            continue;
        }
        let end = run_end(line, at, is_base64);
        let run = &line[at..end];
        let is_last = matches!(line[end..], [] | [b'\\', ..] | [b'-', b'-', ..] | [b'"']);
        let is_tail = is_last && !run.is_empty() && run.len().is_multiple_of(4);
        if (run.len() >= SURELY_BODY || is_tail) && run != super::MASK.as_bytes() {
            found.push(Secret::at(at..end));
        }
        at = end.max(at + 1);
    }
    found.len() > known
}
