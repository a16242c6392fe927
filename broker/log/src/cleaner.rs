//! Decides which records outlive compaction.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use klamm_types::{Offset, Timestamp};

use crate::epochs::Epochs;
use crate::error::Result;
use crate::segment::{Draft, View};
use crate::transactions::Outcomes;
use crate::{Batch, Record, Rejected};

const BYTES_PER_ENTRY: usize = 48;
const REMEMBERED_CLEANINGS: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// How far each pass reached, and when. A tombstone ages from the first pass that covered it.
    pub cleanings: Vec<(Offset, Timestamp)>,
    /// The first tombstone that the last pass had to keep.
    pub oldest_tombstone: Option<Offset>,
}

impl Progress {
    pub fn compacted_to(&self) -> Offset {
        self.cleanings.last().map_or(Offset(0), |&(offset, _)| offset)
    }

    /// Tombstones below this have been visible for `retention` since the records that they delete were removed.
    pub fn aged_to(&self, retention: Duration, now: Timestamp) -> Offset {
        let aged = self.cleanings.iter().take_while(|&&(_, time)| now.since(time) >= retention);
        aged.last().map_or(Offset(0), |&(offset, _)| offset)
    }

    pub fn record(&mut self, reached: Offset, now: Timestamp) {
        if reached > self.compacted_to() {
            self.cleanings.push((reached, now));
        }
        if self.cleanings.len() > REMEMBERED_CLEANINGS {
            // Forgetting a pass makes its tombstones wait for the next one, so forget the one where that costs least.
            let cost = |&index: &usize| self.cleanings[index + 1].1.since(self.cleanings[index - 1].1);
            let cheapest = (1..REMEMBERED_CLEANINGS).min_by_key(cost).unwrap_or(1);
            self.cleanings.remove(cheapest);
        }
    }

    pub fn truncate(&mut self, end: Offset) {
        if let Some(first_cut) = self.cleanings.iter().position(|&(offset, _)| offset >= end) {
            self.cleanings.truncate(first_cut + 1);
            self.cleanings[first_cut].0 = end;
        }
        self.oldest_tombstone.take_if(|offset| *offset >= end);
    }
}

/// One pass over a log.
pub struct Cleaner {
    /// The last offset of each key that was written since the previous pass.
    latest: BTreeMap<Box<[u8]>, Offset>,
    /// The memory that is left for keys. Without any, the rest of the log is left to the next pass.
    room: usize,
    /// Records from here on are kept, since `latest` does not cover them.
    pub reached: Offset,
    pub oldest_tombstone: Option<Offset>,
    drop_tombstones_below: Offset,
    outcomes: Outcomes,
    epochs: Epochs,
    producers_batches: BTreeSet<Offset>,
}

impl Cleaner {
    pub fn new(
        room: usize,
        from: Offset,
        drop_tombstones_below: Offset,
        outcomes: Outcomes,
        epochs: Epochs,
        producers: BTreeSet<Offset>,
    ) -> Cleaner {
        Cleaner {
            latest: BTreeMap::new(),
            room,
            reached: from,
            oldest_tombstone: None,
            drop_tombstones_below,
            outcomes,
            epochs,
            producers_batches: producers,
        }
    }

    pub fn has_room(&self) -> bool {
        self.room > 0
    }

    pub fn learn(&mut self, segment: &View) -> Result<()> {
        let start = segment.with_index(|index| index.last_where(|at| at.offset <= self.reached))?;
        let mut scanner = segment.scan(start.unwrap_or(segment.summary.start()), segment.summary.end);
        while self.has_room()
            && let Some(batch) = scanner.next_batch()?
        {
            if !batch.header.is_control() && !self.outcomes.is_aborted(&batch) {
                batch.visit(|record, _| self.note(&record)).map_err(|why| scanner.corrupt(why))?;
            }
            self.reached = self.reached.max(batch.next_offset());
        }
        Ok(())
    }

    fn note(&mut self, record: &Record<&[u8]>) {
        let Some(key) = record.key.filter(|_| record.offset >= self.reached) else { return };
        if let Some(latest) = self.latest.get_mut(key) {
            *latest = record.offset;
        } else {
            self.latest.insert(key.into(), record.offset);
            self.room = self.room.saturating_sub(key.len() + BYTES_PER_ENTRY);
        }
    }

    fn keeps(&mut self, record: &Record<&[u8]>) -> bool {
        if record.offset >= self.reached {
            return true;
        }
        let is_latest = |key| self.latest.get::<[u8]>(key).is_none_or(|&latest| latest <= record.offset);
        let is_tombstone = record.value.is_none();
        let keeps = record.key.is_some_and(is_latest) && !(is_tombstone && record.offset < self.drop_tombstones_below);
        if keeps && is_tombstone {
            self.oldest_tombstone.get_or_insert(record.offset);
        }
        keeps
    }

    /// A marker goes when a tombstone in its place would: by then no replica has a batch that depends on it.
    fn keeps_marker(&mut self, offset: Offset) -> bool {
        let keeps = offset >= self.drop_tombstones_below;
        if keeps && offset < self.reached {
            self.oldest_tombstone.get_or_insert(offset);
        }
        keeps
    }

    /// What is left of a transaction loses its flag, and so its need for a marker. Otherwise a new replica could take
    /// the records from one leader, find the marker gone at the next, and wait for it for ever.
    fn thin_out(&mut self, batch: Batch) -> Result<Batch, Rejected> {
        let is_aborted = self.outcomes.is_aborted(&batch);
        let batch = batch.retain(|record| !is_aborted && self.keeps(record))?;
        Ok(if batch.transaction().is_some() { batch.outside_transaction() } else { batch })
    }

    /// Copies what is kept. An emptied batch stays if the draft ends with it, or if a new replica needs its header to
    /// learn where an epoch starts or what a producer wrote.
    pub fn clean(&mut self, segment: &View, draft: &mut Draft, draft_end: Offset) -> Result<()> {
        let mut scanner = segment.scan_all();
        while let Some(batch) = scanner.next_batch()? {
            let (base, next) = (batch.base_offset(), batch.next_offset());
            let is_landmark = self.epochs.starts_within(base, next) || self.producers_batches.contains(&base);
            let must_stay = is_landmark || next == draft_end;
            if batch.header.is_control() {
                if self.keeps_marker(base) || must_stay {
                    draft.push(&batch)?;
                }
                continue;
            }
            let batch = self.thin_out(batch).map_err(|why| scanner.corrupt(why))?;
            if batch.record_count() > 0 || must_stay {
                draft.push(&batch)?;
            }
        }
        Ok(())
    }
}
