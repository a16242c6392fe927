use std::collections::BTreeMap;

use klamm_auth::Operation::Describe;
use klamm_types::Timestamp;
use klamm_wire::ErrorCode;
use klamm_wire::messages::list_offsets::{
    ListOffsetsPartition, ListOffsetsPartitionResponse, ListOffsetsRequest, ListOffsetsResponse,
    ListOffsetsTopicResponse,
};

use super::Call;
use super::partition_lookup::{self, FoundTopic};
use crate::partitions::{Isolation, Landmark, Located};

const FIRST_WITH_OFFSET_NOT_AVAILABLE: i16 = 5;

pub async fn handle(call: Call, request: ListOffsetsRequest) -> ListOffsetsResponse {
    let (image, isolation) = (call.node.image(), partition_lookup::isolation(request.isolation_level));
    // By topic first, or a long name would be compared anew for each of its partitions.
    let mut mentions = BTreeMap::<&str, BTreeMap<i32, usize>>::new();
    for topic in &request.topics {
        let counts = mentions.entry(&topic.name).or_default();
        topic.partitions.iter().for_each(|asked| *counts.entry(asked.partition_index).or_default() += 1);
    }
    let mut response = ListOffsetsResponse::default();
    for topic in request.topics.iter().filter(|topic| !topic.partitions.is_empty()) {
        let found = call.topic(Describe, &image, &topic.name);
        let mut partitions = Vec::with_capacity(topic.partitions.len());
        let unanswered = mentions.entry(&topic.name).or_default();
        for asked in &topic.partitions {
            let Some(times) = unanswered.remove(&asked.partition_index) else { continue };
            let mut answer =
                ListOffsetsPartitionResponse { partition_index: asked.partition_index, ..Default::default() };
            let outcome = if found.is_err_and(|code| code == ErrorCode::TOPIC_AUTHORIZATION_FAILED) {
                Err(ErrorCode::TOPIC_AUTHORIZATION_FAILED)
            } else if times > 1 {
                Err(ErrorCode::INVALID_REQUEST)
            } else {
                locate(&call, found, asked, isolation).await
            };
            match outcome {
                Ok(Some(Located { offset, timestamp, epoch })) => {
                    answer.offset = offset.0;
                    answer.timestamp = timestamp.map_or(-1, |timestamp| timestamp.0);
                    answer.leader_epoch = epoch.map_or(-1, |epoch| epoch.0);
                }
                Ok(None) => {}
                Err(ErrorCode::OFFSET_NOT_AVAILABLE) if call.version < FIRST_WITH_OFFSET_NOT_AVAILABLE => {
                    answer.error_code = ErrorCode::LEADER_NOT_AVAILABLE;
                }
                Err(code) => answer.error_code = code,
            }
            partitions.push(answer);
        }
        response.topics.push(ListOffsetsTopicResponse { name: topic.name.clone(), partitions });
    }
    response
}

async fn locate(
    call: &Call,
    topic: FoundTopic<'_>,
    asked: &ListOffsetsPartition,
    isolation: Isolation,
) -> Result<Option<Located>, ErrorCode> {
    let landmark = match (asked.timestamp, call.version) {
        (0.., _) => Landmark::Time(Timestamp(asked.timestamp)),
        (-1, _) => Landmark::Latest,
        // The earliest local offset is the earliest of all, since nothing is tiered.
        (-2, _) | (-4, 8..) => Landmark::Earliest,
        (-3, 7..) => Landmark::MaxTimestamp,
        (-5, 9..) | (-6, 11..) => Landmark::Tiered,
        _ => return Err(ErrorCode::UNSUPPORTED_VERSION),
    };
    let partition = partition_lookup::replica(call, topic, asked.partition_index)?;
    partition
        .locate(landmark, isolation, partition_lookup::epoch(asked.current_leader_epoch))
        .await
        .map_err(|error| error.code())
}
