//! zip, by the header before each entry; the directory at the end only repeats them.

use flate2::{Crc, Decompress};

use super::inflate::Inflater;
use super::{Archive, corrupt, member, take, truncated};
use crate::input::Loss;
use crate::input::source::{Context, Source};

const ENTRY: &[u8] = b"PK\x03\x04";
const DESCRIPTOR: &[u8] = b"PK\x07\x08";
/// The directory, and the end record, which is all that an empty archive has.
const ENDINGS: [&[u8]; 2] = [b"PK\x01\x02", b"PK\x05\x06"];
const FIXED_HEADER: usize = 30;
/// A descriptor's mark, checksum and (lower half of the) packed size.
const DESCRIPTOR_START: usize = 12;
const LONGEST_DESCRIPTOR: usize = 24;

pub(in crate::input) struct Zip {
    name: String,
    depth: usize,
    inflater: Inflater,
    /// Bytes that cannot be judged until more have come.
    held: Vec<u8>,
    state: State,
}

enum State {
    Header,
    Data(Entry),
    /// Between an entry's data and the next header, where its checksum may stand.
    Descriptor(Entry),
    Directory,
}

struct Entry {
    /// `None` for a folder, and once the entry is given up.
    source: Option<Source>,
    is_deflated: bool,
    /// The packed bytes still to come. A writer that cannot seek states them afterwards.
    left: Option<u64>,
    packed: u64,
    stated_checksum: u64,
    checksum: Crc,
}

impl Zip {
    pub(in crate::input) fn new(name: String, depth: usize) -> Self {
        let inflater = Inflater::new(Decompress::new(false));
        Self { name, depth, inflater, held: Vec::new(), state: State::Header }
    }

    /// Reads as far as `bytes` allow, and leaves in them what must wait for more.
    fn advance(&mut self, bytes: &mut &[u8], context: &mut Context<'_>) -> Result<(), Loss> {
        loop {
            let is_complete = match &mut self.state {
                State::Directory => {
                    *bytes = &[];
                    false
                }
                State::Header => {
                    let Some(next) = self.header(bytes, context)? else { return Ok(()) };
                    self.state = next;
                    continue;
                }
                State::Data(entry) => entry.read(bytes, &mut self.inflater, context),
                State::Descriptor(entry) => entry.read_descriptor(bytes)?,
            };
            if !is_complete {
                return Ok(());
            }
            match std::mem::replace(&mut self.state, State::Header) {
                State::Data(entry) if entry.left.is_none() => self.state = State::Descriptor(entry),
                State::Data(entry) | State::Descriptor(entry) => entry.end(context),
                State::Header | State::Directory => {}
            }
        }
    }

    fn header(
        &mut self,
        bytes: &mut &[u8],
        context: &mut Context<'_>,
    ) -> Result<Option<State>, Loss> {
        if ENDINGS.iter().any(|mark| bytes.starts_with(mark)) {
            return Ok(Some(State::Directory));
        }
        let Some(fixed) = bytes.first_chunk::<FIXED_HEADER>() else { return Ok(None) };
        if !fixed.starts_with(ENTRY) {
            return Err(corrupt());
        }
        let length = |at: usize| usize::from(u16::from_le_bytes([fixed[at], fixed[at + 1]]));
        let (flags, method) = (length(6), length(8));
        let (is_encrypted, has_descriptor) = (flags & 1 != 0, flags & 8 != 0);
        let variable = bytes[FIXED_HEADER..].split_at_checked(length(26) + length(28));
        let Some((variable, rest)) = variable else { return Ok(None) };
        let (path, extra) = variable.split_at(length(26));
        context.budget.count_entry()?;

        let mut entry = Entry {
            source: (!path.ends_with(b"/")).then(|| member(&self.name, path, self.depth)),
            is_deflated: method == 8,
            left: (!has_descriptor).then(|| packed_size(number(&fixed[18..22]), extra)),
            packed: 0,
            stated_checksum: number(&fixed[14..18]),
            checksum: Crc::new(),
        };
        if is_encrypted {
            let en = "is encrypted; unpack it with its password first";
            entry.give_up(Loss::cut_short(en, "已加密；请先用密码解压"), context);
        } else if !matches!(method, 0 | 8) {
            let loss = Loss::cut_short(
                format!("is packed with zip method {method}, not deflate; unpack it first"),
                format!("使用 zip 压缩方法 {method} 而非 deflate；请先解压"),
            );
            entry.give_up(loss, context);
        }
        self.inflater.stream.reset(false);
        *bytes = rest;
        Ok(Some(State::Data(entry)))
    }
}

impl Entry {
    /// Reads on in the packed data, and tells whether it has ended.
    fn read(
        &mut self,
        bytes: &mut &[u8],
        inflater: &mut Inflater,
        context: &mut Context<'_>,
    ) -> bool {
        if let Some(left) = &mut self.left {
            let mut part = take(bytes, left);
            let has_ended = *left == 0;
            if !self.is_deflated {
                self.emit(part, context);
            } else if self.source.as_ref().is_some_and(Source::wants_more) {
                self.inflate(&mut part, inflater, context);
            }
            return has_ended;
        }
        if self.is_deflated {
            let before = bytes.len();
            let has_ended = self.inflate(bytes, inflater, context);
            self.packed += (before - bytes.len()) as u64;
            if self.is_deflated {
                return has_ended;
            }
        }
        // Such data ends at the descriptor that states its length.
        let end = memchr::memmem::find_iter(bytes, DESCRIPTOR).find(|&at| {
            let stated = bytes.get(at + 8..at + DESCRIPTOR_START).map(number);
            stated == Some((self.packed + at as u64) & u64::from(u32::MAX))
        });
        let (part, rest) =
            bytes.split_at(end.unwrap_or(bytes.len().saturating_sub(DESCRIPTOR_START)));
        self.emit(part, context);
        self.packed += part.len() as u64;
        *bytes = rest;
        end.is_some()
    }

    fn inflate(
        &mut self,
        bytes: &mut &[u8],
        inflater: &mut Inflater,
        context: &mut Context<'_>,
    ) -> bool {
        let outcome = inflater.push(bytes, context, |output, context| {
            self.emit(output, context);
            true
        });
        outcome.unwrap_or_else(|loss| {
            self.give_up(loss, context);
            false
        })
    }

    fn emit(&mut self, bytes: &[u8], context: &mut Context<'_>) {
        if let Some(source) = &mut self.source {
            self.checksum.update(bytes);
            source.push(bytes, context);
        }
    }

    /// Passes over the rest of this entry; the next ones are still read.
    fn give_up(&mut self, loss: Loss, context: &mut Context<'_>) {
        self.is_deflated = false;
        if let Some(source) = self.source.take() {
            source.abandon(loss, context);
        }
    }

    /// A descriptor's mark is optional and its sizes have 4 or 8 bytes, so it ends where the next
    /// header is found.
    fn read_descriptor(&mut self, bytes: &mut &[u8]) -> Result<bool, Loss> {
        let mark = if bytes.starts_with(DESCRIPTOR) { DESCRIPTOR.len() } else { 0 };
        let starts_header = |&at: &usize| {
            bytes.get(at..at + 4).is_some_and(|next| next == ENTRY || ENDINGS.contains(&next))
        };
        match [mark + 12, mark + 20].into_iter().find(starts_header) {
            Some(end) => {
                self.stated_checksum = number(&bytes[mark..mark + 4]);
                *bytes = &bytes[end..];
                Ok(true)
            }
            None if bytes.len() < LONGEST_DESCRIPTOR + ENTRY.len() => Ok(false),
            None => Err(corrupt()),
        }
    }

    fn end(self, context: &mut Context<'_>) {
        let Some(source) = self.source else { return };
        if u64::from(self.checksum.sum()) == self.stated_checksum || !source.wants_more() {
            source.end(context);
        } else {
            source.abandon(corrupt(), context);
        }
    }
}

impl Archive for Zip {
    fn push(&mut self, bytes: &[u8], context: &mut Context<'_>) -> Result<(), Loss> {
        let mut held = std::mem::take(&mut self.held);
        held.extend_from_slice(bytes);
        let mut rest = held.as_slice();
        self.advance(&mut rest, context)?;
        held.drain(..held.len() - rest.len());
        self.held = held;
        Ok(())
    }

    fn close(self: Box<Self>, loss: Option<Loss>, context: &mut Context<'_>) -> Option<Loss> {
        let loss = loss.or_else(|| (!matches!(self.state, State::Directory)).then(truncated))?;
        if let State::Data(mut entry) | State::Descriptor(mut entry) = self.state {
            entry.give_up(loss.clone(), context);
        }
        Some(loss)
    }
}

fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The size in the header, or the one in the Zip64 field that it defers to.
fn packed_size(stated: u64, mut extra: &[u8]) -> u64 {
    while stated == u64::from(u32::MAX)
        && let [id_low, id_high, low, high, rest @ ..] = extra
        && let Some((field, rest)) = rest.split_at_checked(u16::from_le_bytes([*low, *high]).into())
    {
        if [*id_low, *id_high] == [1, 0] {
            return number(field.get(8..16).or(field.get(..8)).unwrap_or_default());
        }
        extra = rest;
    }
    stated
}
