//! Finds the bytes that answer a fetch.

use std::sync::Arc;

use bytes::Bytes;
use klamm_disk::File;
use klamm_types::Offset;

use super::Log;
use crate::batch::{Codec, Header};
use crate::error::{At, LogError, Result};
use crate::folder::Generation;
use crate::segment::{Boundary, View};

const HEADER_WINDOW: usize = 64 << 10;

pub enum Read {
    Empty,
    Ready(Slice),
    Lookup(Lookup),
}

/// Whole batches in one file. A truncation may overwrite them, so read above the high watermark with care.
#[derive(Clone, Debug)]
pub struct Slice {
    pub file: Arc<dyn File>,
    pub position: u64,
    pub len: usize,
    /// Where the last batch ends.
    pub next_offset: Offset,
}

/// A read that must look into the file to find its bytes, and so may block.
pub struct Lookup {
    segment: Box<View>,
    generation: Generation,
    request: Request,
}

#[derive(Clone, Copy)]
struct Request {
    from: Offset,
    upto: Offset,
    max_bytes: u64,
    at_least_one: bool,
}

impl Request {
    fn allows(&self, start: Boundary, end: Boundary) -> bool {
        end.offset <= self.upto && end.position <= start.position.saturating_add(self.max_bytes)
    }
}

impl Read {
    /// No batch that it finds ends above this.
    pub(super) fn reach(&self) -> Option<Offset> {
        match self {
            Read::Empty => None,
            Read::Ready(slice) => Some(slice.next_offset),
            Read::Lookup(lookup) => Some(lookup.request.upto.min(lookup.segment.summary.end.offset)),
        }
    }
}

impl Slice {
    fn between(file: Arc<dyn File>, start: Boundary, end: Boundary) -> Slice {
        Slice { file, position: start.position, len: (end.position - start.position) as usize, next_offset: end.offset }
    }

    /// May block.
    pub fn read(&self) -> Result<Bytes> {
        let mut bytes = vec![0; self.len];
        self.file.read_at(&mut bytes, self.position).at("a segment".as_ref())?;
        Ok(bytes.into())
    }

    /// Like [`crate::holds_zstd`], with little memory however long the slice is. May block.
    pub fn holds_zstd(&self) -> std::io::Result<bool> {
        let (mut buffer, mut at) = (vec![0; HEADER_WINDOW.min(self.len)], 0);
        while at < self.len {
            let (window, start) = (&mut buffer[..HEADER_WINDOW.min(self.len - at)], at);
            self.file.read_at(window, self.position + start as u64)?;
            while let Some(Ok(header)) = window.get(at - start..).map(Header::parse) {
                if header.codec() == Some(Codec::Zstd) {
                    return Ok(true);
                }
                at += header.size() as usize;
            }
            if at == start {
                break;
            }
        }
        Ok(false)
    }
}

impl Log {
    /// Batches from the one that holds `from`, ending at or below `upto` and within one segment. They take at most
    /// `max_bytes`, unless `at_least_one` is set and the first alone is larger.
    pub fn read(&self, from: Offset, upto: Offset, max_bytes: usize, at_least_one: bool) -> Result<Read> {
        let (from, upto) = (from.max(self.start_offset()), upto.min(self.end_offset()));
        if from >= upto || (max_bytes == 0 && !at_least_one) {
            return Ok(Read::Empty);
        }
        let request = Request { from, upto, max_bytes: max_bytes as u64, at_least_one };
        let segment = &self.segments[self.segment_of(from)];
        if let Some(start) = segment.locate(from) {
            let mut end = segment.last_known(|end| request.allows(start, end)).filter(|end| end.offset > from);
            if end.is_none() && segment.is_dense_from(start) {
                end = segment.recent_after(start).filter(|first| at_least_one && first.offset <= upto);
                if end.is_none() {
                    return Ok(Read::Empty);
                }
            }
            if let Some(end) = end {
                return Ok(Read::Ready(Slice::between(segment.file.open()?, start, end)));
            }
        }
        Ok(Read::Lookup(Lookup { segment: Box::new(segment.view()?), generation: self.folder.generation(), request }))
    }
}

impl Lookup {
    /// `None` if no batch fits, or if the log was truncated meanwhile.
    pub fn run(self) -> Result<Option<Slice>> {
        let (found, folder) = (self.find(), &self.segment.source.folder);
        if folder.generation() != self.generation {
            return Ok(None);
        }
        if let Err(LogError::Corrupt { .. }) = found {
            *folder.suspect.lock() = Some(self.request.from);
        }
        found
    }

    fn find(&self) -> Result<Option<Slice>> {
        let (segment, request) = (&self.segment, self.request);
        let near = segment.with_index(|index| index.last_where(|at| at.offset <= request.from))?;
        let mut scanner = segment.scan(near.unwrap_or(segment.summary.start()), segment.summary.end);
        let mut start = scanner.at();
        while scanner.next_header()?.ok_or_else(|| scanner.corrupt("batches are missing"))?.next_offset()
            <= request.from
        {
            start = scanner.at();
        }
        let mut end = scanner.at();
        if !request.allows(start, end) {
            let is_wanted = request.at_least_one && end.offset <= request.upto;
            return Ok(is_wanted.then(|| Slice::between(segment.file.clone(), start, end)));
        }
        // Ending where a chunk starts lets the next read of a consumer that is catching up skip the look-up.
        let known = Some(segment.summary.end).filter(|&end| request.allows(start, end));
        let known = known.or(segment.with_index(|index| index.last_where(|at| request.allows(start, at)))?);
        if let Some(known) = known.filter(|known| known.position >= end.position) {
            end = known;
        } else {
            while scanner.next_header()?.is_some() && request.allows(start, scanner.at()) {
                end = scanner.at();
            }
        }
        Ok(Some(Slice::between(segment.file.clone(), start, end)))
    }
}
