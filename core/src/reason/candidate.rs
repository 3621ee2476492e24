//! Merges the claims for one cause.

use std::cmp::Reverse;

use super::claim::Weight;
use super::{Case, Claim, Claims, values};
use crate::catalog::placeholder::Values;
use crate::catalog::schema::Cause;
use crate::catalog::{Confidence, Severity, Target};
use crate::facts::Quote;
use crate::lang::Phrase;
use crate::order::Order;

pub(super) struct Candidate<'a> {
    pub(super) cause: &'a Cause,
    pub(super) severity: Severity,
    pub(super) confidence: Confidence,
    pub(super) weight: Weight,
    /// Its lines are all errors in dialling Rancher.
    pub(super) is_about_rancher: bool,
    pub(super) subject: String,
    pub(super) values: Values,
    /// Sentences that the claims add to the explanation, already in the report's language.
    pub(super) remarks: Vec<String>,
    /// Those of the strongest claim first.
    pub(super) quotes: Vec<Quote>,
}

impl Candidate<'_> {
    pub(super) fn cites(&self, quote: &Quote) -> bool {
        self.quotes.iter().any(|own| own.is_same_line(quote))
    }
}

/// One candidate for each cause that has a claim, in the catalog's order.
pub(super) fn merge<'a>(case: &Case<'a>, claims: &Claims) -> Vec<Candidate<'a>> {
    debug_assert!(
        claims.made.iter().all(|claim| claim.notes.iter().all(|id| note(case, id).is_some())),
        "a join names a note that the catalog lacks"
    );
    case.catalog.rules().causes.iter().filter_map(|cause| of_cause(case, cause, claims)).collect()
}

fn of_cause<'a>(case: &Case<'a>, cause: &'a Cause, all: &Claims) -> Option<Candidate<'a>> {
    const MAX_REMARKS: usize = 4;
    const MAX_QUOTES: usize = 200;
    let mut claims: Vec<&Claim> = all.of(&cause.id).collect();
    let has_address = |claim: &Claim| {
        claim.subject.is_some()
            || claim
                .quotes
                .iter()
                .any(|quote| case.event_at(quote).is_some_and(|event| event.address().is_some()))
    };
    claims.order_by(|claim| {
        Reverse((claim.severity, claim.confidence, claim.weight, has_address(claim)))
    });
    claims.truncate(MAX_QUOTES);
    let lead = *claims.first()?;

    let values = values::gather(case, &claims, all);
    let subject = ["subject", "address", "node", "cluster"]
        .iter()
        .find_map(|name| values.get(name))
        .unwrap_or_default()
        .to_owned();
    let mut candidate = Candidate {
        cause,
        severity: lead.severity,
        confidence: lead.confidence,
        weight: lead.weight,
        is_about_rancher: claims
            .iter()
            .flat_map(|claim| &claim.quotes)
            .all(|quote| case.event_at(quote).is_some_and(|event| event.target == Target::Rancher)),
        subject,
        values,
        remarks: Vec::new(),
        quotes: Vec::new(),
    };
    let mut said: Vec<&Phrase> = Vec::new();
    for claim in &claims {
        // A signature's note explains its own confidence, so a weaker one's would mislead.
        let remark = claim.remark.as_ref().filter(|_| {
            (claim.severity, claim.confidence, claim.weight)
                == (lead.severity, lead.confidence, lead.weight)
                && said.is_empty()
        });
        for phrase in claim.notes.iter().filter_map(|id| note(case, id)).chain(remark) {
            if said.len() < MAX_REMARKS && (!said.contains(&phrase) || claim.weight == Weight::Join)
            {
                said.push(phrase);
                let text = values::gather(case, &[claim, lead], all)
                    .prose(phrase.get(case.options.lang), case.options.lang);
                candidate
                    .remarks
                    .extend(Some(text).filter(|text| !candidate.remarks.contains(text)));
            }
        }
        for quote in &claim.quotes {
            if candidate.quotes.len() < MAX_QUOTES && !candidate.cites(quote) {
                candidate.quotes.push(quote.clone());
            }
        }
    }
    Some(candidate)
}

fn note<'a>(case: &Case<'a>, id: &str) -> Option<&'a Phrase> {
    case.catalog.rules().notes.iter().find(|note| note.id == id).map(|note| &note.text)
}
