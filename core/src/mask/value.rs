//! Where the value after a label starts and ends, through any depth of quoting.

use std::ops::Range;

use super::text::{LONGEST_JUDGED, escape_length, is_one_of, run_end, run_start, skip_blanks};
use super::{MASK, MASK_BASE64};

/// A quotation mark. Each level of JSON or logrus around it adds backslashes.
#[derive(Clone, Copy)]
struct Mark {
    backslashes: usize,
    is_double: bool,
    length: usize,
}

impl Mark {
    fn at(line: &[u8], at: usize) -> Option<Self> {
        const DEEPEST: usize = 15;
        let backslashes = line[at..].iter().take(DEEPEST).take_while(|&&b| b == b'\\').count();
        let (is_double, length) = match &line[at + backslashes..] {
            [b'"', ..] => (true, 1),
            [b'\'' | b'`' | 0x91 | 0x92, ..] if starts_character(line, at) => (false, 1),
            [0x93 | 0x94, ..] if starts_character(line, at) => (true, 1),
            [0xE2, 0x80, 0x9C..=0x9E, ..] => (true, 3),
            [0xE2, 0x80, 0x98..=0x9A, ..] => (false, 3),
            [b'&', b'q', b'u', b'o', b't', b';', ..] => (true, 6),
            _ => return None,
        };
        Some(Self { backslashes, is_double, length: backslashes + length })
    }
}

/// Tells the curly quotes of Windows-1252 from the tail of a UTF-8 character.
fn starts_character(line: &[u8], at: usize) -> bool {
    line[at].is_ascii() || at == 0 || line[at - 1].is_ascii()
}

/// The position after the quotation mark at `at`, or `at` if there is none.
pub(super) fn skip_mark(line: &[u8], at: usize) -> usize {
    at + Mark::at(line, at).map_or(0, |mark| mark.length)
}

/// Passes blanks and colour codes.
pub(super) fn skip_gap(line: &[u8], mut at: usize) -> usize {
    loop {
        at = skip_blanks(line, at);
        match escape_length(&line[at..]) {
            Some(length) if line[at] == 0x1B || line[at + 1] == b't' => at += length,
            _ => return at,
        }
    }
}

pub(super) struct Value {
    /// Without the quotation marks.
    pub(super) range: Range<usize>,
    pub(super) is_quoted: bool,
}

impl Value {
    /// The quoted string at `start`, or else the word there, which also ends at any of `stops`.
    pub(super) fn at(line: &[u8], start: usize, stops: &[u8]) -> Self {
        match Mark::at(line, start) {
            Some(mark) => {
                let start = start + mark.length;
                Self { range: start..quoted_end(line, start, mark), is_quoted: true }
            }
            None => Self { range: start..word_end(line, start, stops), is_quoted: false },
        }
    }

    /// A YAML scalar, which may hold spaces and runs to a comment or the end of the line.
    pub(super) fn scalar(line: &[u8], start: usize) -> Self {
        if Mark::at(line, start).is_some() {
            return Self::at(line, start, b"");
        }
        let rest = &line[start..];
        let ends =
            [" #", "  ", "\r", "\\n"].into_iter().filter_map(|end| super::text::find(rest, end));
        let length = rest[..ends.min().unwrap_or(rest.len())].trim_ascii_end().len();
        Self { range: start..start + length, is_quoted: false }
    }
}

fn quoted_end(line: &[u8], start: usize, open: Mark) -> usize {
    // What looked like an opening mark closed a string around the label: `"TOKEN=", "next"`.
    if matches!(line[start..], [] | [b' ' | b']' | b'}', ..] | [b','] | [b',', b' ' | b'"', ..]) {
        return start;
    }
    let mut at = start;
    while at < line.len() {
        match Mark::at(line, at) {
            Some(mark) if mark.is_double == open.is_double => {
                let level = 2 * (open.backslashes + 1);
                if mark.backslashes < open.backslashes {
                    return at;
                } else if mark.backslashes % level == open.backslashes {
                    return at + mark.backslashes - open.backslashes;
                } else if !open.is_double && line[at + mark.length..].starts_with(b"'") {
                    at += 1;
                }
                at += mark.length;
            }
            Some(mark) => at += mark.length,
            None => at += 1,
        }
    }
    line.len()
}

pub(super) fn word_end(line: &[u8], start: usize, stops: &[u8]) -> usize {
    let ends_word = |at: usize| {
        line[at] <= b' '
            || stops.contains(&line[at])
            || line[at..].starts_with(&[0xC2, 0xA0])
            || matches!(line[at..], [b'\\'] | [b'\\', b' ' | b'\\', ..])
            || escape_length(&line[at..]).is_some()
            || Mark::at(line, at).is_some_and(|mark| {
                mark.is_double || !line.get(at + mark.length).is_some_and(u8::is_ascii_alphanumeric)
            })
    };
    let end = (start..line.len()).find(|&at| ends_word(at)).unwrap_or(line.len());
    run_start(line, end, |byte| b",;)]}".contains(&byte)).max(start)
}

/// Whether the text at the start of a value holds no secret: it is masked already, or names one.
pub(super) fn is_placeholder(rest: &[u8], length: usize) -> bool {
    let value = &rest[..length];
    let is_name = |byte: u8| byte.is_ascii_alphabetic() || b" _-/.'".contains(&byte) || byte > 127;
    let is_enclosed = |close| rest.get(run_end(rest, 1, is_name)) == Some(&close);
    let is_variable = |name: &[u8]| {
        name.first().is_some_and(u8::is_ascii_uppercase)
            && name.iter().all(|&b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_')
    };
    match rest {
        _ if value.is_empty() => true,
        _ if value.len() > LONGEST_JUDGED => false,
        [b'$', b'(' | b'{', ..]
        | [b'{', b'{', ..]
        | [b'{' | b'[']
        | [b'{' | b'[', b'"' | b'\\' | b'}' | b']' | b' ', ..] => true,
        [b'$', ..] if is_variable(&value[1..]) => true,
        [b'<', ..] if is_enclosed(b'>') || rest.starts_with(b"<set to the key") => true,
        [b'{', ..] if is_enclosed(b'}') => true,
        _ => {
            value.iter().all(|byte| b"*xX.\xE2\x80\xA6".contains(byte))
                || value == MASK.as_bytes()
                || value == MASK_BASE64.as_bytes()
                || is_one_of(
                    value,
                    "true false null nil none ~ [redacted [redacted] [token ***HIDDEN***",
                )
        }
    }
}
