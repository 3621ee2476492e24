//! Puts the times of different sources on one scale, as far as their clocks allow.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::facts::log::{LogEnd, Message};
use crate::facts::stamp::Stamp;
use crate::facts::{Facts, Seen};
use crate::input::Place;

/// How far a clock of unknown zone can be from UTC.
const ZONE_DOUBT: i64 = 14 * 3600;

pub(super) struct Timeline<'a> {
    /// The latest time that has a year, or the time of capture.
    latest: Option<Timestamp>,
    now: Option<Timestamp>,
    /// For each bundle, a time that had certainly come when it was collected.
    horizons: BTreeMap<&'a str, i64>,
    ends: &'a [Seen<LogEnd>],
}

impl<'a> Timeline<'a> {
    pub(super) fn new(facts: &'a Facts, now: Option<Timestamp>) -> Self {
        let ends = facts.all::<LogEnd>();
        let messages = facts.all::<Message>();
        let stamps = ends
            .iter()
            .map(|end| end.stamp)
            .chain(messages.iter().filter_map(|message| message.run.last));
        let dated =
            stamps.filter(|stamp| stamp.year.is_some()).filter_map(|stamp| stamp.resolve(None));
        let places = ends
            .iter()
            .map(|end| &end.quote.place)
            .chain(messages.iter().map(|message| &message.quote.place));
        let latest = places.filter_map(|place| place.captured).max().or_else(|| dated.max());

        let mut timeline = Self { latest, now, horizons: BTreeMap::new(), ends };
        let mut by_bundle = BTreeMap::<&str, Vec<i64>>::new();
        for end in ends {
            by_bundle
                .entry(&end.quote.place.bundle)
                .or_default()
                .extend(timeline.bounds(end.stamp).map(|(earliest, _)| earliest));
        }
        for (bundle, mut times) in by_bundle {
            // One log with a wrong clock must not make all the others look old.
            times.sort_unstable();
            let second_latest = times.iter().rev().nth(1).or(times.last());
            timeline.horizons.extend(second_latest.map(|&time| (bundle, time)));
        }
        timeline
    }

    pub(super) fn latest(&self) -> Option<Timestamp> {
        self.latest
    }

    /// The time for a report, unless its year would be a guess.
    pub(super) fn shown(&self, stamp: Option<Stamp>) -> Option<Timestamp> {
        stamp.filter(|stamp| stamp.year.is_some() || self.latest.is_some())?.resolve(self.latest)
    }

    /// The seconds from `earlier` to `later`, taking a clock of unknown zone at its word.
    pub(super) fn between(&self, earlier: Option<Stamp>, later: Option<Stamp>) -> Option<i64> {
        Some(self.second(later?)? - self.second(earlier?)?)
    }

    /// How long before its bundle was collected a line was logged, at the least.
    pub(super) fn age(&self, place: &Place, stamp: Option<Stamp>) -> Option<i64> {
        let captured = place.captured.map(|time| time.as_second() - ZONE_DOUBT);
        let horizon = self.horizons.get(place.bundle.as_str()).copied().max(captured)?;
        Some(horizon - self.bounds(stamp?)?.1)
    }

    /// Whether the program that logged `message` logged again a minute or more later, in any source.
    pub(super) fn is_outlived(&self, message: &Message, place: &Place) -> bool {
        self.ends.iter().any(|end| {
            let other = &end.quote.place;
            let is_same_program = match (&message.process, &place.pod) {
                (Some(_), _) => end.process == message.process && other.node == place.node,
                (None, Some(_)) => other.pod == place.pod,
                (None, None) => {
                    place.unit.is_some() && other.unit == place.unit && other.node == place.node
                }
            };
            is_same_program
                && self
                    .between(message.run.last, Some(end.stamp))
                    .is_some_and(|seconds| seconds >= 60)
        })
    }

    fn second(&self, stamp: Stamp) -> Option<i64> {
        Some(stamp.resolve(self.latest.or(self.now))?.as_second())
    }

    fn bounds(&self, stamp: Stamp) -> Option<(i64, i64)> {
        let doubt = if stamp.offset.is_some() { 0 } else { ZONE_DOUBT };
        self.second(stamp).map(|second| (second - doubt, second + doubt))
    }
}
