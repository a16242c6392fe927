//! One file of a log. Each is named after the offset at which the one before it ends, so a lost tail or a lost file
//! always shows, even between the gaps that compaction leaves.

mod draft;
mod file;
mod index;
mod scan;

use std::collections::VecDeque;
use std::sync::Arc;

use klamm_disk::File;
use klamm_types::{Offset, Timestamp};

pub use self::draft::Draft;
pub use self::file::{DRAFT, INDEX, LOG, Opening, SegmentFile, View, file_name, parse_file_name};
pub use self::index::{Boundary, CHUNK_BYTES, Chunk, Index};
pub use self::scan::{Scanner, until_corrupt};
use crate::batch::{HEADER_BYTES, Header, NO_TIMESTAMP};
use crate::error::{At, Result};
use crate::folder::Folder;

/// How many of the latest batches can be found without reading the file, at most.
pub const RECENT_BATCHES: usize = 1024;
const RECENT_BATCHES_WHEN_IDLE: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    pub base: Offset,
    pub end: Boundary,
    /// Where the last batch starts.
    pub last_position: u64,
    pub max_timestamp: Timestamp,
    /// By the broker's clock.
    pub first_written: Timestamp,
    pub last_written: Timestamp,
    /// `None` while the index has changes that no checkpoint has taken.
    pub index_crc: Option<u32>,
}

impl Summary {
    pub fn empty(base: Offset) -> Summary {
        Summary {
            base,
            end: Boundary { offset: base, position: 0 },
            last_position: 0,
            max_timestamp: NO_TIMESTAMP,
            first_written: NO_TIMESTAMP,
            last_written: NO_TIMESTAMP,
            index_crc: None,
        }
    }

    pub fn start(&self) -> Boundary {
        Boundary { offset: self.base, position: 0 }
    }

    pub fn size(&self) -> u64 {
        self.end.position
    }

    /// What retention and compaction measure age from.
    pub fn newest(&self) -> Timestamp {
        if self.max_timestamp > NO_TIMESTAMP { self.max_timestamp } else { self.last_written }
    }

    /// Whether `file` starts with the bytes summarized, judged by the last batch's header.
    pub fn is_prefix_of(&self, file: &dyn File) -> std::io::Result<bool> {
        if self.size() == 0 || file.size()? < self.size() {
            return Ok(self.size() == 0);
        }
        let mut bytes = [0; HEADER_BYTES];
        file.read_at(&mut bytes, self.last_position)?;
        let end = |last: Header| Boundary { offset: last.next_offset(), position: self.last_position + last.size() };
        Ok(Header::parse(&bytes).map(end) == Ok(self.end))
    }
}

#[derive(Debug)]
pub struct Segment {
    pub summary: Summary,
    pub file: Arc<SegmentFile>,
    /// The start of each of the latest batches.
    recent: VecDeque<Boundary>,
}

impl Segment {
    pub fn empty(folder: &Arc<Folder>, base: Offset) -> Segment {
        Segment::new(folder, Summary::empty(base), Some(Index::default()))
    }

    pub fn new(folder: &Arc<Folder>, summary: Summary, index: Option<Index>) -> Segment {
        Segment { summary, file: SegmentFile::new(folder, summary.base, index), recent: VecDeque::new() }
    }

    pub fn create(folder: &Arc<Folder>, base: Offset) -> Result<Segment> {
        folder.create(&file_name(base, LOG))?;
        Ok(Segment::empty(folder, base))
    }

    pub fn view(&self) -> Result<View> {
        Ok(View { summary: self.summary, source: self.file.clone(), file: self.file.open()? })
    }

    /// Accounts for a batch that was written at the end.
    pub fn push(&mut self, header: &Header, now: Timestamp) {
        let (at, summary) = (self.summary.end, &mut self.summary);
        self.file.index.lock().as_mut().expect("a segment that grows has its index").push(at, header);
        if self.recent.len() == RECENT_BATCHES {
            self.recent.pop_front();
        }
        self.recent.push_back(at);
        if at.position == 0 {
            summary.first_written = now;
        }
        summary.end = Boundary { offset: header.next_offset(), position: at.position + header.size() };
        summary.max_timestamp = summary.max_timestamp.max(header.max_timestamp());
        (summary.last_position, summary.last_written, summary.index_crc) = (at.position, now, None);
    }

    /// The start of the first batch that ends above `offset`, if memory tells.
    pub fn locate(&self, offset: Offset) -> Option<Boundary> {
        let is_recent = self.recent.front().is_some_and(|oldest| oldest.offset <= offset);
        self.last_known(|at| at.offset <= offset).filter(|at| is_recent || at.offset == offset)
    }

    /// Whether every boundary from `at` on is in memory.
    pub fn is_dense_from(&self, at: Boundary) -> bool {
        self.recent.front().is_some_and(|oldest| oldest.position <= at.position)
    }

    /// The end of the recent batch that starts at `start`.
    pub fn recent_after(&self, start: Boundary) -> Option<Boundary> {
        let index = self.recent.binary_search_by_key(&start.position, |at| at.position).ok()?;
        Some(self.recent.get(index + 1).copied().unwrap_or(self.summary.end))
    }

    /// The last boundary in memory that `accepts`, which must hold for a prefix of the segment.
    pub fn last_known(&self, accepts: impl Fn(Boundary) -> bool) -> Option<Boundary> {
        let recent = || Some(self.recent[self.recent.partition_point(|&at| accepts(at)).checked_sub(1)?]);
        let sparse = || self.file.index.lock().as_ref()?.last_where(&accepts);
        let edge = |at| Some(at).filter(|&at| accepts(at));
        edge(self.summary.end).or_else(recent).or_else(sparse).or_else(|| edge(self.summary.start()))
    }

    /// This segment without the batches that end above `offset`. The file is left as it is.
    pub fn shortened(&self, offset: Offset) -> Result<Segment> {
        let view = self.view()?;
        let mut index = view.with_index(Index::clone)?;
        // One chunk further back than the cut, so that the scan passes the batch that becomes the last.
        let cut_chunk = index.last_where(|at| at.offset <= offset).map_or(0, |at| at.position);
        let start = index.last_where(|at| at.position < cut_chunk).unwrap_or(self.summary.start());
        index.cut(start.position);
        let max_timestamp = index.chunks(start).map(|chunk| chunk.max_timestamp).fold(NO_TIMESTAMP, Timestamp::max);
        let summary = Summary { end: start, last_position: 0, max_timestamp, index_crc: None, ..self.summary };
        let mut kept = Segment::new(&self.file.folder, summary, Some(index));
        let mut scanner = view.scan(start, self.summary.end);
        while let Some(header) = scanner.next_header()?.filter(|header| header.next_offset() <= offset) {
            kept.push(&header, self.summary.last_written);
        }
        kept.summary.first_written = self.summary.first_written;
        kept.file.note_handover();
        Ok(kept)
    }

    pub fn cut_file(&self) -> Result<()> {
        self.file.open()?.set_size(self.summary.size()).at(&self.file.folder.path)
    }

    /// The index, if its file is out of date. The caller writes it; if that fails, it is rebuilt when needed.
    pub fn take_changed_index(&mut self) -> Option<Vec<u8>> {
        if self.summary.index_crc.is_some() || self.summary.size() <= CHUNK_BYTES {
            return None;
        }
        let encoded = self.file.index.lock().as_ref()?.encode();
        self.summary.index_crc = Some(crc32c::crc32c(&encoded));
        Some(encoded)
    }

    pub fn forget_recent(&mut self) {
        self.keep_recent(RECENT_BATCHES_WHEN_IDLE);
        self.recent.shrink_to_fit();
    }

    pub fn keep_recent(&mut self, count: usize) {
        self.recent.drain(..self.recent.len().saturating_sub(count));
    }

    /// Only for a segment that no longer grows.
    pub fn unload(&mut self) {
        self.recent = VecDeque::new();
        if self.summary.index_crc.is_some() || self.summary.size() <= CHUNK_BYTES {
            *self.file.index.lock() = None;
        }
    }
}
