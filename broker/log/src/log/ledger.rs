//! What is durable in a log's directory, and the steps that change it. They take turns, so that each can rely on
//! the ones before it being on the device.

use std::collections::VecDeque;
use std::sync::Arc;

use klamm_disk::File;
use klamm_types::Offset;
use parking_lot::{Mutex, MutexGuard};

use crate::checkpoint::{CHECKPOINT_DRAFT, CHECKPOINT_FILE};
use crate::dir::read_topic_id;
use crate::error::{At, LogError, Result, unless_full};
use crate::folder::{Folder, TOPIC_FILE, TRIMMED_FILE};
use crate::format;
use crate::segment::SegmentFile;

#[derive(Debug)]
pub struct Ledger {
    folder: Arc<Folder>,
    turn: Mutex<Facts>,
    /// Apart from `turn`, so that the log can look without waiting for the device.
    saved: Mutex<Option<Saved>>,
    /// Segments that the log has dropped, oldest first.
    doomed: Mutex<VecDeque<Arc<SegmentFile>>>,
}

#[derive(Debug, Default)]
pub struct Facts {
    /// Neither the topic file nor the directory's own name has been synced.
    pub is_new: bool,
    pub is_trimmed: bool,
}

/// The latest checkpoint that is, or may be, on the device.
#[derive(Clone, Copy, Debug)]
pub struct Saved {
    pub serial: u64,
    pub end: Offset,
    /// Recovery checks the checkpoint against this segment, so only those before it may be rewritten.
    pub tip: Offset,
}

/// A checkpoint that is ready to be written.
pub struct Snapshot {
    pub saved: Saved,
    pub content: Vec<u8>,
    pub indexes: Vec<(Arc<SegmentFile>, Vec<u8>)>,
}

pub struct Turn<'a> {
    ledger: &'a Ledger,
    facts: MutexGuard<'a, Facts>,
}

impl Ledger {
    pub fn new(folder: &Arc<Folder>, facts: Facts, saved: Option<Saved>) -> Arc<Ledger> {
        let (turn, saved) = (Mutex::new(facts), Mutex::new(saved));
        Arc::new(Ledger { folder: folder.clone(), turn, saved, doomed: Mutex::default() })
    }

    pub fn lock(&self) -> Result<Turn<'_>> {
        let facts = self.turn.lock();
        self.folder.check().map(|()| Turn { ledger: self, facts })
    }

    pub fn saved(&self) -> Option<Saved> {
        *self.saved.lock()
    }

    /// Claims the right to replace the checkpoint, unless `is_wanted` has ceased to hold.
    /// A truncation ends the generation before it looks here, so it either stops this checkpoint or sees it.
    pub fn claim(&self, new: Saved, is_wanted: impl FnOnce() -> bool) -> bool {
        let mut saved = self.saved.lock();
        let claimed = is_wanted() && saved.is_none_or(|old| old.serial <= new.serial);
        if claimed {
            *saved = Some(new);
        }
        claimed
    }

    pub fn doom(&self, files: impl IntoIterator<Item = Arc<SegmentFile>>) {
        self.doomed.lock().extend(files);
    }

    pub fn doomed(&self) -> VecDeque<Arc<SegmentFile>> {
        self.doomed.lock().clone()
    }

    pub fn has_doomed(&self) -> bool {
        !self.doomed.lock().is_empty()
    }

    pub fn delete_doomed(&self) -> Result<()> {
        while self.has_doomed() {
            let mut turn = self.lock()?;
            let last_handle = turn.delete_oldest()?;
            drop((turn, last_handle));
        }
        Ok(())
    }
}

impl Turn<'_> {
    fn folder(&self) -> &Folder {
        &self.ledger.folder
    }

    pub fn sync_identity(&mut self) -> Result<()> {
        if self.facts.is_new {
            let (folder, volume) = (self.folder(), &self.folder().volume);
            folder.sync(&*folder.open(TOPIC_FILE)?)?;
            // The file was closed in between, so its sync may not have heard of a failure.
            if read_topic_id(folder)?.is_none() {
                return Err(folder.fail(LogError::corrupt(TOPIC_FILE, "a write did not reach the disk")));
            }
            folder.sync_names()?;
            folder.or_fail(|| volume.disk.sync_dir(&volume.path).at(&volume.path))?;
            self.facts.is_new = false;
        }
        Ok(())
    }

    /// `None` on a full disk.
    pub fn draft_checkpoint(&self, snapshot: &Snapshot) -> Result<Option<Arc<dyn File>>> {
        snapshot.indexes.iter().try_for_each(|(segment, index)| segment.save_index(index))?;
        unless_full(self.folder().with(CHECKPOINT_DRAFT, |disk, path| format::write(disk, path, &snapshot.content)))
    }

    /// Returns whether it was saved. The segments that it describes must have been synced.
    pub fn save_checkpoint(&self, snapshot: &Snapshot, is_wanted: impl FnOnce() -> bool) -> Result<bool> {
        let Some(draft) = self.draft_checkpoint(snapshot)? else { return Ok(false) };
        let previous = self.ledger.saved();
        if unless_full(draft.sync().at(&self.folder().path))?.is_none() || !self.ledger.claim(snapshot.saved, is_wanted)
        {
            return Ok(false);
        }
        if self.folder().or_fail(|| unless_full(self.folder().rename(CHECKPOINT_DRAFT, CHECKPOINT_FILE)))?.is_none() {
            *self.ledger.saved.lock() = previous;
            return Ok(false);
        }
        self.folder().sync_names().map(|()| true)
    }

    pub fn remove_checkpoint(&self) -> Result<()> {
        if self.ledger.saved.lock().take().is_some() {
            self.folder().remove(CHECKPOINT_FILE)?;
            self.folder().sync_names()?;
        }
        Ok(())
    }

    /// Marks the log as trimmed. On a full disk the marker takes over the directory entry of `spare`.
    pub fn mark_trimmed(&mut self, spare: &SegmentFile) -> Result<()> {
        if !self.facts.is_trimmed {
            let folder = self.folder();
            if unless_full(folder.create(TRIMMED_FILE))?.is_none() {
                spare.retire();
                folder.rename(&spare.name(), TRIMMED_FILE)?;
                folder.create(TRIMMED_FILE)?;
            }
            folder.sync_names()?;
            self.facts.is_trimmed = true;
        }
        Ok(())
    }

    /// One durable step at a time: a power loss must not bring back a segment whose successor is gone, nor take a
    /// segment whose replacement has no name yet.
    fn delete_oldest(&mut self) -> Result<Option<Arc<dyn File>>> {
        let Some(oldest) = self.ledger.doomed.lock().pop_front() else { return Ok(None) };
        let folder = &self.ledger.folder;
        folder.or_fail(|| {
            folder.sync_names()?;
            if oldest.base == Offset(0) {
                self.mark_trimmed(&oldest)?;
            }
            let last_handle = oldest.delete()?;
            folder.sync_names().map(|()| last_handle)
        })
    }

    pub fn delete_doomed(&mut self) -> Result<()> {
        while self.ledger.has_doomed() {
            self.delete_oldest()?;
        }
        Ok(())
    }
}
