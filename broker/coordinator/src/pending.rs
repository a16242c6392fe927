//! Offsets that were committed inside a transaction, and count only once its marker says so.
//!
//! Of two offsets for one partition the later record wins, whichever marker comes first, since that is the one that
//! compaction keeps.

use std::collections::{BTreeMap, BTreeSet};

use klamm_types::{Marker, Permit, Producer, Verdict};
use klamm_wire::ErrorCode;

use crate::group::Group;
use crate::record::Change;
use crate::shard::{Frame, Waiter};
use crate::{Commit, Now, Shard, Ticket, TopicPartition};

/// The groups in which each producer has offsets pending.
#[derive(Default)]
pub(crate) struct Transactions(BTreeSet<(i64, String)>);

impl Transactions {
    pub fn hold(&mut self, producer: i64, id: &str, group: &mut Group, change: Change) {
        let Change::Offset(partition, Some(offset)) = change else { return };
        let mut held = group.pending.set(partition.clone(), None).unwrap_or_default();
        held.retain(|(other, _)| *other != producer);
        held.reserve_exact(1);
        held.push((producer, offset));
        group.pending.set(partition, Some(held));
        if group.producers.insert(producer) {
            self.0.insert((producer, id.to_owned()));
        }
    }

    /// Returns the groups that it touched.
    pub fn end(&mut self, marker: Marker, groups: &mut BTreeMap<String, Group>) -> Vec<String> {
        let producer = marker.producer.id;
        let own = self.0.range((producer, String::new())..).take_while(|(other, _)| *other == producer);
        let touched: Vec<String> = own.map(|(_, id)| id.clone()).collect();
        for id in &touched {
            self.0.remove(&(producer, id.clone()));
            let Some(Group { pending, offsets, producers, .. }) = groups.get_mut(id) else { continue };
            producers.remove(&producer);
            let places = pending.iter().filter_map(|(partition, held)| {
                Some((partition.clone(), held.iter().position(|(other, _)| *other == producer)?))
            });
            for (partition, place) in places.collect::<Vec<_>>() {
                let mut held = pending.set(partition.clone(), None).expect("it was just found");
                let (_, offset) = held.remove(place);
                if marker.verdict == Verdict::Commit {
                    held.drain(..place);
                    offsets.set(partition.clone(), Some(offset));
                }
                if !held.is_empty() {
                    held.shrink_to_fit();
                    pending.set(partition, Some(held));
                }
            }
        }
        touched
    }

    /// For a group that ends, and can no longer be charged for its entries.
    pub fn forget(&mut self, id: &str, group: &Group) {
        group.producers.iter().for_each(|&producer| _ = self.0.remove(&(producer, id.to_owned())));
    }
}

impl Shard {
    /// Like [`Shard::commit`], but the offsets stay pending until [`Shard::end_transaction`].
    pub fn commit_in_transaction(
        &mut self,
        ticket: Ticket,
        commit: Commit<'_>,
        (producer, permit): (Producer, Option<Permit>),
        now: Now,
    ) {
        let allowed = match self.groups.get_mut(commit.group) {
            Some(group) => group.membership.admit_transactional_commit(&commit),
            None if commit.generation.is_none() => Ok(()),
            None => Err(ErrorCode::ILLEGAL_GENERATION),
        };
        match allowed {
            Ok(()) => self.store_offsets(ticket, commit, Frame::Transactional(producer, permit), now),
            Err(code) => self.reply(ticket, code),
        }
    }

    /// Writes a marker in its turn among the offsets. The reply comes once it is committed.
    pub fn end_transaction(&mut self, ticket: Ticket, marker: Marker, now: Now) {
        if self.is_stalled() {
            return self.reply(ticket, ErrorCode::COORDINATOR_NOT_AVAILABLE);
        }
        self.write_framed("", Vec::new(), Frame::Marker(marker), 0, Some(Waiter::Request(ticket)), now);
    }

    /// The partitions whose offsets a transaction may yet change. Commits in flight count: their member may have
    /// passed its check just before it lost the partition.
    pub fn unstable(&self, id: &str) -> BTreeSet<&TopicPartition> {
        let in_flight = self.writes_in_flight(id).filter(|write| matches!(write.frame, Frame::Transactional(..)));
        let in_flight = in_flight.flat_map(|write| &write.changes).filter_map(|change| match change {
            Change::Offset(partition, _) => Some(partition),
            _ => None,
        });
        self.groups.get(id).into_iter().flat_map(|group| group.pending.keys()).chain(in_flight).collect()
    }
}
