//! The report for a ticket or a forum.

use crate::report::Report;

/// The report as Markdown.
pub fn markdown(report: &Report) -> String {
    report.summary.clone()
}
