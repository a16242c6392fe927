//! One group: its members, and the offsets that outlive them.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use klamm_types::{Timestamp, TopicId};

use crate::allowance::Allotment;
use crate::consumer::stored::MemberKey;
use crate::membership::Membership;
use crate::record::Change;
use crate::weight::{Weighed, entry, heap, root};
use crate::{CommittedOffset, TopicPartition};

/// With its timer, and the first nodes of its maps.
const GROUP_BYTES: usize = entry::<(String, Group)>() + root::<(TopicPartition, CommittedOffset)>() + (1 << 10);

#[derive(Default)]
pub(crate) struct Group {
    pub membership: Membership,
    /// What the committed log holds, and nothing that is still on its way there.
    pub offsets: Weighed<TopicPartition, CommittedOffset>,
    /// Offsets from transactions that have not ended, with their producers, in log order.
    pub pending: Weighed<TopicPartition, Vec<(i64, CommittedOffset)>>,
    /// Those whose transactions have written to it, and have not ended.
    pub producers: BTreeSet<i64>,
    /// Whether the committed log holds a membership.
    pub is_stored: bool,
    /// The consumer group members that it holds.
    pub member_records: Weighed<MemberKey, ()>,
    pub writes_in_flight: usize,
    /// What those writes will add to its weight.
    pub promised: usize,
    /// As of the last change to the membership.
    pub membership_weight: usize,
    pub allotment: Allotment,
    /// The group's entry among the shard's timers. Heartbeats leave it alone, so it may come early.
    pub wake_at: Option<Instant>,
}

impl Group {
    /// Takes in a committed record. The membership in memory is at least as new as the record's.
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Offset(partition, offset) => {
                if self.pending.contains_key(&partition) {
                    self.pending.set(partition.clone(), None);
                }
                self.offsets.set(partition, offset);
            }
            Change::Membership(stored) => self.is_stored = stored.is_some(),
            Change::Member(key, stored) => _ = self.member_records.set(key, stored.map(drop)),
        }
    }

    /// Whether it has nothing that tells it from a group that never existed.
    pub fn is_vacant(&self) -> bool {
        let has_offsets = !self.offsets.is_empty() || !self.pending.is_empty();
        self.membership.is_idle() && !has_offsets && !self.has_records() && self.writes_in_flight == 0
    }

    pub fn weight(&self, id: &str) -> usize {
        let maps = self.offsets.bytes() + self.pending.bytes() + self.member_records.bytes();
        self.own_weight(id) + self.membership_weight + maps + self.promised
    }

    /// The same without any running sum.
    pub fn recount(&self, id: &str, promised: usize) -> usize {
        let maps = self.offsets.recount() + self.pending.recount() + self.member_records.recount();
        self.own_weight(id) + self.membership.weight(id) + maps + promised
    }

    /// The id counts once for each record, since a deletion writes them all at once.
    fn own_weight(&self, id: &str) -> usize {
        let records = self.offsets.len() + self.pending.len() + self.member_records.len();
        GROUP_BYTES + 2 * heap(id.len()) + records * id.len() + self.producers.len() * producer_weight(id)
    }

    /// Transactions may hold one more copy of the offsets that it has, even on a full node. An application that
    /// commits that way would otherwise stop, though it keeps no more than it had.
    pub fn may_overdraw(&self, id: &str, growth: usize) -> bool {
        let open = self.pending.bytes() + self.pending.len() * id.len() + self.producers.len() * producer_weight(id);
        open + self.promised + growth <= (self.offsets.bytes() + self.offsets.len() * id.len()) / 2 * 3
    }

    fn has_records(&self) -> bool {
        self.is_stored || !self.member_records.is_empty()
    }

    /// Deletions for the offsets that have expired or lost their topic, and for the group if nothing else is left.
    pub fn expired<'a>(
        &self,
        retention: Duration,
        now: Timestamp,
        topic_name: &impl Fn(TopicId) -> Option<&'a str>,
    ) -> Vec<Change> {
        // A deletion would land after the commit in flight, and take it along.
        if self.writes_in_flight > 0 || !self.pending.is_empty() {
            return Vec::new();
        }
        let in_use = self.membership.topics_in_use();
        let empty_since = self.membership.empty_since().unwrap_or(Timestamp(i64::MIN));
        let is_over = |offset: &CommittedOffset| match offset.expires_at {
            Some(at) => now >= at,
            None => now.since(offset.committed_at.max(empty_since)) >= retention,
        };
        let mut changes: Vec<Change> = self
            .offsets
            .iter()
            .filter(|(_, offset)| {
                topic_name(offset.topic_id).is_none_or(|name| !in_use.contains(name) && is_over(offset))
            })
            .map(|(partition, _)| Change::Offset(partition.clone(), None))
            .collect();
        if changes.len() == self.offsets.len() && self.has_records() && self.membership.is_idle() {
            changes.extend(self.member_records.keys().map(|key| Change::Member(key.clone(), None)));
            changes.push(Change::Membership(None));
        }
        changes
    }
}

pub(crate) fn producer_weight(group: &str) -> usize {
    entry::<i64>() + entry::<(i64, String)>() + heap(group.len())
}
