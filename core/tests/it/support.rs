//! What the tests share.

use diagnose_core::{Catalog, Options, Report, Session};
use proptest::test_runner::{Config, RngSeed};

pub(crate) fn diagnose(text: &str) -> Report {
    diagnose_with(Options::default(), &[("paste.txt", text)])
}

pub(crate) fn diagnose_with(options: Options, sources: &[(&str, impl AsRef<[u8]>)]) -> Report {
    let mut session = Session::new(&Catalog::builtin(), options);
    for (name, content) in sources {
        session.begin(name);
        session.push(content.as_ref());
    }
    session.finish()
}

/// The findings as `id severity confidence`, best first.
pub(crate) fn ranking(report: &Report) -> Vec<String> {
    let lines =
        report.findings.iter().map(|f| format!("{} {:?} {:?}", f.id, f.severity, f.confidence));
    lines.map(|line| line.to_lowercase()).collect()
}

/// Settings for a property test that gives the same result on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
