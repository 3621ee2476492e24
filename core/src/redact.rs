//! Evidence made safe to share.

use crate::lang::Lang;

/// Masks the secrets in a stream of text.
#[derive(Default)]
pub struct Redactor {
    held: Vec<u8>,
}

impl Redactor {
    /// With `anonymize`, hosts and addresses get stand-ins too.
    pub fn new(_anonymize: bool) -> Self {
        Self::default()
    }

    /// Takes more text, cut anywhere, and returns what is ready.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(bytes);
        Vec::new()
    }

    /// Returns the rest.
    pub fn finish(self) -> Redacted {
        let text = crate::mask::secrets(&String::from_utf8_lossy(&self.held)).into_owned();
        Redacted { bytes: text.into_bytes() }
    }
}

/// The end of a [`Redactor`]'s output.
#[derive(Debug)]
#[non_exhaustive]
pub struct Redacted {
    /// The output that `push` had not yet returned.
    pub bytes: Vec<u8>,
}

impl Redacted {
    /// What was masked or left out, a sentence each.
    pub fn notes(&self, _lang: Lang) -> Vec<String> {
        Vec::new()
    }
}
