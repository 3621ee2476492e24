//! Tells now from then: whether a line is harmless, over, background or a fault at present.

use super::case::{Case, Event, captured};
use super::{Claims, Health, matching, names};
use crate::catalog::schema::{Cause, Pattern, Success};
use crate::catalog::template::Captures;
use crate::catalog::{Stage, Target};
use crate::facts::Quote;
use crate::facts::log::{Level, Voice};
use crate::facts::message::Address;

/// An error that has not recurred for this long, while the logs went on, is over. Three times
/// Kubernetes' longest back-off.
const SILENCE: i64 = 900;
/// The same for start-up noise, which is retried within seconds.
const TRANSIENT_SILENCE: i64 = 90;
/// Start-up noise that goes on for this long is a fault.
const PATIENCE: i64 = 300;
/// How many lines show that a log went on, and was not merely cut and pasted.
const LINES_THAT_GO_ON: u64 = 10;

#[derive(Clone, Debug)]
pub(super) enum Standing {
    /// A fault at present.
    Current,
    /// Still being logged, by a cluster whose state shows it to be working.
    Background,
    /// Over, as this line shows.
    Ended(Quote),
    /// Not logged for a long time.
    Ceased,
}

/// A signature that holds for an event.
pub(super) struct Match<'a> {
    pub(super) cause: &'a Cause,
    pub(super) signature: &'a Pattern,
    pub(super) event: usize,
    pub(super) captures: Captures<'a>,
    pub(super) standing: Standing,
}

pub(super) struct Proof<'a> {
    pub(super) rule: &'a Success,
    pub(super) event: usize,
    captures: Captures<'a>,
    address: Option<Address>,
}

/// All that the catalog makes of the events.
pub(super) struct Matches<'a> {
    pub(super) signatures: Vec<Match<'a>>,
    pub(super) harmless: Vec<(&'a Pattern, Vec<usize>)>,
    pub(super) proofs: Vec<Proof<'a>>,
}

/// Matches the catalog against the events, and marks those that are not current.
pub(super) fn judge<'a>(case: &mut Case<'a>, claims: &Claims) -> Matches<'a> {
    let rules = case.catalog.rules();
    let mut is_harmless = vec![false; case.events.len()];
    let harmless = rules.harmless.iter().map(|rule| {
        let events = matching::pattern(case, rule).into_iter().map(|(index, _)| index);
        (
            rule,
            events
                .filter(|&index| !std::mem::replace(&mut is_harmless[index], true))
                .collect::<Vec<_>>(),
        )
    });
    let harmless = harmless.filter(|(_, events)| !events.is_empty()).collect();

    let proofs = rules
        .successes
        .iter()
        .flat_map(|rule| matching::success(case, rule).into_iter().map(move |found| (rule, found)));
    let proofs: Vec<_> = proofs
        .map(|(rule, (event, captures))| Proof {
            rule,
            event,
            captures,
            address: case.events[event].address(),
        })
        .collect();

    let judge = Judge { case, claims, proofs: &proofs };
    let mut signatures = Vec::new();
    for (cause, signature) in rules
        .causes
        .iter()
        .flat_map(|cause| cause.signatures.iter().map(move |signature| (cause, signature)))
    {
        let found = matching::pattern(case, signature)
            .into_iter()
            .filter(|(index, _)| !is_harmless[*index]);
        signatures.extend(found.map(|(event, captures)| {
            let standing =
                judge.standing(&case.events[event], Some(cause), signature.transient, &captures);
            Match { cause, signature, event, captures, standing }
        }));
    }

    let mut is_current: Vec<Option<bool>> =
        is_harmless.iter().map(|&harmless| harmless.then_some(false)).collect();
    for found in &signatures {
        *is_current[found.event].get_or_insert(false) |=
            matches!(found.standing, Standing::Current);
    }
    let unmatched =
        |event| matches!(judge.standing(event, None, false, &Captures::new()), Standing::Current);
    let is_current: Vec<bool> = case
        .events
        .iter()
        .zip(is_current)
        .map(|(event, known)| event.is_current && known.unwrap_or_else(|| unmatched(event)))
        .collect();
    case.events
        .iter_mut()
        .zip(is_current)
        .for_each(|(event, is_current)| event.is_current = is_current);
    Matches { signatures, harmless, proofs }
}

struct Judge<'j, 'a> {
    case: &'j Case<'a>,
    claims: &'j Claims,
    proofs: &'j [Proof<'a>],
}

impl Judge<'_, '_> {
    fn standing(
        &self,
        event: &Event<'_>,
        cause: Option<&Cause>,
        is_transient: bool,
        captures: &Captures<'_>,
    ) -> Standing {
        let is_failing = event
            .quote
            .place
            .pod
            .as_ref()
            .is_some_and(|pod| self.claims.failing_pods.contains(pod));
        if event.message.voice == Voice::State {
            return Standing::Current;
        }
        if let Some(proof) = self.proofs.iter().find(|proof| {
            self.ends(proof, event, cause, captures)
                && !self.flaps(proof, event, is_transient, is_failing)
        }) {
            return Standing::Ended(self.case.events[proof.event].quote.clone());
        }
        if let Some(restarted) = self.health(|health| matches!(health, Health::PodRunning(pod) if event.quote.place.previous && event.quote.place.pod.as_ref() == Some(pod))) {
            return Standing::Ended(restarted.clone());
        }
        if self.has_ceased(event, is_transient, is_failing) {
            return Standing::Ceased;
        }
        let has_lasted =
            event.message.run.streak_seconds().is_some_and(|seconds| seconds >= PATIENCE);
        match self.working_state(event, cause) {
            Some(state) if is_transient && !has_lasted => Standing::Ended(state.clone()),
            Some(_) if !event.is_excerpt => Standing::Background,
            _ if !event.is_excerpt && !is_failing && is_stray(event, is_transient) => {
                Standing::Background
            }
            _ => Standing::Current,
        }
    }

    fn ends(
        &self,
        proof: &Proof<'_>,
        event: &Event<'_>,
        cause: Option<&Cause>,
        captures: &Captures<'_>,
    ) -> bool {
        let Proof { rule, .. } = proof;
        let success = &self.case.events[proof.event];
        let is_covered = match cause {
            Some(cause) => rule.ends.iter().any(|pattern| pattern.covers(&cause.id)),
            None => event.failure.as_ref().is_some_and(|failure| {
                rule.stage
                    .is_some_and(|stage| stage >= failure.kind.stage() || stage == Stage::Node)
            }),
        };
        let is_other_target = !rule.target.is_empty()
            && event.failure.is_some()
            && !rule.target.contains(&event.target);
        if !is_covered || is_other_target || !self.is_later(success, event) {
            return false;
        }
        let node = |captures, event: &Event<'_>| {
            captured(captures, "node").map(str::to_owned).or_else(|| event.quote.place.node.clone())
        };
        let cluster = |captures, event: &Event<'_>| {
            captured(captures, "cluster").or_else(|| names::cluster(event.text)).map(str::to_owned)
        };
        let is_other_node = node(&proof.captures, success)
            .zip(node(captures, event))
            .is_some_and(|(one, other)| !names::is_same_node(&one, &other));
        let is_other_cluster = cluster(&proof.captures, success)
            .zip(cluster(captures, event))
            .is_some_and(|(one, other)| names::clusters_differ(&one, &other));
        let is_other_server = proof
            .address
            .as_ref()
            .zip(event.address())
            .is_some_and(|(one, other)| servers_differ(one, &other));
        !is_other_node && !is_other_cluster && !is_other_server
    }

    fn is_later(&self, success: &Event<'_>, event: &Event<'_>) -> bool {
        let (place, other) = (&success.quote.place, &event.quote.place);
        if success.message.voice == Voice::State {
            return !event.is_excerpt;
        }
        let gap = self.case.timeline.between(event.message.run.last, success.message.run.last);
        let is_below = place.source == other.source && success.quote.line > event.quote.line;
        // Two programs in one paste may write their times in different zones.
        let shares_clock = success
            .message
            .run
            .last
            .zip(event.message.run.last)
            .is_some_and(|(one, other)| one.offset.is_some() == other.offset.is_some());
        match gap {
            Some(gap) if gap != 0 && (shares_clock || !success.is_beside(event)) => gap > 0,
            _ if place.source == other.source => is_below && success.is_beside(event),
            _ => other.previous && !place.previous && place.pod == other.pod,
        }
    }

    /// Whether success and failure take turns, so that the last of them proves nothing.
    fn flaps(
        &self,
        proof: &Proof<'_>,
        event: &Event<'_>,
        is_transient: bool,
        is_failing: bool,
    ) -> bool {
        let success = &self.case.events[proof.event];
        if is_failing && success.quote.place.pod != event.quote.place.pod {
            return true;
        }
        let (ups, downs) = (success.message.run, event.message.run);
        let has_held = success
            .message
            .seconds_after
            .map_or(success.message.lines_after >= LINES_THAT_GO_ON, |seconds| {
                seconds >= TRANSIENT_SILENCE
            });
        let take_turns = success.is_beside(event)
            && ups.streak_count > 1
            && downs.streak_count > 1
            && ups.first_line < downs.last_line;
        !is_transient && event.message.level == Level::Fatal && take_turns && !has_held
    }

    fn has_ceased(&self, event: &Event<'_>, is_transient: bool, is_failing: bool) -> bool {
        let (message, place) = (event.message, &event.quote.place);
        let patience = if is_transient { TRANSIENT_SILENCE } else { SILENCE };
        let has_gone_on =
            message.lines_after >= if event.is_excerpt { LINES_THAT_GO_ON } else { 1 };
        if has_gone_on && message.seconds_after.is_some_and(|seconds| seconds >= patience) {
            return true;
        }
        let is_old = !event.is_excerpt
            && self.case.timeline.age(place, message.run.last).is_some_and(|age| age >= SILENCE);
        // A program that died has nothing to add, however long ago that was.
        let died_of_it = || {
            message.level == Level::Fatal
                && place.pod.is_none()
                && !self.case.timeline.is_outlived(message, place)
        };
        is_old && !is_failing && !died_of_it()
    }

    /// The state which shows that what the event complains of works after all.
    fn working_state(&self, event: &Event<'_>, cause: Option<&Cause>) -> Option<&Quote> {
        let place = &event.quote.place;
        let is_rancher_program = place
            .namespace
            .as_deref()
            .is_some_and(|name| name.starts_with("cattle-") || name.starts_with("fleet-"))
            || event
                .message
                .process
                .iter()
                .chain(&place.unit)
                .any(|name| name.starts_with("rancher"));
        let is_rancher_matter = matches!(event.target, Target::Rancher | Target::RancherService)
            || cause.is_some_and(|cause| cause.id.starts_with("rancher."));
        if is_rancher_program
            && (is_rancher_matter
                || event.message.level == Level::Fatal
                || event.message.run.last.is_none())
            || event.target == Target::Rancher
            || (is_rancher_matter && event.is_excerpt)
        {
            return self
                .health(|health| *health == Health::ClusterConnected)
                .filter(|_| !event.is_excerpt);
        }
        if place.pod.as_ref().is_some_and(|pod| self.claims.failing_pods.contains(pod)) {
            return None;
        }
        match &place.node {
            Some(node) => self.health(|health| matches!(health, Health::NodeReady(ready) if names::is_same_node(ready, node))),
            None => None,
        }
        .or_else(|| self.health(|health| *health == Health::AllNodesReady).filter(|_| !event.is_excerpt && (place.node.is_none() || place.pod.is_some() || self.lists_nodes(place))))
    }

    /// Whether the bundle of `place` itself reached the API server, which shows its node to be a member
    /// under whatever name.
    fn lists_nodes(&self, place: &crate::input::Place) -> bool {
        !place.bundle.is_empty()
            && self.claims.health.iter().any(|(health, quote)| {
                *health == Health::AllNodesReady && quote.place.bundle == place.bundle
            })
    }

    fn health(&self, is_wanted: impl Fn(&Health) -> bool) -> Option<&Quote> {
        self.claims.health.iter().find(|(health, _)| is_wanted(health)).map(|(_, quote)| quote)
    }
}

/// In a long log, an error that neither repeats nor stops its program is a hiccup. So is start-up noise
/// that has not lasted, unless the log ends with it.
fn is_stray(event: &Event<'_>, is_transient: bool) -> bool {
    let message = event.message;
    let is_last_word = message.level == Level::Fatal || message.lines_after < LINES_THAT_GO_ON;
    let has_lasted = message.run.streak_seconds().is_some_and(|seconds| seconds >= PATIENCE);
    let repeats = if is_transient {
        has_lasted || message.seconds_after.is_some_and(|seconds| seconds <= 10)
    } else {
        message.run.streak_count >= 3 || event.failure.is_none()
    };
    !is_last_word && !repeats
}

/// A name and an address may be the same server, and loopback stands for any.
fn servers_differ(one: &Address, other: &Address) -> bool {
    one.host != other.host
        && one.ip().is_some() == other.ip().is_some()
        && !one.is_loopback()
        && !other.is_loopback()
}
