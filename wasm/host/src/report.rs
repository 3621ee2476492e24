//! The fixed part of a report.
//!
//! These types are declared again here so that a host does not compile the engine that it keeps in
//! a sandbox. They skip unknown fields, so a newer module works with an older host.

use serde::Deserialize;

/// What a diagnosis found. Secrets are masked throughout.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether something is broken.
    pub verdict: Verdict,
    /// The verdict in a sentence.
    pub summary: String,
    /// Best explanation first.
    pub findings: Vec<Finding>,
    /// Commands that collect the right evidence, when there was not enough.
    pub collect: Vec<Check>,
    /// The whole report, byte for byte as `kubectl diagnose -o json` prints it.
    #[serde(skip)]
    pub json: String,
}

/// Whether something is broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// A finding has severity `error`.
    Fault,
    /// The evidence was understood, and shows no fault. There may be warnings.
    NoFaultFound,
    /// Nothing was understood, or what would decide was denied or lost.
    NotEnoughEvidence,
}

/// A cause, with its proof and its remedy.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The cause's id, such as `net.hostport-shadow`.
    pub id: String,
    /// How much it matters.
    pub severity: Severity,
    /// How well the evidence supports it.
    pub confidence: Confidence,
    /// The address, node or cluster that it is about; empty if the evidence names none.
    pub subject: String,
    /// One line.
    pub title: String,
    /// What happened and why.
    pub explanation: String,
    /// The lines that show it.
    pub evidence: Vec<Evidence>,
    /// What else it explains.
    pub symptoms: Vec<Symptom>,
    /// How to confirm it.
    pub checks: Vec<Check>,
    /// How to mend it, safest first.
    pub fixes: Vec<Fix>,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// May be broken, or will be soon.
    Warning,
    /// Broken now, however unsure the cause.
    Error,
}

/// How well the evidence supports a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Confidence {
    /// One of several causes that fit.
    Possible,
    /// The usual cause of such evidence.
    Likely,
    /// The evidence proves it.
    Confirmed,
}

/// A line of the evidence.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// The name of the source.
    pub source: String,
    /// Counted from 1.
    pub line: u64,
    /// The line's message, masked and perhaps shortened.
    pub text: String,
    /// How many such lines there are.
    pub count: u64,
}

/// A lesser fault that a finding explains.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Symptom {
    /// The cause's id.
    pub id: String,
    /// One line.
    pub title: String,
    /// The lines that show it.
    pub evidence: Vec<Evidence>,
}

/// A read-only command that confirms a cause or rules it out.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// The command, for a POSIX shell.
    pub run: String,
    /// Where to run it.
    #[serde(rename = "where")]
    pub site: String,
    /// What each result means.
    pub meaning: String,
}

/// One way to mend a cause.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Fix {
    /// What to do.
    pub text: String,
    /// The command that does it, if one does.
    pub run: Option<String>,
    /// What it restarts, changes or deletes.
    pub risk: Option<String>,
}
