//! What a file's path says about its content.

use super::Place;

pub(crate) fn locate(name: &str) -> Place {
    Place { source: name.to_owned(), ..Place::default() }
}
