//! The format of a rule pack, and so of the built-in catalog. `docs/rule-packs.md` explains it.

use serde::Deserialize;

use super::template::Template;
use super::{Confidence, Distro, ErrorKind, Level, Role, Severity, Site, Stage, Target};
use crate::lang::Phrase;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Pack {
    pub(super) format: Option<u32>,
    #[serde(rename = "cause")]
    pub(crate) causes: Vec<Cause>,
    #[serde(rename = "attempt")]
    pub(crate) attempts: Vec<Attempt>,
    pub(crate) harmless: Vec<Pattern>,
    #[serde(rename = "success")]
    pub(crate) successes: Vec<Success>,
    #[serde(rename = "clue")]
    pub(crate) clues: Vec<Clue>,
    #[serde(rename = "note")]
    pub(crate) notes: Vec<Note>,
    #[serde(rename = "topic")]
    pub(crate) topics: Vec<Topic>,
}

impl Pack {
    /// The templates that must be found among all the lines of the evidence.
    pub(crate) fn searched_templates(&self) -> impl Iterator<Item = &Template> {
        let patterns = self.causes.iter().flat_map(|cause| &cause.signatures).chain(&self.harmless);
        patterns
            .flat_map(|pattern| {
                pattern.text.iter().chain(&pattern.context).chain(&pattern.unless_context)
            })
            .chain(self.attempts.iter().flat_map(|attempt| &attempt.text))
            .chain(self.successes.iter().flat_map(|success| &success.text))
            .chain(self.clues.iter().flat_map(|clue| &clue.text))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cause {
    pub(crate) id: String,
    #[serde(default)]
    pub(crate) role: Role,
    pub(crate) stage: Option<Stage>,
    #[serde(default)]
    pub(crate) explains: Vec<IdPattern>,
    #[serde(default)]
    pub(crate) explained_by: Vec<IdPattern>,
    pub(crate) title: Phrase,
    pub(crate) explanation: Phrase,
    #[serde(default, rename = "signature")]
    pub(crate) signatures: Vec<Pattern>,
    #[serde(default, rename = "check")]
    pub(crate) checks: Vec<CheckRule>,
    #[serde(default, rename = "fix")]
    pub(crate) fixes: Vec<FixRule>,
    #[serde(default, rename = "example")]
    pub(crate) examples: Vec<Example>,
}

/// An id, `area.*` or `*`.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct IdPattern(String);

impl IdPattern {
    pub(crate) fn exact(&self) -> Option<&str> {
        Some(self.0.as_str()).filter(|id| !id.ends_with('*'))
    }

    pub(crate) fn covers(&self, id: &str) -> bool {
        self.0.strip_suffix('*').map_or(self.0 == id, |prefix| id.starts_with(prefix))
    }
}

/// A signature of a cause, or a harmless line.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Pattern {
    pub(crate) text: Vec<Template>,
    pub(crate) with: Vec<Template>,
    pub(crate) unless: Vec<Template>,
    pub(crate) error: Vec<ErrorKind>,
    pub(crate) status: Vec<u16>,
    pub(crate) target: Vec<Target>,
    pub(crate) context: Vec<Template>,
    pub(crate) unless_context: Vec<Template>,
    pub(crate) level: Level,
    pub(crate) at_least: u64,
    pub(crate) slower_than: Option<u32>,
    pub(crate) confidence: Confidence,
    pub(crate) severity: Severity,
    pub(crate) transient: bool,
    pub(crate) excerpt: bool,
    pub(crate) no_error: bool,
    #[serde(alias = "why")]
    pub(crate) note: Option<Phrase>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CheckRule {
    pub(crate) run: String,
    #[serde(rename = "where")]
    pub(crate) site: Site,
    pub(crate) meaning: Phrase,
    #[serde(default)]
    pub(crate) confirmed_by: Vec<Template>,
    #[serde(default)]
    pub(crate) ruled_out_by: Vec<Template>,
    pub(crate) sample: Option<String>,
    #[serde(default, rename = "for")]
    pub(crate) distros: Vec<Distro>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FixRule {
    pub(crate) text: Phrase,
    pub(crate) run: Option<String>,
    pub(crate) risk: Option<Phrase>,
    #[serde(default, rename = "for")]
    pub(crate) distros: Vec<Distro>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Example {
    pub(crate) wins: String,
    pub(crate) near_miss: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Attempt {
    pub(crate) text: Vec<Template>,
    pub(crate) target: Target,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Success {
    pub(crate) text: Vec<Template>,
    #[serde(default)]
    pub(crate) with: Vec<Template>,
    #[serde(default)]
    pub(crate) unless: Vec<Template>,
    #[serde(default)]
    pub(crate) ends: Vec<IdPattern>,
    #[serde(default)]
    pub(crate) target: Vec<Target>,
    pub(crate) stage: Option<Stage>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Clue {
    pub(crate) name: String,
    pub(crate) text: Vec<Template>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Note {
    pub(crate) id: String,
    pub(crate) text: Phrase,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Topic {
    pub(crate) id: String,
    pub(crate) title: Phrase,
    pub(crate) text: Phrase,
}
