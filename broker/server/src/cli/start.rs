//! `klamm-broker start`: one node, from a properties file.

use std::io;
use std::path::PathBuf;

use anyhow::anyhow;
use rustix::process::{Signal, getpid, kill_process};
use tracing::warn;

use super::{load_config, parse_override};
use crate::process::run_process;

#[derive(clap::Args)]
pub(super) struct Options {
    /// A server.properties with Apache Kafka's names
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// Set a property, over the file's value. May be repeated
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = parse_override)]
    overrides: Vec<(String, String)>,
    /// How `dev` makes sure that its nodes end with it, even if it is killed.
    #[arg(long, hide = true)]
    stop_when_stdin_closes: bool,
}

pub(super) fn run(options: Options) -> anyhow::Result<()> {
    let (mut config, warnings) = load_config(&options.config, options.overrides)?;
    config.name_this_host(&rustix::system::uname().nodename().to_string_lossy());

    // A closed standard error must not stop the node, and reporting a failed write there would panic.
    let logger = tracing_subscriber::fmt().log_internal_errors(false).with_writer(io::stderr);
    logger.with_max_level(config.log_level).with_target(false).init();
    for warning in warnings {
        warn!("{warning}");
    }

    if options.stop_when_stdin_closes {
        std::thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            kill_process(getpid(), Signal::TERM)
        });
    }
    // The message already holds its cause, which a chain of sources would print a second time.
    run_process(config).map_err(|error| anyhow!("{error}"))
}
