//! A segment's two files, both opened only while they are in use.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use klamm_disk::File;
use klamm_types::Offset;
use parking_lot::Mutex;
use tracing::warn;

use super::{Boundary, CHUNK_BYTES, Index, Scanner, Summary, until_corrupt};
use crate::error::{At, Result, unless_full};
use crate::file_cache::Slot;
use crate::folder::Folder;
use crate::format;

pub const LOG: &str = "log";
pub const INDEX: &str = "klamm-index";
/// A replacement that compaction or repair has yet to put in place.
pub const DRAFT: &str = "klamm-draft";

pub fn file_name(base: Offset, extension: &str) -> String {
    format!("{:020}.{extension}", base.0)
}

pub fn parse_file_name(name: &str) -> Option<(Offset, &str)> {
    let (digits, extension) = name.split_once('.')?;
    let is_base = digits.len() == 20 && digits.bytes().all(|byte| byte.is_ascii_digit());
    Some((Offset(digits.parse().ok().filter(|_| is_base)?), extension))
}

#[derive(Clone, Copy, Debug)]
pub struct Opening(u64);

#[derive(Debug)]
pub struct SegmentFile {
    pub folder: Arc<Folder>,
    pub base: Offset,
    slot: Arc<Mutex<Slot>>,
    /// How often the file has been opened.
    openings: AtomicU64,
    /// No write from before this opening still waits for its sync.
    settled: AtomicU64,
    /// Always there for the active segment.
    pub(super) index: Mutex<Option<Index>>,
}

impl SegmentFile {
    pub fn new(folder: &Arc<Folder>, base: Offset, index: Option<Index>) -> Arc<SegmentFile> {
        let slot = Arc::new(Mutex::new(Slot::Closed));
        let (openings, settled) = (AtomicU64::new(0), AtomicU64::new(1));
        Arc::new(SegmentFile { folder: folder.clone(), base, slot, openings, settled, index: Mutex::new(index) })
    }

    /// The latest time that the file was opened.
    pub fn opening(&self) -> Opening {
        Opening(self.openings.load(SeqCst))
    }

    /// Whether the file, which the caller has open, may have been closed with writes that were not yet synced.
    pub fn was_closed_unsynced(&self) -> bool {
        self.openings.load(SeqCst) > self.settled.load(SeqCst)
    }

    /// Notes that all that was written before `opening` is on the device.
    pub fn settle(&self, Opening(opening): Opening) {
        self.settled.fetch_max(opening, SeqCst);
    }

    /// For one that takes over a file, and its unsynced writes, from another that closes it.
    pub fn note_handover(&self) {
        self.openings.fetch_add(1, SeqCst);
    }

    pub fn name(&self) -> String {
        file_name(self.base, LOG)
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path.join(self.name())
    }

    /// `None` once the segment has been deleted or replaced.
    pub fn try_open(&self) -> Result<Option<Arc<dyn File>>> {
        let mut slot = self.slot.lock();
        match &mut *slot {
            Slot::Gone => Ok(None),
            Slot::Open { file, used } => {
                *used = true;
                Ok(Some(file.clone()))
            }
            Slot::Closed => {
                let file = self.folder.open(&self.name())?;
                *slot = Slot::Open { file: file.clone(), used: false };
                self.openings.fetch_add(1, SeqCst);
                drop(slot);
                self.folder.volume.cache.admit(&self.slot);
                Ok(Some(file))
            }
        }
    }

    pub fn open(&self) -> Result<Arc<dyn File>> {
        self.try_open()?.map_or_else(|| Err(std::io::ErrorKind::NotFound.into()).at(&self.path()), Ok)
    }

    /// Returns a last handle, since the blocks are freed, slowly, by whoever closes that.
    pub fn retire(&self) -> Option<Arc<dyn File>> {
        let file = self.try_open().ok().flatten();
        *self.slot.lock() = Slot::Gone;
        file
    }

    pub fn delete(&self) -> Result<Option<Arc<dyn File>>> {
        let last_handle = self.retire();
        self.folder.remove(&self.name())?;
        self.folder.remove(&file_name(self.base, INDEX))?;
        Ok(last_handle)
    }

    pub fn save_index(&self, encoded: &[u8]) -> Result<()> {
        let write = |disk: &_, path: &_| format::write(disk, path, encoded);
        unless_full(self.folder.with(&file_name(self.base, INDEX), write)).map(drop)
    }
}

/// A segment as it was at one moment, to be read without the log's lock.
#[derive(Clone)]
pub struct View {
    pub summary: Summary,
    pub source: Arc<SegmentFile>,
    pub file: Arc<dyn File>,
}

impl View {
    pub fn scan(&self, start: Boundary, end: Boundary) -> Scanner {
        Scanner::new(self.file.clone(), self.source.path(), start, end)
    }

    pub fn scan_all(&self) -> Scanner {
        self.scan(self.summary.start(), self.summary.end)
    }

    /// Loads or rebuilds the index if need be.
    pub fn with_index<T>(&self, inspect: impl FnOnce(&Index) -> T) -> Result<T> {
        if let Some(index) = &*self.source.index.lock() {
            return Ok(inspect(index));
        }
        let loaded = self.load_index()?;
        Ok(inspect(self.source.index.lock().get_or_insert(loaded)))
    }

    fn load_index(&self) -> Result<Index> {
        let Summary { base, end, max_timestamp, index_crc, .. } = self.summary;
        let mut index = Index::default();
        if end.position <= CHUNK_BYTES {
            if end.position > 0 {
                index.push_chunk(self.summary.start(), max_timestamp);
            }
            return Ok(index);
        }
        let is_right = |encoded: &Vec<u8>| Some(crc32c::crc32c(encoded)) == index_crc;
        let stored = self.source.folder.with(&file_name(base, INDEX), |disk, path| disk.read(path).at(path))?;
        if let Some(stored) = stored.filter(is_right).as_deref().and_then(Index::decode) {
            return Ok(stored);
        }
        let (mut scanner, mut at) = (self.scan_all(), self.summary.start());
        while let Some(header) = until_corrupt(scanner.next_header())? {
            index.push(at, &header);
            at = scanner.at();
        }
        if at != end {
            // The last header read may be the damaged one, so all from its chunk on becomes one chunk to repair.
            let start = index.last_where(|_| true).unwrap_or(self.summary.start());
            index.cut(start.position);
            index.push_chunk(start, max_timestamp);
        } else if let Some(encoded) = Some(index.encode()).filter(is_right)
            && let Err(error) = self.source.save_index(&encoded)
        {
            warn!(%error, "cannot save a rebuilt index");
        }
        Ok(index)
    }
}
