//! A segment's sparse index, by offset and by time.

use bytes::{Buf, BufMut};
use klamm_types::{Offset, Timestamp};

use crate::batch::Header;

/// A chunk ends with the first batch that takes it to this size. The index of 1 GiB then takes at most 96 KiB.
pub const CHUNK_BYTES: u64 = 256 << 10;
const VERSION: u8 = 1;
const ENTRY_BYTES: usize = 24;

/// A place between two batches. `offset` is where the earlier one ends: after compaction the later may start higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Boundary {
    pub offset: Offset,
    pub position: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Chunk {
    pub start: Boundary,
    pub end: Boundary,
    pub max_timestamp: Timestamp,
}

/// The start and the greatest timestamp of each chunk.
#[derive(Clone, Debug, Default)]
pub struct Index(Vec<(Boundary, Timestamp)>);

impl Index {
    pub fn push(&mut self, at: Boundary, header: &Header) {
        match self.0.last_mut() {
            Some((start, max)) if at.position - start.position < CHUNK_BYTES => *max = header.max_timestamp().max(*max),
            _ => self.push_chunk(at, header.max_timestamp()),
        }
    }

    pub fn push_chunk(&mut self, start: Boundary, max_timestamp: Timestamp) {
        self.0.push((start, max_timestamp));
    }

    /// The last chunk start that `accepts`, which must hold for a prefix of them.
    pub fn last_where(&self, accepts: impl Fn(Boundary) -> bool) -> Option<Boundary> {
        Some(self.0[self.0.partition_point(|&(start, _)| accepts(start)).checked_sub(1)?].0)
    }

    /// The chunks of the segment as it was when it ended at `end`.
    pub fn chunks(&self, end: Boundary) -> impl Iterator<Item = Chunk> {
        let known = &self.0[..self.0.partition_point(|(start, _)| start.position < end.position)];
        let ends = known.iter().skip(1).map(|&(start, _)| start).chain([end]);
        known.iter().zip(ends).map(|(&(start, max_timestamp), end)| Chunk { start, end, max_timestamp })
    }

    pub fn cut(&mut self, position: u64) {
        self.0.retain(|(start, _)| start.position < position);
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = vec![VERSION];
        for (start, max_timestamp) in &self.0 {
            bytes.put_i64(start.offset.0);
            bytes.put_u64(start.position);
            bytes.put_i64(max_timestamp.0);
        }
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Option<Index> {
        let entry = |mut entry: &[u8]| {
            (Boundary { offset: Offset(entry.get_i64()), position: entry.get_u64() }, Timestamp(entry.get_i64()))
        };
        Some(Index(bytes.strip_prefix(&[VERSION])?.chunks_exact(ENTRY_BYTES).map(entry).collect()))
    }
}
