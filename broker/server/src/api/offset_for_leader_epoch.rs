use klamm_auth::Operation::{ClusterAction, Describe};
use klamm_auth::Resource;
use klamm_types::EpochEnd;
use klamm_wire::ErrorCode;
use klamm_wire::messages::offset_for_leader_epoch::{
    EpochEndOffset, OffsetForLeaderEpochRequest, OffsetForLeaderEpochResponse, OffsetForLeaderPartition,
    OffsetForLeaderTopicResult,
};

use super::Call;
use super::partition_lookup::{self, FoundTopic};

pub async fn handle(call: Call, request: OffsetForLeaderEpochRequest) -> OffsetForLeaderEpochResponse {
    let image = call.node.image();
    let is_node = call.may(ClusterAction, Resource::Cluster);
    let topics = request.topics.into_iter().map(|topic| {
        let found = match is_node {
            true => partition_lookup::by_name(&image, &topic.topic),
            false => call.topic(Describe, &image, &topic.topic),
        };
        let partitions = topic.partitions.iter().map(|asked| {
            let mut answer = EpochEndOffset { partition: asked.partition, ..Default::default() };
            match end_of_epoch(&call, found, asked) {
                Ok(Some(EpochEnd { epoch, end })) => (answer.leader_epoch, answer.end_offset) = (epoch.0, end.0),
                Ok(None) => {}
                Err(code) => answer.error_code = code,
            }
            answer
        });
        OffsetForLeaderTopicResult { partitions: partitions.collect(), topic: topic.topic }
    });
    OffsetForLeaderEpochResponse { topics: topics.collect(), ..Default::default() }
}

fn end_of_epoch(
    call: &Call,
    topic: FoundTopic<'_>,
    asked: &OffsetForLeaderPartition,
) -> Result<Option<EpochEnd>, ErrorCode> {
    let partition = partition_lookup::replica(call, topic, asked.partition)?;
    // Whoever names no epoch must still hear that this is not the leader.
    let epoch = partition_lookup::epoch(asked.leader_epoch);
    let end = partition.end_of_epoch(epoch.unwrap_or_default(), partition_lookup::epoch(asked.current_leader_epoch));
    Ok(epoch.and(end.map_err(|error| error.code())?))
}
