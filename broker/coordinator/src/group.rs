//! One group: its members, and the offsets that outlive them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use klamm_types::{PartitionId, Timestamp, TopicId};

use crate::CommittedOffset;
use crate::classic::Classic;
use crate::record::Change;

#[derive(Default)]
pub(crate) struct Group {
    pub membership: Classic,
    /// What the committed log holds, and nothing that is still on its way there.
    pub offsets: BTreeMap<PartitionId, CommittedOffset>,
    /// Whether the committed log holds a membership.
    pub is_stored: bool,
    pub writes_in_flight: usize,
    /// The group's entry among the shard's timers. Heartbeats leave it alone, so it may come early.
    pub wake_at: Option<Instant>,
}

impl Group {
    /// Takes in a committed record. The membership in memory is at least as new as the record's.
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Offset(partition, Some(offset)) => drop(self.offsets.insert(partition, offset)),
            Change::Offset(partition, None) => drop(self.offsets.remove(&partition)),
            Change::Membership(stored) => self.is_stored = stored.is_some(),
        }
    }

    /// Whether it has nothing that tells it from a group that never existed.
    pub fn is_vacant(&self) -> bool {
        self.membership.is_idle() && self.offsets.is_empty() && !self.is_stored && self.writes_in_flight == 0
    }

    /// Deletions for the offsets that have expired or lost their topic, and for the group if nothing else is left.
    pub fn expired<'a>(
        &self,
        retention: Duration,
        now: Timestamp,
        topic_name: &impl Fn(TopicId) -> Option<&'a str>,
    ) -> Vec<Change> {
        // A deletion would land after the commit in flight, and take it along.
        if self.writes_in_flight > 0 {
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
            .filter(|(partition, offset)| {
                topic_name(partition.topic).is_none_or(|name| !in_use.contains(name) && is_over(offset))
            })
            .map(|(partition, _)| Change::Offset(*partition, None))
            .collect();
        if changes.len() == self.offsets.len() && self.is_stored && self.membership.is_idle() {
            changes.push(Change::Membership(None));
        }
        changes
    }
}
