use std::collections::{BTreeMap, BTreeSet};

use klamm_auth::Operation::Read;
use klamm_log::ProducerReport;
use klamm_metadata::check_topic_name;
use klamm_wire::ErrorCode;
use klamm_wire::messages::describe_producers::{
    DescribeProducersRequest, DescribeProducersResponse, PartitionResponse, ProducerState, TopicResponse,
};

use super::Call;
use super::partition_lookup::replica;

/// Any replica answers, so that a tool can compare them.
pub async fn handle(call: Call, request: DescribeProducersRequest) -> DescribeProducersResponse {
    let image = call.node.image();
    // A partition's producers are listed once, or a short request could repeat them into a response of any size.
    let mut seen = BTreeMap::<&str, BTreeSet<i32>>::new();
    let topics = request.topics.iter().map(|wanted| {
        let topic = match check_topic_name(&wanted.name) {
            Ok(()) => call.topic(Read, &image, &wanted.name),
            Err(_) => Err(ErrorCode::INVALID_TOPIC_EXCEPTION),
        };
        let seen = seen.entry(&wanted.name).or_default();
        let indexes = wanted.partition_indexes.iter().filter(|&&index| seen.insert(index));
        let partitions = indexes.map(|&partition_index| {
            let known = replica(&call, topic, partition_index)
                .and_then(|partition| partition.producers().ok_or(ErrorCode::NOT_LEADER_OR_FOLLOWER));
            PartitionResponse {
                partition_index,
                error_code: known.as_ref().err().copied().unwrap_or_default(),
                error_message: None,
                active_producers: known.into_iter().flatten().map(describe).collect(),
            }
        });
        TopicResponse { name: wanted.name.clone(), partitions: partitions.collect() }
    });
    DescribeProducersResponse { topics: topics.collect(), ..Default::default() }
}

fn describe(report: ProducerReport) -> ProducerState {
    ProducerState {
        producer_id: report.producer.id,
        producer_epoch: report.producer.epoch.into(),
        last_sequence: report.last_sequence.unwrap_or(-1),
        last_timestamp: report.last_seen.0,
        coordinator_epoch: report.coordinator.map_or(-1, |epoch| epoch.0),
        current_txn_start_offset: report.open_since.map_or(-1, |offset| offset.0),
    }
}
