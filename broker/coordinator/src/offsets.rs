//! Committing, reading and deleting offsets, and deleting groups.

use std::collections::{BTreeMap, BTreeSet};

use klamm_types::{LeaderEpoch, Offset, Timestamp, TopicId};
use klamm_wire::ErrorCode;

use crate::classic::Identity;
use crate::membership::Membership;
use crate::record::Change;
use crate::room::write_weight;
use crate::shard::{Frame, Waiter};
use crate::{Now, Shard, Ticket};

/// What an offset is stored under.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TopicPartition {
    pub topic: String,
    pub index: i32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommittedOffset {
    /// The offset means nothing in a later topic of the same name.
    pub topic_id: TopicId,
    pub offset: Offset,
    pub leader_epoch: Option<LeaderEpoch>,
    pub metadata: String,
    pub committed_at: Timestamp,
    /// Set by old clients that choose their own retention.
    pub expires_at: Option<Timestamp>,
}

pub struct Commit<'a> {
    pub group: &'a str,
    pub member: Identity<'a>,
    /// `None` from tools, and from consumers that choose their own partitions.
    pub generation: Option<i32>,
    pub offsets: BTreeMap<TopicPartition, CommittedOffset>,
}

impl Shard {
    /// Stores all of the offsets or none. The reply comes once they are committed.
    pub fn commit(&mut self, ticket: Ticket, commit: Commit<'_>, now: Now) {
        let allowed = match self.groups.get_mut(commit.group) {
            Some(group) => group.membership.admit_commit(&commit, now.instant),
            None if commit.generation.is_none() => Ok(()),
            None => Err(ErrorCode::GROUP_ID_NOT_FOUND),
        };
        match allowed {
            Ok(()) => self.store_offsets(ticket, commit, Frame::Plain, now),
            Err(code) => self.reply(ticket, code),
        }
    }

    /// For a request in a version whose reply cannot say that a member's epoch is stale.
    pub fn commit_without_epochs(&mut self, ticket: Ticket, commit: Commit<'_>, now: Now) {
        if self.consumer_group(commit.group).is_some_and(|group| group.speaks_consumer_protocol(commit.member.member)) {
            return self.reply(ticket, ErrorCode::UNSUPPORTED_VERSION);
        }
        self.commit(ticket, commit, now);
    }

    pub(crate) fn store_offsets(&mut self, ticket: Ticket, commit: Commit<'_>, frame: Frame, now: Now) {
        if commit.offsets.is_empty() {
            return self.reply(ticket, ErrorCode::NONE);
        }
        // Clients retry what timed out, so the queue would grow for as long as the log is stuck.
        if self.is_stalled() {
            return self.reply(ticket, ErrorCode::COORDINATOR_NOT_AVAILABLE);
        }
        let changes = commit.offsets.into_iter().map(|(partition, offset)| Change::Offset(partition, Some(offset)));
        let changes: Vec<Change> = changes.collect();
        let Some(bytes) = self.fitting(commit.group, "a commit", &changes) else {
            return self.reply(ticket, ErrorCode::INVALID_COMMIT_OFFSET_SIZE);
        };
        if self.is_backed_up(write_weight(changes.len(), bytes)) {
            return self.reply(ticket, ErrorCode::COORDINATOR_LOAD_IN_PROGRESS);
        }
        match self.room_for_offsets(commit.group, &changes, frame, now) {
            Some(growth) => self.write_framed(commit.group, changes, frame, growth, Some(Waiter::Request(ticket)), now),
            None => self.reply(ticket, ErrorCode::POLICY_VIOLATION),
        }
    }

    /// A group's committed offsets. Those of deleted topics are among them until the next retention check.
    pub fn offsets(&self, group: &str) -> &BTreeMap<TopicPartition, CommittedOffset> {
        static NONE: BTreeMap<TopicPartition, CommittedOffset> = BTreeMap::new();
        self.groups.get(group).map_or(&NONE, |group| &*group.offsets)
    }

    /// Deletes offsets, except in the topics that the group subscribes to. Returns those topics.
    pub fn delete_offsets(
        &mut self,
        ticket: Ticket,
        id: &str,
        partitions: &[TopicPartition],
        now: Now,
    ) -> BTreeSet<String> {
        let in_use = match self.groups.get(id).map(|group| &group.membership) {
            _ if id.is_empty() => Err(ErrorCode::INVALID_GROUP_ID),
            None => Err(ErrorCode::GROUP_ID_NOT_FOUND),
            Some(membership) if !membership.is_empty() && !membership.is_of_consumers() => {
                Err(ErrorCode::NON_EMPTY_GROUP)
            }
            Some(_) if self.must_put_off_deletion(id) => Err(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS),
            Some(membership) => Ok(membership.topics_in_use()),
        };
        let in_use = match in_use {
            Ok(in_use) => in_use,
            Err(code) => {
                self.reply(ticket, code);
                return BTreeSet::new();
            }
        };
        let topics = partitions.iter().map(|partition| &partition.topic);
        let kept: BTreeSet<String> = topics.filter(|topic| in_use.contains(topic)).cloned().collect();
        let mut doomed = self.partitions_with_offsets(id);
        let changes =
            partitions.iter().filter(|partition| !kept.contains(&partition.topic) && doomed.remove(partition));
        let changes = changes.map(|partition| Change::Offset(partition.clone(), None)).collect();
        self.write_for(ticket, id, changes, now);
        kept
    }

    pub fn delete_group(&mut self, ticket: Ticket, id: &str, now: Now) {
        match self.groups.get(id) {
            None => return self.reply(ticket, ErrorCode::GROUP_ID_NOT_FOUND),
            Some(group) if !group.membership.is_empty() => return self.reply(ticket, ErrorCode::NON_EMPTY_GROUP),
            Some(_) if self.must_put_off_deletion(id) => {
                return self.reply(ticket, ErrorCode::COORDINATOR_LOAD_IN_PROGRESS);
            }
            Some(_) => {}
        }
        // A consumer group may have changes left to write, which would bring it back after the deletion.
        self.with_membership(id, now, Membership::make_classic_if_empty);
        let offsets = self.partitions_with_offsets(id).into_iter().map(|partition| Change::Offset(partition, None));
        let members = self.member_records(id).into_iter().map(|key| Change::Member(key, None));
        let changes = offsets.chain(members).chain([Change::Membership(None)]).collect();
        self.write_for(ticket, id, changes, now);
        self.with_classic(id, now, |group, _| group.forget_invitations());
    }

    /// Each of many clients that delete one group at once would write a record for each of its offsets.
    fn must_put_off_deletion(&self, id: &str) -> bool {
        self.groups.get(id).is_some_and(|it| it.writes_in_flight > 0 && self.is_backed_up(it.allotment.weight()))
    }

    /// Includes the commits in flight, which a deletion will follow in the log.
    fn partitions_with_offsets(&self, id: &str) -> BTreeSet<TopicPartition> {
        let in_flight = self.changes_in_flight(id).filter_map(|change| match change {
            Change::Offset(partition, _) => Some(partition),
            Change::Membership(_) | Change::Member(..) => None,
        });
        self.offsets(id).keys().chain(in_flight).chain(self.unstable(id)).cloned().collect()
    }

    fn write_for(&mut self, ticket: Ticket, id: &str, changes: Vec<Change>, now: Now) {
        if changes.is_empty() {
            self.reply(ticket, ErrorCode::NONE);
        } else {
            self.write(id, changes, Some(Waiter::Request(ticket)), now);
        }
    }
}
