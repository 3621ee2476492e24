//! The encoding of Chinese Windows.
//!
//! Calling `encoding_rs` would bring its Japanese and Korean tables too, a twelfth of the WebAssembly
//! module. So the build script takes two tables from it: `PAIRS`, the characters of two bytes, and
//! `RUNS`, where each run of consecutive four-byte characters starts and with which. 0 is no character.

#![allow(clippy::unreadable_literal, reason = "the tables are generated")]

include!(concat!(env!("OUT_DIR"), "/gb18030.rs"));

/// `None` if `bytes` are not GB18030.
pub(super) fn decode(mut bytes: &[u8]) -> Option<String> {
    let mut text = String::with_capacity(bytes.len());
    loop {
        let (character, length) = match *bytes {
            [] => return Some(text),
            [ascii @ ..0x80, ..] => (char::from(ascii), 1),
            [0x80, ..] => ('€', 1),
            [a @ 0x81..=0xFE, b @ b'0'..=b'9', c @ 0x81..=0xFE, d @ b'0'..=b'9', ..] => {
                let half = |lead, digit| u32::from(lead - 0x81) * 10 + u32::from(digit - b'0');
                (of_quad(half(a, b) * 1260 + half(c, d))?, 4)
            }
            [lead @ 0x81..=0xFE, trail @ 0x40..=0xFE, ..] => {
                let code = PAIRS[usize::from(lead - 0x81) * 191 + usize::from(trail - 0x40)];
                (char::from_u32(code.into()).filter(|_| code != 0)?, 2)
            }
            _ => return None,
        };
        text.push(character);
        bytes = &bytes[length..];
    }
}

fn of_quad(index: u32) -> Option<char> {
    let (start, first) = RUNS[RUNS.partition_point(|&(start, _)| start <= index) - 1];
    char::from_u32(first + index - start).filter(|_| first != 0)
}

#[cfg(test)]
mod tests {
    use encoding_rs::GB18030;

    #[test]
    fn it_agrees_with_encoding_rs() {
        let pairs = (0..=u16::MAX).map(|pair| pair.to_be_bytes().to_vec());
        let halves =
            || (0x81..=0xFE).flat_map(|lead| (b'0'..=b'9').map(move |digit| [lead, digit]));
        let quads = halves().flat_map(|high| halves().map(move |low| [high, low].concat()));
        for bytes in pairs.chain(quads.step_by(13)) {
            let expected = GB18030.decode_without_bom_handling_and_without_replacement(&bytes);
            assert_eq!(super::decode(&bytes).as_deref(), expected.as_deref(), "{bytes:x?}");
        }
    }
}
