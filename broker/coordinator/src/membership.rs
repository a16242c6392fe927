//! A group's members, in whichever protocol the group has at present.

use std::collections::BTreeSet;
use std::time::Instant;

use klamm_types::Timestamp;
use klamm_wire::ErrorCode;
use klamm_wire::messages::join_group::JoinGroupRequest;
use klamm_wire::messages::list_groups::ListedGroup;
use klamm_wire::messages::sync_group::SyncGroupRequest;

use crate::classic::{Classic, Step, TopicsInUse};
use crate::consumer::stored::MemberKey;
use crate::consumer::{Consumer, Refusal};
use crate::{Caller, Catalog, Commit, Heartbeat, Identity, Ticket};

pub(crate) enum Membership {
    Classic(Classic),
    Consumer(Consumer),
}

impl Default for Membership {
    fn default() -> Membership {
        Membership::Classic(Classic::default())
    }
}

/// Calls a method that both protocols have.
macro_rules! either {
    ($membership:expr, $($call:tt)*) => {
        match $membership {
            Membership::Classic(group) => group.$($call)*,
            Membership::Consumer(group) => group.$($call)*,
        }
    };
}

impl Membership {
    pub fn is_empty(&self) -> bool {
        either!(self, is_empty())
    }

    pub fn member_count(&self) -> usize {
        either!(self, member_count())
    }

    pub fn is_idle(&self) -> bool {
        either!(self, is_idle())
    }

    pub fn empty_since(&self) -> Option<Timestamp> {
        either!(self, empty_since())
    }

    pub fn topics_in_use(&self) -> TopicsInUse<'_> {
        either!(self, topics_in_use())
    }

    pub fn listing(&self, id: &str) -> ListedGroup {
        either!(self, listing(id))
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        either!(self, next_deadline())
    }

    pub fn expire(&mut self, step: &mut Step<'_>) {
        either!(self, expire(step));
    }

    pub fn weight(&self, id: &str) -> usize {
        match self {
            Membership::Classic(group) => group.weight(),
            Membership::Consumer(group) => group.weight(id),
        }
    }

    /// The weight, unless it is known to be what it was.
    pub fn reweigh(&mut self, id: &str) -> Option<usize> {
        match self {
            Membership::Classic(group) => group.shrink(),
            Membership::Consumer(group) => group.take_change().then_some(())?,
        }
        Some(self.weight(id))
    }

    pub fn as_consumer(&self) -> Option<&Consumer> {
        match self {
            Membership::Classic(_) => None,
            Membership::Consumer(group) => Some(group),
        }
    }

    pub fn is_of_consumers(&self) -> bool {
        match self {
            Membership::Classic(group) => group.is_of_consumers(),
            Membership::Consumer(_) => true,
        }
    }

    pub fn admit_commit(&mut self, commit: &Commit<'_>, now: Instant) -> Result<(), ErrorCode> {
        match self {
            Membership::Classic(group) => group.admit_commit(commit.member, commit.generation, now),
            Membership::Consumer(group) => group.admit_commit(commit),
        }
    }

    pub fn admit_transactional_commit(&mut self, commit: &Commit<'_>) -> Result<(), ErrorCode> {
        let Identity { member, instance } = commit.member;
        match self {
            Membership::Classic(group) => group.admit_transactional_commit(commit),
            Membership::Consumer(_) if member.is_empty() && instance.is_none() && commit.generation.is_none() => Ok(()),
            // Producers know only the classic protocol's code.
            Membership::Consumer(group) => group.admit_commit(commit).map_err(|code| match code {
                ErrorCode::STALE_MEMBER_EPOCH => ErrorCode::ILLEGAL_GENERATION,
                code => code,
            }),
        }
    }

    pub fn join(
        &mut self,
        step: &mut Step<'_>,
        ticket: Ticket,
        request: &JoinGroupRequest,
        caller: &Caller,
        catalog: &dyn Catalog,
    ) {
        self.make_classic_if_empty(step);
        let joined = match self {
            Membership::Classic(group) => group.join(step, ticket, request, caller),
            Membership::Consumer(group) => group.classic_join(step, ticket, request, caller, catalog),
        };
        joined.unwrap_or_else(|code| step.reply(ticket, code.into()));
    }

    pub fn sync(&mut self, step: &mut Step<'_>, ticket: Ticket, request: &SyncGroupRequest) {
        let synced = match self {
            Membership::Classic(group) => group.sync(step, ticket, request),
            Membership::Consumer(group) => group.classic_sync(step, ticket, request),
        };
        synced.unwrap_or_else(|code| step.reply(ticket, code.into()));
    }

    pub fn heartbeat(
        &mut self,
        step: &mut Step<'_>,
        who: Identity<'_>,
        generation: i32,
        catalog: &dyn Catalog,
    ) -> Result<(), ErrorCode> {
        match self {
            Membership::Classic(group) => group.heartbeat(who, generation, step.now.instant),
            Membership::Consumer(group) => group.classic_heartbeat(step, who, generation, catalog),
        }
    }

    pub fn leave(&mut self, step: &mut Step<'_>, leavers: &[Identity<'_>]) -> Vec<ErrorCode> {
        match self {
            Membership::Classic(group) => group.leave(step, leavers),
            Membership::Consumer(group) => {
                leavers.iter().map(|&who| group.classic_leave(step, who).err().unwrap_or_default()).collect()
            }
        }
    }

    /// A classic group becomes a consumer group when the first member joins this way.
    pub fn consumer_heartbeat(
        &mut self,
        step: &mut Step<'_>,
        ticket: Ticket,
        beat: Heartbeat<'_>,
        leftovers: BTreeSet<MemberKey>,
        catalog: &dyn Catalog,
    ) -> Result<(), Refusal> {
        if let Membership::Classic(classic) = self
            && beat.is_join()
        {
            let upgraded = Consumer::from_classic(&classic.to_upgrade(), leftovers, step, catalog);
            let mut upgraded = upgraded.map_err(|why| {
                let message = format!("{} is a classic group, and cannot be converted: {why}.", step.group);
                Refusal(ErrorCode::GROUP_ID_NOT_FOUND, message)
            })?;
            classic.dissolve(step);
            // What the newcomer brings comes on top of this.
            let weight = step.allotment.weight().saturating_sub(classic.weight()) + upgraded.weight(step.group);
            step.pool.note(step.allotment, weight);
            upgraded.note_change();
            *self = Membership::Consumer(upgraded);
        }
        match self {
            Membership::Consumer(group) => group.heartbeat(step, ticket, beat, catalog),
            // The group turned classic when this member was removed. With this code it joins again.
            Membership::Classic(_) => Err(Refusal::unknown_member(&beat.request.member_id)),
        }
    }

    pub fn make_classic_if_empty(&mut self, step: &mut Step<'_>) {
        if let Membership::Consumer(group) = self
            && group.is_empty()
        {
            *self = Membership::Classic(Classic::restore(group.retire(step), step.now.instant));
        }
    }

    /// The log keeps the consumer group until the rebalance is over. A new coordinator then does all this again.
    pub fn downgrade_if_due(&mut self, step: &mut Step<'_>) {
        if let Membership::Consumer(group) = self
            && group.can_become_classic(step)
        {
            let mut classic = Classic::restore(group.retire(step), step.now.instant);
            // No member knows that it leads, so none would notice new partitions.
            classic.rebalance(step, "only classic members are left".to_owned());
            *self = Membership::Classic(classic);
        }
    }
}
