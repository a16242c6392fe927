//! Puts what a survey found into a response.

use std::sync::Arc;

use bytes::Bytes;
use klamm_log::{Aborted, Slice};
use klamm_wire::messages::fetch::{
    AbortedTransaction, EpochEndOffset, FetchResponse, FetchableTopicResponse, LeaderIdAndEpoch, NodeEndpoint,
    PartitionData,
};
use klamm_wire::{ErrorCode, Records};

use super::survey::Survey;
use crate::api::Call;
use crate::api::partition_lookup::{self, Hints};
use crate::fetch_sessions::Interests;
use crate::net::holdings::FREE_BYTES;
use crate::net::loans::Loan;
use crate::net::output::Part;
use crate::partitions::{self, Content, Fetched, Isolation, Partition, ReadError};

const FIRST_WITH_STORAGE_ERROR: i16 = 6;
const FIRST_WITH_ZSTD: i16 = 10;
const FIRST_WITH_HINTS: i16 = 16;
/// Below this, a copy costs less than a system call and a packet of its own.
const SEND_FILE_FROM: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    All,
    /// Leaves out the partitions about which the client knows all there is.
    Changes,
}

/// Returns the records too, for which it leaves gaps in the response.
pub async fn respond(
    call: &Call,
    interests: &mut Interests,
    survey: Survey<'_>,
    scope: Scope,
) -> (FetchResponse, Vec<Part>) {
    let (image, mut hints) = (call.node.image(), Hints::default());
    let (mut response, mut records) = (FetchResponse::default(), Vec::new());
    // Without memory for copies, all is sent from the files. Holding more would get other consumers closed.
    let sizes = survey.outcomes.values().flatten().map(|(_, fetched)| fetched.size());
    let copied: usize = sizes.filter(|&size| size < SEND_FILE_FROM).sum();
    let loan = (copied > FREE_BYTES).then(|| call.node.copies.take(copied)).flatten();
    let copy_below = if copied <= FREE_BYTES || loan.is_some() { SEND_FILE_FROM } else { 0 };
    let mut last_topic = None;
    for (place, outcome) in survey.outcomes {
        let fetched = outcome.as_ref().ok().map(|(_, fetched)| fetched);
        let marks = fetched.map(|fetched| (fetched.log_start, fetched.high_watermark));
        let is_known = std::mem::replace(&mut interests.get(place).told, marks) == marks;
        match fetched.map(|fetched| &fetched.content) {
            Some(Content::Nothing) if is_known && scope == Scope::Changes => continue,
            Some(Content::Records(_)) => interests.send_to_back(place),
            _ => {}
        }
        let interest = interests.get(place);
        let (topic, index) = (&interest.topic, interest.asked.partition);
        let described = match outcome {
            Ok((partition, fetched)) => describe(call, &partition, fetched, survey.isolation, copy_below).await,
            Err(code) => Err(code),
        };
        let (data, part) = described.unwrap_or_else(|code| {
            interest.told = None;
            let found = partition_lookup::by_name_or_id(call, &image, &topic.name, topic.id);
            found.into_iter().for_each(|topic| call.node.partitions.traffic().note_read_error(topic.id, code));
            let leader = (call.version >= FIRST_WITH_HINTS).then(|| hints.leader(call, found, index, code));
            (failure(call, code, leader.flatten()), None)
        });
        records.extend(part);
        let data = PartitionData { partition_index: index, ..data };
        match response.responses.last_mut() {
            Some(last) if last_topic.as_ref().is_some_and(|it| Arc::ptr_eq(it, topic)) => last.partitions.push(data),
            _ => {
                last_topic = Some(topic.clone());
                let (topic, topic_id) = (topic.name.clone(), topic.id);
                response.responses.push(FetchableTopicResponse { topic, topic_id, partitions: vec![data] });
            }
        }
    }
    response.node_endpoints = hints.endpoints(|node_id, host, port, rack| NodeEndpoint { node_id, host, port, rack });
    let last_copy = records.iter_mut().rfind(|part| matches!(part, Part::Bytes(_)));
    if let (Some(Part::Bytes(bytes)), Some(loan)) = (last_copy, loan) {
        *bytes = Bytes::from_owner(LastCopy { bytes: std::mem::take(bytes), _loan: loan });
    }
    (response, records)
}

/// Pays an answer's loan back once it is sent.
struct LastCopy {
    bytes: Bytes,
    _loan: Loan,
}

impl AsRef<[u8]> for LastCopy {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// With no records, and not with null ones, which librdkafka cannot parse.
fn empty() -> PartitionData {
    PartitionData { aborted_transactions: None, records: Records::Bytes(Default::default()), ..Default::default() }
}

fn failure(call: &Call, code: ErrorCode, leader: Option<(i32, i32)>) -> PartitionData {
    let error_code = match code {
        ErrorCode::KAFKA_STORAGE_ERROR if call.version < FIRST_WITH_STORAGE_ERROR => ErrorCode::NOT_LEADER_OR_FOLLOWER,
        code => code,
    };
    let current_leader = leader.map(|(leader_id, leader_epoch)| LeaderIdAndEpoch { leader_id, leader_epoch });
    let is_unknown = matches!(
        code,
        ErrorCode::UNKNOWN_TOPIC_OR_PARTITION | ErrorCode::UNKNOWN_TOPIC_ID | ErrorCode::TOPIC_AUTHORIZATION_FAILED
    );
    PartitionData {
        error_code,
        high_watermark: -1,
        // As Kafka has it.
        aborted_transactions: is_unknown.then(Vec::new),
        current_leader: current_leader.unwrap_or_default(),
        ..empty()
    }
}

async fn describe(
    call: &Call,
    partition: &Arc<Partition>,
    fetched: Fetched,
    isolation: Isolation,
    copy_below: usize,
) -> Result<(PartitionData, Option<Part>), ErrorCode> {
    let was_read = matches!(fetched.content, Content::Nothing | Content::Records(_));
    let mut data = PartitionData {
        high_watermark: fetched.high_watermark.0,
        last_stable_offset: fetched.last_stable.0,
        log_start_offset: fetched.log_start.0,
        aborted_transactions: (was_read && isolation == Isolation::Committed).then(Vec::new),
        ..empty()
    };
    match fetched.content {
        Content::Nothing => {}
        Content::Diverged(shared) => {
            data.diverging_epoch = EpochEndOffset { epoch: shared.epoch.0, end_offset: shared.end.0 };
        }
        Content::Nearer(follower) => data.preferred_read_replica = follower.0,
        Content::Records(records) => {
            let describe = |it: &Aborted| AbortedTransaction { producer_id: it.producer, first_offset: it.first.0 };
            if let Some(listed) = &mut data.aborted_transactions {
                listed.extend(records.aborted.iter().map(describe));
            }
            let part = load(call, partition, records, copy_below).await?;
            partition.count_fetched(part.size());
            data.records = Records::External(part.size());
            return Ok((data, Some(part)));
        }
    }
    Ok((data, None))
}

async fn load(
    call: &Call,
    partition: &Partition,
    records: partitions::Records,
    copy_below: usize,
) -> Result<Part, ErrorCode> {
    let lacks_zstd = call.version < FIRST_WITH_ZSTD;
    if records.slice.len >= copy_below {
        if lacks_zstd && partition.holds_zstd(records.slice.clone()).await.map_err(ReadError::code)? {
            return Err(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE);
        }
        partition.warm(&records.slice, records.is_recent).await.map_err(ReadError::code)?;
        let Slice { file, position, len, .. } = records.slice;
        return Ok(Part::File { file, position, len });
    }
    let batches = partition.read_slice(&records.slice, records.is_recent).await.map_err(ReadError::code)?;
    if lacks_zstd && klamm_log::holds_zstd(&batches) {
        return Err(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE);
    }
    Ok(Part::Bytes(batches))
}
