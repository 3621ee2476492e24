//! From named bytes to text with a known place: unpacking, layouts and encodings.
//!
//! Every stage is pushed its bytes, as a browser or a pipe delivers them, so all hosts share one
//! path and nothing is ever unpacked whole.

mod archive;
mod collector_error;
mod decode;
mod gb18030;
mod intake;
mod layout;
mod limits;
mod loss;
mod place;
mod sniff;
mod source;

pub(crate) use decode::decode_line;
pub(crate) use intake::{Intake, Purpose, Receiver};
pub(crate) use loss::{Loss, LossKind};
pub(crate) use place::{Place, Side, Vantage};
