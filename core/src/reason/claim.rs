//! What signatures and joins conclude, before ranking.

use std::collections::BTreeMap;

use crate::catalog::{Confidence, Severity, Stage};
use crate::facts::Quote;
use crate::lang::Phrase;
use crate::report::{Chain, Incident, ManagedCluster};

/// Support for one cause. Claims of one cause merge into a finding, led by the strongest.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub(crate) cause: String,
    pub(crate) confidence: Confidence,
    pub(crate) severity: Severity,
    pub(crate) subject: Option<String>,
    pub(crate) values: BTreeMap<String, String>,
    pub(crate) notes: Vec<String>,
    pub(crate) quotes: Vec<Quote>,
    pub(super) weight: Weight,
    /// A signature's own note.
    pub(super) remark: Option<Phrase>,
}

/// How specific the grounds of a claim are, which settles ties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    /// A connection error whose target is unknown.
    Guess,
    /// A line that would mean little in a long log, but that someone chose to show.
    Hint,
    /// A line that healthy systems log too, for a while.
    Transient,
    /// A connection error with a known target.
    Error,
    /// A message that the catalog knows by its words.
    Message,
    /// Several facts together.
    Join,
}

impl Claim {
    /// Something is broken now.
    pub(crate) fn error(cause: &str, confidence: Confidence) -> Self {
        Self {
            cause: cause.to_owned(),
            confidence,
            severity: Severity::Error,
            subject: None,
            values: BTreeMap::new(),
            notes: Vec::new(),
            quotes: Vec::new(),
            weight: Weight::Join,
            remark: None,
        }
    }

    /// Something may be broken, or will be.
    pub(crate) fn warning(cause: &str, confidence: Confidence) -> Self {
        Self { severity: Severity::Warning, ..Self::error(cause, confidence) }
    }

    /// Names what the claim is about. An address also fills `{host}`, `{port}` and `{address}`.
    pub(crate) fn about(mut self, subject: impl std::fmt::Display) -> Self {
        self.subject = Some(subject.to_string());
        self
    }

    /// Fills the placeholder `{name}` in the cause's text and in notes.
    pub(crate) fn value(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.values.insert(name.to_owned(), value.to_string());
        self
    }

    /// Adds the catalog's `[[note]]` of this id to the explanation.
    pub(crate) fn note(mut self, id: &str) -> Self {
        self.notes.push(id.to_owned());
        self
    }

    /// Adds a line of proof. Citing an event's quote brings its count and times along.
    pub(crate) fn cite(mut self, quote: &Quote) -> Self {
        self.quotes.push(quote.clone());
        self
    }
}

/// State, as opposed to a log line, which shows that something works.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Health {
    /// This node is Ready, so its start-up and join errors are over.
    NodeReady(String),
    /// Every node that the evidence lists is Ready.
    AllNodesReady,
    /// Rancher says that the cluster is connected and ready.
    ClusterConnected,
    /// This pod runs and is ready, so what its ended containers logged is over.
    PodRunning(String),
    /// A probe or a certificate check got through this stage; it says nothing of the others.
    Passed(Stage),
    /// Configuration or state on our subject was read, and is in order as far as it goes.
    Understood,
}

#[derive(Default)]
pub(crate) struct Claims {
    pub(super) made: Vec<Claim>,
    pub(super) health: Vec<(Health, Quote)>,
    /// Pods that are failing now, whose last words count however old they are.
    pub(crate) failing_pods: Vec<String>,
    /// Placeholders that hold for every cause, such as `data_dir`.
    pub(crate) values: BTreeMap<String, String>,
    pub(crate) certificates: Vec<Chain>,
    pub(crate) clusters: Vec<ManagedCluster>,
    pub(crate) incidents: Vec<Incident>,
}

impl Claims {
    pub(crate) fn add(&mut self, claim: Claim) {
        self.made.push(claim);
    }

    /// The claims made so far for a cause.
    pub(crate) fn of<'a>(&'a self, cause: &'a str) -> impl Iterator<Item = &'a Claim> {
        self.made.iter().filter(move |claim| claim.cause == cause)
    }

    /// Drops the claims made so far for a cause that the facts contradict.
    pub(crate) fn rule_out(&mut self, cause: &str) {
        self.made.retain(|claim| claim.cause != cause);
    }

    pub(crate) fn healthy(&mut self, health: Health, quote: &Quote) {
        self.health.push((health, quote.clone()));
    }
}
