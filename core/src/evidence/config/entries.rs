//! Reads YAML and indented JSON as flat keys and values, without relying on indentation.

use super::{Block, Line};

/// Keys that show a Kubernetes object or a kubeconfig, which share keys with a node's configuration.
const FOREIGN_KEYS: [&str; 5] =
    ["apiVersion", "kind", "clusters", "contexts", "certificate-authority-data"];
/// Entries of one run that are kept.
const MAX_ENTRIES: usize = 5000;

/// A key with one value. A list gives an entry an item; a key with no value gives an empty one.
pub(super) struct Entry<'a> {
    pub(super) key: &'a str,
    pub(super) value: &'a str,
    pub(super) line: Line<'a>,
}

/// Entries that stand together, as one file's would.
pub(super) struct Run<'a> {
    /// The line of prose before it, which may name the file.
    pub(super) heading: &'a str,
    pub(super) entries: Vec<Entry<'a>>,
}

impl<'a> Run<'a> {
    pub(super) fn get(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries.iter().find(|entry| entry.key == key)
    }
}

pub(super) fn runs(block: &Block) -> Vec<Run<'_>> {
    let mut runs = vec![Run { heading: "", entries: Vec::new() }];
    for line in block.lines() {
        let text = line.text.trim();
        let Some(run) = runs.last_mut() else { break };
        let is_filler = text.is_empty()
            || (text.starts_with('#') && !text.contains("config.yaml"))
            || text.bytes().all(|byte| b"{}[],".contains(&byte));
        if is_filler
            || run.entries.len() >= MAX_ENTRIES
            || add_line(line, &mut run.entries).is_some()
        {
            continue;
        }
        if run.entries.is_empty() {
            run.heading = text;
        } else {
            runs.push(Run { heading: text, entries: Vec::new() });
        }
    }
    runs.retain(|run| {
        !run.entries.is_empty() && FOREIGN_KEYS.iter().all(|key| run.get(key).is_none())
    });
    runs
}

fn add_line<'a>(line: Line<'a>, entries: &mut Vec<Entry<'a>>) -> Option<()> {
    let text = line.text.trim();
    let item = text
        .strip_prefix(['-', '*', '•'])
        .filter(|rest| rest.starts_with(' '))
        .map(str::trim_start);
    if let Some((key, value)) = key_and_value(item.unwrap_or(text)) {
        match value.strip_prefix('[').and_then(|list| list.trim_end_matches(',').strip_suffix(']'))
        {
            Some(list) => {
                entries.extend(list.split(',').map(|item| Entry {
                    key,
                    value: scalar(item),
                    line,
                }));
            }
            None => entries.push(Entry { key, value: scalar(value.trim_start_matches('[')), line }),
        }
        return Some(());
    }
    // A rendered page drops an item's dash, so a lone word under an open key is an item too.
    let last = entries.last()?;
    let is_open = last.value.is_empty() || key_and_value(last.line.text.trim()).is_none();
    let value = item.or_else(|| {
        (is_open
            && !text.contains(' ')
            && text.is_ascii()
            && text != "EOF"
            && text != "---"
            && !text.ends_with(':'))
        .then_some(text)
    })?;
    let key = last.key;
    entries.pop_if(|last| last.value.is_empty());
    entries.push(Entry { key, value: scalar(value), line });
    Some(())
}

fn key_and_value(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once(':')?;
    let key = key.strip_prefix('"').and_then(|key| key.strip_suffix('"')).unwrap_or(key);
    let is_key = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_+".contains(&byte));
    (is_key && (value.is_empty() || value.starts_with([' ', '\t']))).then(|| (key, value.trim()))
}

fn scalar(text: &str) -> &str {
    let text = text.split(" #").next().unwrap_or(text);
    text.trim().trim_end_matches(',').trim_matches(['"', '\''])
}
