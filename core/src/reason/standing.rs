//! Tells now from then: whether a line is harmless, over, background or a fault at present.

use super::case::{Case, Event, captured};
use super::course::{
    self, Course, LINES_THAT_GO_ON, PATIENCE, PodHealth, SILENCE, TRANSIENT_SILENCE,
};
use super::{Claims, Health, matching, names};
use crate::catalog::schema::{Cause, Pattern, Success};
use crate::catalog::template::Captures;
use crate::catalog::{Confidence, Stage, Target};
use crate::facts::Quote;
use crate::facts::log::{Level, Voice};
use crate::facts::message::Address;

#[derive(Clone, Debug)]
pub(super) enum Standing {
    /// A fault at present.
    Current,
    /// Logged without pause, by a cluster whose state shows it to be working.
    Background,
    /// Logged now and then, as healthy systems do.
    Stray,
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
        let found = matching::pattern(case, signature).into_iter().filter(|(index, _)| {
            !is_harmless[*index] || (signature.excerpt && !signature.text.is_empty())
        });
        signatures.extend(found.map(|(event, captures)| {
            let standing = judge.standing(&case.events[event], Some((cause, signature)), &captures);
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
        |event| matches!(judge.standing(event, None, &Captures::new()), Standing::Current);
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
        rule: Option<(&Cause, &Pattern)>,
        captures: &Captures<'_>,
    ) -> Standing {
        let (cause, signature) = rule.unzip();
        let is_transient = signature.is_some_and(|signature| signature.transient);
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
        if !event.is_excerpt {
            return self.in_whole_log(event, rule, is_failing);
        }
        if has_ceased(event, is_transient) {
            return Standing::Ceased;
        }
        let has_lasted =
            event.message.run.streak_seconds().is_some_and(|seconds| seconds >= PATIENCE);
        match self.working_state(event, cause) {
            Some(state) if is_transient && !has_lasted => Standing::Ended(state.clone()),
            _ => Standing::Current,
        }
    }

    /// Weighs the course of a line that nobody picked out against the state of the cluster.
    fn in_whole_log(
        &self,
        event: &Event<'_>,
        rule: Option<(&Cause, &Pattern)>,
        is_failing: bool,
    ) -> Standing {
        let (cause, signature) = rule.unzip();
        let own = event.quote.place.pod.as_ref();
        let running =
            self.health(|health| matches!(health, Health::PodRunning(pod) if own == Some(pod)));
        let pod = match running {
            _ if is_failing => PodHealth::Failing,
            Some(_) => PodHealth::Running,
            None => PodHealth::Unknown,
        };
        let course = course::of(event, signature, pod, &self.case.timeline);
        let state = match (course, self.working_state(event, cause)) {
            (Course::Over, _) => return Standing::Ceased,
            (Course::Stray, None) => return Standing::Stray,
            (_, None) => return Standing::Current,
            (_, Some(state)) => state,
        };
        let run = event.message.run;
        let is_reported_state = event.quote.place.command.is_some() && run.last.is_none();
        let is_insistent =
            course == Course::Lasting || (course == Course::Acute && run.streak_count >= 3);
        match signature {
            Some(signature) if signature.transient && course != Course::Lasting => {
                Standing::Ended(state.clone())
            }
            Some(signature)
                if (is_insistent || is_reported_state) && outweighs_state(event, signature) =>
            {
                Standing::Current
            }
            _ if is_insistent => Standing::Background,
            _ => Standing::Stray,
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

/// Whether an excerpt goes on for long after the line.
fn has_ceased(event: &Event<'_>, is_transient: bool) -> bool {
    let patience = if is_transient { TRANSIENT_SILENCE } else { SILENCE };
    event.message.lines_after >= LINES_THAT_GO_ON
        && event.message.seconds_after.is_some_and(|seconds| seconds >= patience)
}

/// Nodes stay Ready on the connections that they have, and in a datastore that takes no more writes.
/// So their state does not refute a line that admits one reading, or a certificate that they refuse.
fn outweighs_state(event: &Event<'_>, signature: &Pattern) -> bool {
    let is_refused_certificate =
        event.failure.as_ref().is_some_and(|failure| failure.kind.stage() == Stage::Certificate)
            && matches!(
                event.target,
                Target::Supervisor
                    | Target::Tunnel
                    | Target::Forwarder
                    | Target::LocalApi
                    | Target::LocalEtcd
                    | Target::EtcdPeer
            );
    !signature.transient
        && !course::is_bystander(event)
        && match signature.confidence {
            Confidence::Confirmed => true,
            Confidence::Likely => is_refused_certificate,
            Confidence::Possible => false,
        }
}

/// A name and an address may be the same server, and loopback stands for any.
fn servers_differ(one: &Address, other: &Address) -> bool {
    one.host != other.host
        && one.ip().is_some() == other.ip().is_some()
        && !one.is_loopback()
        && !other.is_loopback()
}
