//! The cluster as one node's disk last recorded it.

use std::path::Path;

use anyhow::anyhow;
use klamm_disk::OsDisk;
use klamm_metadata::{Broker, BrokerState, FormatLevels, Topic};
use klamm_quorum::Inspection;
use klamm_types::NodeId;

use super::report::{BrokerRow, MemberRow, PartitionRow, Report, list};
use crate::control::offline;

pub fn report(dir: &Path, formats: FormatLevels) -> anyhow::Result<Report> {
    let (found, image) = offline::inspect(&OsDisk, dir, formats).map_err(|error| anyhow!("{error}"))?;
    let Inspection { identity, membership, term, leader, snapshot_index, commit_index, last_index, last_term } = found;
    let controller = leader.map_or("unknown".to_owned(), |leader| leader.to_string());
    let log = format!(
        "ends at entry {last_index} of term {last_term}; committed up to {commit_index}; snapshot at {snapshot_index}"
    );
    let members = membership.members.values().map(|member| MemberRow {
        node: member.identity.node.0,
        is_voter: member.is_voter,
        dir: member.identity.dir.0,
    });
    Ok(Report {
        facts: vec![
            ("Source", format!("the disk of node {}, which may be behind the cluster", identity.node)),
            ("Cluster", membership.cluster_id.clone()),
            ("Controller", format!("{controller} (term {term})")),
            ("Log", log),
        ],
        members: members.collect(),
        brokers: image.brokers().map(broker_row).collect(),
        partitions: image.topics().flat_map(|topic| partition_rows(topic)).collect(),
    })
}

fn broker_row(broker: &Broker) -> BrokerRow {
    let state = match broker.state {
        BrokerState::Active => "active",
        BrokerState::Starting => "starting",
        BrokerState::Fenced => "fenced",
        BrokerState::ShuttingDown => "stopping",
    };
    let addresses: Vec<_> = broker.listeners.iter().map(|(name, address)| format!("{name}://{address}")).collect();
    BrokerRow { id: broker.id.0, state, rack: broker.rack.clone(), addresses: addresses.join(",") }
}

fn partition_rows(topic: &Topic) -> impl Iterator<Item = PartitionRow> {
    let nodes = |nodes: &[NodeId]| list(nodes.iter().map(|node| node.0));
    topic.partitions_with_ids().map(move |(id, partition)| PartitionRow {
        topic: topic.name.clone(),
        topic_id: topic.id.0,
        index: id.index,
        leader: partition.leader.map(|leader| leader.0),
        leader_epoch: partition.leader_epoch.0,
        replicas: nodes(&partition.replicas),
        isr: nodes(&partition.isr),
        eligible: nodes(&partition.eligible),
        last_eligible: nodes(&partition.last_eligible),
    })
}
