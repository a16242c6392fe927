//! The groups of one partition, with their timers and their writes in flight.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Instant;

use klamm_types::{Marker, Permit, Producer, TopicId};
use klamm_wire::ErrorCode;

use crate::allowance::Pool;
use crate::classic::{Classic, Purpose, Step};
use crate::consumer::Draft;
use crate::consumer::stored::MemberKey;
use crate::group::Group;
use crate::membership::Membership;
use crate::pending::Transactions;
use crate::record::Change;
use crate::room::write_weight;
use crate::{Entry, Notice, Now, Outcome, Record, Reply, Settings, Ticket, Work};

pub struct Shard {
    pub(crate) settings: Settings,
    pub(crate) groups: BTreeMap<String, Group>,
    pub(crate) transactions: Transactions,
    timers: BTreeSet<(Instant, String)>,
    /// `None` while there are no groups, so that an unused shard never wakes.
    pub(crate) retention_check_at: Option<Instant>,
    /// In log order.
    pub(crate) writes: VecDeque<Write>,
    /// The sum of their bytes.
    pub(crate) queued_bytes: usize,
    pub(crate) pool: Pool,
    /// How many of the oldest writes have timed out. They may still commit, and are then applied like any other.
    overdue: usize,
    last_draft: Draft,
    pub(crate) work: Work,
}

/// How a write stands to transactions.
#[derive(Clone, Copy)]
pub(crate) enum Frame {
    Plain,
    Transactional(Producer, Option<Permit>),
    /// It has neither a group nor changes.
    Marker(Marker),
}

pub(crate) struct Write {
    group: String,
    pub changes: Vec<Change>,
    pub frame: Frame,
    /// The memory that it takes on its way.
    pub bytes: usize,
    /// What it will add to its group.
    pub growth: usize,
    waiter: Option<Waiter>,
    deadline: Instant,
}

/// Who learns how a write ended.
pub(crate) enum Waiter {
    Request(Ticket),
    Classic(Purpose),
    Consumer(Draft),
}

impl Shard {
    pub(crate) fn new(
        groups: BTreeMap<String, Group>,
        transactions: Transactions,
        settings: Settings,
        now: Now,
    ) -> Shard {
        let ids: Vec<String> = groups.keys().cloned().collect();
        let (timers, writes, pool, last_draft, work) = Default::default();
        let mut shard = Shard {
            settings,
            groups,
            transactions,
            timers,
            retention_check_at: None,
            writes,
            queued_bytes: 0,
            pool,
            overdue: 0,
            last_draft,
            work,
        };
        shard.set_allowance(shard.settings.allowance);
        for (id, group) in &mut shard.groups {
            group.membership_weight = group.membership.weight(id);
            let weight = group.weight(id);
            shard.pool.note(&mut group.allotment, weight);
            shard.pool.inherit(&mut group.allotment);
        }
        for id in ids {
            shard.with_classic(&id, now, Classic::enforce_size);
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
            self.with_membership(&id, now, Membership::expire);
        }
        if self.retention_check_at.is_some_and(|at| at <= now.instant) {
            self.check_retention(now, &topic_name);
        }
    }

    /// Reports on the oldest write that has not been reported on.
    pub fn finish_write(&mut self, outcome: Outcome, now: Now) {
        let Write { group: id, changes, frame, waiter, bytes, growth, .. } =
            self.writes.pop_front().expect("a write is in flight");
        self.queued_bytes -= bytes;
        self.overdue = self.overdue.saturating_sub(1);
        let result = match outcome {
            Outcome::Committed => Ok(()),
            Outcome::Refused => Err(ErrorCode::COORDINATOR_NOT_AVAILABLE),
            Outcome::Rejected(code) => Err(code),
        };
        if let Frame::Marker(marker) = frame {
            if result.is_ok() {
                self.transactions.end(marker, &mut self.groups).iter().for_each(|id| self.settle(id));
            }
            return self.tell(&id, waiter, result, now);
        }
        let deletes_group = changes.last() == Some(&Change::Membership(None));
        let group = self.groups.get_mut(&id).expect("a group outlives its writes");
        group.writes_in_flight -= 1;
        group.promised -= growth;
        for change in changes.into_iter().filter(|_| result.is_ok()) {
            match frame {
                Frame::Transactional(producer, _) => self.transactions.hold(producer.id, &id, group, change),
                _ => group.apply(change),
            }
        }
        // Members that came while the deletion was in flight have founded the group anew.
        if deletes_group && result.is_ok() && !self.changes_in_flight(&id).any(|c| matches!(c, Change::Membership(_))) {
            self.with_membership(&id, now, |group, _| {
                if group.is_idle() {
                    *group = Membership::default();
                }
            });
        }
        self.tell(&id, waiter, result, now);
        self.settle(&id);
    }

    fn check_retention<'a>(&mut self, now: Now, topic_name: &impl Fn(TopicId) -> Option<&'a str>) {
        let retention = self.settings.offsets_retention;
        let expired = self.groups.iter().map(|(id, group)| (id, group.expired(retention, now.wall, topic_name)));
        let expired = expired.filter(|(_, changes)| !changes.is_empty()).map(|(id, changes)| (id.clone(), changes));
        for (id, changes) in expired.collect::<Vec<_>>() {
            self.write(&id, changes, None, now);
        }
        self.groups.values_mut().for_each(|group| self.pool.review(&mut group.allotment));
        self.retention_check_at = Some(now.instant + self.settings.retention_check_interval);
    }

    /// Runs `act` on a group, which exists at least for that long, then stores it if asked and resets its timer.
    pub(crate) fn with_membership<T>(
        &mut self,
        id: &str,
        now: Now,
        act: impl FnOnce(&mut Membership, &mut Step<'_>) -> T,
    ) -> T {
        self.found(id, now);
        let group = self.groups.get_mut(id).expect("just founded");
        let (settings, work, pool) = (&self.settings, &mut self.work, &mut self.pool);
        let mut step = Step { group: id, now, settings, work, pool, allotment: &mut group.allotment, store: None };
        let result = act(&mut group.membership, &mut step);
        group.membership.downgrade_if_due(&mut step);
        self.last_draft.0 += 1;
        let store = match &mut group.membership {
            Membership::Classic(group) => {
                step.store.map(|purpose| (vec![Change::Membership(Some(group.to_stored()))], Waiter::Classic(purpose)))
            }
            Membership::Consumer(group) => group
                .start_write(self.last_draft, now.instant)
                .map(|changes| (changes, Waiter::Consumer(self.last_draft))),
        };

        if let Some(weight) = group.membership.reweigh(id) {
            group.membership_weight = weight;
        }
        let wake_at = group.membership.next_deadline();
        if wake_at != group.wake_at {
            if let Some(old) = std::mem::replace(&mut group.wake_at, wake_at) {
                self.timers.remove(&(old, id.to_owned()));
            }
            self.timers.extend(wake_at.map(|at| (at, id.to_owned())));
        }
        if let Some((changes, waiter)) = store {
            self.store_membership(id, changes, waiter, now);
        }
        self.settle(id);
        result
    }

    /// Does nothing to a consumer group.
    pub(crate) fn with_classic(&mut self, id: &str, now: Now, act: impl FnOnce(&mut Classic, &mut Step<'_>)) {
        self.with_membership(id, now, |membership, step| {
            if let Membership::Classic(group) = membership {
                act(group, step);
            }
        });
    }

    fn store_membership(&mut self, id: &str, mut changes: Vec<Change>, waiter: Waiter, now: Now) {
        if !changes.chunks(1).all(|change| self.fitting(id, "a membership", change).is_some()) {
            // Fatal to clients, as it should be: every retry would fail alike.
            return self.tell(id, Some(waiter), Err(ErrorCode::MESSAGE_TOO_LARGE), now);
        }
        // One write weighs no more than its group. But a static member that keeps replacing itself asks for many.
        let is_repeated = || self.changes_in_flight(id).any(|change| matches!(change, Change::Membership(_)));
        if self.is_backed_up(self.groups[id].membership_weight) && is_repeated() {
            return self.tell(id, Some(waiter), Err(ErrorCode::COORDINATOR_NOT_AVAILABLE), now);
        }
        match waiter {
            Waiter::Classic(_) => {
                changes.extend(self.member_records(id).into_iter().map(|key| Change::Member(key, None)))
            }
            // It writes again after each timeout, so the queue would grow for as long as the log is stuck.
            _ if self.is_stalled() => {
                return self.tell(id, Some(waiter), Err(ErrorCode::COORDINATOR_NOT_AVAILABLE), now);
            }
            _ => {}
        }
        self.write(id, changes, Some(waiter), now);
    }

    /// The consumer group members that the log holds, or may come to hold.
    pub(crate) fn member_records(&self, id: &str) -> BTreeSet<MemberKey> {
        let in_flight = self.changes_in_flight(id).filter_map(|change| match change {
            Change::Member(key, Some(_)) => Some(key),
            _ => None,
        });
        self.groups
            .get(id)
            .into_iter()
            .flat_map(|group| group.member_records.keys())
            .chain(in_flight)
            .cloned()
            .collect()
    }

    /// The size of `changes`, if they fit one batch. They are never held all at once, as each repeats a group id of
    /// any length.
    pub(crate) fn fitting(&mut self, id: &str, what: &'static str, changes: &[Change]) -> Option<usize> {
        // An id that was not UTF-8 may have outgrown the protocol's strings, and with them an offset's key.
        if id.len() > i16::MAX as usize {
            return None;
        }
        let bytes = changes.iter().map(|change| Record::encode("", change).size() + id.len()).sum();
        let limit = self.settings.max_write_bytes;
        if bytes > limit {
            self.work.notices.push((id.to_owned(), Notice::TooLarge { what, bytes, limit }));
        }
        (bytes <= limit).then_some(bytes)
    }

    pub(crate) fn write(&mut self, id: &str, changes: Vec<Change>, waiter: Option<Waiter>, now: Now) {
        self.write_framed(id, changes, Frame::Plain, 0, waiter, now);
    }

    pub(crate) fn write_framed(
        &mut self,
        id: &str,
        changes: Vec<Change>,
        frame: Frame,
        growth: usize,
        waiter: Option<Waiter>,
        now: Now,
    ) {
        if !matches!(frame, Frame::Marker(_)) {
            self.found(id, now);
            let group = self.groups.get_mut(id).expect("just founded");
            group.writes_in_flight += 1;
            group.promised += growth;
            self.settle(id);
        }
        let records: Vec<Record> = changes.iter().map(|change| Record::encode(id, change)).collect();
        let bytes = write_weight(records.len(), records.iter().map(Record::size).sum());
        self.queued_bytes += bytes;
        self.work.writes.push(match frame {
            Frame::Plain => Entry::Plain(records),
            Frame::Transactional(producer, permit) => Entry::Transactional(records, producer, permit),
            Frame::Marker(marker) => Entry::Marker(marker),
        });
        let deadline = now.instant + self.settings.commit_timeout;
        self.writes.push_back(Write { group: id.to_owned(), changes, frame, bytes, growth, waiter, deadline });
    }

    pub(crate) fn changes_in_flight(&self, id: &str) -> impl Iterator<Item = &Change> {
        self.writes_in_flight(id).flat_map(|write| &write.changes)
    }

    pub(crate) fn writes_in_flight<'a, 'b>(&'a self, id: &'b str) -> impl Iterator<Item = &'a Write> + use<'a, 'b> {
        let count = self.groups.get(id).map_or(0, |group| group.writes_in_flight);
        let is_own = move |write: &&Write| write.group == id && !matches!(write.frame, Frame::Marker(_));
        self.writes.iter().filter(is_own).take(count)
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
            Some(Waiter::Classic(purpose)) => {
                self.with_classic(id, now, |group, step| group.finish_store(step, purpose, result));
            }
            Some(Waiter::Consumer(draft)) => self.with_membership(id, now, |membership, step| {
                if let Membership::Consumer(group) = membership {
                    group.finish_write(step, draft, result);
                }
            }),
            None => {}
        }
    }

    /// A group that is still vacant at the next [`Shard::settle`] ends there.
    pub(crate) fn found(&mut self, id: &str, now: Now) {
        self.retention_check_at.get_or_insert(now.instant + self.settings.retention_check_interval);
        let group = self.groups.entry(id.to_owned()).or_default();
        let weight = group.weight(id);
        self.pool.note(&mut group.allotment, weight);
    }
}
