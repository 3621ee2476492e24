//! From facts to causes.

mod case;
mod claim;
mod joins;
mod scope;

use case::Case;
use claim::{Claim, Claims, Health};
