//! The write path.

use std::collections::BTreeMap;
use std::io::{self, IoSlice};

use klamm_disk::File;
use klamm_types::{LeaderEpoch, Offset, Timestamp};

use super::Log;
use crate::batch::{Batch, Header};
use crate::error::{At, LogError, Rejected, Result};
use crate::producers::Producer;
use crate::segment::Segment;

/// A log takes in this many whatever its node has, so that a flood on one topic does not shut the others.
pub(super) const FEW_PRODUCERS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Appended {
    pub base: Offset,
    pub next: Offset,
    /// The batch was a retry: the offsets are those of the first attempt, and nothing was written.
    pub duplicate: bool,
}

impl Log {
    /// Gives offsets to the batches that are neither retries nor out of sequence, and writes those in one call.
    /// Transactional batches must have passed [`Log::admits`], and markers [`Log::check_marker`].
    pub fn append_as_leader(
        &mut self,
        batches: &mut [Batch],
        epoch: LeaderEpoch,
        now: Timestamp,
    ) -> Result<Vec<Result<Appended, Rejected>>> {
        self.check_epoch(self.last_epoch(), epoch)?;
        let (mut end, mut tentative) = (self.end_offset(), BTreeMap::new());
        let mut outcomes = Vec::with_capacity(batches.len());
        let last = batches.len().saturating_sub(1);
        for (index, Batch { header, .. }) in batches.iter_mut().enumerate() {
            let outcome = self.place(header, (end, epoch), &tentative);
            if let Ok(Appended { next, duplicate: false, .. }) = outcome {
                end = next;
                if index < last {
                    self.note_tentatively(header, &mut tentative, now);
                }
            }
            outcomes.push(outcome);
        }
        let is_new = |outcome: &Result<Appended, Rejected>| matches!(outcome, Ok(Appended { duplicate: false, .. }));
        self.write(batches.iter().zip(&outcomes).filter(|(_, outcome)| is_new(outcome)).map(|(batch, _)| batch), now)?;
        Ok(outcomes)
    }

    fn place(
        &self,
        header: &mut Header,
        (base, epoch): (Offset, LeaderEpoch),
        tentative: &BTreeMap<i64, Producer>,
    ) -> Result<Appended, Rejected> {
        if let Some(stamp) = header.stamp().filter(|_| !header.is_control()) {
            if !header.is_transactional() && self.state.transactions.open.contains_key(&stamp.producer) {
                return Err(Rejected::InTransaction { producer: stamp.producer });
            }
            let known = tentative.get(&stamp.producer).or_else(|| self.state.producers.0.get(&stamp.producer));
            // Forgetting another to make room could let its retry in twice. A coordinator's batches have no sequence.
            if known.is_none() && stamp.sequence >= 0 {
                self.check_room_for_producer(tentative)?;
            }
            if let Some(producer) = known
                && let Some(first) = producer.check(stamp, header.span())?
            {
                return Ok(Appended { base: first.base, next: first.next, duplicate: true });
            }
        }
        header.place(base, epoch);
        Ok(Appended { base, next: header.next_offset(), duplicate: false })
    }

    fn check_room_for_producer(&self, tentative: &BTreeMap<i64, Producer>) -> Result<(), Rejected> {
        // Some of the tentative ones may be known already, which errs by less than one call's batches.
        let (here, census) = (self.state.producers.0.len() + tentative.len(), &self.config.census);
        if here >= self.config.max_producers {
            Err(Rejected::TooManyProducers { max: self.config.max_producers })
        } else if here >= FEW_PRODUCERS && census.count() + tentative.len() >= census.max() {
            Err(Rejected::TooManyProducersOnNode { max: census.max() })
        } else {
            Ok(())
        }
    }

    /// The real state changes only after the write, or a retry after a full disk would pass for a duplicate.
    fn note_tentatively(&self, header: &Header, tentative: &mut BTreeMap<i64, Producer>, now: Timestamp) {
        let Some(stamp) = header.stamp() else { return };
        let stored = || self.state.producers.0.get(&stamp.producer).cloned().unwrap_or_default();
        tentative.entry(stamp.producer).or_insert_with(stored).observe(stamp, header, now);
    }

    /// Writes batches as the leader stored them. Offsets may skip, where the leader has compacted.
    pub fn append_as_follower(&mut self, batches: &[Batch], now: Timestamp) -> Result<()> {
        let Some(first) = batches.first() else { return Ok(()) };
        let start = self.start_offset();
        let straddles = start == self.end_offset() && (first.base_offset()..first.next_offset()).contains(&start);
        let mut end = if straddles { first.base_offset().max(Offset(0)) } else { self.end_offset() };
        let mut epoch = self.last_epoch();
        for batch in batches {
            if batch.base_offset() < end {
                let why = format!("a batch at offset {} cannot follow offset {end}", batch.base_offset());
                return Err(LogError::corrupt(self.path(), why));
            }
            self.check_epoch(epoch, batch.leader_epoch())?;
            (end, epoch) = (batch.next_offset(), Some(batch.leader_epoch()));
        }
        if first.base_offset() < self.end_offset() {
            self.reset_to(first.base_offset())?;
        }
        self.write(batches.iter(), now)?;
        self.advance_start(start);
        Ok(())
    }

    fn check_epoch(&self, last: Option<LeaderEpoch>, next: LeaderEpoch) -> Result<()> {
        match last.filter(|&last| last > next) {
            Some(last) => {
                Err(LogError::corrupt(self.path(), format!("leader epoch {next} cannot follow epoch {last}")))
            }
            None => Ok(()),
        }
    }

    fn write<'a>(&mut self, batches: impl Iterator<Item = &'a Batch> + Clone, now: Timestamp) -> Result<()> {
        self.folder.check()?;
        let Some(first) = batches.clone().next() else { return Ok(()) };
        if self.durability.has_undone_write() {
            return Err(LogError::Full { path: self.active().file.path() });
        }
        let size: u64 = batches.clone().map(|batch| batch.size() as u64).sum();
        if self.active().summary.size() + size > self.config.segment_bytes || self.is_active_too_old(now) {
            self.roll()?;
        }
        let mut parts = Vec::with_capacity(2 * batches.size_hint().1.unwrap_or(1));
        for (header, body) in batches.clone().map(Batch::parts) {
            parts.extend([IoSlice::new(header), IoSlice::new(body)]);
        }
        let file = self.active().file.open()?;
        if self.durability.synced == self.end_offset() {
            // Spares the next sync a reading, if the file was closed while it had nothing to lose.
            self.active().file.settle(self.active().file.opening());
        }
        if let Err(error) = file.write_at(&mut parts, self.active().summary.size()) {
            return Err(self.undo_write(&*file, first, error));
        }
        batches.for_each(|batch| self.observe(batch, now));
        Ok(())
    }

    pub(super) fn observe(&mut self, batch: &Batch, now: Timestamp) {
        let header = &batch.header;
        let kept = self.config.recent_batches.saturating_sub(1);
        self.active_mut().keep_recent(kept);
        self.active_mut().push(header, now);
        self.state.epochs.observe(header.leader_epoch(), header.base_offset());
        self.state.producers.observe(batch, now);
        self.counted_producers.set(self.state.producers.0.len());
        if header.is_transactional() {
            let segment = self.active().summary.base;
            self.state.transactions.observe(batch, segment);
        }
        self.durability.note_write(header.size(), now);
    }

    fn undo_write(&mut self, file: &dyn File, first: &Batch, error: io::Error) -> LogError {
        let (path, size) = (self.active().file.path(), self.active().summary.size());
        let error = LogError::from_io(&path, error);
        if !matches!(error, LogError::Full { .. }) {
            return self.folder.fail(error);
        }
        let undone = self.folder.or_fail(|| {
            let holds_whole_batch = file.size().at(&path)? >= size + first.size() as u64;
            file.set_size(size).at(&path).map(|()| holds_whole_batch)
        });
        if let Ok(true) = undone {
            self.durability.note_undone_write();
        }
        undone.err().unwrap_or(error)
    }

    pub(super) fn is_active_too_old(&self, now: Timestamp) -> bool {
        now.since(self.active().summary.first_written) >= self.config.segment_age
    }

    /// Starts a new segment, unless the active one is empty or must first be synced.
    pub(super) fn roll(&mut self) -> Result<()> {
        if self.active().summary.size() == 0 {
            return Ok(());
        }
        self.durability.want_checkpoint();
        if !self.durability.has_unsynced_cut {
            self.segments.push_back(Segment::create(&self.folder, self.end_offset())?);
        }
        Ok(())
    }
}
