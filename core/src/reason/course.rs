//! Tells a fault from noise in logs that were gathered whole, where nobody chose the lines.
//!
//! Nearly every error can be found in two weeks of a healthy cluster's logs. What marks a fault is its
//! course: agents and nodes retry without end, so a fault is logged again and again up to the time of
//! collection, or else it is the last thing that a dead program said.

use super::case::Event;
use super::timeline::Timeline;
use super::{names, service};
use crate::catalog::schema::Pattern;
use crate::facts::cluster::{Component, Name};
use crate::facts::log::{Level, Occurrences};

/// An error that has not recurred for this long, while the logs went on, is over. Three times
/// Kubernetes' longest back-off.
pub(super) const SILENCE: i64 = 900;
/// The same for an error that is retried within seconds, as start-up noise is.
pub(super) const TRANSIENT_SILENCE: i64 = 90;
/// Start-up noise that goes on for this long is a fault.
pub(super) const PATIENCE: i64 = 300;
/// How many lines show that a log went on, and was not merely cut and pasted.
pub(super) const LINES_THAT_GO_ON: u64 = 10;
/// What a program logs within this many seconds of a line belongs to the same attempt.
const SAME_ATTEMPT: i64 = 10;
/// A log of up to this many lines is that of a program which has only just started.
const YOUNG_LOG: u64 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Course {
    /// It has stopped.
    Over,
    /// It happens now and then, or to a program that agents and nodes can do without.
    Stray,
    /// It is recent, or a program's last word.
    Acute,
    /// It has been retried in vain for minutes, and still is.
    Lasting,
}

/// What the state of the cluster says of the pod that logged a line.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PodHealth {
    Failing,
    Running,
    Unknown,
}

/// The course of an event, as evidence for `signature` if there is one.
pub(super) fn of(
    event: &Event<'_>,
    signature: Option<&Pattern>,
    pod: PodHealth,
    timeline: &Timeline<'_>,
) -> Course {
    let line = Line {
        event,
        timeline,
        pod,
        speaker: Speaker::of(event),
        is_transient: signature.is_some_and(|signature| signature.transient),
        is_known_by_words: signature.is_some_and(|signature| !signature.text.is_empty()),
    };
    line.course()
}

/// Whether agents and nodes can do without the program that logged the event.
pub(super) fn is_bystander(event: &Event<'_>) -> bool {
    matches!(Speaker::of(event), Speaker::Addon | Speaker::Stranger)
}

/// Whether the kubelet speaks of an application's pod. Making its sandbox is the node's own work.
fn is_about_application(event: &Event<'_>) -> bool {
    names::pod(event.text).is_some_and(|pod| Component::of(&pod).is_none())
        && !["sandbox", "network is not ready"]
            .iter()
            .any(|work| event.haystack.lower().contains(work))
}

/// Who logged a line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Speaker {
    /// An agent of Rancher's, K3s or RKE2.
    Agent,
    /// Something that those need, or a program that is not named.
    Platform,
    /// CoreDNS, which reports the failed look-ups of every application.
    Resolver,
    /// Another pod in the system's namespaces.
    Addon,
    /// Another program on the node.
    Stranger,
}

impl Speaker {
    fn of(event: &Event<'_>) -> Self {
        const AGENTS: [&str; 3] = ["k3s", "rke2", "rancher"];
        const PLATFORM: [&str; 8] =
            ["kube", "hyperkube", "etcd", "containerd", "docker", "cri", "systemd", "kernel"];
        let place = &event.quote.place;
        // A person who sends one pod's log has reason to suspect that pod.
        if let Some(pod) = place.pod.as_deref().filter(|_| !place.bundle.is_empty()) {
            let name = Name::new(place.namespace.as_deref().unwrap_or_default(), pod);
            return match Component::of(&name) {
                Some(component) if component.is_agent() => Self::Agent,
                Some(Component::Dns) => Self::Resolver,
                Some(component) if !component.is_essential() => Self::Addon,
                _ => Self::Platform,
            };
        }
        let is_one_of = |starts: &[&str]| {
            let mut names = event.message.process.iter().chain(&place.unit);
            names.any(|name| starts.iter().any(|start| name.starts_with(start)))
        };
        if is_one_of(&AGENTS) {
            Self::Agent
        } else if event.message.process.is_none() || is_one_of(&PLATFORM) {
            Self::Platform
        } else {
            Self::Stranger
        }
    }
}

struct Line<'l, 'a> {
    event: &'l Event<'a>,
    timeline: &'l Timeline<'a>,
    pod: PodHealth,
    speaker: Speaker,
    is_transient: bool,
    /// A signature knows the message itself, and not only the kind of its error.
    is_known_by_words: bool,
}

impl Line<'_, '_> {
    fn course(&self) -> Course {
        let (message, place) = (self.event.message, &self.event.quote.place);
        let rhythm = Rhythm::of(&message.run);
        let patience = self.patience(rhythm);
        if message.seconds_after.is_some_and(|seconds| seconds >= patience) {
            return Course::Over;
        }
        if self.pod == PodHealth::Failing {
            return Course::Acute;
        }
        if self.was_restarted() {
            return Course::Over;
        }
        // In a bundle, a node that such a program had broken would complain itself.
        let is_heeded = self.is_known_by_words && place.bundle.is_empty();
        if (self.speaker == Speaker::Stranger && !is_heeded) || is_about_application(self.event) {
            return Course::Stray;
        }
        if message.run.last.is_none() {
            return if self.stands_without_time() { Course::Acute } else { Course::Stray };
        }
        let is_lasting = rhythm.is_some_and(Rhythm::is_lasting);
        // Containers run in UTC with few exceptions, which must not hide a fault that goes on.
        let zone = (place.pod.is_some() && !is_lasting).then_some(0);
        let age = self.timeline.age(place, message.run.last, zone).unwrap_or(0);
        match age < patience {
            false if self.ended_its_program(is_lasting) => Course::Acute,
            false => Course::Over,
            true if is_lasting => Course::Lasting,
            true if self.is_acute(rhythm, age) => Course::Acute,
            true => Course::Stray,
        }
    }

    /// How long a silence shows the error to be over: several retries that did not fail.
    fn patience(&self, rhythm: Option<Rhythm>) -> i64 {
        // With a back-off that doubles, the next pause is up to five times the mean so far.
        const MISSED_RETRIES: i64 = 6;
        let (usual, longest) =
            if self.is_transient { (TRANSIENT_SILENCE, PATIENCE) } else { (SILENCE, SILENCE) };
        // Kubernetes holds back repeated events, and a pod's back-off delays its next attempt.
        if self.event.message.joined.is_some() || self.pod == PodHealth::Failing {
            return SILENCE;
        }
        match rhythm {
            _ if self.is_fatal() => SILENCE,
            Some(rhythm) => (MISSED_RETRIES * rhythm.pause).clamp(TRANSIENT_SILENCE, longest),
            // An agent that lives on dials again within seconds.
            None if self.speaker == Speaker::Agent
                && self.pod == PodHealth::Running
                && self.event.failure.is_some() =>
            {
                TRANSIENT_SILENCE
            }
            None => usual,
        }
    }

    /// Whether a later run of the program got further than the one that logged this.
    fn was_restarted(&self) -> bool {
        let (message, place) = (self.event.message, &self.event.quote.place);
        // Only an agent's crashes are worth a guess; those of other pods show in their state. A new
        // run that is still young may not have reached the check that the last one failed.
        if place.previous {
            return self.speaker != Speaker::Agent || self.timeline.has_settled(place);
        }
        let lead = service::lead_of_next_run(self.event);
        self.is_fatal() && self.timeline.is_outlived(message, place, lead)
    }

    /// A line without a time counts by its position and its number alone.
    fn stands_without_time(&self) -> bool {
        let (message, place) = (self.event.message, &self.event.quote.place);
        let is_last_word = message.lines_after < LINES_THAT_GO_ON;
        // The host's own iptables often cannot list the rules that the cluster's has written.
        if !place.bundle.is_empty()
            && place.command.as_ref().is_some_and(|command| {
                command.starts_with("iptables") || command.starts_with("ip6tables")
            })
        {
            return false;
        }
        let is_command_output = place.pod.is_none() && place.command.is_some();
        if is_command_output || place.bundle.is_empty() || message.joined.is_some() {
            let repeats = message.run.streak_count >= 3 || self.event.failure.is_none();
            return is_last_word || self.is_fatal() || (repeats && !self.is_transient);
        }
        // Most such lines continue a message of long ago, or are a script's output at the first boot.
        let is_last_word = message.source_lines.saturating_sub(message.run.last_line)
            < LINES_THAT_GO_ON
            || (is_last_word && place.pod.is_some());
        is_last_word
            && match (self.speaker, self.pod) {
                (Speaker::Agent, PodHealth::Unknown) => true,
                (Speaker::Agent, _) | (Speaker::Platform, PodHealth::Unknown) => {
                    message.level > Level::Routine
                }
                (Speaker::Resolver, PodHealth::Unknown) => self.is_fatal(),
                _ => false,
            }
    }

    /// A service that died, or was stopped while it failed, has nothing to add however long ago that
    /// was. A pod would have been started again.
    fn ended_its_program(&self, is_lasting: bool) -> bool {
        let (message, place) = (self.event.message, &self.event.quote.place);
        let is_distro = service::is_distro(message.process.as_deref());
        let gave_up = is_distro && is_lasting && !self.is_transient && self.ends_its_log();
        place.pod.is_none()
            && self.speaker != Speaker::Stranger
            && (self.is_fatal() || gave_up)
            && !self.timeline.is_outlived(message, place, 60)
    }

    /// Whether a recent line that has not lasted is more than a hiccup.
    fn is_acute(&self, rhythm: Option<Rhythm>, age: i64) -> bool {
        let (message, place) = (self.event.message, &self.event.quote.place);
        let is_plain_statement = self.event.failure.is_none() && !self.is_transient;
        if self.speaker == Speaker::Addon {
            return is_plain_statement && self.is_known_by_words;
        }
        if self.is_fatal() {
            return self.pod != PodHealth::Running || self.speaker == Speaker::Agent;
        }
        // A loose log was cut by a person, most likely at what they wanted to show.
        let is_pointed_at = place.bundle.is_empty() && self.ends_its_log() && age <= SAME_ATTEMPT;
        if is_plain_statement || is_pointed_at || message.joined.is_some() {
            return true;
        }
        if self.is_transient {
            return self.ends_its_log() && rhythm.is_some_and(Rhythm::is_brisk);
        }
        if self.speaker != Speaker::Agent {
            return rhythm.is_some_and(Rhythm::is_brisk);
        }
        let is_first_attempt =
            self.ends_its_log() && (self.is_known_by_words || message.source_lines <= YOUNG_LOG);
        rhythm.is_some() || is_first_attempt
    }

    fn ends_its_log(&self) -> bool {
        self.event.message.seconds_after.is_none_or(|seconds| seconds <= SAME_ATTEMPT)
    }

    fn is_fatal(&self) -> bool {
        self.event.message.level == Level::Fatal
    }
}

/// The latest streak of a line that has been logged at least three times in a row.
#[derive(Clone, Copy)]
struct Rhythm {
    seconds: i64,
    /// The mean time between two lines.
    pause: i64,
}

impl Rhythm {
    fn of(run: &Occurrences) -> Option<Self> {
        // Lines of many shapes that were tallied together have no streak, only a span.
        let (seconds, count) = match run.streak_seconds() {
            Some(seconds) => (seconds, run.streak_count),
            None => (run.last?.since(run.first?)?, run.count),
        };
        let pauses = i64::try_from(count).ok().filter(|&count| count >= 3)? - 1;
        Some(Self { seconds, pause: seconds.abs() / pauses })
    }

    /// Whether the lines come at the pace of a retry loop, and not of chance.
    fn is_brisk(self) -> bool {
        self.pause <= 60
    }

    fn is_lasting(self) -> bool {
        self.is_brisk() && self.seconds >= PATIENCE
    }
}
