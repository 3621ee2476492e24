//! Reads configuration files and install commands.
//!
//! These arrive with their indentation lost, their dashes changed and remarks in between, which a
//! YAML or shell parser would refuse; so they are read line by line and word by word.

mod cluster_yml;
mod entries;
mod environment;
mod file;
mod helm;
mod install;
mod shell;

use super::host::Command;
use super::{Block, Line, Sink};
use crate::catalog::Distro;

pub(super) fn read(block: &Block, sink: &mut Sink) {
    let path = path(block);
    install::read(block, sink);
    environment::read(block, sink);
    for run in entries::runs(block) {
        file::read(&run, path, sink);
        cluster_yml::read(&run, sink);
        helm::read(&run, sink);
    }
}

/// The file that the block shows: the one that its command names, or else its source.
fn path(block: &Block) -> &str {
    let command = Command::of(block);
    let shows_file =
        matches!(command.program, "cat" | "more" | "less" | "vi" | "vim" | "nano" | "tee" | "echo");
    let words = block.command().filter(|_| shows_file).unwrap_or_default().split([' ', '>']);
    let mut files = words.filter(|word| word.contains(['/', '.']) && !word.contains("://"));
    files.next_back().unwrap_or(&block.place.source)
}

/// The distribution that a path, a program or a variable belongs to.
fn distro_named_in(text: &str) -> Option<Distro> {
    let text = text.to_ascii_lowercase();
    [("rke2", Distro::Rke2), ("k3s", Distro::K3s)]
        .into_iter()
        .find_map(|(name, distro)| text.contains(name).then_some(distro))
}

#[cfg(test)]
fn facts_in<T: crate::facts::Fact + Clone>(text: &str) -> Vec<T> {
    let mut sink = Sink::default();
    read(&Block::sample(text), &mut sink);
    sink.facts.all::<T>().iter().map(|seen| seen.fact.clone()).collect()
}

/// Each configuration in `text`, as `key=value` words.
#[cfg(test)]
fn flags_in(text: &str) -> Vec<String> {
    let configs = facts_in::<crate::facts::config::NodeConfig>(text);
    let words = |config: &crate::facts::config::NodeConfig| -> Vec<String> {
        config.flags.iter().map(|flag| format!("{}={}", flag.key, flag.value)).collect()
    };
    configs.iter().map(|config| words(config).join(" ")).collect()
}
