//! Finds records by time.

use std::cmp::Reverse;
use std::ops::Range;

use klamm_types::{LeaderEpoch, Offset, Timestamp};

use super::Log;
use crate::batch::NO_TIMESTAMP;
use crate::error::Result;
use crate::segment::{Chunk, Segment, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Found {
    pub offset: Offset,
    pub timestamp: Timestamp,
    pub epoch: LeaderEpoch,
}

/// May block.
pub struct Search {
    /// The few segments that can hold the answer, in order.
    segments: Vec<View>,
    offsets: Range<Offset>,
    /// `None` asks for the greatest timestamp.
    at_or_after: Option<Timestamp>,
}

impl Log {
    /// The first record below `upto` whose timestamp is `target` or later.
    pub fn find_timestamp(&self, target: Timestamp, upto: Offset) -> Result<Search> {
        // The match in the first segment may lie below the log's start.
        let candidates = self.segments_below(upto).filter(|segment| segment.summary.max_timestamp >= target).take(2);
        let segments = candidates.map(Segment::view).collect::<Result<_>>()?;
        Ok(Search { segments, offsets: self.start_offset()..upto, at_or_after: Some(target) })
    }

    /// The first record with the greatest timestamp below `upto`.
    pub fn find_max_timestamp(&self, upto: Offset) -> Result<Search> {
        let is_whole = |it: &&Segment| it.summary.base >= self.start_offset() && it.summary.end.offset <= upto;
        let best = self.segments_below(upto).filter(is_whole).min_by_key(|it| Reverse(it.summary.max_timestamp));
        let is_candidate = |it: &&Segment| !is_whole(it) || best.is_some_and(|best| std::ptr::eq(best, *it));
        let segments = self.segments_below(upto).filter(is_candidate).map(Segment::view).collect::<Result<_>>()?;
        Ok(Search { segments, offsets: self.start_offset()..upto, at_or_after: None })
    }

    fn segments_below(&self, upto: Offset) -> impl Iterator<Item = &Segment> {
        self.segments.range(self.segment_of(self.start_offset())..).take_while(move |it| it.summary.base < upto)
    }
}

impl Search {
    pub fn run(self) -> Result<Option<Found>> {
        let mut chunks: Vec<(&View, Chunk)> = Vec::new();
        for segment in &self.segments {
            let overlaps = |it: &Chunk| it.end.offset > self.offsets.start && it.start.offset < self.offsets.end;
            segment.with_index(|index| {
                chunks.extend(index.chunks(segment.summary.end).filter(overlaps).map(|chunk| (segment, chunk)));
            })?;
        }
        match self.at_or_after {
            Some(target) => self.first_from(target, &chunks),
            None => self.greatest(&chunks)?.map_or(Ok(None), |greatest| self.first_from(greatest, &chunks)),
        }
    }

    fn first_from(&self, target: Timestamp, chunks: &[(&View, Chunk)]) -> Result<Option<Found>> {
        let mut first = None;
        for (segment, chunk) in chunks.iter().filter(|(_, chunk)| chunk.max_timestamp >= target) {
            // No later batch is decompressed.
            self.visit(segment, chunk, target, |found| {
                first = first.or(Some(found));
                None
            })?;
            if first.is_some() {
                break;
            }
        }
        Ok(first)
    }

    fn greatest(&self, chunks: &[(&View, Chunk)]) -> Result<Option<Timestamp>> {
        let mut greatest = NO_TIMESTAMP;
        for (segment, chunk) in chunks {
            if self.offsets.start <= chunk.start.offset && chunk.end.offset <= self.offsets.end {
                greatest = greatest.max(chunk.max_timestamp);
            } else if chunk.max_timestamp > greatest {
                self.visit(segment, chunk, greatest, |found| {
                    greatest = greatest.max(found.timestamp);
                    greatest.0.checked_add(1).map(Timestamp)
                })?;
            }
        }
        Ok(Some(greatest).filter(|&greatest| greatest > NO_TIMESTAMP))
    }

    /// Visits the records from a time on. `each` says from which time on the next batch is of interest, if at all.
    fn visit(
        &self,
        segment: &View,
        chunk: &Chunk,
        from: Timestamp,
        mut each: impl FnMut(Found) -> Option<Timestamp>,
    ) -> Result<()> {
        let (mut scanner, mut wanted) = (segment.scan(chunk.start, chunk.end), Some(from));
        // What lies beyond the bound is not committed, and may be truncated while it is read.
        while scanner.at().offset < self.offsets.end
            && let Some(from) = wanted
            && let Some(batch) = scanner.next_batch()?
        {
            if batch.max_timestamp() >= from && batch.next_offset() > self.offsets.start {
                let visited = batch.visit(|record, _| {
                    if record.timestamp >= from && self.offsets.contains(&record.offset) {
                        wanted = each(Found {
                            offset: record.offset,
                            timestamp: record.timestamp,
                            epoch: batch.leader_epoch(),
                        });
                    }
                });
                visited.map_err(|why| scanner.corrupt(why))?;
            }
        }
        Ok(())
    }
}
