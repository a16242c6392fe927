use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use klamm_log::Slice;
use klamm_types::Offset;
use klamm_wire::messages::fetch::{
    EpochEndOffset, FetchPartition, FetchRequest, FetchResponse, FetchableTopicResponse, LeaderIdAndEpoch,
    NodeEndpoint, PartitionData,
};
use klamm_wire::{ErrorCode, Frame, Records, decode_request, encode_response};
use tokio::sync::Notify;
use tokio::time::timeout_at;

use super::dispatch::{Api, Incoming, Served};
use super::partition_lookup::{self, FoundTopic, Hints};
use super::{Call, Hangup, Reply};
use crate::net::output::Part;
use crate::partitions::{Fetched, Partition, ReadError, Wanted};

pub const API: Api = Api::of::<FetchRequest>(Served::ByBrokers, start);

const FIRST_WITH_STORAGE_ERROR: i16 = 6;
const FIRST_WITH_ZSTD: i16 = 10;
const READ_COMMITTED: i8 = 1;
/// Below this, a copy costs less than a system call and a packet of its own.
const SEND_FILE_FROM: usize = 16 << 10;

fn start(call: Call, incoming: Incoming) -> Result<Reply, Hangup> {
    let Incoming { correlation_id, body, at } = incoming;
    let request: FetchRequest = decode_request(body, call.version)?;
    let reply = async move {
        let (response, records) = fetch(&call, &request, at).await;
        splice(encode_response::<FetchRequest>(correlation_id, call.version, &response), records)
    };
    Ok(Reply::Other(reply.boxed()))
}

/// What one look at all the requested partitions found.
#[derive(Default)]
struct Round {
    /// One for each requested partition, in order.
    outcomes: Vec<Result<(Arc<Partition>, Fetched), ErrorCode>>,
    bytes: usize,
    /// Waiting would not improve the answer.
    is_final: bool,
}

async fn fetch(call: &Call, request: &FetchRequest, at: Instant) -> (FetchResponse, Vec<Part>) {
    // No session is ever granted, so every request names all its partitions.
    if request.session_epoch > 0 {
        return (FetchResponse { error_code: ErrorCode::FETCH_SESSION_ID_NOT_FOUND, ..Default::default() }, Vec::new());
    }
    let deadline = at + Duration::from_millis(request.max_wait_ms.max(0) as u64);
    let waker = Arc::new(Notify::new());
    let mut may_wait = request.max_wait_ms > 0;
    loop {
        let round = look(call, request, may_wait.then_some(&waker)).await;
        if !may_wait || round.is_final || round.outcomes.is_empty() || round.bytes >= request.min_bytes.max(0) as usize
        {
            return respond(call, request, round).await;
        }
        drop(round);
        may_wait = timeout_at(deadline.into(), waker.notified()).await.is_ok();
    }
}

async fn look(call: &Call, request: &FetchRequest, waker: Option<&Arc<Notify>>) -> Round {
    let image = call.node.image();
    let limit = call.node.config.fetch_max_bytes.min(request.max_bytes.max(0) as usize);
    let mut round = Round::default();
    for topic in &request.topics {
        let found = partition_lookup::by_name_or_id(call, &image, &topic.topic, topic.topic_id);
        for asked in &topic.partitions {
            let wanted = Wanted {
                offset: Offset(asked.fetch_offset),
                current_epoch: partition_lookup::epoch(asked.current_leader_epoch),
                last_fetched_epoch: partition_lookup::epoch(asked.last_fetched_epoch),
                max_bytes: limit.saturating_sub(round.bytes).min(asked.partition_max_bytes.max(0) as usize),
                at_least_one: round.bytes == 0,
            };
            let waker = waker.filter(|_| round.bytes < request.min_bytes.max(0) as usize);
            let outcome = read(call, found, asked, &wanted, waker).await;
            let fetched = outcome.as_ref().ok().map(|(_, fetched)| fetched);
            round.bytes += fetched.and_then(|fetched| fetched.slice.as_ref()).map_or(0, |slice| slice.len);
            round.is_final |= fetched.is_none_or(|fetched| fetched.diverged.is_some() || fetched.has_more());
            round.outcomes.push(outcome);
        }
    }
    round
}

async fn read(
    call: &Call,
    topic: FoundTopic<'_>,
    asked: &FetchPartition,
    wanted: &Wanted,
    waker: Option<&Arc<Notify>>,
) -> Result<(Arc<Partition>, Fetched), ErrorCode> {
    let partition = partition_lookup::replica(call, topic, asked.partition)?;
    let fetched = partition.fetch(wanted, waker).await.map_err(ReadError::code)?;
    Ok((partition, fetched))
}

async fn respond(call: &Call, request: &FetchRequest, round: Round) -> (FetchResponse, Vec<Part>) {
    let (image, mut hints) = (call.node.image(), Hints::default());
    let (mut response, mut records) = (FetchResponse::default(), Vec::new());
    let mut outcomes = round.outcomes.into_iter();
    for topic in &request.topics {
        let mut partitions = Vec::with_capacity(topic.partitions.len());
        for (asked, outcome) in topic.partitions.iter().zip(&mut outcomes) {
            let mut data = PartitionData {
                partition_index: asked.partition,
                high_watermark: -1,
                aborted_transactions: (request.isolation_level == READ_COMMITTED).then(Vec::new),
                records: Records::Bytes(Default::default()),
                ..Default::default()
            };
            let filled = match outcome {
                Ok((partition, fetched)) => fill(call, &mut data, &partition, fetched).await,
                Err(code) => Err(code),
            };
            match filled {
                Ok(part) => records.extend(part),
                Err(ErrorCode::KAFKA_STORAGE_ERROR) if call.version < FIRST_WITH_STORAGE_ERROR => {
                    data.error_code = ErrorCode::NOT_LEADER_OR_FOLLOWER;
                }
                Err(code) => {
                    data.error_code = code;
                    let found = partition_lookup::by_name_or_id(call, &image, &topic.topic, topic.topic_id);
                    if let Some((leader_id, leader_epoch)) = hints.leader(call, found, asked.partition, code) {
                        data.current_leader = LeaderIdAndEpoch { leader_id, leader_epoch };
                    }
                }
            }
            partitions.push(data);
        }
        response.responses.push(FetchableTopicResponse {
            topic: topic.topic.clone(),
            topic_id: topic.topic_id,
            partitions,
        });
    }
    response.node_endpoints = hints.endpoints(|node_id, host, port, rack| NodeEndpoint { node_id, host, port, rack });
    (response, records)
}

/// Returns the records, for which it leaves a gap in `data`.
async fn fill(
    call: &Call,
    data: &mut PartitionData,
    partition: &Arc<Partition>,
    fetched: Fetched,
) -> Result<Option<Part>, ErrorCode> {
    (data.high_watermark, data.last_stable_offset) = (fetched.high_watermark.0, fetched.high_watermark.0);
    data.log_start_offset = fetched.log_start.0;
    if let Some(shared) = fetched.diverged {
        data.diverging_epoch = EpochEndOffset { epoch: shared.epoch.0, end_offset: shared.end.0 };
    }
    let Some(slice) = fetched.slice else { return Ok(None) };
    let lacks_zstd = call.version < FIRST_WITH_ZSTD;
    let part = if slice.len < SEND_FILE_FROM || lacks_zstd {
        let batches = partition.read_slice(&slice, fetched.is_recent).await.map_err(ReadError::code)?;
        if lacks_zstd && partition_lookup::holds_zstd(&batches) {
            return Err(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE);
        }
        Part::Bytes(batches)
    } else {
        partition.warm(&slice, fetched.is_recent).await.map_err(ReadError::code)?;
        let Slice { file, position, len, .. } = slice;
        Part::File { file, position, len }
    };
    partition.count_fetched(part.size());
    data.records = Records::External(part.size());
    Ok(Some(part))
}

fn splice(frame: Frame, records: Vec<Part>) -> Vec<Part> {
    let mut parts = Vec::with_capacity(2 * records.len() + 1);
    let mut sent = 0;
    for (&gap, part) in frame.splices.iter().zip(records) {
        parts.extend([Part::Bytes(frame.bytes.slice(sent..gap)), part]);
        sent = gap;
    }
    parts.push(Part::Bytes(frame.bytes.slice(sent..)));
    parts
}
