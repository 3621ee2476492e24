//! `kubectl diagnose rancher-agent`.

use std::process::ExitCode;

use anyhow::Result;

use crate::collect::capture::{Capture, Collector};
use crate::collect::{self, cluster};
use crate::common::Common;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    scope: cluster::Scope,
    #[command(flatten)]
    capture: Capture,
    #[command(flatten)]
    connection: cluster::Flags,
}

pub(crate) fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let collection = collect::block_on(cluster::collect(&args.connection, &args.scope))??;
    let mut options = common.options();
    options.rancher_cluster = collection.rancher_cluster;
    args.capture.finish(Collector::RancherAgent, collection.pieces, options, common)
}
