//! Evidence made safe to share.

mod addresses;
mod anonymizer;
mod hosts;
mod lines;

use std::io::{self, Read};

use crate::input::{Intake, Loss, Place, Purpose, Receiver};
use crate::lang::{Lang, Phrase};
use lines::Rewriter;

/// Masks the secrets in evidence as it streams through. Lines keep their numbers and JSON and YAML
/// their form, so the copy gives the same diagnosis.
///
/// ```
/// let mut redactor = diagnose_core::Redactor::new(false);
/// let mut copy = redactor.push(b"k3s agent --tok");
/// copy.extend(redactor.push(b"en hunter2\n"));
/// copy.extend(redactor.finish().bytes);
/// assert_eq!(copy, b"k3s agent --token REDACTED\n");
/// ```
pub struct Redactor {
    pushed: Option<Intake>,
    copy: Progress,
}

/// Takes the copies that [`Redactor::read`] makes.
pub trait Destination {
    /// Starts a file, and ends the one before. An archive's member is named `ARCHIVE/PATH`; the
    /// path comes from the archive and may hold `..`.
    ///
    /// # Errors
    /// Any error stops the reading.
    fn begin(&mut self, name: &str) -> io::Result<()>;

    /// Adds to the current file.
    ///
    /// # Errors
    /// Any error stops the reading.
    fn write(&mut self, bytes: &[u8]) -> io::Result<()>;
}

impl Redactor {
    /// With `anonymize`, hosts and addresses get stable stand-ins and certificates are left out.
    pub fn new(anonymize: bool) -> Self {
        let copy = Progress {
            rewriter: Rewriter::new(anonymize),
            name: String::new(),
            losses: Vec::new(),
            lost: 0,
        };
        Self { pushed: None, copy }
    }

    /// Takes more of one text, cut anywhere, and returns what is ready. What is not text is left
    /// out, since it cannot be masked.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut output = Buffer::default();
        let intake = self.pushed.get_or_insert_with(|| Intake::new(Purpose::CopyText));
        intake.push(bytes, &mut Copier::new(&mut self.copy, &mut output));
        output.0
    }

    /// Copies a whole file, or each text in an archive. Stand-ins last from one call to the next.
    ///
    /// # Errors
    /// Those of `destination`. What cannot be read is left out, and named in the notes.
    pub fn read(
        &mut self,
        name: &str,
        mut reader: impl Read,
        destination: &mut dyn Destination,
    ) -> io::Result<()> {
        let mut copier = Copier::new(&mut self.copy, destination);
        Intake::new(Purpose::Copy).read(name, &mut reader, &mut copier);
        copier.close()
    }

    /// Learns the host names in a file without copying it. A short name is known only from a line
    /// that shows it to be a host's, and this has it replaced in earlier lines and files too.
    pub fn survey(&mut self, name: &str, mut reader: impl Read) {
        Intake::new(Purpose::Copy).read(name, &mut reader, &mut self.copy.rewriter.surveyor());
    }

    /// Returns the rest of what was pushed, and the notes.
    pub fn finish(mut self) -> Redacted {
        let mut output = Buffer::default();
        if let Some(mut intake) = self.pushed {
            intake.end(&mut Copier::new(&mut self.copy, &mut output));
            self.copy.rewriter.end(&mut output.0);
        }
        let Progress { rewriter, losses: mut notes, lost, .. } = self.copy;
        if let more @ 1.. = lost - notes.len() {
            notes.push(Phrase::new(
                format!("{more} more files were left out or cut short."),
                format!("另有 {more} 个文件被略去或不完整。"),
            ));
        }
        notes.extend(rewriter.notes());
        Redacted { bytes: output.0, notes }
    }
}

/// The end of a [`Redactor`]'s output.
#[derive(Debug)]
#[non_exhaustive]
pub struct Redacted {
    /// The output that `push` had not yet returned.
    pub bytes: Vec<u8>,
    notes: Vec<Phrase>,
}

impl Redacted {
    /// What was masked or left out, a sentence each.
    pub fn notes(&self, lang: Lang) -> Vec<String> {
        self.notes.iter().map(|note| note.get(lang).to_owned()).collect()
    }
}

struct Progress {
    rewriter: Rewriter,
    /// The current source, as the copy names it.
    name: String,
    losses: Vec<Phrase>,
    lost: usize,
}

/// Passes what the intake unpacks through the rewriter to a destination.
struct Copier<'a> {
    copy: &'a mut Progress,
    destination: &'a mut dyn Destination,
    /// A source has begun, and the destination has not been told: it may yet prove to be no text.
    is_new: bool,
    outcome: io::Result<()>,
}

impl<'a> Copier<'a> {
    fn new(copy: &'a mut Progress, destination: &'a mut dyn Destination) -> Self {
        Self { copy, destination, is_new: false, outcome: Ok(()) }
    }

    fn write(&mut self, rewrite: impl FnOnce(&mut Rewriter, &mut Vec<u8>)) {
        let mut output = Vec::new();
        rewrite(&mut self.copy.rewriter, &mut output);
        if self.outcome.is_ok() && !output.is_empty() {
            let begun = if std::mem::take(&mut self.is_new) {
                self.destination.begin(&self.copy.name)
            } else {
                Ok(())
            };
            self.outcome = begun.and_then(|()| self.destination.write(&output));
        }
    }

    fn close(mut self) -> io::Result<()> {
        self.write(Rewriter::end);
        self.outcome
    }
}

impl Receiver for Copier<'_> {
    fn begin(&mut self, place: Place) {
        self.write(Rewriter::end);
        self.copy.name = self.copy.rewriter.name(&place);
        self.is_new = true;
    }

    fn text(&mut self, bytes: &[u8]) {
        self.write(|rewriter, output| rewriter.push(bytes, output));
    }

    fn lost(&mut self, Loss { reason, .. }: Loss) {
        const MAX_NOTES: usize = 20;
        let Progress { name, losses, lost, .. } = self.copy;
        *lost += 1;
        if losses.len() < MAX_NOTES {
            losses.push(Phrase::new(
                format!("Left out or cut short: {name} ({}).", reason.get(Lang::En)),
                format!("已略去或不完整：{name}（{}）。", reason.get(Lang::Zh)),
            ));
        }
    }

    fn is_closed(&self) -> bool {
        self.outcome.is_err()
    }
}

#[derive(Default)]
struct Buffer(Vec<u8>);

impl Destination for Buffer {
    fn begin(&mut self, _name: &str) -> io::Result<()> {
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }
}
