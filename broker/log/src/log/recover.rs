//! Opens a log: trusts what its checkpoint covers, verifies the rest, and cuts at the first batch that is not whole.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use klamm_types::{Offset, Timestamp, Verdict};
use tracing::warn;

use super::Log;
use super::flush::Durability;
use super::ledger::{Facts, Ledger, Saved};
use crate::LogConfig;
use crate::checkpoint::{CHECKPOINT_FILE, Checkpoint, State};
use crate::error::{At, LogError, Result};
use crate::folder::{Folder, TRIMMED_FILE};
use crate::segment::{Boundary, DRAFT, INDEX, LOG, Segment, Summary, file_name, parse_file_name, until_corrupt};

const ANY_OFFSET: Offset = Offset(i64::MAX);

pub fn segment_bases(names: &[String]) -> Vec<Offset> {
    names.iter().filter_map(|name| parse_file_name(name)).filter(|it| it.1 == LOG).map(|(base, _)| base).collect()
}

impl Log {
    fn new(folder: Arc<Folder>, config: Arc<LogConfig>, state: State, facts: Facts, saved: Option<Saved>) -> Log {
        let (ledger, durability) = (Ledger::new(&folder, facts, saved), Durability::default());
        Log {
            counted_producers: config.census.enter(state.producers.0.len()),
            folder,
            ledger,
            config,
            segments: VecDeque::new(),
            state,
            durability,
            wounds: Vec::new(),
            rewriting: Arc::new(()),
        }
    }

    pub(crate) fn create(folder: Arc<Folder>, config: Arc<LogConfig>) -> Result<Log> {
        let mut log = Log::new(folder, config, State::default(), Facts { is_new: true, is_trimmed: false }, None);
        log.segments.push_back(Segment::create(&log.folder, Offset(0))?);
        Ok(log)
    }

    /// Whatever the files show must already be durable.
    pub(crate) fn recover(folder: Arc<Folder>, config: Arc<LogConfig>, now: Timestamp) -> Result<Log> {
        let names = folder.list()?;
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        let mut bases = segment_bases(&names);
        let Checkpoint { state, segments: summaries } = usable_checkpoint(&folder, &bases)?.unwrap_or_default();
        if !has(TRIMMED_FILE) && !has(CHECKPOINT_FILE) && bases.first() > Some(&Offset(0)) {
            warn!(path = %folder.path.display(), "the first segment was lost before it was synced; starting empty");
            bases.clear();
        }
        // Retention had dropped these, and a crash kept it from deleting them.
        bases.retain(|&base| summaries.first().is_none_or(|first| base >= first.base));

        let saved = summaries.last().map(|tip| Saved { serial: 0, end: tip.end.offset, tip: tip.base });
        let mut log = Log::new(folder, config, state, Facts { is_new: false, is_trimmed: has(TRIMMED_FILE) }, saved);
        if saved.is_some_and(|saved| bases[0] > saved.end) {
            // They may have written again in the segments in between, and would be refused as out of order.
            log.state.producers.0.clear();
            log.counted_producers.set(0);
            log.state.epochs.0.clear();
            log.state.transactions = Default::default();
        }
        log.load_segments(&bases, &summaries, now)?;
        log.remove_strays(&names)?;
        if log.segments.is_empty() {
            log.segments.push_back(Segment::create(&log.folder, Offset(0))?);
            log.folder.sync_names()?;
        }
        log.durability.named = Some(log.active().summary.base);
        log.advance_start(log.segments[0].summary.base);
        (log.durability.start, log.durability.tip) = (log.start_offset(), saved.map_or(Offset(0), |saved| saved.tip));
        log.durability.set_synced(log.active().summary.end);
        Ok(log)
    }

    fn load_segments(&mut self, bases: &[Offset], summaries: &[Summary], now: Timestamp) -> Result<()> {
        let tip = summaries.last();
        for (index, &base) in bases.iter().enumerate() {
            let end = self.segments.back().map_or(base, |previous| previous.summary.end.offset);
            if base < end {
                // Compaction merged it into the one before.
                continue;
            }
            if base > end && tip.is_some_and(|tip| end < tip.base) {
                return Err(LogError::corrupt(self.path(), format!("no segment holds offsets {end} to {base}")));
            } else if base > end {
                break;
            }
            let known = summaries.binary_search_by_key(&base, |it| it.base).ok().map(|found| summaries[found]);
            if let Some(tip) = tip.filter(|tip| base < tip.base) {
                let sealed = self.load_sealed(base..tip.base, known, &bases[index + 1..], now)?;
                self.segments.push_back(sealed);
            } else {
                self.replay(known.unwrap_or(Summary::empty(base)), now)?;
            }
        }
        Ok(())
    }

    /// A segment before the checkpoint's last. It may have been rewritten since, but it was synced: damage in it is
    /// no torn tail, and is left for a repair. No checksum covers a batch's offset, so only a file that is sound to its
    /// end may claim to have replaced others.
    fn load_sealed(
        &mut self,
        Range { start: base, end: tip }: Range<Offset>,
        known: Option<Summary>,
        later: &[Offset],
        now: Timestamp,
    ) -> Result<Segment> {
        let file = self.folder.open(&file_name(base, LOG))?;
        let size = file.size().at(self.path())?;
        if let Some(known) = known.filter(|known| known.size() == size)
            && known.is_prefix_of(&*file).at(self.path())?
        {
            return Ok(Segment::new(&self.folder, known, None));
        }
        let mut segment = Segment::empty(&self.folder, base);
        let mut scanner = segment.view()?.scan(segment.summary.start(), Boundary { offset: tip, position: size });
        let written = known.map_or(now, |known| known.last_written);
        // The last batch that is read may be the one whose offset is wrong.
        let (mut aborts, mut confirmed) = (Vec::new(), base);
        while let Some(batch) = until_corrupt(scanner.next_batch())? {
            confirmed = segment.summary.end.offset;
            segment.push(&batch.header, written);
            aborts.extend(batch.marker().filter(|it| it.verdict == Verdict::Abort).map(|_| batch.base_offset()));
        }
        let (mut summary, next) = (segment.summary, later.first().copied().unwrap_or(tip));
        let is_sound = if summary.size() == size {
            later.contains(&summary.end.offset)
        } else {
            // What a write left behind when it met a full disk.
            summary.end.offset == next && scanner.next_base_offset()?.is_none_or(|stray| stray == next)
        };
        if is_sound {
            self.state.transactions.forget_unmarked(base..summary.end.offset, &aborts);
            return cut_tail(&segment, size).map(|()| segment);
        }
        warn!(path = %segment.file.path().display(), byte = summary.size(), "a synced segment is damaged");
        *self.folder.suspect.lock() = Some(base);
        self.state.transactions.forget_unmarked(base..confirmed.min(next), &aborts);
        // A file that ends early on a batch boundary must fail its readers, not pass for a gap left by compaction.
        summary.end = Boundary { offset: next, position: size.max(summary.size() + 1) };
        summary.max_timestamp = known.map_or(now, |known| known.max_timestamp).max(summary.max_timestamp);
        Ok(Segment::new(&self.folder, summary, None))
    }

    /// Adds a segment and verifies what follows `known` in it.
    fn replay(&mut self, known: Summary, now: Timestamp) -> Result<()> {
        self.segments.push_back(Segment::new(&self.folder, known, None));
        let view = self.active().view()?;
        view.with_index(|_| ())?;
        let size = view.file.size().at(self.path())?;
        if size > known.size() {
            view.file.drop_cache(known.size());
        }
        let mut scanner = view.scan(known.end, Boundary { offset: ANY_OFFSET, position: size });
        while let Some(batch) = until_corrupt(scanner.next_batch())? {
            // What looks like a gap left by compaction is a damaged offset if the next batch knows of no gap.
            let gapless_end = self.end_offset() + batch.header.span();
            let is_misplaced = batch.next_offset() > gapless_end && scanner.next_base_offset()? == Some(gapless_end);
            if is_misplaced || self.last_epoch() > Some(batch.leader_epoch()) {
                break;
            }
            self.observe(&batch, now);
        }
        if self.ledger.saved().map_or(self.segments.len() > 1, |saved| known.base > saved.tip) {
            self.durability.want_checkpoint();
        }
        cut_tail(self.active(), size)
    }

    fn remove_strays(&self, names: &[String]) -> Result<()> {
        let is_loaded = |base| self.segments.binary_search_by_key(&base, |it| it.summary.base).is_ok();
        let is_stray =
            |(base, extension)| extension == DRAFT || ([LOG, INDEX].contains(&extension) && !is_loaded(base));
        let mut strays = names.iter().filter(|name| parse_file_name(name).is_some_and(is_stray)).peekable();
        if strays.peek().is_none() {
            return Ok(());
        }
        strays.try_for_each(|name| self.folder.remove(name))?;
        self.folder.sync_names()
    }
}

/// The next segment may still follow on: a write that met a full disk leaves part of a batch before a roll.
fn cut_tail(segment: &Segment, file_size: u64) -> Result<()> {
    let (end, dropped_bytes) = (segment.summary.end.offset, file_size - segment.summary.size());
    if dropped_bytes == 0 {
        return Ok(());
    }
    warn!(path = %segment.file.path().display(), end = end.0, dropped_bytes, "cutting a torn tail");
    segment.cut_file()?;
    // Valid batches beyond the tear must not come back behind new ones.
    segment.file.folder.sync(&*segment.file.open()?)
}

fn usable_checkpoint(folder: &Folder, bases: &[Offset]) -> Result<Option<Checkpoint>> {
    let Some(checkpoint) = Checkpoint::load(folder)? else { return Ok(None) };
    if checkpoint.is_met_by(folder, bases)? {
        return Ok(Some(checkpoint));
    }
    warn!(path = %folder.path.display(), "data that was synced is missing or damaged; verifying the whole log");
    folder.rename(CHECKPOINT_FILE, TRIMMED_FILE)?;
    folder.sync_names().map(|()| None)
}
