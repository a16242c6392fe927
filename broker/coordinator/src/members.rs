//! The requests that concern a group's members, in both protocols.

use std::collections::BTreeSet;

use klamm_wire::ErrorCode;
use klamm_wire::messages::consumer_group_heartbeat::ConsumerGroupHeartbeatRequest;
use klamm_wire::messages::join_group::JoinGroupRequest;
use klamm_wire::messages::list_groups::ListedGroup;
use klamm_wire::messages::sync_group::SyncGroupRequest;
use klamm_wire::messages::{consumer_group_describe, describe_groups};

use crate::consumer::{Consumer, Refusal};
use crate::membership::Membership;
use crate::{Caller, Catalog, Heartbeat, Identity, Now, Shard, Ticket};

impl Shard {
    pub fn join(
        &mut self,
        ticket: Ticket,
        request: &JoinGroupRequest,
        caller: &Caller,
        catalog: &dyn Catalog,
        now: Now,
    ) {
        if request.group_id.is_empty() {
            return self.reply(ticket, ErrorCode::INVALID_GROUP_ID);
        }
        self.with_membership(&request.group_id, now, |group, step| group.join(step, ticket, request, caller, catalog));
    }

    pub fn sync(&mut self, ticket: Ticket, request: &SyncGroupRequest, now: Now) {
        if request.group_id.is_empty() {
            return self.reply(ticket, ErrorCode::INVALID_GROUP_ID);
        }
        self.with_membership(&request.group_id, now, |group, step| group.sync(step, ticket, request));
    }

    pub fn heartbeat(
        &mut self,
        id: &str,
        member: Identity<'_>,
        generation: i32,
        catalog: &dyn Catalog,
        now: Now,
    ) -> Result<(), ErrorCode> {
        match self.groups.get_mut(id).map(|group| &mut group.membership) {
            _ if id.is_empty() => Err(ErrorCode::INVALID_GROUP_ID),
            // This only puts a deadline off, and finding the next one would visit every member.
            Some(Membership::Classic(group)) => group.heartbeat(member, generation, now.instant),
            _ => self.with_membership(id, now, |group, step| group.heartbeat(step, member, generation, catalog)),
        }
    }

    /// One code for each of `members`.
    pub fn leave(&mut self, id: &str, members: &[Identity<'_>], now: Now) -> Result<Vec<ErrorCode>, ErrorCode> {
        if id.is_empty() {
            return Err(ErrorCode::INVALID_GROUP_ID);
        }
        Ok(self.with_membership(id, now, |group, step| group.leave(step, members)))
    }

    /// The pattern, if any, whose matches this heartbeat must bring. They depend on what its sender may see, and
    /// finding them takes too long to do while other groups wait.
    pub fn pattern_to_match(&self, request: &ConsumerGroupHeartbeatRequest, edition: u64) -> Option<String> {
        Consumer::pattern_to_match(self.consumer_group(&request.group_id), request, edition)
    }

    pub fn consumer_heartbeat(&mut self, ticket: Ticket, beat: Heartbeat<'_>, catalog: &dyn Catalog, now: Now) {
        let id = &beat.request.group_id;
        let heard = beat.check(&self.settings).and_then(|()| {
            if !beat.is_join() && !self.groups.contains_key(id) {
                return Err(Refusal(ErrorCode::GROUP_ID_NOT_FOUND, format!("Consumer group {id} not found.")));
            }
            let leftovers = if self.consumer_group(id).is_none() { self.member_records(id) } else { BTreeSet::new() };
            self.with_membership(id, now, |group, step| {
                group.consumer_heartbeat(step, ticket, beat, leftovers, catalog)
            })
        });
        if let Err(refusal) = heard {
            self.work.replies.push((ticket, refusal.into()));
        }
    }

    /// `None` unless it is a classic group.
    pub fn describe(&self, id: &str) -> Option<describe_groups::DescribedGroup> {
        match &self.groups.get(id)?.membership {
            Membership::Classic(group) => Some(group.describe(id)),
            Membership::Consumer(_) => None,
        }
    }

    /// `None` unless it is a consumer group.
    pub fn describe_consumers(
        &self,
        id: &str,
        catalog: &dyn Catalog,
    ) -> Option<consumer_group_describe::DescribedGroup> {
        Some(self.consumer_group(id)?.describe(id, &self.settings, catalog))
    }

    pub fn has_group(&self, id: &str) -> bool {
        self.groups.contains_key(id)
    }

    pub fn list(&self) -> impl Iterator<Item = ListedGroup> {
        self.groups.iter().map(|(id, group)| group.membership.listing(id))
    }

    pub fn member_count(&self, id: &str) -> Option<usize> {
        Some(self.groups.get(id)?.membership.member_count())
    }

    /// Whether someone who names a member of a consumer group, or an epoch, may read its offsets.
    pub fn admit_fetch(&self, id: &str, member: Option<&str>, epoch: i32) -> Result<(), ErrorCode> {
        match self.consumer_group(id) {
            Some(group) if member.is_some() || epoch >= 0 => group.admit_fetch(member.unwrap_or_default(), epoch),
            _ => Ok(()),
        }
    }

    pub(crate) fn consumer_group(&self, id: &str) -> Option<&Consumer> {
        self.groups.get(id)?.membership.as_consumer()
    }
}
