//! Removes records from the end of a log.

use std::collections::BTreeMap;

use klamm_types::Offset;

use super::Log;
use crate::checkpoint::State;
use crate::error::{LogError, Result};
use crate::segment::Segment;
use crate::transactions::Open;

impl Log {
    /// Removes every batch that ends above `offset`. It waits for the device only if that reaches below the checkpoint
    /// or beyond the active segment. If damage hides the place, it fails with [`LogError::Corrupt`] and changes nothing.
    pub fn truncate_to(&mut self, offset: Offset) -> Result<()> {
        self.truncate(offset, false)
    }

    /// Like [`Log::truncate_to`], but drops the whole of a segment whose damage hides the place.
    pub fn truncate_to_or_before(&mut self, offset: Offset) -> Result<()> {
        self.truncate(offset, true)
    }

    fn truncate(&mut self, offset: Offset, may_drop_more: bool) -> Result<()> {
        if offset <= self.start_offset() && (offset < self.end_offset() || self.last_epoch().is_some()) {
            return self.reset_to(offset);
        }
        if offset >= self.end_offset() {
            return Ok(());
        }
        let index = self.segment_of(offset);
        let shortened = self.segments[index].shortened(offset);
        let (reopened, kept) = match shortened.and_then(|kept| Ok((self.left_open_in(&kept)?, kept))) {
            Err(LogError::Corrupt { .. }) if may_drop_more => {
                (BTreeMap::new(), Segment::empty(&self.folder, self.segments[index].summary.base))
            }
            kept => kept?,
        };
        if kept.summary.end.offset < self.start_offset() {
            return self.reset_to(self.start_offset());
        }
        self.folder.end_generation();
        self.folder.clone().or_fail(|| self.cut(index, kept, reopened))
    }

    fn cut(&mut self, index: usize, kept: Segment, reopened: BTreeMap<i64, Open>) -> Result<()> {
        let (end, tip) = (kept.summary.end.offset, kept.summary.base);
        let dropped = self.segments.split_off(index + 1);
        std::mem::replace(self.active_mut(), kept).file.retire();
        self.state.epochs.truncate(end);
        self.state.producers.truncate(end);
        self.state.transactions.truncate(end, reopened);
        self.state.compaction.truncate(end);
        self.forget_from(end, tip);

        let ledger = self.ledger.clone();
        let is_saved = ledger.saved().is_some_and(|saved| saved.end > end || saved.tip > tip);
        if is_saved || !dropped.is_empty() {
            let mut turn = ledger.lock()?;
            // A segment that awaits deletion may have the name that a new one is about to get.
            turn.delete_doomed()?;
            if is_saved {
                self.folder.sync_names()?;
                if !turn.save_checkpoint(&self.snapshot(), || true)? {
                    turn.remove_checkpoint()?;
                }
            }
            dropped.iter().rev().try_for_each(|segment| segment.file.delete().map(drop))?;
            self.folder.sync_names()?;
        }
        self.durability.has_unsynced_cut = true;
        self.active().cut_file()
    }

    /// Empties the log, and makes it start at `offset`. It waits for the device.
    pub fn reset_to(&mut self, offset: Offset) -> Result<()> {
        self.folder.end_generation();
        let (folder, ledger) = (self.folder.clone(), self.ledger.clone());
        folder.or_fail(|| {
            let mut turn = ledger.lock()?;
            turn.delete_doomed()?;
            turn.sync_identity()?;
            turn.remove_checkpoint()?;
            self.segments.iter().skip(1).rev().try_for_each(|segment| segment.file.delete().map(drop))?;
            // The first goes last, or what a power loss brings back could pass for a log trimmed by retention.
            folder.sync_names()?;
            turn.mark_trimmed(&self.segments[0].file)?;
            self.segments[0].file.delete()?;
            // An old segment that came back could pass for the one before or after the new one.
            folder.sync_names()?;
            self.segments = [Segment::create(&folder, offset)?].into();
            folder.sync_names()
        })?;
        self.state = State { start: offset, ..State::default() };
        self.counted_producers.set(0);
        self.forget_from(offset, offset);
        (self.durability.start, self.durability.synced, self.durability.named) = (offset, offset, Some(offset));
        self.durability.has_unsynced_cut = false;
        Ok(())
    }

    fn forget_from(&mut self, end: Offset, tip: Offset) {
        self.wounds.clear();
        self.state.scrubbed_to = self.state.scrubbed_to.min(end);
        if end <= self.durability.synced {
            self.durability.set_synced(self.active().summary.end);
        }
        self.durability.named = self.durability.named.min(Some(tip));
        self.durability.tip = self.durability.tip.min(tip);
        self.durability.note_change();
    }
}
