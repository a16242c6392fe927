use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_metadata::Topic;
use klamm_wire::messages::list_partition_reassignments::{
    ListPartitionReassignmentsRequest, ListPartitionReassignmentsResponse, OngoingPartitionReassignment,
    OngoingTopicReassignment,
};

use super::Call;
use crate::admin::ids;

pub async fn handle(call: Call, request: ListPartitionReassignmentsRequest) -> ListPartitionReassignmentsResponse {
    if let Err(error_code) = call.check(Describe, Resource::Cluster) {
        return ListPartitionReassignmentsResponse { error_code, error_message: None, ..Default::default() };
    }
    let image = call.node.image();
    let topics = match request.topics {
        None => image.topics().filter_map(|topic| moves(topic, 0..topic.partitions.len() as i32)).collect(),
        Some(asked) => asked.into_iter().filter_map(|it| moves(image.topic(&it.name)?, it.partition_indexes)).collect(),
    };
    ListPartitionReassignmentsResponse { topics, error_message: None, ..Default::default() }
}

fn moves(topic: &Topic, indexes: impl IntoIterator<Item = i32>) -> Option<OngoingTopicReassignment> {
    let moving = |partition_index| {
        let partition = topic.partition(partition_index).filter(|partition| partition.reassignment.is_some())?;
        Some(OngoingPartitionReassignment {
            partition_index,
            replicas: ids(&partition.replicas),
            adding_replicas: ids(&partition.adding()),
            removing_replicas: ids(&partition.removing()),
        })
    };
    let partitions: Vec<_> = indexes.into_iter().filter_map(moving).collect();
    (!partitions.is_empty()).then(|| OngoingTopicReassignment { name: topic.name.clone(), partitions })
}
