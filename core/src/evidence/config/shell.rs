//! Splits pasted shell commands into words, however they were mangled.

use super::Block;
use crate::facts::{Quote, Seen};

/// What web pages and word processors make of `--`.
const LONG_DASHES: [char; 3] = ['–', '—', '−'];
/// Words of one command that are kept.
const MAX_WORDS: usize = 512;

/// A word without its quotes. Quotes do not group: `INSTALL_K3S_EXEC="server --a"` is two words.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    line: u64,
    block: &'a Block,
}

/// A flag and its value.
pub(super) struct Argument<'a> {
    pub(super) name: &'a str,
    pub(super) value: Option<&'a str>,
    pub(super) has_long_dash: bool,
    pub(super) quote: Quote,
}

/// The typed command and the block's lines, each with its continuation lines.
pub(super) fn commands(block: &Block) -> Vec<Vec<Word<'_>>> {
    let typed = block.command_line.zip(block.command());
    let lines =
        block.lines().filter(|line| !line.is_claimed()).map(|line| (line.number, line.text));
    let mut commands: Vec<Vec<Word<'_>>> = Vec::new();
    let mut is_open = false;
    for (line, text) in typed.into_iter().chain(lines) {
        let text = text.trim();
        if text.starts_with('#') && !text.contains("curl ") {
            continue;
        }
        let (text, continues) = without_continuation(text);
        if commands.is_empty() || !(is_open || flag_name(text).is_some_and(|name| name.len() > 2)) {
            commands.push(Vec::new());
        }
        is_open = continues;
        let Some(command) = commands.last_mut() else { continue };
        let words =
            text.split_whitespace().map(unquote).filter(|word| !word.is_empty() && *word != "\\");
        let room = MAX_WORDS.saturating_sub(command.len());
        command.extend(words.take(room).map(|text| Word { text, line, block }));
    }
    commands
}

/// Drops a final backslash, and a remark that someone wrote after it.
fn without_continuation(line: &str) -> (&str, bool) {
    match line.rsplit_once('\\') {
        Some((head, "")) => (head, true),
        Some((head, tail)) if tail.starts_with(' ') && !tail.contains(['-', '=']) => (head, true),
        _ => (line, false),
    }
}

fn unquote(word: &str) -> &str {
    word.trim_matches(['"', '\'', '`'])
}

fn flag_name(word: &str) -> Option<&str> {
    let name = word.trim_start_matches(|c| c == '-' || LONG_DASHES.contains(&c));
    (name.len() < word.len() && name.starts_with(|c: char| c.is_ascii_alphabetic())).then_some(name)
}

impl<'a> Word<'a> {
    pub(super) fn quote(&self, text: &str) -> Quote {
        Quote::new(&self.block.place, self.line, text)
    }

    /// `NAME=value`, also behind systemd's `Environment=`.
    pub(super) fn variable(&self) -> Option<(&'a str, Seen<&'a str>)> {
        let assignment = self.text.strip_prefix("Environment=").map_or(self.text, unquote);
        let (name, value) = assignment.split_once('=')?;
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_name.then(|| (name, Seen { fact: unquote(value), quote: self.quote(assignment) }))
    }

    /// The word as if `NAME=` were not before it.
    pub(super) fn value_only(self) -> Self {
        Self {
            text: self.text.split_once('=').map_or(self.text, |(_, value)| unquote(value)),
            ..self
        }
    }
}

/// The flags among `words`. Those for which `is_switch` holds never take the next word as a value.
pub(super) fn arguments<'a>(
    words: &[Word<'a>],
    is_switch: impl Fn(&str) -> bool,
) -> Vec<Argument<'a>> {
    let mut arguments = Vec::new();
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let Some(flag) = flag_name(word.text) else { continue };
        let (name, value, shown) = if let Some((name, value)) = flag.split_once('=') {
            (name, Some(unquote(value)), word.text.to_owned())
        } else if let Some(next) =
            words.next_if(|next| !is_switch(flag) && flag_name(next.text).is_none())
        {
            (flag, Some(next.text), format!("{} {}", word.text, next.text))
        } else {
            (flag, None, word.text.to_owned())
        };
        arguments.push(Argument {
            name,
            value,
            has_long_dash: word.text.contains(LONG_DASHES),
            quote: word.quote(&shown),
        });
    }
    arguments
}
