//! Which cause explains which.

use super::Role;
use super::schema::{Cause, IdPattern, Pack};

impl Cause {
    pub(crate) fn directly_explains(&self, other: &Self) -> bool {
        let names = |patterns: &[IdPattern], cause: &Self| {
            patterns.iter().any(|pattern| {
                pattern.covers(&cause.id)
                    && (pattern.exact().is_some() || cause.role != Role::Symptom)
            })
        };
        self.id != other.id && (names(&self.explains, other) || names(&other.explained_by, self))
    }
}

impl Pack {
    /// All that `root` explains, directly or through others, each with the index in this list of the
    /// cause that it was reached through.
    fn consequences<'a>(&'a self, root: &'a Cause) -> Vec<(&'a Cause, usize)> {
        let mut reached = vec![(root, 0)];
        let mut waiting: Vec<&Cause> = self.causes.iter().collect();
        let mut next = 0;
        while let Some(&(cause, _)) = reached.get(next) {
            let explained = waiting.extract_if(.., |other| cause.directly_explains(other));
            reached.extend(explained.map(|other| (other, next)));
            next += 1;
        }
        reached
    }

    /// The ids of all that `root` explains, directly or through others.
    pub(crate) fn explained_ids<'a>(&'a self, root: &'a Cause) -> Vec<&'a str> {
        self.consequences(root).iter().skip(1).map(|(cause, _)| cause.id.as_str()).collect()
    }

    /// A chain of ids by which `root` explains itself, if there is one.
    pub(super) fn circle<'a>(&'a self, root: &'a Cause) -> Option<Vec<&'a str>> {
        let reached = self.consequences(root);
        let back =
            reached.iter().rposition(|(cause, _)| cause.id == root.id).filter(|&at| at > 0)?;
        let steps = std::iter::successors(Some(back), |&at| (at > 0).then(|| reached[at].1));
        let mut ids: Vec<&str> = steps.map(|at| reached[at].0.id.as_str()).collect();
        ids.reverse();
        Some(ids)
    }
}
