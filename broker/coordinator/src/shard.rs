//! The groups of one partition, with their timers and their writes in flight.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Instant;

use klamm_types::TopicId;
use klamm_wire::ErrorCode;
use klamm_wire::messages::describe_groups::DescribedGroup;
use klamm_wire::messages::join_group::JoinGroupRequest;
use klamm_wire::messages::list_groups::ListedGroup;
use klamm_wire::messages::sync_group::SyncGroupRequest;

use crate::classic::{Caller, Classic, Identity, Purpose, Step};
use crate::group::Group;
use crate::record::Change;
use crate::{Notice, Now, Outcome, Record, Reply, Settings, Ticket, Work};

pub struct Shard {
    settings: Settings,
    pub(crate) groups: BTreeMap<String, Group>,
    timers: BTreeSet<(Instant, String)>,
    /// `None` while there are no groups, so that an unused shard never wakes.
    retention_check_at: Option<Instant>,
    /// In log order.
    writes: VecDeque<Write>,
    /// How many of the oldest writes have timed out. They may still commit, and are then applied like any other.
    overdue: usize,
    work: Work,
}

struct Write {
    group: String,
    changes: Vec<Change>,
    waiter: Option<Waiter>,
    deadline: Instant,
}

/// Who learns how a write ended.
pub(crate) enum Waiter {
    Request(Ticket),
    Membership(Purpose),
}

impl Shard {
    pub(crate) fn new(groups: BTreeMap<String, Group>, settings: Settings, now: Now) -> Shard {
        let ids: Vec<String> = groups.keys().cloned().collect();
        let (timers, writes, work) = Default::default();
        let mut shard = Shard { settings, groups, timers, retention_check_at: None, writes, overdue: 0, work };
        for id in ids {
            shard.with_membership(&id, now, Classic::enforce_size);
        }
        shard
    }

    pub fn set_max_write_bytes(&mut self, bytes: usize) {
        self.settings.max_write_bytes = bytes;
    }

    /// What the calls since the last time have left to do.
    pub fn take_work(&mut self) -> Work {
        std::mem::take(&mut self.work)
    }

    pub fn join(&mut self, ticket: Ticket, request: &JoinGroupRequest, caller: &Caller, now: Now) {
        if request.group_id.is_empty() {
            return self.reply(ticket, ErrorCode::INVALID_GROUP_ID);
        }
        self.with_membership(&request.group_id, now, |group, step| group.join(step, ticket, request, caller));
    }

    pub fn sync(&mut self, ticket: Ticket, request: &SyncGroupRequest, now: Now) {
        if request.group_id.is_empty() {
            return self.reply(ticket, ErrorCode::INVALID_GROUP_ID);
        }
        self.with_membership(&request.group_id, now, |group, step| group.sync(step, ticket, request));
    }

    pub fn heartbeat(&mut self, id: &str, member: Identity<'_>, generation: i32, now: Now) -> Result<(), ErrorCode> {
        match self.groups.get_mut(id) {
            _ if id.is_empty() => Err(ErrorCode::INVALID_GROUP_ID),
            Some(group) => group.membership.heartbeat(member, generation, now.instant),
            None => Err(ErrorCode::UNKNOWN_MEMBER_ID),
        }
    }

    /// One code for each of `members`.
    pub fn leave(&mut self, id: &str, members: &[Identity<'_>], now: Now) -> Result<Vec<ErrorCode>, ErrorCode> {
        if id.is_empty() {
            return Err(ErrorCode::INVALID_GROUP_ID);
        }
        Ok(self.with_membership(id, now, |group, step| group.leave(step, members)))
    }

    pub fn describe(&self, id: &str) -> Option<DescribedGroup> {
        self.groups.get(id).map(|group| group.membership.describe(id))
    }

    pub fn list(&self) -> impl Iterator<Item = ListedGroup> {
        self.groups.iter().map(|(id, group)| group.membership.listing(id))
    }

    /// When [`Shard::expire`] next has something to do.
    pub fn next_deadline(&self) -> Option<Instant> {
        let group = self.timers.first().map(|(at, _)| *at);
        let write = self.writes.get(self.overdue).map(|write| write.deadline);
        [group, write, self.retention_check_at].into_iter().flatten().min()
    }

    /// Acts on the timeouts that have passed. `topic_name` must know every topic that was not deleted.
    pub fn expire<'a>(&mut self, now: Now, topic_name: impl Fn(TopicId) -> Option<&'a str>) {
        while let Some(write) = self.writes.get_mut(self.overdue).filter(|write| write.deadline <= now.instant) {
            let (id, waiter) = (write.group.clone(), write.waiter.take());
            self.overdue += 1;
            self.tell(&id, waiter, Err(ErrorCode::COORDINATOR_NOT_AVAILABLE), now);
        }
        let due = self.timers.iter().take_while(|(at, _)| *at <= now.instant).map(|(_, id)| id.clone());
        for id in due.collect::<Vec<_>>() {
            self.with_membership(&id, now, Classic::expire);
        }
        if self.retention_check_at.is_some_and(|at| at <= now.instant) {
            self.check_retention(now, &topic_name);
        }
    }

    /// Reports on the oldest write that has not been reported on.
    pub fn finish_write(&mut self, outcome: Outcome, now: Now) {
        let Write { group: id, changes, waiter, .. } = self.writes.pop_front().expect("a write is in flight");
        self.overdue = self.overdue.saturating_sub(1);
        let deletes_group = changes.last() == Some(&Change::Membership(None));
        let group = self.groups.get_mut(&id).expect("a group outlives its writes");
        group.writes_in_flight -= 1;
        let result = match outcome {
            Outcome::Committed => {
                changes.into_iter().for_each(|change| group.apply(change));
                Ok(())
            }
            Outcome::Refused => Err(ErrorCode::COORDINATOR_NOT_AVAILABLE),
        };
        // Members that came while the deletion was in flight have founded the group anew.
        if deletes_group && result.is_ok() && !self.changes_in_flight(&id).any(|c| matches!(c, Change::Membership(_))) {
            self.with_membership(&id, now, |group, _| group.reset_if_idle());
        }
        self.tell(&id, waiter, result, now);
        self.drop_if_vacant(&id);
    }

    fn check_retention<'a>(&mut self, now: Now, topic_name: &impl Fn(TopicId) -> Option<&'a str>) {
        let retention = self.settings.offsets_retention;
        let expired = self.groups.iter().map(|(id, group)| (id, group.expired(retention, now.wall, topic_name)));
        let expired = expired.filter(|(_, changes)| !changes.is_empty()).map(|(id, changes)| (id.clone(), changes));
        for (id, changes) in expired.collect::<Vec<_>>() {
            self.write(&id, changes, None, now);
        }
        self.retention_check_at = Some(now.instant + self.settings.retention_check_interval);
    }

    /// Runs `act` on a group, which exists at least for that long, then stores it if asked and resets its timer.
    pub(crate) fn with_membership<T>(
        &mut self,
        id: &str,
        now: Now,
        act: impl FnOnce(&mut Classic, &mut Step<'_>) -> T,
    ) -> T {
        self.group_or_new(id, now);
        let group = self.groups.get_mut(id).expect("just made");
        let mut step = Step { group: id, now, settings: &self.settings, work: &mut self.work, store: None };
        let result = act(&mut group.membership, &mut step);
        let store = step.store.map(|purpose| (purpose, group.membership.to_stored()));

        let wake_at = group.membership.next_deadline();
        if wake_at != group.wake_at {
            if let Some(old) = std::mem::replace(&mut group.wake_at, wake_at) {
                self.timers.remove(&(old, id.to_owned()));
            }
            self.timers.extend(wake_at.map(|at| (at, id.to_owned())));
        }
        if let Some((purpose, stored)) = store {
            let (changes, waiter) = (vec![Change::Membership(Some(stored))], Some(Waiter::Membership(purpose)));
            if self.fits(id, "a membership", &changes) {
                self.write(id, changes, waiter, now);
            } else {
                // Fatal to clients, as it should be: every retry would fail alike.
                self.tell(id, waiter, Err(ErrorCode::MESSAGE_TOO_LARGE), now);
            }
        }
        self.drop_if_vacant(id);
        result
    }

    /// Whether `changes` fit one batch. They are never held all at once, as each repeats a group id of any length.
    pub(crate) fn fits(&mut self, id: &str, what: &'static str, changes: &[Change]) -> bool {
        let bytes = changes.iter().map(|change| Record::encode("", change).size() + id.len()).sum();
        let limit = self.settings.max_write_bytes;
        if bytes > limit {
            self.work.notices.push((id.to_owned(), Notice::TooLarge { what, bytes, limit }));
        }
        bytes <= limit
    }

    pub(crate) fn write(&mut self, id: &str, changes: Vec<Change>, waiter: Option<Waiter>, now: Now) {
        self.group_or_new(id, now).writes_in_flight += 1;
        self.work.writes.push(changes.iter().map(|change| Record::encode(id, change)).collect());
        let deadline = now.instant + self.settings.commit_timeout;
        self.writes.push_back(Write { group: id.to_owned(), changes, waiter, deadline });
    }

    pub(crate) fn changes_in_flight(&self, id: &str) -> impl Iterator<Item = &Change> {
        let count = self.groups.get(id).map_or(0, |group| group.writes_in_flight);
        self.writes.iter().filter(move |write| write.group == id).take(count).flat_map(|write| &write.changes)
    }

    pub(crate) fn is_stalled(&self) -> bool {
        self.overdue > 0
    }

    pub(crate) fn reply(&mut self, ticket: Ticket, code: ErrorCode) {
        self.work.replies.push((ticket, Reply::Code(code)));
    }

    fn tell(&mut self, id: &str, waiter: Option<Waiter>, result: Result<(), ErrorCode>, now: Now) {
        match waiter {
            Some(Waiter::Request(ticket)) => self.reply(ticket, result.err().unwrap_or(ErrorCode::NONE)),
            Some(Waiter::Membership(purpose)) => {
                self.with_membership(id, now, |group, step| group.finish_store(step, purpose, result));
            }
            None => {}
        }
    }

    fn group_or_new(&mut self, id: &str, now: Now) -> &mut Group {
        self.retention_check_at.get_or_insert(now.instant + self.settings.retention_check_interval);
        self.groups.entry(id.to_owned()).or_default()
    }

    fn drop_if_vacant(&mut self, id: &str) {
        if self.groups.get(id).is_some_and(Group::is_vacant) {
            self.groups.remove(id);
        }
        if self.groups.is_empty() {
            self.retention_check_at = None;
        }
    }
}
