//! Literal text with gaps: `lookup {host} on *: no such host`.

use std::ops::Range;
use std::sync::OnceLock;

use serde::Deserialize;

use super::placeholder::name_at;

/// The shortest literal by which the scanner can find a line.
pub(crate) const MIN_LITERAL: usize = 11;

pub(crate) type Captures<'a> = Vec<(&'a str, &'a str)>;

/// A message made ready for matching: runs of spaces are one space, and a lower-case twin has the
/// same offsets.
pub(crate) struct Haystack {
    text: String,
    lower: String,
}

impl Haystack {
    pub(crate) fn new(text: &str) -> Self {
        let text = squeeze(text.trim());
        Self { lower: text.to_ascii_lowercase(), text }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn lower(&self) -> &str {
        &self.lower
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Template {
    source: String,
    /// Parsed on first use: a diagnosis needs a handful of the catalog's thousands.
    parts: OnceLock<Vec<Part>>,
    literal: OnceLock<Range<usize>>,
}

#[derive(Clone, Debug)]
enum Part {
    Literal(String),
    Gap { capture: Option<String> },
}

impl From<String> for Template {
    fn from(source: String) -> Self {
        Self { source, parts: OnceLock::new(), literal: OnceLock::new() }
    }
}

impl Template {
    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    /// The longest stretch that stands in a raw line as it does here, whatever the envelope escapes.
    pub(crate) fn literal(&self) -> &str {
        // A message may end or begin where the template has a space beside a gap.
        let literal =
            &self.source[self.literal.get_or_init(|| self.longest_plain_stretch()).clone()];
        Some(literal.trim_ascii()).filter(|trimmed| trimmed.len() >= MIN_LITERAL).unwrap_or(literal)
    }

    fn longest_plain_stretch(&self) -> Range<usize> {
        let bytes = self.source.as_bytes();
        let (mut longest, mut start, mut at) = (0..0, 0, 0);
        while at <= bytes.len() {
            at += bytes[at..].iter().take_while(|byte| byte.is_ascii_lowercase()).count();
            let skip = match bytes[at..] {
                [b'-', b'-', ..] | [b' ', b' ', ..] => 2,
                [] | [b'*' | b'"' | b'\'' | b'\\' | b'<' | b'>' | b'&' | b'\n' | b'\t', ..] => 1,
                [b'{', ..] => name_at(&self.source[at..]).map_or(0, |name| name.len() + 2),
                _ => 0,
            };
            if skip > 0 {
                if at - start > longest.len() {
                    longest = start..at;
                }
                start = at + skip;
            }
            at += skip.max(1);
        }
        longest
    }

    pub(crate) fn capture_names(&self) -> impl Iterator<Item = &str> {
        self.parts().iter().filter_map(|part| match part {
            Part::Gap { capture } => capture.as_deref(),
            Part::Literal(_) => None,
        })
    }

    pub(crate) fn is_in(&self, haystack: &Haystack) -> bool {
        self.find(haystack).is_some()
    }

    /// Takes the leftmost place for each literal in turn, which never needs to backtrack.
    pub(crate) fn find<'a>(&'a self, haystack: &'a Haystack) -> Option<Captures<'a>> {
        let Haystack { text, lower } = haystack;
        let mut captures = Captures::new();
        let mut open: Option<&str> = None;
        let mut end: Option<usize> = None;
        for part in self.parts() {
            match part {
                Part::Gap { capture } => open = capture.as_deref().or(open),
                Part::Literal(literal) => {
                    let after = end.unwrap_or(0);
                    // An empty gap between two spaces leaves one space for both.
                    let from = after
                        - usize::from(literal.starts_with(' ') && lower[..after].ends_with(' '));
                    let Some(found) = lower[from..].find(literal) else {
                        return (end.is_some() && is_cut_in(&lower[from..], literal))
                            .then_some(captures);
                    };
                    let start = from + found;
                    if let Some(name) = open.take() {
                        let gap = &text[after.min(start)..start];
                        captures.push((
                            name,
                            if end.is_some() { gap.trim() } else { word(gap.rsplit(' ')) },
                        ));
                    }
                    end = Some(start + literal.len());
                }
            }
        }
        captures.extend(
            open.map(|name| (name, word(text[end.unwrap_or(0)..].trim_start().split(' ')))),
        );
        Some(captures)
    }

    fn parts(&self) -> &[Part] {
        self.parts.get_or_init(|| {
            let mut parts = Vec::new();
            let mut rest = self.source.as_str();
            while !rest.is_empty() {
                let gap = next_gap(rest).unwrap_or(rest.len()..rest.len());
                if gap.start > 0 {
                    parts.push(Part::Literal(squeeze(&rest[..gap.start]).to_ascii_lowercase()));
                }
                if !gap.is_empty() {
                    parts.push(Part::Gap {
                        capture: name_at(&rest[gap.start..]).map(str::to_owned),
                    });
                }
                rest = &rest[gap.end..];
            }
            parts
        })
    }
}

/// Whether a pager or an excerpt cut `text` off well inside `literal`.
pub(crate) fn is_cut_in(text: &str, literal: &str) -> bool {
    let text = before_cut_mark(text).as_bytes();
    let (Some(&last), literal) = (text.last(), literal.as_bytes()) else { return false };
    (MIN_LITERAL..literal.len())
        .any(|length| literal[length - 1] == last && text.ends_with(&literal[..length]))
}

/// `text` without what a pager or a person leaves where a line is cut.
pub(crate) fn before_cut_mark(text: &str) -> &str {
    text.trim_end_matches(['>', '$', '…', '.', '`', ' '])
}

fn next_gap(text: &str) -> Option<Range<usize>> {
    text.match_indices(['*', '{']).find_map(|(at, mark)| {
        let length = if mark == "*" { 1 } else { name_at(&text[at..])?.len() + 2 };
        Some(at..at + length)
    })
}

fn word<'a>(mut words: impl Iterator<Item = &'a str>) -> &'a str {
    let word = words.next().unwrap_or_default().trim_start_matches(['"', '\'', '(']);
    word.split('"').next().unwrap_or(word).trim_end_matches(['\'', ',', ';', ':', '.', ')'])
}

fn squeeze(text: &str) -> String {
    let mut squeezed = String::with_capacity(text.len());
    for c in text.chars() {
        if !c.is_ascii_whitespace() {
            squeezed.push(c);
        } else if !squeezed.ends_with(' ') {
            squeezed.push(' ');
        }
    }
    squeezed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn captures(template: &str, text: &str) -> Option<String> {
        let (template, haystack) = (Template::from(template.to_owned()), Haystack::new(text));
        let found = template.find(&haystack)?;
        Some(
            found
                .iter()
                .map(|(name, value)| format!("{name}={value}"))
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    #[test]
    fn captures_keep_their_case_and_take_one_word_at_the_ends() {
        let found = captures(
            "{who} cannot get {what} from {host}",
            "user Bob  CANNOT get the Keys from vault:8200, retrying",
        );
        assert_eq!(found.unwrap(), "who=Bob what=the Keys host=vault:8200");
    }

    #[test]
    fn a_gap_may_be_empty_but_the_order_holds() {
        assert!(captures("failed: * sealed", "failed: sealed").is_some());
        assert!(captures("failed: * sealed", "sealed, then failed: x").is_none());
    }

    #[test]
    fn the_literal_avoids_what_envelopes_escape() {
        let template =
            Template::from(r#"User "system:node" cannot {verb} resource --all"#.to_owned());
        assert_eq!(template.literal(), "system:node");
    }
}
