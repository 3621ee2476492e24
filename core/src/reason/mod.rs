//! From facts to causes.
//!
//! Messages are put in context (`case`), matched against the catalog (`matching`) and judged to be
//! current or over (`standing`), by their `course`, a later `proof` of success and the cluster's `state`.
//! What is current becomes claims (`signatures`), which the typed `joins`
//! add to and a user's own `checks` confirm or drop. Claims merge into candidates, which are ranked
//! with symptoms folded under their roots (`rank`) and worded (`wording`).

mod candidate;
mod case;
mod checks;
mod claim;
mod course;
mod cut;
mod echoes;
mod joins;
mod matching;
mod names;
mod path;
mod proof;
mod rank;
mod scope;
mod service;
mod signatures;
mod standing;
mod state;
mod target;
mod timeline;
mod values;
mod verdict;
mod wording;

use case::Case;
use claim::{Claim, Claims, Health};
use verdict::Conclusion;

use crate::catalog::Catalog;
use crate::evidence::{Digest, Sieve};
use crate::facts::Facts;
use crate::options::Options;
use crate::report::Report;

pub(crate) fn diagnose(
    digest: Digest,
    catalog: &Catalog,
    sieve: &Sieve,
    options: &Options,
) -> Report {
    let is_few_sources = digest.sources.len() <= 4;
    let conclusions = scope::partition(digest.bundles).into_iter().map(|scope| {
        let mut conclusion = conclude(&scope.facts, is_few_sources, catalog, sieve, options);
        conclusion.findings.iter_mut().for_each(|finding| finding.cluster.clone_from(&scope.name));
        conclusion
    });
    verdict::report(conclusions.collect(), digest.sources, options.lang)
}

fn conclude(
    facts: &Facts,
    is_few_sources: bool,
    catalog: &Catalog,
    sieve: &Sieve,
    options: &Options,
) -> Conclusion {
    let haystacks = case::haystacks(facts);
    let mut case = Case::new(facts, &haystacks, is_few_sources, catalog, sieve, options);
    let mut claims = Claims::default();
    joins::cluster::health(&case, &mut claims);

    let matches = standing::judge(&mut case, &claims);
    signatures::claim(&case, &matches, &mut claims);
    joins::run(&case, &mut claims);

    let mut candidates = candidate::merge(&case, &claims);
    checks::apply(&case, &mut candidates);
    candidates.retain(|candidate| !options.ignore.contains(&candidate.cause.id));
    let ranked = rank::rank(&case, candidates);
    wording::conclusion(&case, &ranked, &matches, claims)
}
