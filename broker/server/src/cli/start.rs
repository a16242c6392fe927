//! `klamm-broker start`: one node, from a properties file.

use std::io;
use std::path::PathBuf;

use anyhow::anyhow;
use klamm_logging::LogFormat;
use klamm_metadata::FormatLevels;
use rustix::process::{Signal, getpid, kill_process};
use tracing::warn;

use super::{machine, parse_override, read_properties};
use crate::config::{self, Config, property_lines};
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

impl Options {
    /// What a message about a property ends with: its line, if the value is the file's.
    fn places(&self) -> impl Fn(&str) -> String {
        // A pipe cannot be read a second time.
        let content = self.config.is_file().then(|| std::fs::read(&self.config).ok()).flatten();
        let mut lines = property_lines(&content.unwrap_or_default());
        lines.retain(|name, _| self.overrides.iter().all(|(overridden, _)| overridden != name));
        move |name| lines.get(name).map(|line| format!(" (line {line})")).unwrap_or_default()
    }
}

/// Sets `log_format` as soon as it is known, for the caller to report an error in.
pub(super) fn run(options: Options, formats: FormatLevels, log_format: &mut LogFormat) -> anyhow::Result<()> {
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let read = || read_properties(&options.config);
    let first = read()?;
    *log_format = config::log_format(&first.clone().into_iter().chain(options.overrides.clone()).collect())?;
    let found = machine::properties_for(options.machine.as_ref().unwrap_or(&host), first, read, *log_format)?;
    let Some(mut properties) = found else { return Ok(()) };
    properties.extend(options.overrides.clone());
    let place = options.places();
    let (mut config, warnings) =
        Config::from_properties(properties).map_err(|error| anyhow!("{error}{}", place(&error.property)))?;
    config.formats = formats;
    config.name_this_host(&host);

    *log_format = config.log_format;
    klamm_logging::start(config.log_format, config.log_level);
    for warning in warnings {
        warn!("{warning}{}", place(&warning.property));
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
