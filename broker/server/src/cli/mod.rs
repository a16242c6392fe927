//! The `klamm-broker` command line.

mod dev;
mod inspect;
mod machine;
mod properties;
mod recover;
mod start;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use klamm_logging::LogFormat;
use klamm_metadata::FormatLevels;

/// A broker for Apache Kafka's clients.
#[derive(Parser)]
#[command(name = "klamm-broker", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run one node in the foreground. SIGTERM or Ctrl-C hands over its partitions and stops it
    Start(start::Options),
    /// Run a cluster on this machine's loopback interface, with no configuration
    Dev(dev::Options),
    /// Show the controller, brokers, topics and ISRs, from a running broker or a node's disk
    Inspect(inspect::Options),
    /// Rebuild a metadata quorum that has lost its majority for good, from one stopped node's log
    RecoverQuorum(recover::Options),
}

/// The whole program, as one that supports the format levels `formats`.
pub fn main(formats: FormatLevels) -> ExitCode {
    let mut log_format = LogFormat::Text;
    match run(formats, &mut log_format) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            klamm_logging::failure(log_format, "klamm-broker", &format!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(formats: FormatLevels, log_format: &mut LogFormat) -> anyhow::Result<()> {
    match Cli::parse().command {
        Command::Start(options) => start::run(options, formats, log_format),
        Command::Dev(options) => dev::run(options),
        Command::Inspect(options) => inspect::run(options, formats),
        Command::RecoverQuorum(options) => recover::run(options, formats),
    }
}
