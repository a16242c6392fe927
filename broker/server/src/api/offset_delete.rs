use std::collections::BTreeSet;

use klamm_types::PartitionId;
use klamm_wire::ErrorCode;
use klamm_wire::messages::offset_delete::{
    OffsetDeleteRequest, OffsetDeleteResponse, OffsetDeleteResponsePartition, OffsetDeleteResponseTopic,
};

use super::Call;

pub async fn handle(call: Call, request: OffsetDeleteRequest) -> OffsetDeleteResponse {
    let image = call.node.image();
    let find = |name: &str, index: i32| {
        let topic = image.topic(name)?;
        topic.partition(index).map(|_| PartitionId { topic: topic.id, index })
    };
    let known = request
        .topics
        .iter()
        .flat_map(|topic| topic.partitions.iter().filter_map(|partition| find(&topic.name, partition.partition_index)));
    let known: Vec<PartitionId> = known.collect();

    let mut subscribed = BTreeSet::new();
    let pending = call.node.groups.submit(&request.group_id, |shard, ticket, now| {
        let name_of = |id| image.topic_by_id(id).map(|topic| topic.name.as_str());
        subscribed = shard.delete_offsets(ticket, &request.group_id, &known, name_of, now);
    });
    let error_code = pending.reply().await.code();
    if error_code.is_error() {
        return OffsetDeleteResponse { error_code, ..Default::default() };
    }

    let topics = request.topics.into_iter().map(|topic| {
        let partitions = topic.partitions.iter().map(|partition| {
            let error_code = match find(&topic.name, partition.partition_index) {
                None => ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
                Some(id) if subscribed.contains(&id.topic) => ErrorCode::GROUP_SUBSCRIBED_TO_TOPIC,
                Some(_) => ErrorCode::NONE,
            };
            OffsetDeleteResponsePartition { partition_index: partition.partition_index, error_code }
        });
        OffsetDeleteResponseTopic { partitions: partitions.collect(), name: topic.name }
    });
    OffsetDeleteResponse { topics: topics.collect(), ..Default::default() }
}
