//! The report for a ticket or a forum.

use crate::report::Report;

/// The report as Markdown.
pub fn markdown(report: &Report) -> String {
    report.summary.clone()
}

/// A cause or topic as Markdown.
pub fn markdown_article(article: &crate::report::Article, _lang: crate::Lang) -> String {
    article.title.clone()
}
