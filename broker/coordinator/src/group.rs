//! One group: its members, and the offsets that outlive them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use klamm_types::{Timestamp, TopicId};

use crate::consumer::stored::MemberKey;
use crate::membership::Membership;
use crate::record::Change;
use crate::{CommittedOffset, TopicPartition};

#[derive(Default)]
pub(crate) struct Group {
    pub membership: Membership,
    /// What the committed log holds, and nothing that is still on its way there.
    pub offsets: BTreeMap<TopicPartition, CommittedOffset>,
    /// Offsets from transactions that have not ended, with their producers, in log order.
    pub pending: BTreeMap<TopicPartition, Vec<(i64, CommittedOffset)>>,
    /// Whether the committed log holds a membership.
    pub is_stored: bool,
    /// The consumer group members that it holds.
    pub member_records: BTreeSet<MemberKey>,
    pub writes_in_flight: usize,
    /// The group's entry among the shard's timers. Heartbeats leave it alone, so it may come early.
    pub wake_at: Option<Instant>,
}

impl Group {
    /// Takes in a committed record. The membership in memory is at least as new as the record's.
    pub fn apply(&mut self, change: Change) {
        if let Change::Offset(partition, _) = &change {
            self.pending.remove(partition);
        }
        match change {
            Change::Offset(partition, Some(offset)) => drop(self.offsets.insert(partition, offset)),
            Change::Offset(partition, None) => drop(self.offsets.remove(&partition)),
            Change::Membership(stored) => self.is_stored = stored.is_some(),
            Change::Member(key, Some(_)) => drop(self.member_records.insert(key)),
            Change::Member(key, None) => drop(self.member_records.remove(&key)),
        }
    }

    /// Whether it has nothing that tells it from a group that never existed.
    pub fn is_vacant(&self) -> bool {
        let has_offsets = !self.offsets.is_empty() || !self.pending.is_empty();
        self.membership.is_idle() && !has_offsets && !self.has_records() && self.writes_in_flight == 0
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
            changes.extend(self.member_records.iter().map(|key| Change::Member(key.clone(), None)));
            changes.push(Change::Membership(None));
        }
        changes
    }
}
