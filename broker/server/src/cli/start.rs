//! `klamm-broker start`: one node, from a properties file.

use std::io;
use std::path::PathBuf;

use anyhow::anyhow;
use klamm_logging::LogFormat;
use klamm_metadata::FormatLevels;
use rustix::process::{Signal, getpid, kill_process};
use tracing::warn;

use super::machine;
use super::properties::{configure, parse_override, read_properties};
use crate::config;
use crate::process::run_process;

#[derive(clap::Args)]
pub(super) struct Options {
    /// A server.properties with Apache Kafka's names
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// Set a property, over the file's value. May be repeated
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = parse_override)]
    overrides: Vec<(String, String)>,
    /// Wait while the file's klamm.config.machine is not this [default: the host name]
    #[arg(long, env = "KLAMM_MACHINE", value_name = "NAME")]
    machine: Option<String>,
    /// How `dev` makes sure that its nodes end with it, even if it is killed.
    #[arg(long, hide = true)]
    stop_when_stdin_closes: bool,
}

/// Sets `log_format` as soon as it is known, for the caller to report an error in.
pub(super) fn run(options: Options, formats: FormatLevels, log_format: &mut LogFormat) -> anyhow::Result<()> {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let read = || read_properties(&options.config);
    let first = read()?;
    *log_format = config::log_format(&first.clone().into_iter().chain(options.overrides.clone()).collect())?;
    let found = machine::properties_for(options.machine.as_ref().unwrap_or(&host), first, read, *log_format)?;
    let Some(properties) = found else { return Ok(()) };
    let (mut config, warnings) = configure(&options.config, properties, &options.overrides)?;
    config.formats = formats;
    config.name_this_host(&host);

    *log_format = config.log_format;
    klamm_logging::start(config.log_format, config.log_level);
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
