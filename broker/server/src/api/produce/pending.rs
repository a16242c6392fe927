//! A produce request between its start and its answer.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Instant;

use bytes::Bytes;
use futures::FutureExt;
use klamm_log::{Batch, Rejected};
use klamm_types::Timestamp;
use klamm_wire::messages::produce::{
    LeaderIdAndEpoch, NodeEndpoint, PartitionProduceResponse, ProduceRequest, ProduceResponse,
};
use klamm_wire::{ErrorCode, encode_response};

use super::refusal::Refusal;
use crate::api::partition_lookup::{self, Hints};
use crate::api::{Call, Hangup};
use crate::env::{self, Turn};
use crate::partitions::{Acks, Claim, Partition, ProduceError, Receipt, Written};

/// A request whose writes are queued, and whose answer waits for them.
pub struct Pending {
    pub deadline: Instant,
    pub(super) call: Call,
    pub(super) correlation_id: i32,
    pub(super) is_answered: bool,
    pub(super) response: ProduceResponse,
    pub(super) receipts: Vec<(Place, Receipt)>,
}

/// Where a partition stands in the request, and so in the response.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub topic: usize,
    pub partition: usize,
}

impl Place {
    pub fn within(self, response: &mut ProduceResponse) -> &mut PartitionProduceResponse {
        &mut response.responses[self.topic].partition_responses[self.partition]
    }
}

/// One partition's part of a request.
pub(super) struct Submission {
    pub partition: Arc<Partition>,
    pub records: Bytes,
    pub acks: Acks,
    pub claim: Option<Arc<Claim>>,
}

impl Pending {
    pub(super) fn submit(&mut self, place: Place, it: &Submission, checked: Result<Batch, Rejected>) {
        match checked
            .map_err(ProduceError::from)
            .and_then(|batch| it.partition.produce(batch, it.acks, it.claim.as_ref()))
        {
            Ok(receipt) => self.receipts.push((place, receipt)),
            Err(error) => Refusal::of(self.call.version, &error).put_into(place.within(&mut self.response)),
        }
    }

    /// For the batches that would hold up a network thread. Other clients' jobs get their turns in between.
    pub(super) async fn submit_elsewhere(mut self, mut left: VecDeque<(Place, Submission)>, now: Timestamp) -> Pending {
        let node = self.call.node.clone();
        while !left.is_empty() {
            let submit_some = move || {
                let turn = Turn::begin();
                while let Some((place, it)) = left.pop_front() {
                    self.submit(place, &it, Batch::from_producer(it.records.clone(), &it.partition.log_config(), now));
                    if turn.is_over(env::now()) {
                        break;
                    }
                }
                self.call.throttle.spend_time(env::now() - turn.began_at());
                (self, left)
            };
            (self, left) = node.compute(submit_some).await;
        }
        self
    }

    /// The response frame, which is empty if the producer wants none.
    pub fn poll(&mut self, cx: &mut Context<'_>, now: Instant) -> Poll<Result<Bytes, Hangup>> {
        // From the back, since the last write tends to finish last, and one wake-up then serves for all.
        while let Some((place, receipt)) = self.receipts.last_mut() {
            let answer = place.within(&mut self.response);
            match receipt.poll_unpin(cx) {
                Poll::Ready(Ok(Written { base, log_start, append_time })) => {
                    (answer.base_offset, answer.log_start_offset) = (base.0, log_start.0);
                    answer.log_append_time_ms = append_time.map_or(-1, |time| time.0);
                }
                Poll::Ready(Err(error)) => Refusal::of(self.call.version, &error).put_into(answer),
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
