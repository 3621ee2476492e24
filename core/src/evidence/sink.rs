//! Where readers put what they learn.

use jiff::Timestamp;

use crate::facts::{Fact, Facts, Quote};
use crate::input::{Loss, LossKind};
use crate::lang::Phrase;

#[derive(Default)]
pub(crate) struct Sink {
    pub(crate) facts: Facts,
    pub(super) statements: Vec<Statement>,
    pub(super) losses: Vec<Loss>,
}

/// A program's message that stood inside a structure, to be matched against the catalog like a
/// log line: an object's condition, an event, or the error that ends a `curl -v`.
#[derive(Clone, Debug)]
pub(crate) struct Statement {
    /// Give it a place of its own to say which node or pod the message is about.
    pub(crate) quote: Quote,
    /// What is matched. It may join several lines, such as a command's URL and its error.
    pub(crate) text: String,
    pub(crate) tense: Tense,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Tense {
    /// True when the evidence was collected, such as a condition.
    Present { since: Option<Timestamp> },
    /// Happened, like a log line, and may be over.
    Past { first: Option<Timestamp>, last: Option<Timestamp>, count: u64 },
}

impl Sink {
    pub(crate) fn add<T: Fact>(&mut self, fact: T, quote: Quote) {
        if !self.facts.add(fact, quote) {
            let limit = T::LIMIT;
            self.lose(Loss {
                kind: LossKind::CutShort,
                reason: Phrase::new(
                    format!("more than {limit} items of one kind; the rest were left out"),
                    format!("同类条目超过 {limit} 个，其余未保留"),
                ),
                decisive: false,
            });
        }
    }

    pub(crate) fn state(&mut self, statement: Statement) {
        self.statements.push(statement);
    }

    /// Notes under the current source that something in it could not be read.
    pub(crate) fn lose(&mut self, loss: Loss) {
        const MAX_NOTES: usize = 8;
        let has_room = self.losses.len() < MAX_NOTES
            || (loss.decisive && !self.losses.iter().any(|loss| loss.decisive));
        if has_room && !self.losses.contains(&loss) {
            self.losses.push(loss);
        }
    }
}
