//! The door for all evidence: tells text from archives and hands the text on.

use std::io::{Read, Seek};

use super::{Loss, Place, layout};

/// Takes the text of one source after another.
pub(crate) trait Receiver {
    /// Starts a source, and ends the one before it.
    fn begin(&mut self, place: Place);
    /// More of the current source, cut anywhere. Lines end in `\n` or `\r\n`. The bytes are UTF-8
    /// or another superset of ASCII, and unchecked: see [`super::decode_line`].
    fn text(&mut self, bytes: &[u8]);
    /// Some or all of the current source could not be read.
    fn lost(&mut self, loss: Loss);
}

#[derive(Default)]
pub(crate) struct Intake {}

impl Intake {
    pub(crate) fn begin(&mut self, name: &str, receiver: &mut dyn Receiver) {
        self.end(receiver);
        receiver.begin(layout::locate(name));
    }

    pub(crate) fn push(&mut self, bytes: &[u8], receiver: &mut dyn Receiver) {
        receiver.text(bytes);
    }

    /// Hands on whatever `push` still holds.
    pub(crate) fn end(&mut self, _receiver: &mut dyn Receiver) {}

    pub(crate) fn read_stream(
        &mut self,
        name: &str,
        reader: &mut dyn Read,
        receiver: &mut dyn Receiver,
    ) {
        self.begin(name, receiver);
        let mut buffer = vec![0; 1 << 18];
        while let Ok(length @ 1..) = reader.read(&mut buffer) {
            self.push(&buffer[..length], receiver);
        }
    }

    pub(crate) fn read(
        &mut self,
        name: &str,
        mut reader: impl Read + Seek,
        receiver: &mut dyn Receiver,
    ) {
        self.read_stream(name, &mut reader, receiver);
    }
}
