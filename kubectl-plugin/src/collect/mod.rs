//! Gathers evidence. Collectors decide nothing: they yield what a user could have pasted.

pub(crate) mod capture;
pub(crate) mod cluster;
pub(crate) mod endpoint;
pub(crate) mod files;
pub(crate) mod node;

/// One named piece of evidence. Its name, a path in the layout of a capture, tells where it is from.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) name: String,
    pub(crate) content: Vec<u8>,
}

impl Piece {
    pub(crate) fn new(name: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), content: content.into() }
    }

    /// Stands for evidence that could not be had. `reason` says why, and what would help.
    pub(crate) fn not_collected(name: impl Into<String>, reason: &str) -> Self {
        Self::new(name, format!("not collected: {reason}\n"))
    }
}
