//! Character encodings and line ends.

use std::borrow::Cow;

use super::gb18030;

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

/// One line as text. Only the few lines that matter are ever decoded.
pub(crate) fn decode_line(line: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(line) {
        return Cow::Borrowed(text);
    }
    if looks_like_gb18030(line)
        && let Some(text) = gb18030::decode(line)
    {
        return Cow::Owned(text);
    }
    let mut text = String::with_capacity(line.len());
    for chunk in line.utf8_chunks() {
        text.push_str(chunk.valid());
        match chunk.invalid() {
            [] => {}
            // The curly quotes, dashes and no-break space of a Windows editor.
            [0x85] => text.push('…'),
            [mark @ 0x91..=0x97] => text.extend("‘’“”•–—".chars().nth(usize::from(mark - 0x91))),
            [0xA0] => text.push('\u{A0}'),
            _ => text.push(char::REPLACEMENT_CHARACTER),
        }
    }
    Cow::Owned(text)
}

/// A lone high byte before a letter is valid GB18030 too, but is far more often Windows-1252,
/// and reading it as Chinese would swallow the letter.
fn looks_like_gb18030(line: &[u8]) -> bool {
    let first = line.iter().position(|byte| !byte.is_ascii()).unwrap_or(0);
    matches!(
        line[first..],
        [0xA1..=0xFE, 0xA1..=0xFE, ..] | [0x81..=0xFE, b'0'..=b'9', 0x81..=0xFE, b'0'..=b'9', ..]
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    /// UTF-8, or another superset of ASCII.
    Bytes,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// Without a byte order mark, UTF-16 shows in the zero halves of its ASCII characters.
    pub(super) fn of(head: &[u8]) -> Self {
        let (units, _) = head.as_chunks::<2>();
        let is_mostly = |unit: fn([u8; 2]) -> u16| {
            let is_ascii = |&&pair: &&[u8; 2]| matches!(unit(pair), 9 | 10 | 13 | 0x20..0x7F);
            units.iter().filter(is_ascii).count() * 2 > units.len()
        };
        match head {
            // PowerShell writes a mark and then UTF-16; a stray FF FE in a log is followed by none.
            _ if !head.contains(&0) && head.len() > 2 => Self::Bytes,
            [0xFF, 0xFE, ..] => Self::Utf16Le,
            [0xFE, 0xFF, ..] => Self::Utf16Be,
            _ if is_mostly(u16::from_le_bytes) => Self::Utf16Le,
            _ if is_mostly(u16::from_be_bytes) => Self::Utf16Be,
            _ => Self::Bytes,
        }
    }
}

/// Turns a stream into lines that end in `\n`. Ordinary text passes through untouched and uncopied.
pub(super) struct Decoder {
    encoding: Encoding,
    /// Half a unit or half a surrogate pair of UTF-16.
    held: Vec<u8>,
    /// `None` until the first text has shown it.
    ends_lines_with_cr: Option<bool>,
    follows_cr: bool,
}

impl Decoder {
    pub(super) fn new(encoding: Encoding) -> Self {
        Self { encoding, held: Vec::new(), ends_lines_with_cr: None, follows_cr: false }
    }

    pub(super) fn push(&mut self, bytes: &[u8], emit: &mut dyn FnMut(&[u8])) {
        let decoded = match self.encoding {
            Encoding::Bytes => Cow::Borrowed(bytes),
            Encoding::Utf16Le => Cow::Owned(self.utf16(bytes, u16::from_le_bytes)),
            Encoding::Utf16Be => Cow::Owned(self.utf16(bytes, u16::from_be_bytes)),
        };
        let mut text = decoded.as_ref();
        if self.ends_lines_with_cr.is_none() {
            text = text.strip_prefix(UTF8_BOM).unwrap_or(text);
            // Among lines that end in `\n`, a lone `\r` is a progress meter's and starts no line.
            let lines = text.trim_ascii_end();
            self.ends_lines_with_cr = Some(!lines.contains(&b'\n') && text.contains(&b'\r'));
        }
        if self.ends_lines_with_cr == Some(true) {
            emit(&self.with_line_feeds(text));
        } else if !text.is_empty() {
            emit(text);
        }
    }

    fn utf16(&mut self, bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Vec<u8> {
        self.held.extend_from_slice(bytes);
        let (mut units, _) = self.held.as_chunks::<2>();
        if let [whole @ .., last] = units
            && matches!(unit(*last), 0xD800..0xDC00)
        {
            units = whole;
        }
        let characters = char::decode_utf16(units.iter().copied().map(unit));
        let text: String = characters.map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
        self.held.drain(..units.len() * 2);
        text.into_bytes()
    }

    fn with_line_feeds(&mut self, text: &[u8]) -> Vec<u8> {
        let translate =
            |&byte: &u8| match (std::mem::replace(&mut self.follows_cr, byte == b'\r'), byte) {
                (true, b'\n') => None,
                (_, b'\r') => Some(b'\n'),
                _ => Some(byte),
            };
        text.iter().filter_map(translate).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::decode_line;

    #[test]
    fn legacy_encodings_are_told_apart() {
        assert_eq!(decode_line(b"3\xD4\xC2 04 \xB4\xED\xCE\xF3"), "3月 04 错误");
        assert_eq!(decode_line(b"Get \x93https://r\x94: EOF"), "Get “https://r”: EOF");
        assert_eq!(decode_line(b"caf\xE9s \xFF"), "caf\u{FFFD}s \u{FFFD}");
    }
}
