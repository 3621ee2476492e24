//! Tells whether the K3s or RKE2 service of a node is down, whatever its Node object says.
//!
//! A Node stays Ready until a controller marks it otherwise, and on a dead server none does.

use super::case::Event;
use super::timeline::Timeline;
use crate::facts::log::Level;

const UNITS: [&str; 4] = ["k3s", "k3s-agent", "rke2-server", "rke2-agent"];

pub(super) fn is_distro(process: Option<&str>) -> bool {
    matches!(process, Some("k3s" | "rke2"))
}

/// Whether the line is systemd's word that the service has failed.
pub(super) fn is_failure_notice(event: &Event<'_>) -> bool {
    event.text.split_once(".service: Failed with result").is_some_and(|(before, _)| {
        before.rsplit(' ').next().is_some_and(|unit| UNITS.contains(&unit))
    })
}

/// Whether the line marks the end of the service's last run, or of each run in a crash loop.
pub(super) fn is_last_exit(event: &Event<'_>, timeline: &Timeline<'_>) -> bool {
    let (message, place) = (event.message, &event.quote.place);
    let is_own_word = message.level == Level::Fatal && is_distro(message.process.as_deref());
    (is_own_word || is_failure_notice(event))
        && timeline
            .logged_after(message, place, is_distro)
            .is_some_and(|seconds| seconds < lead_of_next_run(event))
}

/// How long a program must log after its exit to have got further. An exit ends its process at once,
/// but in a crash loop each new one logs a little first.
pub(super) fn lead_of_next_run(event: &Event<'_>) -> i64 {
    if event.message.run.streak_count < 3 { 3 } else { 60 }
}
