//! Puts the user's own hosts, ports and nodes into prose and commands.

use std::collections::BTreeMap;

use crate::lang::Lang;
use crate::mask;

/// The placeholders that any text may use: name, then what stands for an unknown value in English,
/// in Chinese and in a command.
const STANDARD: [[&str; 4]; 21] = [
    ["host", "the server", "服务器", "HOST"],
    ["port", "the port", "端口", "PORT"],
    ["address", "the server", "服务器", "HOST:PORT"],
    ["url", "the server", "服务器", "https://HOST"],
    ["ip", "the address", "地址", "IP"],
    ["resolver", "the DNS server", "DNS 服务器", "DNS_SERVER"],
    ["status", "an error", "错误", "STATUS"],
    ["valid_for", "other names", "其他名称", "NAMES"],
    ["rancher_url", "Rancher's URL", "Rancher 的地址", "https://RANCHER_HOST"],
    ["rancher_host", "Rancher's host name", "Rancher 的域名", "RANCHER_HOST"],
    ["node", "the node", "节点", "NODE"],
    ["cluster", "the cluster", "集群", "CLUSTER"],
    ["namespace", "the namespace", "命名空间", "NAMESPACE"],
    ["pod", "the pod", "Pod", "POD"],
    ["distro", "K3s or RKE2", "K3s 或 RKE2", "DISTRO"],
    ["unit", "the K3s or RKE2 service", "K3s 或 RKE2 服务", "UNIT"],
    ["server_unit", "k3s or rke2-server", "k3s 或 rke2-server", "SERVER_UNIT"],
    ["agent_unit", "k3s-agent or rke2-agent", "k3s-agent 或 rke2-agent", "AGENT_UNIT"],
    ["join_port", "6443 (RKE2: 9345)", "6443（RKE2 为 9345）", "JOIN_PORT"],
    ["data_dir", "/var/lib/rancher/DISTRO", "/var/lib/rancher/DISTRO", "/var/lib/rancher/DISTRO"],
    ["config_dir", "/etc/rancher/DISTRO", "/etc/rancher/DISTRO", "/etc/rancher/DISTRO"],
];

/// Characters of a value that are shown.
const MAX_VALUE: usize = 200;

/// The values of placeholders. They come from the evidence, so they are masked on the way in.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values(BTreeMap<String, String>);

impl Values {
    /// The first value given for a name stays.
    pub(crate) fn offer(&mut self, name: &str, value: &str) {
        if !value.is_empty() && !self.0.contains_key(name) {
            let masked = mask::secrets(value);
            let shown =
                masked.chars().take(MAX_VALUE).map(|c| if c.is_control() { ' ' } else { c });
            self.0.insert(name.to_owned(), shown.collect());
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(crate) fn prose(&self, text: &str, lang: Lang) -> String {
        let mut filled = String::new();
        let mut follows_chinese_noun = false;
        for (literal, name) in pieces(text) {
            let joined = literal
                .strip_prefix(' ')
                .filter(|rest| follows_chinese_noun && !starts_ascii(rest));
            filled.push_str(joined.unwrap_or(literal));
            follows_chinese_noun = false;
            let Some(name) = name else { continue };
            if let Some(value) = self.get(name) {
                filled.push_str(value);
                continue;
            }
            let noun = standard(name).map_or("…", |row| lang.pick(row[1], row[2]));
            lang.pick(push_english as fn(&mut String, &str), push_chinese)(&mut filled, noun);
            follows_chinese_noun = lang == Lang::Zh && !filled.ends_with(|c: char| c.is_ascii());
        }
        filled
    }

    pub(crate) fn command(&self, text: &str) -> String {
        self.command_with(text, |name| {
            standard(name).map_or_else(|| name.to_uppercase(), |row| row[3].to_owned())
        })
    }

    /// A value is quoted if it needs to be. Inside the command's own quotes, which may hold a script
    /// for a second shell, only a value that needs no quoting is used.
    pub(crate) fn command_with(&self, text: &str, unknown: impl Fn(&str) -> String) -> String {
        let mut filled = String::new();
        let mut open_quote = None;
        for (literal, name) in pieces(text.trim()) {
            filled.push_str(literal);
            open_quote = literal.chars().fold(open_quote, |open, c| match (open, c) {
                (None, '\'' | '"') => Some(c),
                _ => open.filter(|&quote| quote != c),
            });
            let Some(name) = name else { continue };
            let value = self.get(name).filter(|value| !value.starts_with('-'));
            let word = match value {
                Some(value) if is_plain_word(value) => Some(value.into()),
                Some(value) if open_quote.is_none() => shlex::try_quote(value).ok(),
                _ => None,
            };
            filled.push_str(&word.unwrap_or_else(|| unknown(name).into()));
        }
        filled
    }
}

/// The names of the placeholders in `text`.
pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter_map(|(_, name)| name)
}

pub(super) fn is_standard(name: &str) -> bool {
    standard(name).is_some()
}

/// The name, if `text` starts with `{name}`.
pub(super) fn name_at(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('{')?;
    let length = rest.find(|c: char| !c.is_ascii_lowercase() && c != '_')?;
    (length > 0 && rest[length..].starts_with('}')).then(|| &rest[..length])
}

fn standard(name: &str) -> Option<&'static [&'static str; 4]> {
    STANDARD.iter().find(|row| row[0] == name)
}

/// Each stretch of literal text, with the placeholder that follows it.
fn pieces(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut remaining = Some(text);
    std::iter::from_fn(move || {
        let rest = remaining.take()?;
        let mut braces =
            rest.match_indices('{').filter(|(at, _)| !rest[..*at].ends_with(['$', '%']));
        let Some((at, name)) = braces.find_map(|(at, _)| Some((at, name_at(&rest[at..])?))) else {
            return Some((rest, None));
        };
        remaining = Some(&rest[at + name.len() + 2..]);
        Some((&rest[..at], Some(name)))
    })
}

/// Writes "on the node" for both "on {node}" and "on node {node}".
fn push_english(filled: &mut String, noun: &str) {
    let head = noun.rsplit(' ').next().unwrap_or(noun);
    for said in [head, "the"] {
        let before = filled.trim_end_matches(' ');
        let last_word = before.rsplit(' ').next().unwrap_or_default();
        if noun.starts_with("the ") && last_word.eq_ignore_ascii_case(said) {
            filled.truncate(before.len() - said.len());
        }
    }
    let starts_sentence = filled.is_empty() || filled.ends_with(". ") || filled.ends_with('\n');
    match noun.strip_prefix("the ") {
        Some(rest) if starts_sentence => filled.extend(["The ", rest]),
        _ => filled.push_str(noun),
    }
}

/// Drops the space that would have set off a Latin value, and a noun that was just said.
fn push_chinese(filled: &mut String, noun: &str) {
    let before = filled.trim_end_matches(' ');
    let is_said = before.ends_with(noun);
    if is_said || !(starts_ascii(noun) || before.ends_with(|c: char| c.is_ascii())) {
        filled.truncate(before.len());
    }
    if !is_said {
        filled.push_str(noun);
    }
}

fn starts_ascii(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii())
}

fn is_plain_word(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-:/@=,+".contains(&byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Values {
        let mut values = Values::default();
        values.offer(name, value);
        values
    }

    #[test]
    fn a_hostile_value_stays_one_word() {
        let values = with("host", "a;touch $(x)");
        assert_eq!(values.command("getent hosts {host}"), "getent hosts 'a;touch $(x)'");
        assert_eq!(values.command("sh -c 'getent hosts {host}'"), "sh -c 'getent hosts HOST'");
        assert_eq!(with("host", "-oProxyCommand=x").command("ssh {host}"), "ssh HOST");
    }

    #[test]
    fn other_braces_are_left_alone() {
        let command = "curl -w %{http_code} ${host} -o jsonpath={.items}";
        assert_eq!(with("host", "h").command(command), command);
    }

    #[test]
    fn unknown_values_read_as_nouns() {
        let values = Values::default();
        assert_eq!(
            values.prose("{host} refuses on node {node}", Lang::En),
            "The server refuses on the node"
        );
        assert_eq!(
            values.prose("节点 {node} 无法连接 {host} 的端口", Lang::Zh),
            "节点无法连接服务器的端口"
        );
    }
}
