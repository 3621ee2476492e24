//! From named bytes to text with a known place: unpacking, layouts and encodings.

mod decode;
mod intake;
mod layout;
mod loss;
mod place;

pub(crate) use decode::decode_line;
pub(crate) use intake::{Intake, Receiver};
pub(crate) use loss::{Loss, LossKind};
pub(crate) use place::{Place, Side, Vantage};
