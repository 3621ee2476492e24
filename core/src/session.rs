//! One diagnosis, from the first byte to the report.

use std::io::{Read, Seek};

use crate::catalog::Catalog;
use crate::options::Options;
use crate::report::{Report, SCHEMA, Verdict};

/// Takes evidence, source by source, and gives a [`Report`].
pub struct Session {
    options: Options,
}

impl Session {
    /// Starts a diagnosis.
    pub fn new(_catalog: &Catalog, options: Options) -> Self {
        Self { options }
    }
    /// Starts a source, and ends the one before.
    pub fn begin(&mut self, _name: &str) {}
    /// Adds bytes to the current source.
    pub fn push(&mut self, _bytes: &[u8]) {}
    /// Reads a whole source.
    pub fn read(&mut self, _name: &str, _reader: impl Read + Seek) {}
    /// Reads a whole source that cannot seek.
    pub fn read_stream(&mut self, _name: &str, _reader: impl Read) {}
    /// Notes a source that the host could not open.
    pub fn unreadable(&mut self, _name: &str, _error: &std::io::Error) {}
    /// Reasons over all the evidence.
    pub fn finish(self) -> Report {
        Report {
            schema: SCHEMA,
            lang: self.options.lang,
            verdict: Verdict::NotEnoughEvidence,
            summary: String::new(),
            findings: vec![],
            path: vec![],
            recovered: vec![],
            harmless: vec![],
            unexplained: vec![],
            certificates: vec![],
            clusters: vec![],
            incidents: vec![],
            collect: vec![],
            sources: vec![],
        }
    }
}
