//! Takes the tables of `src/input/gb18030.rs` from `encoding_rs`.

use encoding_rs::GB18030;

pub(crate) fn tables() -> String {
    let leads = || 0x81..=0xFE;
    let pairs: Vec<u32> = leads()
        .flat_map(|lead| (0x40..=0xFE).map(move |trail| code_point(&[lead, trail])))
        .collect();

    let halves = || leads().flat_map(|lead| (b'0'..=b'9').map(move |digit| [lead, digit]));
    let quads = halves().flat_map(|[a, b]| halves().map(move |[c, d]| [a, b, c, d]));
    let mut runs: Vec<(u32, u32)> = Vec::new();
    // The last run starts at U+10000, and needs no walk to its end.
    for (quad, index) in quads.zip(0..=189_000) {
        let code = code_point(&quad);
        let expected =
            |&(start, first): &(u32, u32)| if first == 0 { 0 } else { first + index - start };
        if runs.last().map(expected) != Some(code) {
            runs.push((index, code));
        }
    }
    format!(
        "static PAIRS: [u16; {}] = {pairs:?};\nstatic RUNS: [(u32, u32); {}] = {runs:?};\n",
        pairs.len(),
        runs.len()
    )
}

/// 0 for bytes that stand for no character.
fn code_point(bytes: &[u8]) -> u32 {
    let text = GB18030.decode_without_bom_handling_and_without_replacement(bytes);
    text.and_then(|text| text.chars().next()).map_or(0, u32::from)
}
