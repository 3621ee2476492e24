//! gzip, with any number of members in a row.

use flate2::Decompress;

use super::inflate::Inflater;
use super::{Archive, truncated};
use crate::input::Loss;
use crate::input::source::{Context, Source};

const WINDOW_BITS: u8 = 15;
const MAGIC: u8 = 0x1F;

pub(in crate::input) struct Gzip {
    inflater: Inflater,
    /// The content goes by the name of the gzip itself.
    content: Source,
    state: State,
}

#[derive(PartialEq)]
enum State {
    InMember,
    AfterMember,
    /// In padding or other bytes that follow the last member; gzip ignores them too.
    Trailing,
}

impl Gzip {
    pub(in crate::input) fn new(name: String, depth: usize) -> Self {
        let inflater = Inflater::new(Decompress::new_gzip(WINDOW_BITS));
        Self { inflater, content: Source::new(name, depth), state: State::InMember }
    }
}

impl Archive for Gzip {
    fn push(&mut self, mut bytes: &[u8], context: &mut Context<'_>) -> Result<(), Loss> {
        while !bytes.is_empty() && self.wants_more() {
            if self.state == State::AfterMember {
                self.inflater.stream = Decompress::new_gzip(WINDOW_BITS);
                self.state = if bytes[0] == MAGIC { State::InMember } else { State::Trailing };
                continue;
            }
            let has_ended = self.inflater.push(&mut bytes, context, |output, context| {
                self.content.push(output, context);
                self.content.wants_more()
            })?;
            if !has_ended {
                break;
            }
            self.state = State::AfterMember;
        }
        Ok(())
    }

    fn close(self: Box<Self>, loss: Option<Loss>, context: &mut Context<'_>) -> Option<Loss> {
        let is_cut = self.state == State::InMember && self.content.wants_more();
        match loss.or_else(|| is_cut.then(truncated)) {
            Some(loss) => self.content.abandon(loss, context),
            None => self.content.end(context),
        }
        None
    }

    fn wants_more(&self) -> bool {
        self.state != State::Trailing && self.content.wants_more()
    }
}
