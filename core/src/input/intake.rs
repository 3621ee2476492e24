//! The door for all evidence: tells text from archives and hands the text on.

use std::io::{ErrorKind, Read};

use super::layout::Layouts;
use super::limits::Budget;
use super::source::{Context, Source};
use super::{Loss, Place};

/// Small enough to stay in the processor's cache while it is scanned.
const READ_SIZE: usize = 128 << 10;

/// Takes the text of one source after another.
pub(crate) trait Receiver {
    /// Starts a source, and ends the one before it.
    fn begin(&mut self, place: Place);
    /// More of the current source, cut anywhere. Lines end in `\n` or `\r\n`. The bytes are UTF-8
    /// or another superset of ASCII, and unchecked: see [`super::decode_line`].
    fn text(&mut self, bytes: &[u8]);
    /// Some or all of the current source could not be read.
    fn lost(&mut self, loss: Loss);
    /// Whether reading on would be in vain.
    fn is_closed(&self) -> bool {
        false
    }
}

/// What the text is wanted for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Leaves out what cannot be evidence.
    #[default]
    Diagnosis,
    /// Hands on all text, also from archives.
    Copy,
    /// Hands on one text, and refuses archives.
    CopyText,
}

#[derive(Default)]
pub(crate) struct Intake {
    purpose: Purpose,
    layouts: Layouts,
    budget: Budget,
    source: Option<Source>,
    announced: Option<String>,
    buffer: Vec<u8>,
}

impl Intake {
    pub(crate) fn new(purpose: Purpose) -> Self {
        Self { purpose, ..Self::default() }
    }

    /// Starts a source. The receiver hears of it once its first bytes have told what it is.
    pub(crate) fn begin(&mut self, name: &str, receiver: &mut dyn Receiver) {
        self.end(receiver);
        self.budget = Budget::default();
        self.source = Some(Source::new(name.to_owned(), 0));
    }

    pub(crate) fn push(&mut self, bytes: &[u8], receiver: &mut dyn Receiver) {
        let mut source = self.source.take().unwrap_or_else(|| Source::new("input".to_owned(), 0));
        // In steps, so that a bomb cannot spend what the bytes behind it earn.
        for step in bytes.chunks(READ_SIZE) {
            self.budget.earn(step.len());
            source.push(step, &mut self.context(receiver));
        }
        self.source = Some(source);
    }

    /// Hands on whatever `push` still holds.
    pub(crate) fn end(&mut self, receiver: &mut dyn Receiver) {
        if let Some(source) = self.source.take() {
            source.end(&mut self.context(receiver));
        }
        self.announced = None;
    }

    pub(crate) fn read(&mut self, name: &str, reader: &mut dyn Read, receiver: &mut dyn Receiver) {
        self.begin(name, receiver);
        let mut buffer = std::mem::take(&mut self.buffer);
        buffer.resize(READ_SIZE, 0);
        while !receiver.is_closed() && self.source.as_ref().is_some_and(Source::wants_more) {
            match reader.read(&mut buffer) {
                Ok(0) => break,
                Ok(length) => self.push(&buffer[..length], receiver),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    if let Some(source) = self.source.take() {
                        source.abandon(Loss::unreadable(&error), &mut self.context(receiver));
                    }
                }
            }
        }
        self.buffer = buffer;
        self.end(receiver);
    }

    /// The managed cluster that a capture was made for.
    pub(crate) fn rancher_cluster(&self) -> Option<&str> {
        self.layouts.rancher_cluster()
    }

    fn context<'a>(&'a mut self, receiver: &'a mut dyn Receiver) -> Context<'a> {
        Context {
            purpose: self.purpose,
            layouts: &mut self.layouts,
            budget: &mut self.budget,
            announced: &mut self.announced,
            receiver,
        }
    }
}
