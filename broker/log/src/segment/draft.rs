//! Writes the file that will replace one or more segments.

use std::io::IoSlice;
use std::sync::Arc;

use klamm_disk::File;
use klamm_types::{LeaderEpoch, Offset, Verdict};

use super::{DRAFT, Segment, Summary, file_name};
use crate::batch::{Batch, Header, NO_TIMESTAMP, marker};
use crate::error::{At, Result};
use crate::folder::Folder;

const WRITE_BYTES: usize = 1 << 20;

/// Removes its file when dropped, unless it was put in place.
pub struct Draft {
    pub segment: Segment,
    /// Where its abort markers are.
    pub aborts: Vec<Offset>,
    file: Arc<dyn File>,
    unwritten: Vec<u8>,
}

impl Draft {
    pub fn create(folder: &Arc<Folder>, base: Offset) -> Result<Draft> {
        let file = folder.create(&file_name(base, DRAFT))?;
        Ok(Draft { segment: Segment::empty(folder, base), aborts: Vec::new(), file, unwritten: Vec::new() })
    }

    fn folder(&self) -> &Folder {
        &self.segment.file.folder
    }

    fn name(&self) -> String {
        file_name(self.segment.summary.base, DRAFT)
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        self.push_bytes(&batch.header, batch.parts().1)
    }

    pub fn push_bytes(&mut self, header: &Header, body: &[u8]) -> Result<()> {
        self.unwritten.extend_from_slice(header.bytes());
        self.unwritten.extend_from_slice(body);
        self.segment.push(header, NO_TIMESTAMP);
        if marker::parse(header, body).is_some_and(|marker| marker.verdict == Verdict::Abort) {
            self.aborts.push(header.base_offset());
        }
        if self.unwritten.len() >= WRITE_BYTES { self.write() } else { Ok(()) }
    }

    /// Makes the draft reach `end`, with an empty batch if its own last one ends earlier.
    pub fn pad_to(&mut self, end: Offset, epoch: LeaderEpoch) -> Result<()> {
        if self.segment.summary.end.offset >= end {
            return Ok(());
        }
        let mut filler = Batch::build(NO_TIMESTAMP, []);
        filler.header.place(end + -1, epoch);
        self.push(&filler)
    }

    fn write(&mut self) -> Result<()> {
        let position = self.segment.summary.size() - self.unwritten.len() as u64;
        self.file.write_at(&mut [IoSlice::new(&self.unwritten)], position).at(&self.folder().path)?;
        self.unwritten.clear();
        Ok(())
    }

    /// `last` is the last of the segments replaced.
    pub fn complete(&mut self, last: &Summary) -> Result<()> {
        self.write()?;
        let summary = &mut self.segment.summary;
        (summary.first_written, summary.last_written) = (last.first_written, last.last_written);
        self.segment.forget_recent();
        self.file.sync().at(&self.folder().path)
    }

    pub fn put_in_place(mut self) -> Result<Segment> {
        self.folder().rename(&self.name(), &self.segment.file.name())?;
        let hollow = Segment::empty(&self.segment.file.folder, self.segment.summary.base);
        Ok(std::mem::replace(&mut self.segment, hollow))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // Recovery removes a draft that is left behind.
        let _ = self.folder().remove(&self.name());
    }
}
