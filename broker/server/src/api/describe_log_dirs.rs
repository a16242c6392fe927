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
    let wanted: Option<BTreeSet<_>> = request.topics.as_ref().map(|topics| {
        topics.iter().flat_map(|topic| topic.partitions.iter().map(|&index| (topic.topic.as_str(), index))).collect()
    });
    let mut response = DescribeLogDirsResponse::default();
    for path in &node.config.log_dirs {
        let mut result = DescribeLogDirsResult { log_dir: path.display().to_string(), ..Default::default() };
        let Some((space, stored)) = node.partitions.describe_dir(path).await else {
            response.results.push(DescribeLogDirsResult { error_code: ErrorCode::KAFKA_STORAGE_ERROR, ..result });
            continue;
        };
        (result.total_bytes, result.usable_bytes) = (space.total as i64, space.free as i64);
        result.is_cordoned = node.image().is_cordoned(node.config.node_id);
        let mut topics = BTreeMap::<String, Vec<_>>::new();
        for stats in stored {
            if wanted.as_ref().is_none_or(|wanted| wanted.contains(&(stats.topic.as_str(), stats.index))) {
                topics.entry(stats.topic).or_default().push(DescribeLogDirsPartition {
                    partition_index: stats.index,
                    partition_size: stats.size_bytes as i64,
                    // Kafka measures this from the replica's own high watermark, which never passes its log's end.
                    offset_lag: 0,
                    is_future_key: false,
                });
            }
        }
        result.topics =
            topics.into_iter().map(|(name, partitions)| DescribeLogDirsTopic { name, partitions }).collect();
        response.results.push(result);
    }
    response
}
