//! The transactions of one log: which are open, and which were aborted. All of it follows from the batches.

mod stored;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use klamm_types::{Offset, Verdict};

pub use self::stored::StoredTransactions;
use crate::Batch;
use crate::batch::Header;

#[derive(Clone, Debug, Default)]
pub struct Transactions {
    /// By producer id.
    pub open: BTreeMap<i64, Open>,
    /// Those whose marker is not known to be committed, in the order of their markers, as are the next two.
    pub unsettled: VecDeque<Ended>,
    /// The settled ones that began in an earlier segment. With these, a truncation has to read only one segment.
    pub crossing: VecDeque<Ended>,
    pub aborts: VecDeque<Abort>,
    /// Below this lie markers that none of these lists may remember.
    pub forgotten_to: Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Open {
    pub epoch: i16,
    pub first: Offset,
}

#[derive(Clone, Copy, Debug)]
pub struct Ended {
    pub producer: i64,
    pub open: Open,
    pub marker: Offset,
    pub is_crossing: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Abort {
    pub producer: i64,
    pub first: Offset,
    pub marker: Offset,
    /// No transaction that is aborted later began below this.
    pub stable: Offset,
}

/// Tells a consumer to skip a producer's records from `first` up to its next abort marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Aborted {
    pub first: Offset,
    pub producer: i64,
}

impl Transactions {
    /// Takes in a batch that was written to the segment that starts at `segment`.
    pub fn observe(&mut self, batch: &Batch, segment: Offset) {
        note_opening(&mut self.open, &batch.header);
        let Some(marker) = batch.marker() else { return };
        let (producer, at) = (marker.producer.id, batch.base_offset());
        let Some(open) = self.open.remove(&producer) else { return };
        self.unsettled.push_back(Ended { producer, open, marker: at, is_crossing: open.first < segment });
        if marker.verdict == Verdict::Abort {
            let stable = self.open.values().map(|open| open.first).fold(at + 1, Offset::min);
            self.aborts.push_back(Abort { producer, first: open.first, marker: at, stable });
        }
    }

    pub fn settle(&mut self, high_watermark: Offset) {
        while let Some(ended) = self.unsettled.pop_front_if(|ended| ended.marker < high_watermark) {
            self.forgotten_to = ended.marker + 1;
            self.crossing.extend(Some(ended).filter(|ended| ended.is_crossing));
        }
    }

    /// A marker that is not committed can still be truncated, so its transaction counts as open.
    pub fn last_stable(&self, high_watermark: Offset) -> Offset {
        let unsettled = self.unsettled.iter().rev().take_while(|ended| ended.marker >= high_watermark);
        let open = unsettled.map(|ended| &ended.open).chain(self.open.values());
        open.map(|open| open.first).fold(high_watermark, Offset::min)
    }

    /// The aborted transactions that overlap `offsets`, in the order of their markers.
    pub fn aborts_within(&self, offsets: Range<Offset>) -> impl Iterator<Item = &Abort> {
        let from = self.aborts.partition_point(|abort| abort.marker < offsets.start);
        let last = self.aborts.partition_point(|abort| abort.stable < offsets.end);
        let candidates = self.aborts.range(from..self.aborts.len().min(last + 1).max(from));
        candidates.filter(move |abort| abort.first < offsets.end)
    }

    /// `reopened` are those that begin in the last segment that is kept and do not end there, if it had to be read.
    pub fn truncate(&mut self, end: Offset, reopened: BTreeMap<i64, Open>) {
        self.open.retain(|_, open| open.first < end);
        self.open.extend(reopened);
        for list in [&mut self.unsettled, &mut self.crossing] {
            while let Some(ended) = list.pop_back_if(|ended| ended.marker >= end) {
                self.open.extend((ended.open.first < end).then_some((ended.producer, ended.open)));
            }
        }
        self.aborts.truncate(self.aborts.partition_point(|abort| abort.marker < end));
        self.forgotten_to = self.forgotten_to.min(end);
    }

    /// For when no segment holds anything below `offset` any more.
    pub fn forget_below(&mut self, offset: Offset) {
        self.aborts.drain(..self.aborts.partition_point(|abort| abort.marker < offset));
        self.forget_crossing_below(offset);
    }

    pub fn forget_crossing_below(&mut self, offset: Offset) {
        self.crossing.drain(..self.crossing.partition_point(|ended| ended.marker < offset));
    }

    /// For a segment that was rewritten, and has only `kept` left of its abort markers. A consumer that was told of an
    /// abort and never met the marker would skip the producer's committed records too.
    pub fn forget_unmarked(&mut self, segment: Range<Offset>, kept: &[Offset]) {
        self.aborts.retain(|abort| !segment.contains(&abort.marker) || kept.binary_search(&abort.marker).is_ok());
    }
}

/// Follows which transactions are open by headers alone.
pub fn note_header(open: &mut BTreeMap<i64, Open>, header: &Header) {
    note_opening(open, header);
    if let Some(stamp) = header.stamp().filter(|_| header.is_control()) {
        open.remove(&stamp.producer);
    }
}

fn note_opening(open: &mut BTreeMap<i64, Open>, header: &Header) {
    if let Some(producer) = header.transaction() {
        let begun = Open { epoch: producer.epoch, first: header.base_offset() };
        open.entry(producer.id).or_insert(begun).epoch = producer.epoch;
    }
}

/// The outcomes of all transactions below the last stable offset, for compaction.
pub struct Outcomes {
    /// From an aborted transaction's producer and first offset to its marker.
    aborted: BTreeMap<(i64, Offset), Offset>,
}

impl Outcomes {
    pub fn below(stable: Offset, transactions: &Transactions) -> Outcomes {
        let aborts = transactions.aborts_within(Offset(0)..stable);
        Outcomes { aborted: aborts.map(|abort| ((abort.producer, abort.first), abort.marker)).collect() }
    }

    pub fn is_aborted(&self, batch: &Batch) -> bool {
        let Some(producer) = batch.transaction() else { return false };
        let base = batch.base_offset();
        let latest = self.aborted.range((producer.id, Offset(0))..=(producer.id, base)).next_back();
        latest.is_some_and(|(_, &marker)| base < marker)
    }
}
