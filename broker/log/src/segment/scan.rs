//! Walks over the batches in a segment file.

use std::path::PathBuf;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use klamm_disk::File;
use klamm_types::Offset;

use super::Boundary;
use crate::batch::{Batch, HEADER_BYTES, Header};
use crate::epochs::Epochs;
use crate::error::{At, LogError, Result};

const BATCH_READ_AHEAD: u64 = 1 << 20;
const HEADER_READ_AHEAD: u64 = 32 << 10;
/// After a batch this large, reading ahead would copy many bytes for few headers.
const LARGE_BATCH: u64 = 8 << 10;

pub struct Scanner {
    file: Arc<dyn File>,
    path: PathBuf,
    at: Boundary,
    end: Boundary,
    /// Starts at `at`.
    buffer: Bytes,
    last_size: u64,
}

impl Scanner {
    pub fn new(file: Arc<dyn File>, path: PathBuf, start: Boundary, end: Boundary) -> Scanner {
        Scanner { file, path, at: start, end, buffer: Bytes::new(), last_size: 0 }
    }

    /// The end of the last batch returned.
    pub fn at(&self) -> Boundary {
        self.at
    }

    /// Skips over the next batch without checking its checksum.
    pub fn next_header(&mut self) -> Result<Option<Header>> {
        let Some(header) = self.peek(if self.last_size < LARGE_BATCH { HEADER_READ_AHEAD } else { 0 })? else {
            return Ok(None);
        };
        self.buffer.advance(self.buffer.len().min(header.size() as usize));
        self.pass(&header);
        Ok(Some(header))
    }

    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let Some(header) = self.peek(BATCH_READ_AHEAD)? else { return Ok(None) };
        self.fill(header.size(), BATCH_READ_AHEAD)?;
        let batch = Batch::take(&mut self.buffer).map_err(|why| self.corrupt(why))?;
        self.pass(&header);
        Ok(Some(batch))
    }

    /// What the next header says, even if that is out of order.
    pub fn next_base_offset(&mut self) -> Result<Option<Offset>> {
        self.fill(HEADER_BYTES as u64, BATCH_READ_AHEAD)?;
        Ok(Header::parse(&self.buffer).ok().map(|header| header.base_offset()))
    }

    /// Checks every batch up to the end.
    pub fn verify(mut self, epochs: &Epochs) -> Result<()> {
        while let Some(batch) = self.next_batch()? {
            if !epochs.agrees_with(&batch) {
                return Err(self.corrupt("the previous batch has the wrong leader epoch"));
            }
        }
        if self.at == self.end { Ok(()) } else { Err(self.corrupt("the previous batch has the wrong offset")) }
    }

    fn peek(&mut self, read_ahead: u64) -> Result<Option<Header>> {
        if self.at.position >= self.end.position {
            return Ok(None);
        }
        self.fill(HEADER_BYTES as u64, read_ahead)?;
        let header = Header::parse(&self.buffer).map_err(|why| self.corrupt(why))?;
        if header.size() > self.end.position - self.at.position {
            return Err(self.corrupt("the record batch is cut off"));
        }
        if header.base_offset() < self.at.offset || header.next_offset() > self.end.offset {
            return Err(self.corrupt(format!("offset {} is out of order", header.base_offset())));
        }
        Ok(Some(header))
    }

    fn fill(&mut self, needed: u64, read_ahead: u64) -> Result<()> {
        if (self.buffer.len() as u64) < needed {
            let mut buffer = vec![0; needed.max(read_ahead).min(self.end.position - self.at.position) as usize];
            let (kept, fresh) = buffer.split_at_mut(self.buffer.len());
            kept.copy_from_slice(&self.buffer);
            self.file.read_at(fresh, self.at.position + kept.len() as u64).at(&self.path)?;
            self.buffer = buffer.into();
        }
        Ok(())
    }

    fn pass(&mut self, header: &Header) {
        self.last_size = header.size();
        self.at = Boundary { offset: header.next_offset(), position: self.at.position + header.size() };
    }

    pub fn corrupt(&self, why: impl std::fmt::Display) -> LogError {
        LogError::corrupt(&self.path, format!("at byte {} (offset {}): {why}", self.at.position, self.at.offset))
    }
}

/// Makes corruption read as the end of a scan.
pub fn until_corrupt<T>(next: Result<Option<T>>) -> Result<Option<T>> {
    match next {
        Err(LogError::Corrupt { .. }) => Ok(None),
        other => other,
    }
}
