//! kubectl runs a program of this name to complete `kubectl diagnose`. The plugin does the work.

use std::env;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let mut plugin = Command::new("kubectl-diagnose");
    match plugin.arg("__complete").args(env::args_os().skip(1)).status() {
        Ok(status) if status.success() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: cannot run kubectl-diagnose from PATH: {error}");
            ExitCode::FAILURE
        }
    }
}
