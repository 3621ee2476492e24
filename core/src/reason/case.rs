//! What reasoning works on: the facts of one cluster, and its messages in their context.

use jiff::Timestamp;

use crate::catalog::{Distro, Target};
use crate::facts::message::{Failure, Url};
use crate::facts::{Facts, Quote};
use crate::options::Options;

pub(crate) struct Case<'a> {
    pub(crate) facts: &'a Facts,
    pub(crate) options: &'a Options,
    /// When the evidence was collected, or else its latest time. `None` if it has no time at all.
    pub(crate) time: Option<Timestamp>,
    pub(crate) distro: Option<Distro>,
    /// The URL that the agents dial.
    pub(crate) rancher_url: Option<Url>,
    pub(crate) events: Vec<Event<'a>>,
}

/// All the lines of one shape from one program.
pub(crate) struct Event<'a> {
    /// The last of them.
    pub(crate) quote: &'a Quote,
    /// The message without its envelopes and escapes.
    pub(crate) text: &'a str,
    pub(crate) last_seen: Option<Timestamp>,
    pub(crate) failure: Option<Failure>,
    pub(crate) target: Target,
    /// Not harmless, not followed by success, and not long over.
    pub(crate) is_current: bool,
}

/// A match of a `[[clue]]` of the catalog.
pub(crate) struct Clue<'a> {
    pub(crate) event: &'a Event<'a>,
    pub(super) captures: Vec<(&'a str, &'a str)>,
}

impl<'a> Clue<'a> {
    pub(crate) fn get(&self, name: &str) -> Option<&'a str> {
        self.captures.iter().find(|(key, _)| *key == name).map(|(_, value)| *value)
    }
}

impl Case<'_> {
    /// The connections that are failing now.
    pub(crate) fn failures(&self) -> impl Iterator<Item = (&Event<'_>, &Failure)> {
        self.events
            .iter()
            .filter(|event| event.is_current)
            .filter_map(|event| Some((event, event.failure.as_ref()?)))
    }

    /// Every match of the catalog's clues of this name, in the order read.
    pub(crate) fn clues(&self, _name: &str) -> Vec<Clue<'_>> {
        Vec::new()
    }
}
