//! tar: ustar, with GNU's and POSIX's long names.

use tar::{EntryType, Header, PaxExtensions};

use super::{Archive, corrupt, fill, member, take, truncated};
use crate::input::Loss;
use crate::input::source::{Context, Source};

const BLOCK: usize = 512;
const LONGEST_EXTENSION: usize = 64 << 10;

pub(in crate::input) struct Tar {
    name: String,
    depth: usize,
    header: Vec<u8>,
    entry: Option<Entry>,
    /// What an extension says of the next entry.
    long_path: Option<Vec<u8>>,
    long_size: Option<u64>,
    /// Bytes up to the next block.
    padding: u64,
    /// The last block was the empty one that ends an archive. Another archive may follow.
    has_ended: bool,
}

struct Entry {
    left: u64,
    body: Body,
}

enum Body {
    File(Source),
    Extension(EntryType, Vec<u8>),
    /// A folder or device, or a link, whose target is read under its own name.
    Other,
}

/// Whether `block` carries its own checksum.
pub(in crate::input) fn is_header(block: &[u8]) -> bool {
    const CHECKSUM: std::ops::Range<usize> = 148..156;
    let sum = |bytes: &[u8]| bytes.iter().copied().map(u32::from).sum::<u32>();
    Header::from_byte_slice(block)
        .cksum()
        .is_ok_and(|stated| stated == sum(block) - sum(&block[CHECKSUM]) + sum(b"        "))
}

impl Tar {
    pub(in crate::input) fn new(name: String, depth: usize) -> Self {
        let (header, entry) = (Vec::new(), None);
        Self {
            name,
            depth,
            header,
            entry,
            long_path: None,
            long_size: None,
            padding: 0,
            has_ended: false,
        }
    }

    fn open_entry(&mut self, context: &mut Context<'_>) -> Result<(), Loss> {
        if !is_header(&self.header) {
            self.has_ended |= self.header == [0; BLOCK];
            return if self.has_ended { Ok(()) } else { Err(corrupt()) };
        }
        self.has_ended = false;
        let header = Header::from_byte_slice(&self.header);
        let mut left = header.entry_size().map_err(|_| corrupt())?;
        let body = match header.entry_type() {
            kind @ (EntryType::GNULongName | EntryType::XHeader) => {
                Body::Extension(kind, Vec::new())
            }
            EntryType::GNULongLink => Body::Other,
            kind => {
                context.budget.count_entry()?;
                left = self.long_size.take().unwrap_or(left);
                let path =
                    self.long_path.take().unwrap_or_else(|| header.path_bytes().into_owned());
                if (kind.is_file() || kind.is_contiguous()) && !path.ends_with(b"/") {
                    Body::File(member(&self.name, &path, self.depth))
                } else {
                    Body::Other
                }
            }
        };
        self.padding = left.wrapping_neg() % BLOCK as u64;
        self.entry = Some(Entry { left, body });
        Ok(())
    }

    fn close_entry(&mut self, body: Body, context: &mut Context<'_>) {
        match body {
            Body::File(source) => source.end(context),
            Body::Extension(EntryType::GNULongName, text) => {
                self.long_path = text.split(|&byte| byte == 0).next().map(<[u8]>::to_vec);
            }
            Body::Extension(_, text) => {
                for field in PaxExtensions::new(&text).flatten() {
                    match field.key_bytes() {
                        b"path" => self.long_path = Some(field.value_bytes().to_vec()),
                        b"size" => {
                            self.long_size = field.value().ok().and_then(|size| size.parse().ok());
                        }
                        _ => {}
                    }
                }
            }
            Body::Other => {}
        }
    }
}

impl Archive for Tar {
    fn push(&mut self, mut bytes: &[u8], context: &mut Context<'_>) -> Result<(), Loss> {
        while !bytes.is_empty() {
            if let Some(entry) = &mut self.entry {
                let part = take(&mut bytes, &mut entry.left);
                match &mut entry.body {
                    Body::File(source) => source.push(part, context),
                    Body::Extension(_, text) => _ = fill(text, LONGEST_EXTENSION, part),
                    Body::Other => {}
                }
            } else {
                take(&mut bytes, &mut self.padding);
                bytes = fill(&mut self.header, BLOCK, bytes);
                if self.header.len() == BLOCK {
                    self.open_entry(context)?;
                    self.header.clear();
                }
            }
            if let Some(entry) = self.entry.take_if(|entry| entry.left == 0) {
                self.close_entry(entry.body, context);
            }
        }
        Ok(())
    }

    fn close(self: Box<Self>, loss: Option<Loss>, context: &mut Context<'_>) -> Option<Loss> {
        let loss = loss.or_else(|| (!self.has_ended).then(truncated))?;
        if let Some(Entry { body: Body::File(source), .. }) = self.entry {
            source.abandon(loss.clone(), context);
        }
        Some(loss)
    }
}
