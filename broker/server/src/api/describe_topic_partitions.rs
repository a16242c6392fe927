use std::collections::BTreeSet;

use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_metadata::Partition;
use klamm_wire::ErrorCode;
use klamm_wire::messages::describe_topic_partitions::{
    Cursor, DescribeTopicPartitionsRequest, DescribeTopicPartitionsResponse,
    DescribeTopicPartitionsResponsePartition as DescribedPartition,
    DescribeTopicPartitionsResponseTopic as DescribedTopic,
};

use super::Call;
use crate::admin::ids;
use crate::admin::view::{View, missing_topic};

const MAX_PAGE: i32 = 2000;

pub async fn handle(call: Call, request: DescribeTopicPartitionsRequest) -> DescribeTopicPartitionsResponse {
    let view = View::of(&call);
    let mut names: BTreeSet<_> = request.topics.iter().map(|topic| topic.name.as_str()).collect();
    let mut response = DescribeTopicPartitionsResponse::default();
    if let Some(cursor) = &request.cursor
        && (cursor.partition_index < 0 || !(names.is_empty() || names.contains(cursor.topic_name.as_str())))
    {
        response.topics = names.into_iter().map(|name| refused(name, ErrorCode::INVALID_REQUEST)).collect();
        return response;
    }
    if names.is_empty() {
        names.extend(view.topics().map(|topic| topic.name.as_str()));
    }
    let Cursor { topic_name: first_topic, partition_index: first_index } = request.cursor.unwrap_or_default();
    let mut room = request.response_partition_limit.clamp(1, MAX_PAGE) as usize;
    for name in names.into_iter().skip_while(|name| *name < first_topic.as_str()) {
        let operations = || call.operations(Resource::Topic(name));
        let topic = match call.topic(Describe, &view.image, name) {
            Err(code @ ErrorCode::TOPIC_AUTHORIZATION_FAILED) => {
                response.topics.push(refused(name, code));
                continue;
            }
            _ if room == 0 => {
                response.next_cursor = Some(Cursor { topic_name: name.to_owned(), partition_index: 0 });
                break;
            }
            Ok(topic) => topic,
            Err(_) => {
                let missing = refused(name, missing_topic(name));
                response.topics.push(DescribedTopic { topic_authorized_operations: operations(), ..missing });
                continue;
            }
        };
        let mut rest = topic.partitions_with_ids().skip(if name == first_topic { first_index as usize } else { 0 });
        let page = rest.by_ref().take(room).map(|(id, partition)| describe(&view, id.index, partition));
        let partitions: Vec<_> = page.collect();
        room -= partitions.len();
        response.topics.push(DescribedTopic {
            error_code: ErrorCode::NONE,
            name: Some(name.to_owned()),
            topic_id: topic.id.0,
            is_internal: topic.is_internal(),
            partitions,
            topic_authorized_operations: operations(),
        });
        if let Some((next, _)) = rest.next() {
            response.next_cursor = Some(Cursor { topic_name: name.to_owned(), partition_index: next.index });
            break;
        }
    }
    response
}

fn refused(name: &str, error_code: ErrorCode) -> DescribedTopic {
    DescribedTopic { error_code, name: Some(name.to_owned()), ..Default::default() }
}

fn describe(view: &View, partition_index: i32, partition: &Partition) -> DescribedPartition {
    DescribedPartition {
        error_code: ErrorCode::NONE,
        partition_index,
        leader_id: view.leader_id(partition),
        leader_epoch: partition.leader_epoch.0,
        replica_nodes: ids(&partition.replicas),
        isr_nodes: ids(&partition.isr),
        eligible_leader_replicas: Some(ids(&partition.eligible)),
        last_known_elr: Some(ids(&partition.last_eligible)),
        offline_replicas: view.offline_replicas(partition),
    }
}
