//! The checkpoint: a log's state at an offset up to which it is on the device. Recovery reads only what follows.

use klamm_types::{LeaderEpoch, Offset, Timestamp};
use prost::Message;

use crate::cleaner::Progress;
use crate::epochs::Epochs;
use crate::error::{At, Result};
use crate::folder::Folder;
use crate::format;
use crate::producers::{Producer, Producers, Written};
use crate::segment::{Boundary, LOG, Summary, file_name};
use crate::transactions::{StoredTransactions, Transactions};

pub const CHECKPOINT_FILE: &str = "klamm.checkpoint";
pub const CHECKPOINT_DRAFT: &str = "klamm.checkpoint.tmp";

/// What a log knows beyond the contents of its segments.
#[derive(Debug, Default)]
pub struct State {
    pub start: Offset,
    pub epochs: Epochs,
    pub producers: Producers,
    pub transactions: Transactions,
    pub compaction: Progress,
    pub scrubbed_to: Offset,
}

#[derive(Debug, Default)]
pub struct Checkpoint {
    pub state: State,
    pub segments: Vec<Summary>,
}

impl Checkpoint {
    pub fn load(folder: &Folder) -> Result<Option<Checkpoint>> {
        Ok(folder.with(CHECKPOINT_FILE, format::load::<Stored>)?.map(Checkpoint::from))
    }

    /// Whether the files still reach as far as they did. `bases` are the segments that exist.
    pub fn is_met_by(&self, folder: &Folder, bases: &[Offset]) -> Result<bool> {
        let (Some(tip), Some(&first)) = (self.segments.last(), bases.first()) else { return Ok(false) };
        if !bases.contains(&tip.base) {
            return Ok(first > tip.base);
        }
        tip.is_prefix_of(&*folder.open(&file_name(tip.base, LOG))?).at(&folder.path)
    }
}

#[derive(Message)]
struct Stored {
    #[prost(int64, tag = "1")]
    start: i64,
    #[prost(message, repeated, tag = "2")]
    segments: Vec<StoredSegment>,
    #[prost(btree_map = "int32, int64", tag = "3")]
    epoch_starts: std::collections::BTreeMap<i32, i64>,
    #[prost(message, repeated, tag = "4")]
    producers: Vec<StoredProducer>,
    /// The time at which compaction reached each offset.
    #[prost(btree_map = "int64, int64", tag = "5")]
    cleanings: std::collections::BTreeMap<i64, i64>,
    #[prost(int64, optional, tag = "6")]
    oldest_tombstone: Option<i64>,
    #[prost(int64, tag = "7")]
    scrubbed_to: i64,
    #[prost(message, optional, tag = "12")]
    transactions: Option<StoredTransactions>,
}

#[derive(Message)]
struct StoredSegment {
    #[prost(int64, tag = "1")]
    base: i64,
    #[prost(int64, tag = "2")]
    next: i64,
    #[prost(uint64, tag = "3")]
    size: u64,
    #[prost(uint64, tag = "4")]
    last_position: u64,
    #[prost(sint64, tag = "5")]
    max_timestamp: i64,
    #[prost(sint64, tag = "6")]
    first_written: i64,
    #[prost(sint64, tag = "7")]
    last_written: i64,
    #[prost(fixed32, optional, tag = "8")]
    index_crc: Option<u32>,
}

#[derive(Message)]
struct StoredProducer {
    #[prost(int64, tag = "1")]
    id: i64,
    #[prost(int32, tag = "2")]
    epoch: i32,
    #[prost(int32, optional, tag = "3")]
    next_sequence: Option<i32>,
    #[prost(int64, tag = "4")]
    last_seen: i64,
    #[prost(message, repeated, tag = "5")]
    written: Vec<StoredBatch>,
    #[prost(int64, optional, tag = "6")]
    marker: Option<i64>,
    #[prost(int32, optional, tag = "7")]
    coordinator: Option<i32>,
}

#[derive(Message)]
struct StoredBatch {
    #[prost(int32, tag = "1")]
    sequence: i32,
    #[prost(int64, tag = "2")]
    base: i64,
    #[prost(int64, tag = "3")]
    next: i64,
}

pub fn encode(state: &State, segments: impl Iterator<Item = Summary>) -> Vec<u8> {
    let segment = |summary: Summary| StoredSegment {
        base: summary.base.0,
        next: summary.end.offset.0,
        size: summary.end.position,
        last_position: summary.last_position,
        max_timestamp: summary.max_timestamp.0,
        first_written: summary.first_written.0,
        last_written: summary.last_written.0,
        index_crc: summary.index_crc,
    };
    let batch = |batch: &Written| StoredBatch { sequence: batch.sequence, base: batch.base.0, next: batch.next.0 };
    let producer = |(&id, producer): (&i64, &Producer)| StoredProducer {
        id,
        epoch: producer.epoch.into(),
        next_sequence: producer.next_sequence,
        last_seen: producer.last_seen.0,
        written: producer.written.iter().map(batch).collect(),
        marker: producer.marker.map(|marker| marker.0),
        coordinator: producer.coordinator.map(|epoch| epoch.0),
    };
    format::encode(&Stored {
        start: state.start.0,
        segments: segments.map(segment).collect(),
        epoch_starts: state.epochs.0.iter().map(|(epoch, start)| (epoch.0, start.0)).collect(),
        producers: state.producers.0.iter().map(producer).collect(),
        cleanings: state.compaction.cleanings.iter().map(|(offset, time)| (offset.0, time.0)).collect(),
        oldest_tombstone: state.compaction.oldest_tombstone.map(|offset| offset.0),
        scrubbed_to: state.scrubbed_to.0,
        transactions: Some(StoredTransactions::from(&state.transactions)),
    })
}

impl From<Stored> for Checkpoint {
    fn from(stored: Stored) -> Checkpoint {
        let segment = |stored: StoredSegment| Summary {
            base: Offset(stored.base),
            end: Boundary { offset: Offset(stored.next), position: stored.size },
            last_position: stored.last_position,
            max_timestamp: Timestamp(stored.max_timestamp),
            first_written: Timestamp(stored.first_written),
            last_written: Timestamp(stored.last_written),
            index_crc: stored.index_crc,
        };
        let batch = |StoredBatch { sequence, base, next }| Written { sequence, base: Offset(base), next: Offset(next) };
        let producer = |StoredProducer { id, epoch, next_sequence, last_seen, written, marker, coordinator }| {
            let written = written.into_iter().map(batch).collect();
            let (marker, coordinator) = (marker.map(Offset), coordinator.map(LeaderEpoch));
            let (epoch, last_seen) = (epoch as i16, Timestamp(last_seen));
            (id, Producer { epoch, next_sequence, last_seen, written, marker, coordinator })
        };
        let epochs = stored.epoch_starts.into_iter().map(|(epoch, start)| (LeaderEpoch(epoch), Offset(start)));
        let cleanings = stored.cleanings.into_iter().map(|(offset, time)| (Offset(offset), Timestamp(time)));
        let state = State {
            start: Offset(stored.start),
            epochs: Epochs(epochs.collect()),
            producers: Producers(stored.producers.into_iter().map(producer).collect()),
            transactions: stored.transactions.map(Transactions::from).unwrap_or_default(),
            compaction: Progress {
                cleanings: cleanings.collect(),
                oldest_tombstone: stored.oldest_tombstone.map(Offset),
            },
            scrubbed_to: Offset(stored.scrubbed_to),
        };
        Checkpoint { state, segments: stored.segments.into_iter().map(segment).collect() }
    }
}
