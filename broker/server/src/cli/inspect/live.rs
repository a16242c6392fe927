//! The cluster as a running broker describes it.

use klamm_client::{Admin, Error};
use klamm_types::Address;
use klamm_wire::messages::describe_quorum::{DescribeQuorumRequest, PartitionData, TopicData};
use klamm_wire::messages::describe_topic_partitions::DescribeTopicPartitionsRequest;

use super::report::{BrokerRow, MemberRow, PartitionRow, Report, list};
use crate::control::METADATA_LOG;

pub async fn report(address: &Address) -> anyhow::Result<Report> {
    ask(address).await.map_err(|error| anyhow::anyhow!("{error}"))
}

async fn ask(address: &Address) -> Result<Report, Error> {
    let mut admin = Admin::connect(address, None).await?;
    let cluster = admin.describe_cluster().await?;
    let (controller, members) = quorum(&mut admin).await?;
    let brokers = cluster.brokers.into_iter().map(|broker| BrokerRow {
        id: broker.id.0,
        state: if broker.fenced { "fenced" } else { "active" },
        rack: broker.rack,
        addresses: broker.address.to_string(),
    });
    Ok(Report {
        facts: vec![
            ("Source", format!("the broker at {address}")),
            ("Cluster", cluster.id),
            ("Controller", controller),
        ],
        members,
        brokers: brokers.collect(),
        partitions: partitions(&mut admin).await?,
    })
}

/// A cluster without a controller is the one most in need of inspection, so that is a finding and not an error.
async fn quorum(admin: &mut Admin) -> Result<(String, Vec<MemberRow>), Error> {
    let topic = TopicData { topic_name: METADATA_LOG.to_owned(), partitions: vec![PartitionData::default()] };
    let response = admin.send(DescribeQuorumRequest { topics: vec![topic] }).await?;
    let Some(log) = response.topics.into_iter().flat_map(|topic| topic.partitions).next() else {
        return Ok((format!("none ({})", response.error_code), Vec::new()));
    };
    let voters = log.current_voters.iter().map(|state| (state, true));
    let members = voters.chain(log.observers.iter().map(|state| (state, false)));
    let rows = members.map(|(state, is_voter)| MemberRow {
        node: state.replica_id,
        is_voter,
        dir: state.replica_directory_id,
    });
    Ok((format!("{} (term {})", log.leader_id, log.leader_epoch), rows.collect()))
}

async fn partitions(admin: &mut Admin) -> Result<Vec<PartitionRow>, Error> {
    let (mut rows, mut cursor) = (Vec::new(), None);
    loop {
        let page = admin.send(DescribeTopicPartitionsRequest { cursor, ..Default::default() }).await?;
        for topic in page.topics {
            rows.extend(topic.partitions.into_iter().map(|partition| PartitionRow {
                topic: topic.name.clone().unwrap_or_default(),
                topic_id: topic.topic_id,
                index: partition.partition_index,
                leader: (partition.leader_id >= 0).then_some(partition.leader_id),
                leader_epoch: partition.leader_epoch,
                replicas: list(partition.replica_nodes),
                isr: list(partition.isr_nodes),
                eligible: list(partition.eligible_leader_replicas.unwrap_or_default()),
                last_eligible: list(partition.last_known_elr.unwrap_or_default()),
            }));
        }
        cursor = page.next_cursor;
        if cursor.is_none() {
            return Ok(rows);
        }
    }
}
