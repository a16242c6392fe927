//! `kubectl klamm`. It talks to the Kubernetes API server alone, and reaches brokers by forwarding their pods' ports.

mod cli;
mod commands;
mod failure;
mod kafka;
mod kubernetes;
mod output;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};
use crate::commands::Session;
use crate::failure::Failure;
use crate::output::Progress;

/// Ctrl-C keeps its default action: nothing here needs undoing, and the shell learns that it was interrupted.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Err(failure) = run(Cli::parse()).await else { return ExitCode::SUCCESS };
    failure.to_string().lines().for_each(|line| output::to_stderr(&format!("error: {line}")));
    ExitCode::FAILURE
}

async fn run(cli: Cli) -> Result<(), Failure> {
    // A credential plugin may prompt, so the progress starts after it.
    let api = cli.kubectl.connect()?;
    let session = Session { api, choice: cli.choice, format: cli.output, progress: Progress::start() };
    match cli.command {
        Command::Status(options) => commands::status::run(&session, options).await,
        Command::Topics(options) => commands::topics::run(&session, options).await,
        Command::Groups(options) => commands::groups::run(&session, options).await,
        Command::Produce(options) => commands::produce::run(&session, options).await,
        Command::Consume(options) => commands::consume::run(&session, options).await,
        Command::Restart(options) => commands::restart::run(&session, options).await,
        Command::ClientConfig(options) => commands::client_config::run(&session, options).await,
    }
}
