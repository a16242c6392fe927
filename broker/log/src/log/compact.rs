//! Runs compaction over a log, one group of segments to a job, so that it needs room for one segment only.

use std::collections::VecDeque;
use std::sync::Arc;

use klamm_disk::File;
use klamm_types::{Offset, Timestamp};
use tracing::warn;

use super::job::Work;
use super::ledger::Ledger;
use super::{Job, Log};
use crate::cleaner::Cleaner;
use crate::error::{LogError, Result};
use crate::folder::Folder;
use crate::segment::{Draft, SegmentFile, Summary, View};
use crate::transactions::Outcomes;

type Source = (Summary, Arc<SegmentFile>);

pub(super) struct Pass {
    cleaner: Cleaner,
    /// The segments still to be cleaned.
    sources: VecDeque<Source>,
    has_keys: bool,
    segment_bytes: u64,
    started: Timestamp,
    /// The file that the previous step replaced.
    replaced: Option<Arc<dyn File>>,
    _exclusive: Arc<()>,
}

pub(super) enum Cleaned {
    /// The draft comes first, so that its file is gone before another pass can start.
    Group(Box<Draft>, Vec<Source>, Pass),
    All(Pass),
    /// Retention took a segment, or one is damaged.
    Abandoned,
}

/// Runs `step` on a segment. `None` if that is gone or damaged.
fn on_source((summary, source): &Source, step: impl FnOnce(&View) -> Result<()>) -> Result<Option<()>> {
    let Some(file) = source.try_open()? else { return Ok(None) };
    match step(&View { summary: *summary, source: source.clone(), file }) {
        Err(error @ LogError::Corrupt { .. }) => {
            warn!(%error, "compaction waits for a repair");
            *source.folder.suspect.lock() = Some(summary.base);
            Ok(None)
        }
        result => result.map(Some),
    }
}

impl Pass {
    pub fn run(mut self, folder: &Arc<Folder>, ledger: &Ledger) -> Result<Cleaned> {
        if self.replaced.take().is_some() {
            // A tombstone may go only once the removal of what it deletes cannot be undone.
            folder.sync_names()?;
            ledger.delete_doomed()?;
        }
        if !std::mem::replace(&mut self.has_keys, true) {
            for source in &self.sources {
                let is_dirty = source.0.end.offset > self.cleaner.reached && self.cleaner.has_room();
                if is_dirty && on_source(source, |view| self.cleaner.learn(view))?.is_none() {
                    return Ok(Cleaned::Abandoned);
                }
            }
            self.sources.retain(|(summary, _)| summary.base < self.cleaner.reached);
        }
        let group = self.next_group();
        let (Some((first, _)), Some((last, _))) = (group.first(), group.last()) else { return Ok(Cleaned::All(self)) };
        let mut draft = Draft::create(folder, first.base)?;
        for source in &group {
            if on_source(source, |view| self.cleaner.clean(view, &mut draft, last.end.offset))?.is_none() {
                return Ok(Cleaned::Abandoned);
            }
        }
        if draft.segment.summary.end.offset != last.end.offset {
            *folder.suspect.lock() = Some(last.base);
            return Ok(Cleaned::Abandoned);
        }
        draft.complete(last)?;
        Ok(Cleaned::Group(Box::new(draft), group, self))
    }

    /// As many segments as fit in one. Kafka's tools expect a segment to span fewer than 2³¹ offsets.
    fn next_group(&mut self) -> Vec<Source> {
        let (base, mut size) = (self.sources.front().map_or(Offset(0), |(first, _)| first.base), 0);
        let fitting = self.sources.iter().take_while(|(summary, _)| {
            size += summary.size();
            summary.base == base || (size <= self.segment_bytes && summary.end.offset - base <= i32::MAX.into())
        });
        self.sources.drain(..fitting.count()).collect()
    }
}

impl Log {
    /// The compaction that is due, if any. Tombstones and markers stay from `tombstone_floor` on: a replica that has
    /// not compacted that far may have yet to see them.
    pub fn compaction(&mut self, high_watermark: Offset, tombstone_floor: Offset, now: Timestamp) -> Option<Job> {
        if !self.config.compact || self.is_rewriting() || self.damage().is_some() {
            return None;
        }
        let config = self.config.clone();
        let is_overdue = |it: &Summary| config.max_compaction_lag.is_some_and(|lag| now.since(it.first_written) > lag);
        if self.active().summary.size() > 0 && (self.is_active_too_old(now) || is_overdue(&self.active().summary)) {
            self.roll_idle();
        }
        let limit = self.state.transactions.last_stable(high_watermark).min(self.rewritable_to());
        let is_ripe = |it: &Summary| it.end.offset <= limit && now.since(it.newest()) >= config.min_compaction_lag;
        let from = self.compacted_to();
        let sealed = self.segments.range(..self.segments.len() - 1);
        let ripe = || sealed.clone().take_while(|it| is_ripe(&it.summary));
        let dirty = || ripe().map(|it| &it.summary).filter(|it| it.end.offset > from);
        let dirty_bytes: u64 = dirty().map(Summary::size).sum();
        let all_bytes: u64 = ripe().map(|it| it.summary.size()).sum();
        let is_dirty = dirty_bytes > 0 && dirty_bytes as f64 >= all_bytes as f64 * config.min_cleanable_ratio;

        let progress = &self.state.compaction;
        let drop_below = progress.aged_to(config.delete_retention, now).min(tombstone_floor);
        let has_spent_tombstone = progress.oldest_tombstone.is_some_and(|oldest| oldest < drop_below);
        // A pass that stopped short of the last one would forget the tombstones in between.
        let reaches = ripe().last().is_some_and(|last| last.summary.end.offset >= from);
        if !reaches || !(is_dirty || has_spent_tombstone || dirty().any(is_overdue)) {
            return None;
        }
        let producers = self.state.producers.remembered().collect();
        let outcomes = Outcomes::below(limit, &self.state.transactions);
        Some(self.job(Work::Compact(Pass {
            cleaner: Cleaner::new(config.key_bytes, from, drop_below, outcomes, self.state.epochs.clone(), producers),
            sources: ripe().map(|segment| (segment.summary, segment.file.clone())).collect(),
            has_keys: false,
            segment_bytes: config.segment_bytes,
            started: now,
            replaced: None,
            _exclusive: self.rewriting.clone(),
        })))
    }

    pub(super) fn is_rewriting(&self) -> bool {
        Arc::strong_count(&self.rewriting) > 1
    }

    /// Segments that end at or below this may be replaced.
    pub(super) fn rewritable_to(&self) -> Offset {
        let durable = self.durability.tip.min(self.durability.synced);
        self.ledger.saved().map_or(Offset(0), |saved| saved.tip.min(durable))
    }

    pub(super) fn apply_cleaning(&mut self, cleaned: Cleaned) -> Result<Option<Job>> {
        match cleaned {
            Cleaned::Abandoned => Ok(None),
            Cleaned::All(pass) => {
                self.state.compaction.record(pass.cleaner.reached, pass.started);
                self.state.compaction.oldest_tombstone = pass.cleaner.oldest_tombstone;
                self.state.transactions.forget_crossing_below(pass.cleaner.reached);
                self.durability.want_checkpoint();
                Ok(None)
            }
            Cleaned::Group(draft, group, mut pass) => {
                pass.replaced = self.replace(*draft, &group[0].1, group.len())?;
                Ok(pass.replaced.is_some().then(|| self.job(Work::Compact(pass))))
            }
        }
    }

    /// Puts a draft in place of `count` segments, and returns the last handle of `first`. `None` if retention has
    /// taken that meanwhile. Recovery removes the others if a crash leaves them behind, since the draft covers them.
    pub(super) fn replace(
        &mut self,
        draft: Draft,
        first: &Arc<SegmentFile>,
        count: usize,
    ) -> Result<Option<Arc<dyn File>>> {
        let Some(index) = self.segments.iter().position(|it| Arc::ptr_eq(&it.file, first)) else { return Ok(None) };
        let last_handle = first.open()?;
        first.retire();
        let Summary { base, end, .. } = draft.segment.summary;
        self.state.transactions.forget_unmarked(base..end.offset, &draft.aborts);
        self.segments[index] = self.folder.or_fail(|| draft.put_in_place())?;
        self.ledger.doom(self.segments.drain(index + 1..index + count).map(|segment| segment.file));
        self.durability.want_checkpoint();
        Ok(Some(last_handle))
    }
}
