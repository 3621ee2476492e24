//! What a live command collected: its manifest, and `--save`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use diagnose_core::Options;

use super::Piece;
use crate::common::Common;

#[derive(clap::Args)]
pub(crate) struct Capture {
    /// Also write what was collected, masked, to this file, for `analyze` or the web page
    #[arg(long, value_name = "FILE.tar.gz")]
    save: Option<PathBuf>,
}

impl Capture {
    /// Adds the manifest, saves the pieces if asked to, and shows their diagnosis.
    pub(crate) fn finish(
        &self,
        pieces: Vec<Piece>,
        options: Options,
        common: &Common,
    ) -> Result<ExitCode> {
        common.diagnose(common.session(options)?, &pieces)
    }
}
