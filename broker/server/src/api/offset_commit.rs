use std::collections::BTreeMap;

use klamm_auth::Operation::Read;
use klamm_auth::Resource;
use klamm_coordinator::{Commit, CommittedOffset, Identity, TopicPartition};
use klamm_metadata::Image;
use klamm_types::{Offset, Timestamp};
use klamm_wire::ErrorCode;
use klamm_wire::messages::offset_commit::{
    OffsetCommitRequest, OffsetCommitRequestTopic, OffsetCommitResponse, OffsetCommitResponsePartition,
    OffsetCommitResponseTopic,
};

use super::Call;
use super::partition_lookup::{FoundTopic, epoch};

pub async fn handle(call: Call, request: OffsetCommitRequest) -> OffsetCommitResponse {
    let image = call.node.image();
    let permitted = call.check(Read, Resource::Group(&request.group_id));
    let committed_at = call.node.env.wall_clock();
    let retention_ms = Some(request.retention_time_ms).filter(|ms| *ms != -1);
    let expires_at = retention_ms.map(|ms| Timestamp(committed_at.0.saturating_add(ms)));

    let mut offsets = BTreeMap::new();
    let mut topics = Vec::new();
    for topic in request.topics {
        let found = permitted.and_then(|()| find(&call, &image, &topic));
        let partitions = topic.partitions.into_iter().map(|partition| {
            let partition_index = partition.partition_index;
            let metadata = partition.committed_metadata.unwrap_or_default();
            let checked = check(&call, found, partition_index, &metadata).map(|topic| {
                let offset = CommittedOffset {
                    topic_id: topic.id,
                    offset: Offset(partition.committed_offset),
                    leader_epoch: epoch(partition.committed_leader_epoch),
                    metadata,
                    committed_at,
                    expires_at,
                };
                offsets.insert(TopicPartition { topic: topic.name.clone(), index: partition_index }, offset);
            });
            OffsetCommitResponsePartition { partition_index, error_code: checked.err().unwrap_or_default() }
        });
        let partitions = partitions.collect();
        topics.push(OffsetCommitResponseTopic { name: topic.name, topic_id: topic.topic_id, partitions });
    }

    if permitted.is_err() {
        return OffsetCommitResponse { topics, ..Default::default() };
    }

    let commit = Commit {
        group: &request.group_id,
        member: Identity { member: &request.member_id, instance: request.group_instance_id.as_deref() },
        generation: Some(request.generation_id_or_member_epoch).filter(|generation| *generation >= 0),
        offsets,
    };
    let pending = call.node.groups.submit(commit.group, |shard, ticket, now| match call.version {
        ..9 => shard.commit_without_epochs(ticket, commit, now),
        _ => shard.commit(ticket, commit, now),
    });
    let stored = match pending.reply().await.code() {
        ErrorCode::GROUP_ID_NOT_FOUND if call.version < 9 => ErrorCode::ILLEGAL_GENERATION,
        code => code,
    };
    // A node that is still starting knows no topics, and must send the client on instead of denying them.
    let is_misdirected = stored == ErrorCode::NOT_COORDINATOR;
    for partition in topics.iter_mut().flat_map(|topic| &mut topic.partitions) {
        let is_refused = partition.error_code == ErrorCode::TOPIC_AUTHORIZATION_FAILED;
        if (is_misdirected && !is_refused) || !partition.error_code.is_error() {
            partition.error_code = stored;
        }
    }
    OffsetCommitResponse { topics, ..Default::default() }
}

fn find<'a>(call: &Call, image: &'a Image, topic: &OffsetCommitRequestTopic) -> FoundTopic<'a> {
    match call.version {
        ..10 => call.topic(Read, image, &topic.name),
        _ => call.topic_by_id(Read, image, topic.topic_id),
    }
}

pub(super) fn check<'a>(call: &Call, topic: FoundTopic<'a>, index: i32, metadata: &str) -> FoundTopic<'a> {
    let topic = topic?;
    topic.partition(index).ok_or(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)?;
    // Kafka counts the characters of a Java string, whatever the setting's name says.
    if metadata.encode_utf16().count() > call.node.config.groups.metadata_max_bytes {
        return Err(ErrorCode::OFFSET_METADATA_TOO_LARGE);
    }
    Ok(topic)
}
