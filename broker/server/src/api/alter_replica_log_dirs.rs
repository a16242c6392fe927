use std::collections::BTreeMap;
use std::path::Path;

use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_types::PartitionId;
use klamm_wire::ErrorCode;
use klamm_wire::messages::alter_replica_log_dirs::{
    AlterReplicaLogDirPartitionResult, AlterReplicaLogDirTopicResult, AlterReplicaLogDirsRequest,
    AlterReplicaLogDirsResponse,
};

use super::Call;
use crate::partitions::RelocationError;

pub async fn handle(call: Call, request: AlterReplicaLogDirsRequest) -> AlterReplicaLogDirsResponse {
    let (allowed, image) = (call.check(Alter, Resource::Cluster), call.node.image());
    // Of two directories for one partition, the last counts.
    let mut wanted = BTreeMap::<&str, BTreeMap<i32, &Path>>::new();
    for dir in &request.dirs {
        for topic in dir.topics.iter().filter(|topic| !topic.partitions.is_empty()) {
            wanted
                .entry(&topic.name)
                .or_default()
                .extend(topic.partitions.iter().map(|&it| (it, Path::new(&dir.path))));
        }
    }
    let alter_topic = |(name, paths): (&str, BTreeMap<i32, &Path>)| {
        let alter = |(index, path)| {
            let id = image.topic(name).map(|topic| PartitionId { topic: topic.id, index });
            let id = id.filter(|&id| image.partition(id).is_some()).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION);
            let outcome = allowed.and(id).and_then(|id| call.node.partitions.relocate(id, path).map_err(code));
            let error_code = outcome.err().unwrap_or(ErrorCode::NONE);
            AlterReplicaLogDirPartitionResult { partition_index: index, error_code }
        };
        AlterReplicaLogDirTopicResult {
            topic_name: name.to_owned(),
            partitions: paths.into_iter().map(alter).collect(),
        }
    };
    AlterReplicaLogDirsResponse { results: wanted.into_iter().map(alter_topic).collect(), ..Default::default() }
}

fn code(error: RelocationError) -> ErrorCode {
    match error {
        RelocationError::UnknownDir => ErrorCode::LOG_DIR_NOT_FOUND,
        RelocationError::Offline => ErrorCode::KAFKA_STORAGE_ERROR,
        // kafka-reassign-partitions asks again on this, until the replica that it has just added is there.
        RelocationError::NoReplica => ErrorCode::REPLICA_NOT_AVAILABLE,
    }
}
