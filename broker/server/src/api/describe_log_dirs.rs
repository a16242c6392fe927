use std::collections::{BTreeMap, BTreeSet};

use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_wire::ErrorCode;
use klamm_wire::messages::describe_log_dirs::{
    DescribeLogDirsPartition, DescribeLogDirsRequest, DescribeLogDirsResponse, DescribeLogDirsResult,
    DescribeLogDirsTopic,
};

use super::Call;

pub async fn handle(call: Call, request: DescribeLogDirsRequest) -> DescribeLogDirsResponse {
    if let Err(error_code) = call.check(Describe, Resource::Cluster) {
        return DescribeLogDirsResponse { error_code, ..Default::default() };
    }
    let node = &call.node;
    let mut wanted = BTreeMap::<&str, BTreeSet<i32>>::new();
    for topic in request.topics.iter().flatten() {
        wanted.entry(&topic.topic).or_default().extend(&topic.partitions);
    }
    let mut response = DescribeLogDirsResponse::default();
    for path in &node.config.log_dirs {
        let mut result = DescribeLogDirsResult { log_dir: path.display().to_string(), ..Default::default() };
        let Some((space, stored)) = node.partitions.describe_dir(path).await else {
            response.results.push(DescribeLogDirsResult { error_code: ErrorCode::KAFKA_STORAGE_ERROR, ..result });
            continue;
        };
        (result.total_bytes, result.usable_bytes) = (space.total as i64, space.free as i64);
        result.is_cordoned = node.image().is_cordoned(node.config.node_id);
        // Kafka measures a replica's lag from its own high watermark, which never passes its log's end.
        let present = stored.into_iter().map(|it| (it.topic, entry(it.index, it.size_bytes, None)));
        let incoming = node.partitions.incoming(path).into_iter();
        let future = incoming.map(|it| (it.topic, entry(it.index, it.copied_bytes, Some(it.offset_lag))));
        let mut topics = BTreeMap::<String, Vec<_>>::new();
        for (topic, replica) in present.chain(future) {
            if request.topics.is_none()
                || wanted.get(topic.as_str()).is_some_and(|it| it.contains(&replica.partition_index))
            {
                topics.entry(topic).or_default().push(replica);
            }
        }
        result.topics =
            topics.into_iter().map(|(name, partitions)| DescribeLogDirsTopic { name, partitions }).collect();
        response.results.push(result);
    }
    response
}

/// Only a copy that is still being made has a lag.
fn entry(partition_index: i32, bytes: u64, lag: Option<i64>) -> DescribeLogDirsPartition {
    let (offset_lag, is_future_key) = (lag.unwrap_or(0), lag.is_some());
    DescribeLogDirsPartition { partition_index, partition_size: bytes as i64, offset_lag, is_future_key }
}
