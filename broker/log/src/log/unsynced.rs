//! Syncs what a log has written, and makes sure that no failure goes unheard.
//!
//! Linux tells a sync of a write that failed in the background only while it has the file's inode in memory, and only
//! an open file is sure to keep it there. The pages go with the inode, so reading shows a loss that a sync cannot.

use std::sync::Arc;

use super::Log;
use crate::epochs::Epochs;
use crate::error::{LogError, Result};
use crate::segment::{Boundary, Opening, Scanner, Segment, SegmentFile};

#[derive(Default)]
pub(super) struct Unsynced {
    stretches: Vec<Stretch>,
    epochs: Epochs,
}

struct Stretch {
    source: Arc<SegmentFile>,
    start: Boundary,
    end: Boundary,
    /// What was written before this opening lies before `end`.
    opening: Opening,
}

impl Log {
    pub(super) fn unsynced(&self) -> Unsynced {
        let synced = Boundary { offset: self.durability.synced, position: self.durability.synced_position };
        if synced.offset >= self.end_offset() && !self.durability.has_unsynced_cut {
            return Unsynced::default();
        }
        let stretch = |Segment { summary, file, .. }: &Segment| Stretch {
            source: file.clone(),
            start: if summary.base < synced.offset { synced } else { summary.start() },
            end: summary.end,
            opening: file.opening(),
        };
        let stretches = self.segments.range(self.segment_of(synced.offset)..).map(stretch).collect();
        Unsynced { stretches, epochs: self.state.epochs.since(synced.offset) }
    }
}

impl Unsynced {
    /// Any failure takes the log offline. The caller has the ledger's turn.
    pub fn sync(&self, is_current: impl Fn() -> bool) -> Result<()> {
        for Stretch { source, start, end, opening } in &self.stretches {
            let Some(file) = source.try_open()? else { continue };
            source.folder.sync(&*file)?;
            if source.was_closed_unsynced()
                && let Err(error) = Scanner::new(file, source.path(), *start, *end).verify(&self.epochs)
            {
                // A truncation may have taken these bytes meanwhile, and then the result counts for nothing.
                return if is_current() { Err(source.folder.fail(lost_write(error))) } else { Ok(()) };
            }
            source.settle(*opening);
        }
        Ok(())
    }
}

fn lost_write(error: LogError) -> LogError {
    match error {
        LogError::Corrupt { path, why } => {
            LogError::Io { path, source: std::io::Error::other(format!("a write did not reach the disk: {why}")) }
        }
        other => other,
    }
}
