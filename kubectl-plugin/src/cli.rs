//! The command line.

use clap::{Parser, Subcommand};

use crate::commands::{analyze, endpoint, explain, node, rancher_agent, redact};
use crate::common::Common;

const EXAMPLES: &str = "\
Examples:
  kubectl diagnose rancher-agent
  journalctl -u rke2-agent | kubectl diagnose analyze -
  kubectl diagnose analyze bundle.tar.gz -o markdown
  kubectl diagnose endpoint https://rancher.example.com
  kubectl diagnose explain net.hostport-shadow

Exit status: 0 no fault found, 1 fault, 2 could not run, 3 not enough evidence";

/// Tells why a Rancher agent will not connect, or a K3s, RKE2 or RKE node will not join
#[derive(Parser)]
#[command(name = "kubectl-diagnose", bin_name = "kubectl diagnose", version, after_help = EXAMPLES)]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) common: Common,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Diagnose the current context: a downstream or a management cluster
    RancherAgent(Box<rancher_agent::Args>),
    /// Diagnose logs, pastes, certificates, folders and archives, offline
    Analyze(analyze::Args),
    /// Diagnose this machine, with no API server
    Node(node::Args),
    /// Walk an agent's steps against a Rancher URL or a join address
    Endpoint(endpoint::Args),
    /// List, search or show the causes that this tool knows
    Explain(explain::Args),
    /// Mask the secrets in evidence, so that it can be shared
    Redact(redact::Args),
}
