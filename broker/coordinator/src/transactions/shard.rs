//! The transactional ids of one partition, with their timers.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use klamm_wire::ErrorCode;

use super::slot::{Slot, Turn, id_weight};
use super::{Ask, Notice, Settings, Transactor, Work, record};
use crate::allowance::Pool;
use crate::{Allowance, Now, Outcome, Record, RecordError, Ticket, Usage};

/// The room that a transaction took is kept for its id's next one for at least this long.
const REVIEW_INTERVAL: Duration = Duration::from_secs(60);

pub struct Shard {
    settings: Settings,
    slots: BTreeMap<String, Slot>,
    timers: BTreeSet<(Instant, String)>,
    /// Whose writes are in flight, in log order.
    writers: VecDeque<String>,
    work: Work,
    /// The sum of the ids' weights.
    id_bytes: usize,
    /// For open transactions.
    pool: Pool,
    /// `None` while nothing is reserved, so that an idle shard never wakes for this.
    review_at: Option<Instant>,
}

#[derive(Default)]
pub struct Loader(BTreeMap<String, Transactor>);

impl Loader {
    /// Takes the committed records in log order.
    pub fn replay(&mut self, record: &Record) -> Result<(), RecordError> {
        match record::decode(record)? {
            Some((id, Some(state))) => drop(self.0.insert(id.to_owned(), state)),
            Some((id, None)) => drop(self.0.remove(id)),
            None => {}
        }
        Ok(())
    }

    /// The shard's first work is the markers of every transaction that was prepared.
    pub fn finish(self, settings: Settings, now: Now) -> Shard {
        let (slots, timers, writers, work, pool) = Default::default();
        let mut shard = Shard { settings, slots, timers, writers, work, id_bytes: 0, pool, review_at: None };
        shard.set_allowance(shard.settings.allowance);
        for (id, state) in self.0 {
            shard.with_slot(&id, now, |slot, turn| slot.adopt(Some(state), turn));
        }
        shard
    }
}

impl Shard {
    pub fn set_max_write_bytes(&mut self, bytes: usize) {
        self.settings.max_write_bytes = bytes;
    }

    /// Half is for the ids, and half for open transactions.
    pub fn set_allowance(&mut self, allowance: Allowance) {
        self.settings.allowance = allowance;
        (self.pool.limit, self.pool.elsewhere) = (allowance.bytes / 2, allowance.elsewhere.passing);
    }

    pub fn usage(&self) -> Usage {
        Usage { lasting: self.id_bytes, passing: self.pool.here() }
    }

    /// What [`Shard::usage`] must be, found by weighing everything anew.
    pub fn recount(&self) -> Usage {
        let charges = self.slots.values().map(|slot| slot.allotment.charge_at(slot.transaction_weight()));
        Usage { lasting: self.slots.keys().map(|id| id_weight(id)).sum(), passing: charges.sum() }
    }

    /// What the calls since the last time have left to do.
    pub fn take_work(&mut self) -> Work {
        std::mem::take(&mut self.work)
    }

    /// `spare_id` is for when the reply was [`super::Reply::NeedsProducerId`].
    pub fn ask(&mut self, ticket: Ticket, id: &str, ask: Ask, spare_id: Option<i64>, now: Now) {
        let Allowance { bytes, elsewhere } = self.settings.allowance;
        let is_full = elsewhere.lasting + self.id_bytes + id_weight(id) > bytes / 2;
        if matches!(ask, Ask::Init { .. }) && is_full && !self.slots.contains_key(id) {
            self.work.notices.push((id.to_owned(), Notice::NoRoom { what: "another transactional id" }));
            return self.work.replies.push((ticket, ErrorCode::POLICY_VIOLATION.into()));
        }
        self.with_slot(id, now, |slot, _| slot.enqueue(ticket, ask, spare_id, now.instant));
    }

    pub fn get(&self, id: &str) -> Option<&Transactor> {
        self.slots.get(id)?.stored.as_ref()
    }

    pub fn list(&self) -> impl Iterator<Item = (&str, &Transactor)> {
        self.slots.iter().filter_map(|(id, slot)| Some((id.as_str(), slot.stored.as_ref()?)))
    }

    /// Reports on the oldest write that has not been reported on.
    pub fn finish_write(&mut self, outcome: Outcome, now: Now) {
        let id = self.writers.pop_front().expect("a write is in flight");
        self.with_slot(&id, now, |slot, turn| slot.finish_write(outcome, turn));
    }

    /// Reports that every marker of an [`super::Ending`] is committed.
    pub fn finish_markers(&mut self, id: &str, now: Now) {
        self.with_slot(id, now, |slot, _| slot.finish_markers(now.instant));
    }

    /// When [`Shard::expire`] next has something to do.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.timers.first().map(|(at, _)| *at).into_iter().chain(self.review_at).min()
    }

    pub fn expire(&mut self, now: Now) {
        let due = self.timers.iter().take_while(|(at, _)| *at <= now.instant).map(|(_, id)| id.clone());
        for id in due.collect::<Vec<_>>() {
            self.with_slot(&id, now, |_, _| ());
        }
        if self.review_at.is_some_and(|at| at <= now.instant) {
            self.slots.values_mut().for_each(|slot| self.pool.review(&mut slot.allotment));
            self.review_at = (self.pool.here() > 0).then(|| now.instant + REVIEW_INTERVAL);
        }
    }

    fn with_slot(&mut self, id: &str, now: Now, act: impl FnOnce(&mut Slot, &mut Turn<'_>)) {
        let slot = self.slots.entry(id.to_owned()).or_insert_with(|| {
            self.id_bytes += id_weight(id);
            Slot::default()
        });
        let mut turn = Turn { id, now, settings: &self.settings, work: &mut self.work, pool: &mut self.pool };
        act(slot, &mut turn);
        if slot.advance(&mut turn) {
            self.writers.push_back(id.to_owned());
        }
        let wake_at = slot.next_deadline();
        if wake_at != slot.wake_at {
            if let Some(old) = std::mem::replace(&mut slot.wake_at, wake_at) {
                self.timers.remove(&(old, id.to_owned()));
            }
            self.timers.extend(wake_at.map(|at| (at, id.to_owned())));
        }
        let weight = slot.transaction_weight();
        self.pool.weigh(&mut slot.allotment, weight);
        if weight > 0 {
            self.review_at.get_or_insert(now.instant + REVIEW_INTERVAL);
        }
        if slot.is_vacant() {
            self.pool.release(slot.allotment);
            self.id_bytes -= id_weight(id);
            self.slots.remove(id);
        }
    }
}
