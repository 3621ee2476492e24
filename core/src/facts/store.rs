//! A bounded store of facts, looked up by type.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use crate::input::Place;

/// Something that a reader can learn. Implementing this is all that a new kind of fact needs.
pub(crate) trait Fact: Any + Send + Sync {
    /// How many are kept from one bundle; the report says so when more were seen.
    const LIMIT: usize = 10_000;
}

/// A line of the user's evidence. Not yet masked: the report does that.
#[derive(Clone, Debug)]
pub(crate) struct Quote {
    pub(crate) place: Arc<Place>,
    pub(crate) line: u64,
    pub(crate) text: String,
}

impl Quote {
    /// Bytes of a line that are kept.
    pub(crate) const MAX_TEXT: usize = 4096;

    pub(crate) fn new(place: &Arc<Place>, line: u64, text: &str) -> Self {
        Self { place: Arc::clone(place), line, text: Self::clip(text.trim()).to_owned() }
    }

    /// Cuts between words, since half a secret may no longer look like one.
    pub(crate) fn clip(text: &str) -> &str {
        if text.len() <= Self::MAX_TEXT {
            return text;
        }
        let head = &text[..text.floor_char_boundary(Self::MAX_TEXT)];
        head.rsplit_once([' ', ',']).map_or("", |(words, _)| words)
    }

    pub(crate) fn is_same_line(&self, other: &Self) -> bool {
        self.line == other.line && self.place.source == other.place.source
    }
}

/// A fact with the line that shows it.
#[derive(Clone, Debug)]
pub(crate) struct Seen<T> {
    pub(crate) fact: T,
    pub(crate) quote: Quote,
}

impl<T> Deref for Seen<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.fact
    }
}

#[derive(Default)]
pub(crate) struct Facts {
    shelves: BTreeMap<TypeId, Box<dyn Shelf>>,
}

impl Facts {
    /// Keeps `fact`, or returns false if its kind is at its limit.
    pub(crate) fn add<T: Fact>(&mut self, fact: T, quote: Quote) -> bool {
        let shelf = self
            .shelves
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Box::new(Vec::<Seen<T>>::new()));
        let shelf: &mut dyn Any = shelf.as_mut();
        let room = shelf.downcast_mut::<Vec<Seen<T>>>().filter(|shelf| shelf.len() < T::LIMIT);
        room.map(|shelf| shelf.push(Seen { fact, quote })).is_some()
    }

    /// Every fact of one kind, in the order read.
    pub(crate) fn all<T: Fact>(&self) -> &[Seen<T>] {
        let shelf = self.shelves.get(&TypeId::of::<T>()).map(|shelf| shelf.as_ref() as &dyn Any);
        shelf.and_then(<dyn Any>::downcast_ref::<Vec<Seen<T>>>).map_or(&[], Vec::as_slice)
    }

    /// Takes over the facts of another bundle of the same cluster.
    pub(crate) fn merge(&mut self, other: Self) {
        for (kind, shelf) in other.shelves {
            match self.shelves.get_mut(&kind) {
                Some(own) => own.absorb(shelf),
                None => drop(self.shelves.insert(kind, shelf)),
            }
        }
    }
}

trait Shelf: Any + Send + Sync {
    fn absorb(&mut self, other: Box<dyn Any>);
}

impl<T: Fact> Shelf for Vec<Seen<T>> {
    fn absorb(&mut self, other: Box<dyn Any>) {
        if let Ok(other) = other.downcast::<Self>() {
            self.extend(*other);
        }
    }
}
