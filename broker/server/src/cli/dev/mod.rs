//! `klamm-broker dev`: a cluster on loopback. Each node is a process, so that one can be killed to watch a failover.

mod layout;
mod process;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use futures::future::{select_all, try_join_all};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{sleep, timeout};

use super::properties::parse_override;
use layout::NodeLayout;
use process::NodeProcess;

const START_TIMEOUT: Duration = Duration::from_secs(120);
const STOP_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(super) struct Options {
    /// The number of brokers. The first three are controllers too
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..=32))]
    nodes: u16,
    /// The first broker's port. The other brokers', then the controllers', follow it
    #[arg(long, default_value_t = 9092, value_parser = clap::value_parser!(u16).range(1..))]
    port: u16,
    /// Keep the cluster's data here [default: a temporary directory, removed at the end]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Set a property on every node. May be repeated
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = parse_override)]
    overrides: Vec<(String, String)>,
}

pub(super) fn run(options: Options) -> anyhow::Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        // Before anything exists that a signal would leave behind.
        let mut signals = Signals::new()?;
        let temporary;
        let dir = match &options.data {
            Some(dir) => fs::create_dir_all(dir)
                .and_then(|()| dir.canonicalize())
                .with_context(|| format!("cannot create {}", dir.display()))?,
            None => {
                temporary = tempfile::TempDir::with_prefix("klamm-dev-")?;
                temporary.path().to_owned()
            }
        };
        let layouts = layout::prepare(&dir, options.nodes, options.port, &options.overrides)?;
        let mut running = layouts.iter().map(NodeProcess::start).collect::<anyhow::Result<Vec<_>>>()?;
        let outcome = tokio::select! {
            biased;
            () = signals.next() => Ok(()),
            outcome = supervise(&dir, &layouts, &mut running) => outcome,
        };
        let stopped = stop(running, &mut signals).await;
        outcome.and(stopped)
    })
}

/// Returns when no node is left.
async fn supervise(dir: &Path, layouts: &[NodeLayout], running: &mut Vec<NodeProcess<'_>>) -> anyhow::Result<()> {
    let ready = try_join_all(running.iter_mut().map(NodeProcess::become_ready));
    let Ok(ready) = timeout(START_TIMEOUT, ready).await else {
        bail!(
            "the cluster is not ready after {} s; node 1 logged:\n{}",
            START_TIMEOUT.as_secs(),
            running[0].log_tail()
        );
    };
    ready?;

    let bootstrap: Vec<String> = layouts.iter().map(|node| node.clients.to_string()).collect();
    say(&format!("Klamm is ready. Bootstrap servers: {}", bootstrap.join(",")));
    running.iter().for_each(|node| say(&format!("  {node}")));
    say(&format!("Data and logs are in {}. Ctrl-C stops the cluster.", dir.display()));

    while !running.is_empty() {
        let (status, index, _) = select_all(running.iter_mut().map(|node| Box::pin(node.wait()))).await;
        let node = running.remove(index).layout;
        let file = node.properties.display();
        say(&format!("Node {} ended ({}). To bring it back: klamm-broker start --config {file}", node.id, status?));
    }
    bail!("every node has ended")
}

/// A second signal, or a node that takes too long, ends all that are left at once.
async fn stop(mut running: Vec<NodeProcess<'_>>, signals: &mut Signals) -> anyhow::Result<()> {
    running.iter_mut().for_each(NodeProcess::ask_to_stop);
    let all_ended = try_join_all(running.iter_mut().map(NodeProcess::wait));
    tokio::select! {
        biased;
        ended = all_ended => return Ok(ended.map(drop)?),
        () = signals.next() => {}
        () = sleep(STOP_TIMEOUT) => {}
    }
    try_join_all(running.iter_mut().map(NodeProcess::kill)).await?;
    bail!("killed the nodes that had not stopped")
}

/// Unlike `println!`, survives a reader that took the first line and left.
fn say(line: &str) {
    let _ = writeln!(io::stdout(), "{line}");
}

struct Signals([Signal; 3]);

impl Signals {
    fn new() -> io::Result<Signals> {
        Ok(Signals([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?]))
    }

    async fn next(&mut self) {
        select_all(self.0.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }
}
