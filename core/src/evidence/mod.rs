//! From text to facts: log lines are sifted and tallied, everything else goes to readers in blocks.

mod block;
mod certificates;
mod cluster;
mod config;
mod host;
mod sink;

use block::{Block, Line};
use sink::{Sink, Statement, Tense};
