use std::collections::BTreeSet;

use klamm_auth::Operation::{Delete, Read};
use klamm_auth::Resource;
use klamm_coordinator::TopicPartition;
use klamm_wire::ErrorCode;
use klamm_wire::messages::offset_delete::{
    OffsetDeleteRequest, OffsetDeleteResponse, OffsetDeleteResponsePartition, OffsetDeleteResponseTopic,
};

use super::Call;
use super::join_group::check_group;

pub async fn handle(call: Call, request: OffsetDeleteRequest) -> OffsetDeleteResponse {
    if let Err(error_code) = check_group(&call, Delete, &request.group_id) {
        return OffsetDeleteResponse { error_code, ..Default::default() };
    }
    let image = call.node.image();
    let find = |name: &str, index: i32| {
        let topic = image.topic(name).filter(|_| call.may(Read, Resource::Topic(name)))?;
        topic.partition(index).map(|_| TopicPartition { topic: topic.name.clone(), index })
    };
    let known = request
        .topics
        .iter()
        .flat_map(|topic| topic.partitions.iter().filter_map(|partition| find(&topic.name, partition.partition_index)));
    // One by one, since each repetition of a partition has a copy of its topic's name.
    let mut distinct = BTreeSet::new();
    distinct.extend(known);
    let known = Vec::from_iter(distinct);

    let mut subscribed = BTreeSet::new();
    let pending = call.node.groups.submit(&request.group_id, |shard, ticket, now| {
        subscribed = shard.delete_offsets(ticket, &request.group_id, &known, now);
    });
    let error_code = pending.reply().await.code();
    if error_code.is_error() {
        return OffsetDeleteResponse { error_code, ..Default::default() };
    }

    let topics = request.topics.into_iter().filter(|topic| !topic.partitions.is_empty()).map(|topic| {
        let refusal = call.check(Read, Resource::Topic(&topic.name)).err();
        let partitions = topic.partitions.iter().map(|partition| {
            let error_code = match find(&topic.name, partition.partition_index) {
                None => refusal.unwrap_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION),
                Some(id) if subscribed.contains(&id.topic) => ErrorCode::GROUP_SUBSCRIBED_TO_TOPIC,
                Some(_) => ErrorCode::NONE,
            };
            OffsetDeleteResponsePartition { partition_index: partition.partition_index, error_code }
        });
        OffsetDeleteResponseTopic { partitions: partitions.collect(), name: topic.name }
    });
    OffsetDeleteResponse { topics: topics.collect(), ..Default::default() }
}
