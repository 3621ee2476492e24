//! `kubectl diagnose node`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::collect::capture::{Capture, Collector};
use crate::collect::{self, node};
use crate::common::Common;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Read a node's disk that is mounted here, and probe nothing
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Do not look up or dial the servers that this node joins
    #[arg(long)]
    no_probe: bool,
    #[command(flatten)]
    capture: Capture,
}

pub(crate) fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let (collector, pieces) = match &args.root {
        Some(root) => (Collector::MountedDisk, collect::block_on(node::mounted(root))??),
        None => (Collector::Node, collect::block_on(node::running(!args.no_probe))??),
    };
    args.capture.finish(collector, pieces, common.options(), common)
}
