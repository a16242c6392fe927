//! The leader's appends. Whatever arrives while one write is under way goes into the next, together.

use std::sync::Arc;

use klamm_log::{Batch, Log, LogError, Rejected, Stamp};

use super::Shared;
use super::partition::{Partition, Replica, Role};
use super::produce::{Acks, Write};
use super::receipt::{ProduceError, Waiter, Written, refuse};
use super::transact::Part;
use crate::env::{self, Turn};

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
        let is_opened = || ahead.iter().any(|other| other.stamp().is_some_and(is_same));
        let rejected = Rejected::OutOfOrder { producer: stamp.producer, expected: 0, sent: stamp.sequence };
        ((must_open || self.shared.refused_openings.precedes(self.id.index, stamp)) && !is_opened()).then_some(rejected)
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
