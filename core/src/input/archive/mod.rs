//! Archives, read front to back as their bytes arrive.
//!
//! The `tar` and `zip` crates pull from a reader, and `zip` starts at the file's end. That suits
//! neither a host that pushes chunks, nor a zip inside a tar, nor a download that broke off.

mod gzip;
mod inflate;
mod tar;
mod zip;

pub(super) use self::gzip::Gzip;
pub(super) use self::tar::{Tar, is_header as is_tar_header};
pub(super) use self::zip::Zip;
use super::Loss;
use super::source::{Context, Source};

pub(super) trait Archive: Send + Sync {
    /// Reads on. After an error, only `close` is called.
    fn push(&mut self, bytes: &[u8], context: &mut Context<'_>) -> Result<(), Loss>;

    /// Ends the open member, and returns the loss to note under the archive's own name.
    fn close(self: Box<Self>, loss: Option<Loss>, context: &mut Context<'_>) -> Option<Loss>;

    fn wants_more(&self) -> bool {
        true
    }
}

/// Moves bytes into `buffer` until it is `length` long, and returns the others.
pub(super) fn fill<'a>(buffer: &mut Vec<u8>, length: usize, bytes: &'a [u8]) -> &'a [u8] {
    let (taken, rest) = bytes.split_at(length.saturating_sub(buffer.len()).min(bytes.len()));
    buffer.extend_from_slice(taken);
    rest
}

/// Splits off at most `left` bytes, and counts them down.
fn take<'a>(bytes: &mut &'a [u8], left: &mut u64) -> &'a [u8] {
    let (taken, rest) =
        bytes.split_at(usize::try_from(*left).unwrap_or(usize::MAX).min(bytes.len()));
    *left -= taken.len() as u64;
    *bytes = rest;
    taken
}

/// The member at `path`, named as if the archive were a folder.
fn member(archive: &str, path: &[u8], depth: usize) -> Source {
    const LONGEST_NAME: usize = 1024;
    let path = super::decode_line(&path[..path.len().min(LONGEST_NAME)]);
    let parts = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    let name = parts.fold(archive.to_owned(), |name, part| name + "/" + part);
    Source::new(name, depth)
}

fn truncated() -> Loss {
    Loss::cut_short(
        "the archive is truncated; what came before the cut was read",
        "压缩包不完整；已读取截断之前的内容",
    )
}

fn corrupt() -> Loss {
    Loss::cut_short(
        "the archive is corrupt; what came before the damage was read",
        "压缩包已损坏；已读取损坏之前的内容",
    )
}
