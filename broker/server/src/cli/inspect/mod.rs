//! `klamm-broker inspect`: the controller, brokers, topics and ISRs, from a live cluster or a node's disk.

mod live;
mod report;
mod stored;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::ensure;
use klamm_metadata::FormatLevels;
use klamm_types::Address;

pub(super) use self::report::list;
use super::properties::load_config;

#[derive(clap::Args)]
pub(super) struct Options {
    #[command(flatten)]
    source: Source,
    /// Show only this topic. May be repeated
    #[arg(long = "topic", value_name = "NAME")]
    topics: Vec<String>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Source {
    /// Ask a running broker, on a plaintext listener
    #[arg(long, value_name = "HOST:PORT")]
    bootstrap_server: Option<Address>,
    /// Read the disk of the node that this server.properties describes, running or stopped
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Read the log directory that holds __cluster_metadata
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

pub(super) fn run(Options { source, topics }: Options, formats: FormatLevels) -> anyhow::Result<()> {
    let mut report = match source {
        Source { bootstrap_server: Some(address), .. } => {
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(live::report(&address))?
        }
        Source { config: Some(path), .. } => stored::report(&load_config(&path, &[])?.metadata_dir, formats)?,
        Source { dir, .. } => stored::report(&dir.expect("clap requires one source"), formats)?,
    };
    for topic in &topics {
        ensure!(report.partitions.iter().any(|row| row.topic == *topic), "there is no topic `{topic}`");
    }
    report.partitions.retain(|row| topics.is_empty() || topics.contains(&row.topic));
    match io::stdout().write_all(report.to_string().as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}
