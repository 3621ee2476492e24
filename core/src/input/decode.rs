//! Character encodings.

use std::borrow::Cow;

/// One line as text. Only the few lines that matter are ever decoded.
pub(crate) fn decode_line(line: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(line)
}
