//! Copies a log into another log directory, while it is in use.

use std::collections::BTreeMap;
use std::io::IoSlice;
use std::sync::Arc;

use klamm_types::Offset;

use super::Log;
use crate::checkpoint::CHECKPOINT_FILE;
use crate::error::{At, LogError, Result};
use crate::folder::{Folder, TRIMMED_FILE};
use crate::format;
use crate::segment::{INDEX, LOG, SegmentFile, Summary, file_name};

const PIECE_BYTES: u64 = 1 << 20;

/// The segments that a log had at one moment.
pub struct Outline(Vec<(Summary, Arc<SegmentFile>)>);

/// An unfinished copy, which a start deletes. Every method that can fail may block.
pub struct Mirror {
    pub(crate) folder: Arc<Folder>,
    /// A segment that is cut or rewritten gets another `SegmentFile`, so bytes from the same one are still right.
    copies: BTreeMap<Offset, (Arc<SegmentFile>, u64)>,
}

impl Log {
    pub fn outline(&self) -> Outline {
        Outline(self.segments.iter().map(|segment| (segment.summary, segment.file.clone())).collect())
    }
}

impl Mirror {
    pub(crate) fn new(folder: Arc<Folder>) -> Mirror {
        Mirror { folder, copies: BTreeMap::new() }
    }

    pub fn size_bytes(&self) -> u64 {
        self.copies.values().map(|(_, size)| size).sum()
    }

    /// The bytes that are still to be copied.
    pub fn backlog(&self, outline: &Outline) -> u64 {
        outline.0.iter().map(|(summary, source)| summary.size() - self.copied_of(source).unwrap_or(0)).sum()
    }

    /// The start of the first segment that is not copied whole.
    pub fn reached(&self, outline: &Outline) -> Option<Offset> {
        let lacking = outline.0.iter().find(|(summary, source)| self.copied_of(source) != Some(summary.size()));
        lacking.map(|(summary, _)| summary.base)
    }

    fn copied_of(&self, source: &Arc<SegmentFile>) -> Option<u64> {
        self.copies.get(&source.base).filter(|(known, _)| Arc::ptr_eq(known, source)).map(|(_, size)| *size)
    }

    /// Copies and syncs up to `max_bytes` more, and returns how many. It stops at a segment that has changed meanwhile.
    pub fn advance(&mut self, outline: &Outline, max_bytes: u64) -> Result<u64> {
        let current: BTreeMap<_, _> = outline.0.iter().map(|(summary, source)| (summary.base, source)).collect();
        let is_gone = |base: &Offset, (known, _): &mut _| !current.get(base).is_some_and(|it| Arc::ptr_eq(it, known));
        for (base, _) in self.copies.extract_if(.., is_gone) {
            [LOG, INDEX].iter().try_for_each(|kind| self.folder.remove(&file_name(base, kind)))?;
        }
        let mut room = max_bytes;
        for (summary, source) in &outline.0 {
            let copied = self.copied_of(source);
            if copied == Some(summary.size()) {
                continue;
            }
            let upto = summary.size().min(copied.unwrap_or(0).saturating_add(room));
            match self.copy(source, copied, upto) {
                Err(_) if source.try_open().is_ok_and(|file| file.is_none()) => break,
                copying => copying?,
            }
            room -= upto - copied.unwrap_or(0);
            if upto < summary.size() {
                break;
            }
            self.copy_index(source)?;
        }
        Ok(max_bytes - room)
    }

    fn copy(&mut self, source: &Arc<SegmentFile>, copied: Option<u64>, upto: u64) -> Result<()> {
        let (from, name) = (source.open()?, source.name());
        let to = if copied.is_some() { self.folder.open(&name) } else { self.folder.create(&name) }?;
        self.copies.entry(source.base).or_insert((source.clone(), 0));
        let mut piece = Vec::new();
        for position in (copied.unwrap_or(0)..upto).step_by(PIECE_BYTES as usize) {
            piece.resize(PIECE_BYTES.min(upto - position) as usize, 0);
            from.read_at(&mut piece, position).at(&source.path())?;
            to.write_at(&mut [IoSlice::new(&piece)], position).at(&self.folder.path)?;
        }
        to.sync().at(&self.folder.path)?;
        self.copies.insert(source.base, (source.clone(), upto));
        Ok(())
    }

    /// Unsynced, and perhaps out of date: an index that does not match the checkpoint is rebuilt.
    fn copy_index(&self, source: &SegmentFile) -> Result<()> {
        let name = file_name(source.base, INDEX);
        let index = source.folder.with(&name, |disk, path| disk.read(path).at(path))?;
        index.map_or(Ok(()), |index| self.write(&name, &index, false))
    }

    fn write(&self, name: &str, content: &[u8], must_sync: bool) -> Result<()> {
        let file = self.folder.with(name, |disk, path| format::write(disk, path, content))?;
        if must_sync { file.sync().at(&self.folder.path) } else { Ok(()) }
    }

    /// Copies the rest, and all that the log knows. Whatever the log takes after this is missing from the copy.
    pub(crate) fn complete(&mut self, log: &mut Log) -> Result<()> {
        let outline = log.outline();
        self.advance(&outline, u64::MAX)?;
        if let Some(lacking) = self.reached(&outline) {
            return Err(LogError::corrupt(log.path(), format!("the segment at offset {lacking} is gone")));
        }
        let snapshot = log.snapshot();
        for (segment, index) in &snapshot.indexes {
            self.write(&file_name(segment.base, INDEX), index, false)?;
        }
        if log.segments[0].summary.base > Offset(0) {
            self.write(TRIMMED_FILE, &[], true)?;
        }
        self.write(CHECKPOINT_FILE, &snapshot.content, true)
    }
}
