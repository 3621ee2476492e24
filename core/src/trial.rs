//! Runs the examples of a rule pack.

use crate::catalog::Catalog;
use crate::catalog::schema::{Cause, CheckRule, IdPattern};
use crate::lang::Lang;
use crate::options::Options;
use crate::report::{Confidence, Finding};
use crate::session::Session;

/// One example of a rule pack, or one sample of a check's output, put to the test.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trial {
    /// The id of the cause.
    pub cause: String,
    /// What was tried.
    pub name: String,
    /// What went wrong, if anything did.
    pub failure: Option<String>,
}

impl Catalog {
    /// Diagnoses the examples of every cause that a rule pack added.
    pub fn run_examples(&self) -> Vec<Trial> {
        self.rules().causes.iter().flat_map(|cause| self.trials(cause)).collect()
    }

    fn trials(&self, cause: &Cause) -> Vec<Trial> {
        let mut outcomes = Vec::new();
        for (number, example) in (1..).zip(&cause.examples) {
            let findings = self.findings(&example.wins);
            let wins = findings.first().is_some_and(|first| first.id == cause.id);
            outcomes.push((
                format!("example {number} wins"),
                (!wins).then(|| format!("got {}", list(&findings))),
            ));
            let severity = findings.first().map(|first| first.severity);
            if let Some(near_miss) = &example.near_miss {
                let findings = self.findings(near_miss);
                let wins = findings
                    .first()
                    .is_some_and(|first| first.id == cause.id && Some(first.severity) >= severity);
                outcomes.push((
                    format!("near miss {number} does not"),
                    wins.then(|| format!("got {}", list(&findings))),
                ));
            }
            if number == 1 && wins {
                let sampled = (1..).zip(&cause.checks).filter(|(_, check)| check.sample.is_some());
                outcomes.extend(sampled.filter_map(|(number, check)| {
                    Some((
                        format!("check {number} sharpens"),
                        self.sharpens(check, &example.wins, &findings[0])?.err(),
                    ))
                }));
            }
        }
        let mut named =
            cause.explains.iter().chain(&cause.explained_by).filter_map(IdPattern::exact);
        if let Some(unknown) =
            named.find(|id| self.cause(id).is_none()).filter(|_| !cause.examples.is_empty())
        {
            outcomes.push((
                "related causes exist".to_owned(),
                Some(format!("there is no cause {unknown}")),
            ));
        }
        outcomes
            .into_iter()
            .map(|(name, failure)| Trial { cause: cause.id.clone(), name, failure })
            .collect()
    }

    /// Whether the check's sample changes the answer. `None` if the example's distribution does not get
    /// this check.
    fn sharpens(
        &self,
        check: &CheckRule,
        example: &str,
        before: &Finding,
    ) -> Option<Result<(), String>> {
        let start = |text: &str| text.split(['{', ' ']).take(1).collect::<String>();
        let ending =
            check.meaning.get(Lang::En).rsplit('}').next().unwrap_or_default().trim_start();
        let offered = before.checks.iter().find(|offered| {
            offered.meaning.ends_with(ending) && offered.run.starts_with(&start(check.run.trim()))
        })?;
        let after = self.findings(&format!(
            "{}\n$ {}\n{}\n",
            example.trim_end(),
            offered.run,
            check.sample.as_deref()?
        ));
        let is_unmoved = after.first().is_some_and(|first| {
            first.id == before.id
                && first.confidence <= before.confidence
                && first.confidence != Confidence::Confirmed
        });
        Some(if is_unmoved {
            Err(format!("still {} after `{}`", list(&after), offered.run))
        } else {
            Ok(())
        })
    }

    fn findings(&self, evidence: &str) -> Vec<Finding> {
        let mut session = Session::new(self, Options::default());
        session.begin("example");
        session.push(evidence.as_bytes());
        session.finish().findings
    }
}

fn list(findings: &[Finding]) -> String {
    let named: Vec<String> = findings
        .iter()
        .take(3)
        .map(|finding| format!("{} ({:?})", finding.id, finding.confidence).to_lowercase())
        .collect();
    if named.is_empty() { "no finding".to_owned() } else { named.join(", ") }
}
