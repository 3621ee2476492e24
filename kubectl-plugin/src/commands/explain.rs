//! `kubectl diagnose explain`.

use std::process::ExitCode;

use anyhow::Result;

use crate::common::Common;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_args: &Args, _common: &Common) -> Result<ExitCode> {
    anyhow::bail!("not built yet")
}
