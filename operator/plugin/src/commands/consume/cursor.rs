//! Which records of a fetched partition a reader is to see.

use std::collections::BTreeSet;

use bytes::Bytes;
use klamm_log::{Batch, Record, RecordHeader, Rejected};
use klamm_types::Verdict;
use klamm_wire::messages::fetch::AbortedTransaction;

pub struct Cursor {
    pub next: i64,
    /// The first offset that is not wanted.
    pub end: Option<i64>,
}

impl Cursor {
    pub fn is_at_end(&self) -> bool {
        self.end.is_some_and(|end| self.next >= end)
    }

    /// Moves past the whole batches in `fetched`. A broker lists no `aborted` for a reader who wants to see them.
    pub fn advance(
        &mut self,
        fetched: Bytes,
        mut aborted: Vec<AbortedTransaction>,
        mut each: impl FnMut(Record<&[u8]>, &[RecordHeader]),
    ) -> Result<(), Rejected> {
        aborted.sort_by_key(|transaction| transaction.first_offset);
        let (mut ahead, mut aborting) = (aborted.into_iter().peekable(), BTreeSet::new());
        for batch in Batch::split_fetched(fetched)? {
            let after = batch.next_offset().0;
            while let Some(transaction) = ahead.next_if(|transaction| transaction.first_offset < after) {
                aborting.insert(transaction.producer_id);
            }
            if let Some(marker) = batch.marker().filter(|marker| marker.verdict == Verdict::Abort) {
                aborting.remove(&marker.producer.id);
            }
            let is_aborted = batch.transaction().is_some_and(|producer| aborting.contains(&producer.id));
            if !batch.is_control() && !is_aborted {
                // A batch is sent whole, even if the offset that was asked for lies within it.
                let wanted = self.next..self.end.unwrap_or(i64::MAX);
                batch.visit_with_headers(|record, headers| {
                    if wanted.contains(&record.offset.0) {
                        each(record, headers);
                    }
                })?;
            }
            self.next = self.next.max(after);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use klamm_types::{LeaderEpoch, Marker, Producer, Timestamp};

    use super::*;

    fn batch(values: &[&str]) -> Batch {
        Batch::build(Timestamp(0), values.iter().map(|value| (None, Some(value.as_bytes()))))
    }

    /// Producer 1 aborts `b` and then commits `e`; producer 2 commits `c`, which lies within the aborted span.
    fn log() -> Vec<u8> {
        let producer = |id| Producer { id, epoch: 0 };
        let end = |id, verdict| {
            let marker = Marker { producer: producer(id), verdict, coordinator: LeaderEpoch(0), is_bumped: false };
            Batch::of_marker(marker, Timestamp(0))
        };
        let batches = [
            batch(&["a", "A"]),
            batch(&["b"]).in_transaction_of(producer(1)),
            batch(&["c"]).in_transaction_of(producer(2)),
            end(1, Verdict::Abort),
            batch(&["e", "E"]).in_transaction_of(producer(1)),
            end(2, Verdict::Commit),
            end(1, Verdict::Commit),
        ];
        let (mut bytes, mut offset) = (Vec::new(), 0i64);
        for batch in batches {
            let (header, body) = batch.parts();
            bytes.extend([&offset.to_be_bytes(), &header[8..], body].concat());
            offset += batch.record_count() as i64;
        }
        bytes
    }

    fn read(mut cursor: Cursor, bytes: &[u8], skips_aborted: bool) -> (String, i64) {
        let aborted = Vec::from_iter(skips_aborted.then_some(AbortedTransaction { producer_id: 1, first_offset: 2 }));
        let mut seen = Vec::new();
        cursor.advance(Bytes::copy_from_slice(bytes), aborted, |record, _| seen.extend(record.value.unwrap())).unwrap();
        (String::from_utf8(seen).unwrap(), cursor.next)
    }

    #[test]
    fn markers_are_never_shown_and_aborted_records_only_when_asked_for() {
        assert_eq!(read(Cursor { next: 0, end: None }, &log(), true), ("aAceE".to_owned(), 9));
        assert_eq!(read(Cursor { next: 0, end: None }, &log(), false), ("aAbceE".to_owned(), 9));
    }

    #[test]
    fn the_start_and_the_end_may_lie_within_batches() {
        assert_eq!(read(Cursor { next: 1, end: Some(6) }, &log(), true).0, "Ace");
    }

    #[test]
    fn a_batch_that_is_cut_short_is_left_for_the_next_fetch() {
        let log = log();
        for cut in [1, 70] {
            assert_eq!(read(Cursor { next: 0, end: None }, &log[..log.len() - cut], true).1, 8);
        }
    }
}
