//! The knowledge: causes, and the lines that are harmless or prove success.

mod terms;

pub use terms::{Confidence, Severity, Stage};
pub(crate) use terms::{Distro, ErrorKind, Role, Site, Target};

/// The built-in causes and any rule packs. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Catalog {}

/// Why a rule pack was refused.
#[derive(Debug, thiserror::Error)]
#[error("{file}")]
pub struct PackError {
    file: String,
}

impl Catalog {
    /// The causes that this crate ships.
    pub fn builtin() -> Self {
        Self {}
    }

    /// Adds the rule pack `text`; `name` is for error messages.
    ///
    /// # Errors
    /// If the pack is not valid, with the line and a remedy.
    pub fn with_pack(self, _name: &str, _text: &str) -> Result<Self, PackError> {
        Ok(self)
    }

    /// The causes and topics whose id or text holds every word of `query`; all for an empty one.
    pub fn search(&self, _query: &str, _lang: crate::Lang) -> Vec<Article> {
        Vec::new()
    }

    /// One cause or topic in full.
    ///
    /// # Errors
    /// If there is none of that id, with the nearest ids.
    pub fn explain(&self, id: &str, _lang: crate::Lang) -> Result<Article, UnknownId> {
        Err(UnknownId { id: id.to_owned(), suggestions: Vec::new() })
    }
}

/// An id that the catalog lacks.
#[derive(Debug, thiserror::Error)]
#[error("{id}")]
#[non_exhaustive]
pub struct UnknownId {
    /// The id that was asked for.
    pub id: String,
    /// The nearest ids.
    pub suggestions: Vec<String>,
}

/// A cause or a topic, apart from any evidence.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Article {
    /// The id, such as `net.refused` or `faq.load-balancer`.
    pub id: String,
    /// One line.
    pub title: String,
    /// What happens and why.
    pub explanation: String,
    /// Messages that point to it.
    pub messages: Vec<String>,
    /// Ids of the causes that it can bring about.
    pub explains: Vec<String>,
    /// How to confirm it.
    pub checks: Vec<Check>,
    /// How to mend it.
    pub fixes: Vec<Fix>,
}

/// A read-only command that confirms a cause or rules it out.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Fix {
    /// What to do.
    pub text: String,
    /// The command that does it, if one does.
    pub run: Option<String>,
    /// What it restarts, changes or deletes.
    pub risk: Option<String>,
}
