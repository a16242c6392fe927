use std::collections::{BTreeMap, BTreeSet};

use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_coordinator::{CommittedOffset, TopicPartition};
use klamm_metadata::Image;
use klamm_types::TopicId;
use klamm_wire::ErrorCode;
use klamm_wire::messages::offset_fetch::{
    OffsetFetchRequest, OffsetFetchRequestTopic, OffsetFetchRequestTopics, OffsetFetchResponse,
    OffsetFetchResponseGroup, OffsetFetchResponsePartition, OffsetFetchResponsePartitions, OffsetFetchResponseTopic,
    OffsetFetchResponseTopics,
};

use super::Call;

/// A group's offsets, and the partitions for which the caller has to wait until a transaction has ended.
struct Offsets<'a> {
    committed: &'a BTreeMap<TopicPartition, CommittedOffset>,
    unstable: BTreeSet<&'a TopicPartition>,
}

pub async fn handle(call: Call, request: OffsetFetchRequest) -> OffsetFetchResponse {
    if call.version < 8 {
        return fetch_one_group(&call, request);
    }
    // A group or a stored offset is answered once, or a short request could repeat it into a response of any size.
    let mut seen = BTreeSet::new();
    let groups = request.groups.iter().filter(|group| seen.insert(&group.group_id)).map(|group| {
        let asker = (group.group_id.as_str(), group.member_id.as_deref(), group.member_epoch);
        let (topics, error_code) = match fetch(&call, asker, group.topics.as_deref(), request.require_stable) {
            Ok(topics) => (topics, ErrorCode::NONE),
            Err(code) => (Vec::new(), code),
        };
        OffsetFetchResponseGroup { group_id: group.group_id.clone(), topics, error_code }
    });
    OffsetFetchResponse { groups: groups.collect(), ..Default::default() }
}

fn fetch_one_group(call: &Call, request: OffsetFetchRequest) -> OffsetFetchResponse {
    let wanted = |OffsetFetchRequestTopic { name, partition_indexes }| OffsetFetchRequestTopics {
        name,
        partition_indexes,
        ..Default::default()
    };
    let wanted: Option<Vec<_>> = request.topics.map(|topics| topics.into_iter().map(wanted).collect());
    let (topics, error_code) =
        match fetch(call, (&request.group_id, None, -1), wanted.as_deref(), request.require_stable) {
            Ok(topics) => (topics, ErrorCode::NONE),
            // Version 1 has no code of its own, and a client that saw "no offset" would reset its position.
            Err(code) if call.version < 2 => (
                wanted.iter().flatten().map(|topic| answer(topic, |index| Some(position(index, None, code)))).collect(),
                code,
            ),
            Err(code) => (Vec::new(), code),
        };
    let partition = |found: OffsetFetchResponsePartitions| OffsetFetchResponsePartition {
        partition_index: found.partition_index,
        committed_offset: found.committed_offset,
        committed_leader_epoch: found.committed_leader_epoch,
        metadata: found.metadata,
        error_code: found.error_code,
    };
    let topics = topics.into_iter().map(|topic| OffsetFetchResponseTopic {
        name: topic.name,
        partitions: topic.partitions.into_iter().map(partition).collect(),
    });
    OffsetFetchResponse { topics: topics.collect(), error_code, ..Default::default() }
}

fn fetch(
    call: &Call,
    (group, member, member_epoch): (&str, Option<&str>, i32),
    wanted: Option<&[OffsetFetchRequestTopics]>,
    require_stable: bool,
) -> Result<Vec<OffsetFetchResponseTopics>, ErrorCode> {
    call.check(Describe, Resource::Group(group))?;
    call.node.groups.with_shard(group, |shard, _| {
        shard.admit_fetch(group, member, member_epoch)?;
        let unstable = if require_stable { shard.unstable(group) } else { BTreeSet::new() };
        // Taken under the lock, so that it knows the topic of every offset.
        let (image, offsets) = (call.node.image(), Offsets { committed: shard.offsets(group), unstable });
        Ok(match wanted {
            Some(topics) => look_up(call, &image, &offsets, topics),
            None => list(call, &image, &offsets),
        })
    })?
}

fn look_up(
    call: &Call,
    image: &Image,
    offsets: &Offsets<'_>,
    wanted: &[OffsetFetchRequestTopics],
) -> Vec<OffsetFetchResponseTopics> {
    let mut seen = BTreeSet::new();
    let topics = wanted.iter().map(|wanted| {
        let topic = match call.version {
            ..10 => call.topic(Describe, image, &wanted.name),
            _ => call.topic_by_id(Describe, image, wanted.topic_id),
        };
        answer(wanted, |index| {
            let topic = match topic {
                Ok(topic) => topic,
                Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION) => return Some(position(index, None, ErrorCode::NONE)),
                Err(code) => return Some(position(index, None, code)),
            };
            let id = TopicPartition { topic: topic.name.clone(), index };
            if offsets.unstable.contains(&id) {
                return Some(position(index, None, ErrorCode::UNSTABLE_OFFSET_COMMIT));
            }
            let committed = offsets.committed.get(&id).filter(|committed| committed.topic_id == topic.id);
            (committed.is_none() || seen.insert(id)).then(|| position(index, committed, ErrorCode::NONE))
        })
    });
    topics.collect()
}

/// Leaves out the offsets of topics that are deleted, or hidden from the caller.
fn list(call: &Call, image: &Image, offsets: &Offsets<'_>) -> Vec<OffsetFetchResponseTopics> {
    let mut by_topic = BTreeMap::<TopicId, Vec<_>>::new();
    for (id, offset) in offsets.committed {
        by_topic.entry(offset.topic_id).or_default().push(match offsets.unstable.contains(id) {
            true => position(id.index, None, ErrorCode::UNSTABLE_OFFSET_COMMIT),
            false => position(id.index, Some(offset), ErrorCode::NONE),
        });
    }
    let topics = by_topic.into_iter().filter_map(|(id, partitions)| {
        let topic = image.topic_by_id(id).filter(|topic| call.may(Describe, Resource::Topic(&topic.name)))?;
        Some(OffsetFetchResponseTopics { name: topic.name.clone(), topic_id: id.0, partitions })
    });
    topics.collect()
}

fn answer(
    wanted: &OffsetFetchRequestTopics,
    partition: impl FnMut(i32) -> Option<OffsetFetchResponsePartitions>,
) -> OffsetFetchResponseTopics {
    let partitions = wanted.partition_indexes.iter().copied().filter_map(partition).collect();
    OffsetFetchResponseTopics { name: wanted.name.clone(), topic_id: wanted.topic_id, partitions }
}

fn position(index: i32, committed: Option<&CommittedOffset>, error_code: ErrorCode) -> OffsetFetchResponsePartitions {
    OffsetFetchResponsePartitions {
        partition_index: index,
        committed_offset: committed.map_or(-1, |committed| committed.offset.0),
        committed_leader_epoch: committed.and_then(|committed| committed.leader_epoch).map_or(-1, |epoch| epoch.0),
        metadata: Some(committed.map_or_else(String::new, |committed| committed.metadata.clone())),
        error_code,
    }
}
