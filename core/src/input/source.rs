//! One named stream of bytes: a file, an archive's member, or what a gzip holds.

use super::archive::{Archive, Gzip, Tar, Zip};
use super::decode::Decoder;
use super::layout::{Layouts, Located, Role};
use super::limits::{self, Budget, MAX_DEPTH};
use super::sniff::{self, Content, HEAD};
use super::{Loss, LossKind, Place, Purpose, Receiver, collector_error};
use crate::lang::Phrase;

/// What all the layers of a source share.
pub(super) struct Context<'a> {
    pub(super) purpose: Purpose,
    pub(super) layouts: &'a mut Layouts,
    pub(super) budget: &'a mut Budget,
    /// The name of the source that the receiver is at.
    pub(super) announced: &'a mut Option<String>,
    pub(super) receiver: &'a mut dyn Receiver,
}

impl Context<'_> {
    fn announce(&mut self, place: Place) {
        *self.announced = Some(place.source.clone());
        self.receiver.begin(place);
    }

    fn lose(&mut self, name: &str, loss: Loss) {
        if self.announced.as_deref() != Some(name) {
            self.announce(self.layouts.locate(name).place);
        }
        self.receiver.lost(loss);
    }
}

pub(super) struct Source {
    name: String,
    depth: usize,
    state: State,
}

enum State {
    /// Gathering the first bytes, which tell what the source is.
    Head {
        bytes: Vec<u8>,
        follows_zeros: bool,
    },
    Text(Decoder),
    Archive(Box<dyn Archive>),
    Done,
}

impl Source {
    pub(super) fn new(name: String, depth: usize) -> Self {
        Self { name, depth, state: State::Head { bytes: Vec::new(), follows_zeros: false } }
    }

    pub(super) fn wants_more(&self) -> bool {
        match &self.state {
            State::Done => false,
            State::Archive(archive) => archive.wants_more(),
            State::Head { .. } | State::Text(_) => true,
        }
    }

    pub(super) fn push(&mut self, mut bytes: &[u8], context: &mut Context<'_>) {
        while let State::Head { bytes: head, follows_zeros } = &mut self.state {
            bytes = super::archive::fill(head, HEAD, bytes);
            if head.len() < HEAD {
                return;
            }
            // A log that was rotated by truncation starts with a hole.
            if head[..] == [0; HEAD] {
                head.clear();
                *follows_zeros = true;
            } else {
                self.open(false, context);
            }
        }
        match &mut self.state {
            State::Text(decoder) => decoder.push(bytes, &mut |text| context.receiver.text(text)),
            State::Archive(archive) => {
                if let Err(loss) = archive.push(bytes, context) {
                    self.stop(Some(loss), context);
                }
            }
            State::Head { .. } | State::Done => {}
        }
    }

    pub(super) fn end(mut self, context: &mut Context<'_>) {
        self.stop(None, context);
    }

    /// Ends a source whose remaining bytes cannot be had.
    pub(super) fn abandon(mut self, loss: Loss, context: &mut Context<'_>) {
        self.stop(Some(loss), context);
    }

    fn stop(&mut self, loss: Option<Loss>, context: &mut Context<'_>) {
        if matches!(self.state, State::Head { .. }) {
            self.open(loss.is_none(), context);
        }
        match std::mem::replace(&mut self.state, State::Done) {
            State::Archive(archive) => {
                if let Some(loss) = archive.close(loss, context) {
                    context.lose(&self.name, loss);
                }
            }
            _ => loss.into_iter().for_each(|loss| context.lose(&self.name, loss)),
        }
    }

    /// Decides by its head, which may be all of it, how to read the source.
    fn open(&mut self, is_whole: bool, context: &mut Context<'_>) {
        let State::Head { bytes, follows_zeros } = std::mem::replace(&mut self.state, State::Done)
        else {
            return;
        };
        let hole = bytes.iter().take_while(|&&byte| byte == 0).count();
        let head = if follows_zeros || hole > 3 { &bytes[hole..] } else { &bytes };
        let Located { place, mut role } = context.layouts.locate(&self.name);
        if context.purpose != Purpose::Diagnosis {
            role = Role::Evidence;
        }
        let content = match sniff::content(head) {
            _ if head.is_empty() && (follows_zeros || hole > 0) => Content::Binary(None),
            content => content,
        };
        let (name, depth) = (self.name.clone(), self.depth + 1);
        let opened = match (content, role) {
            (_, Role::Ignored(why)) => Err(why.loss()),
            (Content::Text(encoding), _) => self
                .open_text(head, is_whole, Located { place, role }, context)
                .map(|()| State::Text(Decoder::new(encoding))),
            (Content::Certificate(length), _) => {
                context.announce(place);
                context.receiver.text(sniff::pem(&head[..length]).as_bytes());
                return;
            }
            (Content::Binary(format), _) => Err(sniff::binary(format)),
            // A bundle's stray rotated log matters less than an archive that the user named.
            (Content::Foreign(format), _) => {
                Err(Loss { decisive: place.bundle.is_empty(), ..sniff::foreign(format) })
            }
            _ if context.purpose == Purpose::CopyText => {
                Err(Loss::skipped("an archive; unpack it first", "这是压缩包，请先解压"))
            }
            _ if depth > MAX_DEPTH => Err(limits::too_deep()),
            (Content::Gzip, _) => Ok(State::Archive(Box::new(Gzip::new(name, depth)))),
            (Content::Tar, _) => Ok(State::Archive(Box::new(Tar::new(name, depth)))),
            (Content::Zip, _) => Ok(State::Archive(Box::new(Zip::new(name, depth)))),
        };
        match opened {
            Ok(state) => {
                self.state = state;
                self.push(head, context);
            }
            Err(loss) => context.lose(&self.name, loss),
        }
    }

    fn open_text(
        &self,
        head: &[u8],
        is_whole: bool,
        Located { place, role }: Located,
        context: &mut Context<'_>,
    ) -> Result<(), Loss> {
        let note = match role {
            Role::Manifest => context.layouts.read_manifest(&self.name, head),
            _ => None,
        };
        let failure = match role {
            Role::Failures if !head.trim_ascii().is_empty() => Some(Loss {
                kind: LossKind::NotCollected,
                reason: Phrase::new(
                    "lists what the collector failed to get",
                    "记录了收集工具未能获取的内容",
                ),
                decisive: false,
            }),
            _ if is_whole && context.purpose == Purpose::Diagnosis => {
                collector_error::find(head, &place)
            }
            _ => None,
        };
        context.announce(place);
        note.into_iter().for_each(|note| context.receiver.lost(note));
        failure.map_or(Ok(()), Err)
    }
}
