//! Syncs and checkpoints.

use std::time::Duration;

use klamm_disk::{Assurance, File};
use klamm_types::{Offset, Timestamp};

use super::job::Work;
use super::ledger::{Ledger, Saved, Snapshot};
use super::unsynced::Unsynced;
use super::{Job, Log};
use crate::checkpoint::{self, CHECKPOINT_DRAFT, CHECKPOINT_FILE};
use crate::error::{At, Result};
use crate::folder::{Folder, Volume};
use crate::segment::Boundary;

/// These bound what recovery has to read, while 10,000 quiet partitions cost few syncs.
const CHECKPOINT_AFTER: Duration = Duration::from_mins(10);
const BUSY_CHECKPOINT_AFTER: Duration = Duration::from_mins(1);
const BUSY_BYTES: u64 = 64 << 20;

#[derive(Debug, Default)]
pub(super) struct Durability {
    /// The log's start, as the device has it.
    pub start: Offset,
    /// The checkpoint on the device surely reaches this segment.
    pub tip: Offset,
    pub synced: Offset,
    /// Where that is in the segment that holds the record before it.
    pub synced_position: u64,
    /// The last segment whose name is durable.
    pub named: Option<Offset>,
    /// The active segment was shortened since its last sync. A power loss can undo that, and the old tail could then
    /// join up with a newer segment, so none is started meanwhile.
    pub has_unsynced_cut: bool,
    /// The change that took a whole batch back out of the active segment, until that is synced. After a power loss the
    /// batch could come back, so its offsets go to no other meanwhile.
    undone_write: Option<u64>,
    unsynced_since: Option<Timestamp>,
    /// Counts the changes that a checkpoint would record.
    serial: u64,
    saved_serial: u64,
    /// The last change that should not wait for the usual interval.
    urgent_serial: u64,
    unsaved_since: Option<Timestamp>,
    unsaved_bytes: u64,
}

impl Durability {
    pub fn note_write(&mut self, bytes: u64, now: Timestamp) {
        self.unsynced_since.get_or_insert(now);
        self.unsaved_since.get_or_insert(now);
        self.unsaved_bytes += bytes;
        self.serial += 1;
    }

    pub fn want_checkpoint(&mut self) {
        self.serial += 1;
        self.urgent_serial = self.serial;
    }

    pub fn note_change(&mut self) {
        self.serial += 1;
    }

    pub fn note_undone_write(&mut self) {
        self.serial += 1;
        (self.undone_write, self.has_unsynced_cut) = (Some(self.serial), true);
    }

    pub fn has_undone_write(&self) -> bool {
        self.undone_write.is_some()
    }

    pub fn set_synced(&mut self, end: Boundary) {
        (self.synced, self.synced_position) = (end.offset, end.position);
    }

    pub fn apply(&mut self, flushed: Flushed) {
        if flushed.end.offset > self.synced {
            self.set_synced(flushed.end);
        }
        self.named = self.named.max(Some(flushed.tip));
        // A sync that was asked for before the write was undone may also have run before.
        self.undone_write.take_if(|serial| *serial <= flushed.serial);
        self.has_unsynced_cut = self.has_undone_write();
        if let Some(start) = flushed.saved_start {
            self.saved_serial = self.saved_serial.max(flushed.serial);
            (self.start, self.tip) = (self.start.max(start), self.tip.max(flushed.tip));
        }
    }

    /// How long until the next checkpoint, if there is anything to save.
    fn until_checkpoint(&mut self, now: Timestamp) -> Option<Duration> {
        if self.serial == self.saved_serial {
            return None;
        }
        let since = self.unsaved_since.get_or_insert(now);
        // A clock that was set back must not put the checkpoint off by as much.
        *since = now.min(*since);
        let interval = if self.unsaved_bytes >= BUSY_BYTES { BUSY_CHECKPOINT_AFTER } else { CHECKPOINT_AFTER };
        let is_urgent = self.urgent_serial > self.saved_serial;
        Some(if is_urgent { Duration::ZERO } else { interval.saturating_sub(now.since(*since)) })
    }
}

pub(super) struct Flush {
    unsynced: Unsynced,
    has_new_names: bool,
    serial: u64,
    start: Offset,
    end: Boundary,
    tip: Offset,
    snapshot: Option<Snapshot>,
}

pub(super) struct Flushed {
    serial: u64,
    end: Boundary,
    tip: Offset,
    /// Set if a checkpoint was saved.
    saved_start: Option<Offset>,
}

impl Flush {
    pub fn run(self, folder: &Folder, ledger: &Ledger, is_current: impl Fn() -> bool) -> Result<Flushed> {
        let mut turn = ledger.lock()?;
        self.sync_segments(folder, ledger, &is_current)?;
        turn.sync_identity()?;
        if self.has_new_names {
            folder.sync_names()?;
        }
        let saved_start = match &self.snapshot {
            Some(snapshot) => turn.save_checkpoint(snapshot, is_current)?.then_some(self.start),
            None => None,
        };
        Ok(Flushed { serial: self.serial, end: self.end, tip: self.tip, saved_start })
    }

    fn sync_segments(&self, folder: &Folder, ledger: &Ledger, is_current: impl Fn() -> bool) -> Result<()> {
        // Until a dropped segment is deleted, a tear in it would make recovery cut off all that follows.
        for segment in ledger.doomed() {
            segment.try_open()?.map_or(Ok(()), |file| folder.sync(&*file))?;
        }
        self.unsynced.sync(is_current)
    }
}

impl Log {
    /// Syncs all that has been appended.
    pub fn flush(&mut self) -> Option<Job> {
        (self.durability.synced < self.end_offset() || self.durability.has_undone_write()).then(|| self.flush_job(None))
    }

    /// The sync or checkpoint that is due, if any.
    pub fn background_flush(&mut self, now: Timestamp) -> Option<Job> {
        if self.durability.until_checkpoint(now) == Some(Duration::ZERO) {
            let snapshot = self.snapshot();
            return Some(self.flush_job(Some(snapshot)));
        }
        if self.until_sync(now) == Some(Duration::ZERO) { self.flush() } else { None }
    }

    /// How long [`Log::background_flush`] need not be asked, if the log is left alone. `None` is for ever.
    pub fn until_background_flush(&mut self, now: Timestamp) -> Option<Duration> {
        let sync = self.until_sync(now).map(|wait| wait.min(CHECKPOINT_AFTER));
        sync.into_iter().chain(self.durability.until_checkpoint(now)).min()
    }

    fn until_sync(&self, now: Timestamp) -> Option<Duration> {
        let (config, unsynced) = (&self.config, (self.end_offset() - self.durability.synced) as u64);
        if self.durability.has_undone_write() {
            return Some(Duration::ZERO);
        }
        let age = self.durability.unsynced_since.map_or(Duration::MAX, |since| now.since(since));
        let by_count = config.flush_messages.filter(|&limit| unsynced >= limit).map(|_| Duration::ZERO);
        by_count.or(config.flush_age.map(|limit| limit.saturating_sub(age))).filter(|_| unsynced > 0)
    }

    /// The checkpoint that spares the next start any recovery, for [`crate::LogDir::shut_down`].
    pub fn final_flush(&mut self) -> Option<Job> {
        (self.durability.serial > self.durability.saved_serial).then(|| {
            let snapshot = self.snapshot();
            self.flush_job(Some(snapshot))
        })
    }

    fn flush_job(&mut self, snapshot: Option<Snapshot>) -> Job {
        self.durability.unsynced_since = None;
        let (end, tip, unsynced) = (self.active().summary.end, self.active().summary.base, self.unsynced());
        let has_new_names = self.durability.named < Some(tip);
        let (serial, start) = (self.durability.serial, self.start_offset());
        self.job(Work::Flush(Flush { unsynced, has_new_names, serial, start, end, tip, snapshot }))
    }

    pub(super) fn snapshot(&mut self) -> Snapshot {
        (self.durability.unsaved_since, self.durability.unsaved_bytes) = (None, 0);
        let changed =
            self.segments.iter_mut().filter_map(|it| it.take_changed_index().map(|index| (it.file.clone(), index)));
        Snapshot {
            indexes: changed.collect(),
            saved: Saved { serial: self.durability.serial, end: self.end_offset(), tip: self.active().summary.base },
            content: checkpoint::encode(&self.state, self.segments.iter().map(|segment| segment.summary)),
        }
    }
}

impl Job {
    /// Has the effect of running each flush, with two syncs for all of them together where those can be trusted.
    /// `witness` has been open on the volume since before the logs' first write.
    pub(crate) fn flush_together(volume: &Volume, witness: &dyn File, jobs: Vec<Job>) -> Result<()> {
        let sync_all = || witness.sync_file_system().at(&volume.path);
        let mut prepared = Vec::new();
        for job in &jobs {
            let Work::Flush(flush @ Flush { snapshot: Some(snapshot), .. }) = &*job.work else { continue };
            let turn = job.ledger.lock()?;
            let is_drafted = job.is_current()
                && turn.draft_checkpoint(snapshot)?.is_some()
                && job.ledger.claim(snapshot.saved, || job.is_current());
            prepared.push((job, flush, is_drafted, turn));
        }
        let assurance = sync_all()?;
        let mut outcome = Ok(());
        for (job, flush, is_drafted, _turn) in &prepared {
            // Each of these syncs waits for the device, even with nothing left to write.
            let synced = match assurance {
                Assurance::NothingLost => Ok(()),
                Assurance::AskEachFile => flush.sync_segments(&job.folder, &job.ledger, || job.is_current()),
            };
            if synced.is_ok() && *is_drafted {
                job.folder.rename(CHECKPOINT_DRAFT, CHECKPOINT_FILE)?;
            }
            outcome = outcome.and(synced);
        }
        sync_all().and(outcome)
    }

    fn is_current(&self) -> bool {
        self.folder.generation() == self.generation
    }
}
