//! `kubectl diagnose analyze`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::collect::files;
use crate::common::Common;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files, folders and archives; - is standard input
    #[arg(required = true, value_name = "PATH|-")]
    paths: Vec<PathBuf>,
}

pub(crate) fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let mut session = common.session(common.options())?;
    files::read(&args.paths, &mut session)?;
    output::report(&session.finish(), common)
}
