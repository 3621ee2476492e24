//! `kubectl diagnose`: collects evidence, hands it to the core and shows the report.

mod cli;
mod collect;
mod commands;
mod common;
mod completion;
mod output;
mod workers;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use cli::{Cli, Command};

fn main() -> ExitCode {
    if let Some(outcome) = completion::answer(Cli::command) {
        return outcome.unwrap_or_else(|error| output::failure(&error));
    }
    let Cli { common, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        // A usage error repeats the bad argument, which may hold a secret.
        Err(error) if error.use_stderr() => {
            output::notice(error.render().to_string().trim_end());
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    let outcome = match command {
        Command::RancherAgent(args) => commands::rancher_agent::run(&args, &common),
        Command::Analyze(args) => commands::analyze::run(&args, &common),
        Command::Node(args) => commands::node::run(&args, &common),
        Command::Endpoint(args) => commands::endpoint::run(&args, &common),
        Command::Explain(args) => commands::explain::run(&args, &common),
        Command::Redact(args) => commands::redact::run(&args, &common),
        Command::Completion(args) => completion::print_script(&args),
    };
    outcome.unwrap_or_else(|error| output::failure(&error))
}
