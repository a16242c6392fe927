//! `klamm-broker recover-quorum`: a new quorum from one node's log, when the majority is lost for good.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{anyhow, ensure};
use klamm_disk::OsDisk;
use klamm_metadata::FormatLevels;
use klamm_quorum::Inspection;
use ring::rand::SystemRandom;

use super::inspect::list;
use super::properties::{load_config, parse_override};
use crate::control::offline;

#[derive(clap::Args)]
pub(super) struct Options {
    /// The server.properties of the stopped node that has the most complete metadata log
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// Set a property, over the file's value. May be repeated
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = parse_override)]
    overrides: Vec<(String, String)>,
    /// Rewrite the log. Without this, only say what would happen
    #[arg(long)]
    execute: bool,
}

pub(super) fn run(options: Options, formats: FormatLevels) -> anyhow::Result<()> {
    let config = load_config(&options.config, &options.overrides)?;
    let (node, dir) = (config.node_id, &config.metadata_dir);
    ensure!(config.roles.controller, "process.roles: node {node} must be a controller to become the only voter");
    let (found, _) = offline::inspect(&OsDisk, dir, formats).map_err(|error| anyhow!("{error}"))?;
    let owner = found.identity.node;
    ensure!(owner == node, "node.id: is {node}, but {} belongs to node {owner}", dir.display());
    if !options.execute {
        println!("{}\nNothing was changed. Add --execute to recover.", consequences(&found));
        return Ok(());
    }
    let random = ring::rand::generate(&SystemRandom::new()).map_err(|_| anyhow!("the kernel gave no randomness"))?;
    let recovery = offline::recover(Arc::new(OsDisk), dir, formats, u64::from_ne_bytes(random.expose()));
    let found = recovery.map_err(|error| anyhow!("{error}"))?.found;
    println!("{}\nRecovered. Start node {node}, then restart every other node.", consequences(&found));
    Ok(())
}

fn consequences(found: &Inspection) -> String {
    let Inspection { identity, membership, last_index, last_term, commit_index, .. } = found;
    let (node, cluster) = (identity.node, &membership.cluster_id);
    let others = list(membership.seats.iter().map(|seat| seat.0).filter(|seat| *seat != node.0));
    format!(
        "Node {node} becomes the only voter of cluster {cluster}.
Its metadata log ends at entry {last_index} of term {last_term}, and is known to be committed up to entry {commit_index}.
Other voters, which regain their votes as they rejoin: {others}

What may be lost:
- Every metadata change after entry {last_index}. Topics and partitions created since then vanish, and brokers set
  their data aside. Deleted topics return empty. Settings and reassignments revert, and records that were written
  only to replicas that a lost reassignment added are lost with it.
- Acknowledged records that only the lost disks held.
- The other nodes' metadata logs, even longer ones: each node sets its own aside when it meets this quorum.

A partition has no leader until each of its replicas has returned, with its old disk or an empty one, or until an
unclean election. Recover on one node only, and only if the old majority can never run again.
"
    )
}
