use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::FutureExt;
use klamm_auth::Operation::Write;
use klamm_auth::Resource;
use klamm_log::Stamp;
use klamm_metadata::Topic;
use klamm_metadata::access::QuotaKind;
use klamm_types::Timestamp;
use klamm_wire::messages::produce::{
    BatchIndexAndErrorMessage, LeaderIdAndEpoch, NodeEndpoint, PartitionProduceData, PartitionProduceResponse,
    ProduceRequest, ProduceResponse, TopicProduceData, TopicProduceResponse,
};
use klamm_wire::{ErrorCode, Records, decode_request, encode_response};

use super::dispatch::{Api, Incoming, Served};
use super::partition_lookup::{self, FIRST_WITH_TOPIC_IDS, FoundTopic, Hints};
use super::{Call, Hangup, Reply};
use crate::env;
use crate::partitions::{Acks, Claim, Partition, ProduceError, Receipt, Written};

pub const API: Api = Api::of::<ProduceRequest>(Served::ByBrokers, start);

const FIRST_WITH_STORAGE_ERROR: i16 = 4;
const FIRST_WITH_ZSTD: i16 = 7;
const FIRST_WITH_ABORTABLE: i16 = 11;
/// From here on a transactional write adds its partition to the transaction.
const FIRST_THAT_ADDS: i16 = 12;
/// Leaves time for the append itself, whose outcome Kafka reports even when the timeout is 0.
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(100);

/// A request whose writes are queued, and whose answer waits for them.
pub struct Pending {
    pub deadline: Instant,
    call: Call,
    correlation_id: i32,
    is_answered: bool,
    response: ProduceResponse,
    /// With the places of their topic and partition in `response`.
    receipts: Vec<(usize, usize, Receipt)>,
}

/// One partition's part of a request.
struct Submission {
    partition: Arc<Partition>,
    records: Bytes,
    acks: Acks,
    claim: Option<Arc<Claim>>,
}

fn start(call: Call, incoming: Incoming) -> Result<Reply, Hangup> {
    call.throttle.charge(QuotaKind::Produce, incoming.body.len());
    let mut request: ProduceRequest = decode_request(incoming.body, call.version)?;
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
    let mut costly = Vec::new();
    pending.response.responses.reserve_exact(request.topic_data.len());
    for (topic_place, TopicProduceData { name, topic_id, partition_data }) in request.topic_data.into_iter().enumerate()
    {
        let found = match pending.call.version {
            ..FIRST_WITH_TOPIC_IDS => pending.call.topic(Write, &image, &name),
            _ => pending.call.topic_by_id(Write, &image, topic_id),
        };
        let unanswered = |index| PartitionProduceResponse { index, base_offset: -1, ..Default::default() };
        let partition_responses = partition_data.iter().map(|data| unanswered(data.index)).collect();
        pending.response.responses.push(TopicProduceResponse { name, topic_id, partition_responses });
        for (place, data) in partition_data.into_iter().enumerate() {
            let claim = claim.clone().map_err(Refusal::from);
            match claim.and_then(|claim| address(&pending.call, found, data, request.acks, claim)) {
                // All that follows goes along, since a request may name a partition twice.
                Ok(it) if !costly.is_empty() || it.partition.is_costly(&it.records) => {
                    costly.push((topic_place, place, it))
                }
                Ok(submission) => pending.submit(topic_place, place, submission, now),
                Err(refusal) => {
                    refusal.put_into(&mut pending.response.responses[topic_place].partition_responses[place])
                }
            }
        }
    }
    Ok(if costly.is_empty() {
        Reply::Produce(pending)
    } else {
        Reply::Checking(pending.submit_elsewhere(costly, now).boxed())
    })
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

fn refusal(call: &Call, error: &ProduceError) -> Refusal {
    let code = match error.code() {
        ErrorCode::KAFKA_STORAGE_ERROR if call.version < FIRST_WITH_STORAGE_ERROR => ErrorCode::NOT_LEADER_OR_FOLLOWER,
        ErrorCode::TRANSACTION_ABORTABLE if call.version < FIRST_WITH_ABORTABLE => ErrorCode::INVALID_TXN_STATE,
        // Not every client would retry after these, and all do after this one.
        ErrorCode::CONCURRENT_TRANSACTIONS | ErrorCode::COORDINATOR_NOT_AVAILABLE => ErrorCode::NOT_ENOUGH_REPLICAS,
        code => code,
    };
    let culprit = if let ProduceError::Rejected(rejected) = error { rejected.culprit() } else { None };
    Refusal { culprit, ..Refusal::new(code, error) }
}

struct Refusal {
    code: ErrorCode,
    message: Option<String>,
    /// The record that is at fault, which lets a client tell it from the innocent ones in its batch.
    culprit: Option<i32>,
}

impl From<ErrorCode> for Refusal {
    fn from(code: ErrorCode) -> Refusal {
        Refusal { code, message: None, culprit: None }
    }
}

impl Refusal {
    fn new(code: ErrorCode, message: impl ToString) -> Refusal {
        Refusal { message: Some(message.to_string()), ..code.into() }
    }

    fn put_into(self, answer: &mut PartitionProduceResponse) {
        let blame =
            |batch_index| BatchIndexAndErrorMessage { batch_index, batch_index_error_message: self.message.clone() };
        answer.record_errors.extend(self.culprit.map(blame));
        (answer.error_code, answer.error_message) = (self.code, self.message);
    }
}

impl Pending {
    fn submit(&mut self, topic: usize, place: usize, it: Submission, now: Timestamp) {
        match it.partition.produce(it.records, it.acks, it.claim.as_ref(), now) {
            Ok(receipt) => self.receipts.push((topic, place, receipt)),
            Err(error) => {
                refusal(&self.call, &error).put_into(&mut self.response.responses[topic].partition_responses[place])
            }
        }
    }

    /// Compressing a batch can take long enough to hold up a network thread.
    async fn submit_elsewhere(mut self, submissions: Vec<(usize, usize, Submission)>, now: Timestamp) -> Pending {
        let node = self.call.node.clone();
        let _turn = node.compressors.acquire().await;
        let submit_all = move || {
            let began = env::now();
            submissions.into_iter().for_each(|(topic, place, it)| self.submit(topic, place, it, now));
            self.call.throttle.spend_time(env::now() - began);
            self
        };
        node.env.blocking(submit_all).await
    }

    /// The response frame, which is empty if the producer wants none.
    pub fn poll(&mut self, cx: &mut Context<'_>, now: Instant) -> Poll<Result<Bytes, Hangup>> {
        // From the back, since the last write tends to finish last, and one wake-up then serves for all.
        while let Some((topic, place, receipt)) = self.receipts.last_mut() {
            let answer = &mut self.response.responses[*topic].partition_responses[*place];
            match receipt.poll_unpin(cx) {
                Poll::Ready(Ok(Written { base, log_start, append_time })) => {
                    (answer.base_offset, answer.log_start_offset) = (base.0, log_start.0);
                    answer.log_append_time_ms = append_time.map_or(-1, |time| time.0);
                }
                Poll::Ready(Err(error)) => refusal(&self.call, &error).put_into(answer),
                Poll::Pending if now >= self.deadline => {
                    answer.error_code = ErrorCode::REQUEST_TIMED_OUT;
                }
                Poll::Pending => return Poll::Pending,
            }
            self.receipts.pop();
        }
        let mut answers = self.response.responses.iter().flat_map(|topic| &topic.partition_responses);
        let failure = answers.find(|answer| answer.error_code != ErrorCode::NONE);
        if failure.is_some() {
            self.count_failures();
        }
        if !self.is_answered {
            let hangup = failure.map(|answer| Hangup::UnansweredFailure(format!("{:?}", answer.error_code)));
            return Poll::Ready(hangup.map_or(Ok(Bytes::new()), Err));
        }
        if failure.is_some() {
            self.point_to_leaders();
        }
        Poll::Ready(Ok(encode_response::<ProduceRequest>(self.correlation_id, self.call.version, &self.response).bytes))
    }

    fn count_failures(&self) {
        let (image, traffic) = (self.call.node.image(), self.call.node.partitions.traffic());
        for topic in &self.response.responses {
            if let Ok(found) = partition_lookup::by_name_or_id(&self.call, &image, &topic.name, topic.topic_id) {
                topic.partition_responses.iter().for_each(|it| traffic.note_write_error(found.id, it.error_code));
            }
        }
    }

    fn point_to_leaders(&mut self) {
        let (call, image, mut hints) = (&self.call, self.call.node.image(), Hints::default());
        for topic in &mut self.response.responses {
            let found = partition_lookup::by_name_or_id(call, &image, &topic.name, topic.topic_id);
            for answer in &mut topic.partition_responses {
                if let Some((leader_id, leader_epoch)) = hints.leader(call, found, answer.index, answer.error_code) {
                    answer.current_leader = LeaderIdAndEpoch { leader_id, leader_epoch };
                }
            }
        }
        self.response.node_endpoints =
            hints.endpoints(|node_id, host, port, rack| NodeEndpoint { node_id, host, port, rack });
    }
}
