//! The leader's write path. Whatever arrives while one write is under way goes into the next, together.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use futures::FutureExt;
use klamm_log::{Batch, Log, LogError, Rejected, Stamp};
use klamm_types::{LeaderEpoch, Marker, Offset, Permit, Timestamp};
use klamm_wire::ErrorCode;
use tokio::sync::oneshot;

use super::Shared;
use super::partition::{Partition, Replica, Role};
use super::transact::{Claim, Part};
use crate::env::{self, Turn};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acks {
    Leader,
    All,
}

#[derive(Clone, Copy, Debug)]
pub struct Written {
    pub base: Offset,
    pub log_start: Offset,
    pub append_time: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProduceError {
    /// The batch may have been appended before the leadership ended.
    #[error("This broker does not lead the partition.")]
    NotLeader,
    #[error("{in_sync} replicas are in sync, and min.insync.replicas is {required}.")]
    TooFewInSync { in_sync: usize, required: usize },
    #[error("The batch was appended, and then fewer than min.insync.replicas were left in sync.")]
    TooFewAfterAppend,
    #[error(transparent)]
    Rejected(#[from] Rejected),
    /// The write's coordinator did not confirm that this partition is part of its transaction.
    #[error("The partition could not be verified as part of the transaction: {0}.")]
    Unverified(ErrorCode),
    #[error("The leader's disk is full.")]
    Full,
    #[error("The leader's disk failed.")]
    Disk,
}

impl ProduceError {
    pub fn code(&self) -> ErrorCode {
        match self {
            ProduceError::NotLeader => ErrorCode::NOT_LEADER_OR_FOLLOWER,
            ProduceError::TooFewInSync { .. } => ErrorCode::NOT_ENOUGH_REPLICAS,
            ProduceError::TooFewAfterAppend => ErrorCode::NOT_ENOUGH_REPLICAS_AFTER_APPEND,
            ProduceError::Rejected(rejected) => ErrorCode(rejected.code()),
            ProduceError::Unverified(code) => *code,
            ProduceError::Full | ProduceError::Disk => ErrorCode::KAFKA_STORAGE_ERROR,
        }
    }
}

type Answer = oneshot::Sender<Result<Written, ProduceError>>;

/// The outcome of a write, once it is as safe as its producer asked.
pub struct Receipt(oneshot::Receiver<Result<Written, ProduceError>>);

impl Future for Receipt {
    type Output = Result<Written, ProduceError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.poll_unpin(cx).map(|answer| answer.unwrap_or(Err(ProduceError::NotLeader)))
    }
}

pub(super) struct Write {
    pub batch: Batch,
    acks: Acks,
    pub part: Option<Box<Part>>,
    /// Set by a coordinator, whose records hold only under the leadership in which it loaded its state.
    only_in: Option<LeaderEpoch>,
    answer: Answer,
}

pub(super) struct Waiter {
    pub next: Offset,
    written: Written,
    answer: Answer,
}

impl Write {
    pub fn refuse(self, error: ProduceError) {
        refuse(self.answer, error);
    }

    fn is_marker(&self) -> bool {
        matches!(self.part.as_deref(), Some(Part::Marker(_)))
    }
}

impl Waiter {
    pub fn succeed(self) {
        let _ = self.answer.send(Ok(self.written));
    }

    pub fn fail(self, error: ProduceError) {
        refuse(self.answer, error);
    }
}

fn refuse(answer: Answer, error: ProduceError) {
    let _ = answer.send(Err(error));
}

impl Shared {
    pub(super) async fn append_in_lane(self: Arc<Self>, lane: usize) {
        loop {
            let first = self.appenders[lane].take().await;
            env::let_others_go().await;
            let mut turn = Turn::begin();
            for partition in first.into_iter().chain(self.appenders[lane].drain()) {
                partition.append_inbox();
                turn.pause_if_long().await;
            }
        }
    }
}

impl Partition {
    /// Whether [`Partition::produce`] should be called away from the network threads.
    pub fn is_costly(&self, records: &[u8]) -> bool {
        Batch::is_costly(records, &self.inbox.lock().config)
    }

    /// Checks a producer's batch and queues it. Batches are appended in the order of these calls.
    pub fn produce(
        self: &Arc<Self>,
        records: Bytes,
        acks: Acks,
        claim: Option<&Arc<Claim>>,
        now: Timestamp,
    ) -> Result<Receipt, ProduceError> {
        let config = self.inbox.lock().config.clone();
        let batch = Batch::from_producer(records, &config, now)?;
        let claim = batch.transaction().map(|_| claim.ok_or(Rejected::Invalid("it lacks a transactional id")));
        let part =
            claim.transpose()?.map(|claim| Part::Claimed { claim: claim.clone(), permit: None, verifications: 0 });
        Ok(self.queue(batch, acks, part, None))
    }

    /// Queues a coordinator's batch at once. The receipt comes when it is committed.
    pub fn write_internal(self: &Arc<Self>, batch: Batch, permit: Option<Permit>, epoch: LeaderEpoch) -> Receipt {
        let (size, max) = (batch.size(), self.inbox.lock().config.max_message_bytes);
        if size > max {
            let (answer, receipt) = oneshot::channel();
            refuse(answer, Rejected::TooLarge { size, max }.into());
            return Receipt(receipt);
        }
        let part = batch.transaction().map(|_| Part::Verified(permit));
        self.queue(batch, Acks::All, part, Some(epoch))
    }

    /// Like [`Partition::write_internal`], but no limit on sizes can keep a transaction from ending.
    pub fn write_marker(self: &Arc<Self>, marker: Marker, epoch: LeaderEpoch) -> Receipt {
        let batch = Batch::of_marker(marker, self.shared.env.wall_clock());
        self.queue(batch, Acks::All, Some(Part::Marker(marker)), Some(epoch))
    }

    fn queue(self: &Arc<Self>, batch: Batch, acks: Acks, part: Option<Part>, only_in: Option<LeaderEpoch>) -> Receipt {
        let (answer, receipt) = oneshot::channel();
        let mut inbox = self.inbox.lock();
        inbox.writes.push(Write { batch, acks, part: part.map(Box::new), only_in, answer });
        if inbox.writes.len() == 1 {
            // Always the same lane, or two of them could append a producer's batches out of order.
            let (lanes, topic) = (&self.shared.appenders, self.id.topic.0.0 as usize);
            lanes[topic.wrapping_add(self.id.index as usize) % lanes.len()].push(self.clone());
        }
        Receipt(receipt)
    }

    fn append_inbox(self: &Arc<Self>) {
        let writes = std::mem::take(&mut self.inbox.lock().writes);
        let is_opening = |stamp: &Stamp| stamp.sequence == 0;
        let openings: Vec<_> = writes.iter().filter_map(|write| write.batch.stamp().filter(is_opening)).collect();
        if let Some(Err(error)) = self.with(|replica| self.append_around_markers(replica, writes)) {
            self.report(&error);
        }
        for stamp in openings {
            if self.with(|replica| replica.log.knows_producer(stamp.producer)) != Some(true) {
                self.shared.refused_openings.note(self.id.index, Some(stamp));
            }
        }
    }

    /// A marker goes alone, so that it is checked against all that precedes it, and all that follows against it.
    fn append_around_markers(self: &Arc<Self>, replica: &mut Replica, mut writes: Vec<Write>) -> Result<(), LogError> {
        while let Some(marker) = writes.iter().position(Write::is_marker) {
            let rest = writes.split_off(marker.max(1));
            self.append(replica, std::mem::replace(&mut writes, rest))?;
        }
        if writes.is_empty() { Ok(()) } else { self.append(replica, writes) }
    }

    /// The refusal for a batch that would overtake its producer's first one. `ahead` is about to be appended.
    fn overtakes(&self, log: &Log, ahead: &[Batch], write: &Write) -> Option<Rejected> {
        let stamp = write.batch.stamp().filter(|stamp| stamp.sequence > 0 && !log.knows_producer(stamp.producer))?;
        let is_same = |other: Stamp| other.producer == stamp.producer;
        // In version 2 of the protocol every transaction counts from 0.
        let must_open = matches!(write.part.as_deref(), Some(Part::Claimed { claim, .. }) if claim.adds);
        let is_opened = ahead.iter().any(|other| other.stamp().is_some_and(is_same));
        let rejected = Rejected::OutOfOrder { producer: stamp.producer, expected: 0, sent: stamp.sequence };
        (!is_opened && (must_open || self.shared.refused_openings.precedes(self.id.index, stamp))).then_some(rejected)
    }

    /// A write that is dropped here is answered with [`ProduceError::NotLeader`].
    pub(super) fn append(self: &Arc<Self>, replica: &mut Replica, writes: Vec<Write>) -> Result<(), LogError> {
        let syncs = replica.syncs_every_write();
        let Role::Leading(leading) = &mut replica.role else { return Ok(()) };
        let (epoch, from) = (leading.rules.epoch(), replica.log.end_offset());
        let (mut batches, mut askers) = (Vec::with_capacity(writes.len()), Vec::with_capacity(writes.len()));
        for write in writes.into_iter().filter(|write| write.only_in.is_none_or(|only_in| only_in == epoch)) {
            let vetted = if write.part.is_some() { self.vet(leading, &replica.log, write) } else { Some(write) };
            let Some(write) = vetted else { continue };
            if write.acks == Acks::All && !leading.rules.has_enough_in_sync() {
                let (in_sync, required) = (leading.rules.in_sync().len(), leading.rules.min_isr());
                refuse(write.answer, ProduceError::TooFewInSync { in_sync, required });
            } else if let Some(rejected) = self.overtakes(&replica.log, &batches, &write) {
                refuse(write.answer, rejected.into());
            } else {
                batches.push(write.batch);
                askers.push((write.acks, write.answer));
            }
        }
        let outcomes = match replica.log.append_as_leader(&mut batches, epoch, self.shared.env.wall_clock()) {
            Ok(outcomes) => outcomes,
            Err(error) => {
                let is_full = matches!(error, LogError::Full { .. });
                leading.is_full |= is_full;
                let refusal = if is_full { ProduceError::Full } else { ProduceError::Disk };
                askers.into_iter().for_each(|(_, answer)| refuse(answer, refusal.clone()));
                return Err(error);
            }
        };
        let log_start = replica.log.start_offset();
        let mut results = outcomes.into_iter().zip(askers);
        batches.retain(|batch| match results.next() {
            Some((Ok(appended), (acks, answer))) => {
                let written = Written { base: appended.base, log_start, append_time: batch.log_append_time() };
                let waiter = Waiter { next: appended.next, written, answer };
                match acks {
                    Acks::All => leading.awaiting_commit.push_back(waiter),
                    Acks::Leader if syncs => leading.awaiting_sync.push_back(waiter),
                    Acks::Leader => waiter.succeed(),
                }
                !appended.duplicate
            }
            Some((Err(rejected), (_, answer))) => {
                refuse(answer, rejected.into());
                false
            }
            None => false,
        });
        leading.rules.appended(replica.log.end_offset(), env::now());
        self.traffic.bytes_in.add(batches.iter().map(Batch::size).sum::<usize>() as u64);
        self.traffic.records_in.add((replica.log.end_offset() - from) as u64);
        self.feed_new(replica, from, &batches);
        self.flush_if_required(replica);
        self.settle(replica);
        Ok(())
    }
}
