//! A row of the table of events that ends a description.

use super::cells;

/// A row of the `Events:` table: type, reason, age, reporter and message.
pub(super) struct EventRow<'a> {
    pub(super) is_warning: bool,
    pub(super) reason: &'a str,
    pub(super) ago: &'a str,
    pub(super) count: u64,
    pub(super) message: &'a str,
}

impl<'a> EventRow<'a> {
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let word = |text: &'a str| text.trim_start().split_once([' ', '\t']);
        let (kind, rest) = word(text).filter(|(kind, _)| matches!(*kind, "Normal" | "Warning"))?;
        let (reason, rest) = word(rest)?;
        let (ago, rest) =
            word(rest).filter(|(ago, _)| ago.starts_with('<') || cells::age(ago).is_some())?;
        let (count, rest) = match rest.trim_start().strip_prefix("(x") {
            Some(repeats) => (word(repeats)?.0.parse().ok()?, repeats.split_once(')')?.1),
            None => (1, rest),
        };
        // Older versions name the node after the reporter: `kubelet, node1`.
        let (reporter, rest) = word(rest).unwrap_or_default();
        let message = if reporter.ends_with(',') { word(rest)?.1 } else { rest };
        Some(Self { is_warning: kind == "Warning", reason, ago, count, message: message.trim() })
    }

    /// Whether `other` shows that the pod has got past this warning.
    pub(super) fn is_undone_by(&self, other: &Self) -> bool {
        let ages = cells::age(other.ago).zip(cells::age(self.ago));
        let is_later = ages.is_some_and(|(theirs, own)| theirs < own);
        match (self.reason, other.reason) {
            ("FailedScheduling", "Scheduled") => true,
            ("FailedCreatePodSandBox" | "NetworkNotReady", "Pulling" | "Pulled" | "Started") => {
                is_later
            }
            ("Failed", "Pulled") => is_later && self.message.to_ascii_lowercase().contains("pull"),
            _ => false,
        }
    }
}
