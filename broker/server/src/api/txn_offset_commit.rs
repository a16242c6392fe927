use klamm_auth::Operation::{Read, Write};
use klamm_auth::Resource;
use klamm_coordinator::{Commit, CommittedOffset, Identity, TopicPartition};
use klamm_types::{Offset, Producer};
use klamm_wire::ErrorCode;
use klamm_wire::messages::txn_offset_commit::{
    TxnOffsetCommitRequest, TxnOffsetCommitResponse, TxnOffsetCommitResponsePartition, TxnOffsetCommitResponseTopic,
};

use super::Call;
use super::offset_commit::check;
use super::partition_lookup::epoch;
use crate::partitions::Claim;

const FIRST_WITH_ABORTABLE: i16 = 4;
const FIRST_THAT_ADDS: i16 = 5;

pub async fn handle(call: Call, request: TxnOffsetCommitRequest) -> TxnOffsetCommitResponse {
    let (image, committed_at) = (call.node.image(), call.node.env.wall_clock());
    let permitted = call
        .check(Write, Resource::TransactionalId(&request.transactional_id))
        .and_then(|()| call.check(Read, Resource::Group(&request.group_id)));

    let (mut offsets, mut topics) = (Vec::new(), Vec::new());
    for topic in request.topics {
        let found = permitted.and_then(|()| call.topic(Read, &image, &topic.name));
        let partitions = topic.partitions.into_iter().map(|partition| {
            let (partition_index, metadata) =
                (partition.partition_index, partition.committed_metadata.unwrap_or_default());
            let checked = check(&call, found, partition_index, &metadata).map(|topic| {
                let (offset, leader_epoch) =
                    (Offset(partition.committed_offset), epoch(partition.committed_leader_epoch));
                let offset = CommittedOffset {
                    topic_id: topic.id,
                    offset,
                    leader_epoch,
                    metadata,
                    committed_at,
                    expires_at: None,
                };
                offsets.push((topics.len(), partition_index, offset));
            });
            TxnOffsetCommitResponsePartition { partition_index, error_code: checked.err().unwrap_or_default() }
        });
        let partitions = partitions.collect();
        topics.push(TxnOffsetCommitResponseTopic { partitions, name: topic.name });
    }
    if offsets.is_empty() {
        return TxnOffsetCommitResponse { topics, ..Default::default() };
    }

    let group = &request.group_id;
    let commit = || Commit {
        group,
        member: Identity { member: &request.member_id, instance: request.group_instance_id.as_deref() },
        generation: Some(request.generation_id).filter(|generation| *generation >= 0),
        offsets: (offsets.iter().cloned())
            .map(|(place, index, offset)| (TopicPartition { topic: topics[place].name.clone(), index }, offset))
            .collect(),
    };
    let claim = Claim { id: request.transactional_id, adds: call.version >= FIRST_THAT_ADDS };
    let producer = Producer { id: request.producer_id, epoch: request.producer_epoch };
    let stored =
        match call.node.transactions.commit_offsets(&claim, producer, group, commit).await.err().unwrap_or_default() {
            ErrorCode::TRANSACTION_ABORTABLE if call.version < FIRST_WITH_ABORTABLE => ErrorCode::INVALID_TXN_STATE,
            // Java clients before 2.0, which sent these versions, take it for fatal.
            ErrorCode::COORDINATOR_LOAD_IN_PROGRESS if call.version < 2 => ErrorCode::COORDINATOR_NOT_AVAILABLE,
            code => code,
        };
    let partitions = topics.iter_mut().flat_map(|topic| &mut topic.partitions);
    partitions.filter(|partition| !partition.error_code.is_error()).for_each(|partition| partition.error_code = stored);
    TxnOffsetCommitResponse { topics, ..Default::default() }
}
