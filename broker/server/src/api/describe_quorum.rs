use std::time::Duration;

use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_types::{Address, Timestamp, Uuid};
use klamm_wire::ErrorCode;
use klamm_wire::messages::describe_quorum::{
    DescribeQuorumRequest, DescribeQuorumResponse, Listener, Node, ReplicaState, ResponsePartitionData,
    ResponseTopicData,
};

use super::Call;
use crate::config::Config;
use crate::control::{METADATA_LOG, MemberReport, QuorumReport};

const PATIENCE: Duration = Duration::from_secs(5);

pub async fn handle(call: Call, request: DescribeQuorumRequest) -> DescribeQuorumResponse {
    if let Err(error_code) = call.check(Describe, Resource::Cluster) {
        return DescribeQuorumResponse { error_code, ..Default::default() };
    }
    let report = match call.node.control.describe_quorum(PATIENCE).await {
        Ok(report) => report,
        Err(error) => {
            let (error_code, error_message) = (ErrorCode::REQUEST_TIMED_OUT, Some(error.to_string()));
            return DescribeQuorumResponse { error_code, error_message, ..Default::default() };
        }
    };
    // Described once, however often a request names it.
    let mut log = Some(describe_log(&report, call.node.env.wall_clock()));
    let topics = request.topics.into_iter().map(|topic| {
        let is_log = topic.topic_name == METADATA_LOG;
        let partitions = topic.partitions.iter().map(|partition| {
            let index = partition.partition_index;
            log.take_if(|_| is_log && index == 0).unwrap_or_else(|| unknown(index))
        });
        ResponseTopicData { partitions: partitions.collect(), topic_name: topic.topic_name }
    });
    let topics = topics.collect();
    let voters = report.members.iter().filter(|member| member.is_voter && log.is_none());
    DescribeQuorumResponse {
        topics,
        nodes: voters.map(|voter| describe_node(voter, &call.node.config)).collect(),
        ..Default::default()
    }
}

fn unknown(partition_index: i32) -> ResponsePartitionData {
    let error_code = ErrorCode::UNKNOWN_TOPIC_OR_PARTITION;
    ResponsePartitionData { partition_index, error_code, ..Default::default() }
}

/// Entries count from 1 and Kafka's offsets from 0, so an entry's index is the offset after it.
fn describe_log(report: &QuorumReport, now: Timestamp) -> ResponsePartitionData {
    let time = |age: Option<u64>| age.map_or(-1, |age| now.0.saturating_sub_unsigned(age));
    let states = |voting: bool| {
        let members = report.members.iter().filter(|member| member.is_voter == voting);
        let states = members.map(|member| ReplicaState {
            replica_id: member.node,
            replica_directory_id: Uuid::from_slice(&member.dir).unwrap_or_default(),
            log_end_offset: if member.matched == 0 { -1 } else { member.matched as i64 },
            last_fetch_timestamp: time(member.heard_ms_ago),
            last_caught_up_timestamp: time(member.caught_up_ms_ago),
        });
        states.collect()
    };
    ResponsePartitionData {
        leader_id: report.leader,
        leader_epoch: i32::try_from(report.term).unwrap_or(i32::MAX),
        high_watermark: report.commit_index as i64,
        current_voters: states(true),
        observers: states(false),
        ..Default::default()
    }
}

fn describe_node(voter: &MemberReport, config: &Config) -> Node {
    let names = config.properties.get("controller.listener.names");
    let name = names.and_then(|names| names.split(',').next()).map_or("CONTROLLER", str::trim);
    let address = voter.address.as_ref().and_then(|text| text.parse().ok());
    let listener = address.map(|Address { host, port }| Listener { name: name.to_uppercase(), host, port });
    Node { node_id: voter.node, listeners: listener.into_iter().collect() }
}
