//! Reads a produce request, and finds each batch's partition.

mod pending;
mod refusal;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use klamm_auth::Operation::Write;
use klamm_auth::Resource;
use klamm_log::{Batch, Stamp};
use klamm_metadata::Topic;
use klamm_metadata::access::QuotaKind;
use klamm_wire::messages::produce::{
    PartitionProduceData, PartitionProduceResponse, ProduceRequest, ProduceResponse, TopicProduceData,
    TopicProduceResponse,
};
use klamm_wire::{ErrorCode, Records};

use super::dispatch::{Api, Incoming, Served};
use super::partition_lookup::{self, FIRST_WITH_TOPIC_IDS, FoundTopic};
use super::{Call, Hangup, Reply, Started};
use crate::partitions::{Acks, Claim};
pub use pending::Pending;
use pending::{Place, Submission};
use refusal::Refusal;

pub const API: Api = Api::of::<ProduceRequest>(Served::ByBrokers, start);

const FIRST_WITH_ZSTD: i16 = 7;
/// From here on a transactional write adds its partition to the transaction.
const FIRST_THAT_ADDS: i16 = 12;
/// Leaves time for the append itself, whose outcome Kafka reports even when the timeout is 0.
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(100);

fn start(call: Call, incoming: Incoming) -> Result<Started, Hangup> {
    call.throttle.charge(QuotaKind::Produce, incoming.body.len());
    let (mut request, weight) = call.decode::<ProduceRequest>(incoming.body)?;
    let claim = claim(&call, &mut request);
    let (image, now) = (call.node.image(), call.node.env.wall_clock());
    // The timeout limits only the wait for other replicas.
    let timeout = if request.acks == -1 { request.timeout_ms.max(0) } else { i32::MAX };
    let mut pending = Pending {
        deadline: incoming.at + Duration::from_millis(timeout as u64).max(SHORTEST_TIMEOUT),
        correlation_id: incoming.correlation_id,
        is_answered: request.acks != 0,
        response: ProduceResponse { throttle_time_ms: call.throttle.announce(), ..Default::default() },
        receipts: Vec::with_capacity(1),
        call,
    };
    let (mut costly, mut room) = (VecDeque::new(), klamm_log::SMALL_EXPANSION);
    pending.response.responses.reserve_exact(request.topic_data.len());
    for (topic, TopicProduceData { name, topic_id, partition_data }) in request.topic_data.into_iter().enumerate() {
        let found = match pending.call.version {
            ..FIRST_WITH_TOPIC_IDS => pending.call.topic(Write, &image, &name),
            _ => pending.call.topic_by_id(Write, &image, topic_id),
        };
        let unanswered = |index| PartitionProduceResponse { index, base_offset: -1, ..Default::default() };
        let partition_responses = partition_data.iter().map(|data| unanswered(data.index)).collect();
        pending.response.responses.push(TopicProduceResponse { name, topic_id, partition_responses });
        for (partition, data) in partition_data.into_iter().enumerate() {
            let place = Place { topic, partition };
            let claim = claim.clone().map_err(Refusal::from);
            match claim.and_then(|claim| address(&pending.call, found, data, request.acks, claim)) {
                Ok(it) => {
                    let check =
                        || Batch::from_producer_if_quick(&it.records, &it.partition.log_config(), now, &mut room);
                    // All that follows a costly one goes along, since a request may name a partition twice.
                    match costly.is_empty().then(check).flatten() {
                        Some(checked) => pending.submit(place, &it, checked),
                        None => costly.push_back((place, it)),
                    }
                }
                Err(refusal) => refusal.put_into(place.within(&mut pending.response)),
            }
        }
    }
    let reply = if costly.is_empty() {
        Reply::Produce(pending)
    } else {
        Reply::Checking(pending.submit_elsewhere(costly, now).boxed())
    };
    Ok(Started { reply, weight })
}

/// `None` if no batch is transactional. A refusal holds for the whole request.
fn claim(call: &Call, request: &mut ProduceRequest) -> Result<Option<Arc<Claim>>, ErrorCode> {
    let mut batches = request.topic_data.iter().flat_map(|topic| &topic.partition_data);
    if !batches.any(|data| matches!(&data.records, Records::Bytes(batch) if Stamp::is_transactional(batch))) {
        return Ok(None);
    }
    let id = request.transactional_id.take().ok_or(ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED)?;
    call.check(Write, Resource::TransactionalId(&id))?;
    Ok(Some(Arc::new(Claim { id, adds: call.version >= FIRST_THAT_ADDS })))
}

fn address(
    call: &Call,
    topic: FoundTopic<'_>,
    data: PartitionProduceData,
    acks: i16,
    claim: Option<Arc<Claim>>,
) -> Result<Submission, Refusal> {
    if let Err(code @ ErrorCode::TOPIC_AUTHORIZATION_FAILED) = topic {
        return Err(code.into());
    }
    let acks = match acks {
        0 | 1 => Acks::Leader,
        -1 => Acks::All,
        other => {
            return Err(Refusal::new(
                ErrorCode::INVALID_REQUIRED_ACKS,
                format!("acks must be 0, 1 or -1, not {other}."),
            ));
        }
    };
    if topic.is_ok_and(|topic| Topic::is_internal(topic)) {
        return Err(Refusal::new(ErrorCode::INVALID_TOPIC_EXCEPTION, "Only brokers write to an internal topic."));
    }
    let records = match data.records {
        Records::Bytes(records) => records,
        _ => Bytes::new(),
    };
    let partition = partition_lookup::replica(call, topic, data.index)
        .inspect_err(|_| call.node.partitions.note_misdirected(data.index, &records))?;
    partition.traffic.writes.add_one();
    if call.version < FIRST_WITH_ZSTD && klamm_log::holds_zstd(&records) {
        return Err(ErrorCode::UNSUPPORTED_COMPRESSION_TYPE.into());
    }
    Ok(Submission { partition, records, acks, claim })
}
