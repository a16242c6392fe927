//! One partition's log.

mod append;
mod compact;
mod flush;
mod job;
mod ledger;
mod mirror;
mod read;
mod recover;
mod repair;
mod retain;
mod search;
mod transact;
mod truncate;
mod unsynced;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use klamm_types::{EpochEnd, LeaderEpoch, Offset};

pub use self::append::Appended;
use self::flush::Durability;
pub use self::job::{Done, Job};
use self::ledger::Ledger;
pub use self::mirror::{Mirror, Outline};
pub use self::read::{Lookup, Read, Slice};
pub(crate) use self::recover::segment_bases;
pub use self::repair::Damage;
use self::repair::Wound;
pub use self::search::{Found, Search};
pub use self::transact::ProducerReport;
use crate::LogConfig;
use crate::census::Counted;
use crate::checkpoint::State;
use crate::folder::Folder;
use crate::segment::Segment;

#[derive(Debug)]
pub struct Log {
    folder: Arc<Folder>,
    ledger: Arc<Ledger>,
    config: Arc<LogConfig>,
    /// Never empty. The last is the active one.
    segments: VecDeque<Segment>,
    state: State,
    counted_producers: Counted,
    durability: Durability,
    wounds: Vec<Wound>,
    /// A job that rewrites segments holds a clone, so that there is one such job at a time even if it is dropped.
    rewriting: Arc<()>,
}

impl Log {
    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    pub fn config(&self) -> &LogConfig {
        &self.config
    }

    pub fn set_config(&mut self, config: Arc<LogConfig>) {
        self.counted_producers = config.census.enter(self.state.producers.0.len());
        self.config = config;
    }

    pub fn start_offset(&self) -> Offset {
        self.state.start
    }

    /// No record below this comes back after a power loss.
    pub fn durable_start(&self) -> Offset {
        self.durability.start
    }

    /// The offset that the next record gets.
    pub fn end_offset(&self) -> Offset {
        self.active().summary.end.offset
    }

    /// Everything below this survives a power loss.
    pub fn synced_offset(&self) -> Offset {
        self.durability.synced
    }

    /// Below this, no key has two records.
    pub fn compacted_to(&self) -> Offset {
        self.state.compaction.compacted_to().max(self.state.start)
    }

    pub fn size_bytes(&self) -> u64 {
        self.segments.iter().map(|segment| segment.summary.size()).sum()
    }

    pub fn segment_count(&self) -> usize {
        self.segments.len()
    }

    /// Whether it knows which sequence the producer has to send next.
    pub fn knows_producer(&self, producer: i64) -> bool {
        self.state.producers.0.get(&producer).is_some_and(|known| known.next_sequence.is_some())
    }

    pub fn last_epoch(&self) -> Option<LeaderEpoch> {
        self.state.epochs.last()
    }

    /// The largest epoch at or below `epoch`, and where it ends.
    pub fn end_of_epoch(&self, epoch: LeaderEpoch) -> Option<EpochEnd> {
        self.state.epochs.end_of(epoch, self.end_offset())
    }

    pub fn epoch_at(&self, offset: Offset) -> Option<LeaderEpoch> {
        self.state.epochs.at(offset)
    }

    /// Stops jobs that are still running from touching the directory. Dropping the log does not.
    pub fn close(&self) {
        self.folder.close();
    }

    fn active(&self) -> &Segment {
        self.segments.back().expect("a log has a segment")
    }

    fn active_mut(&mut self) -> &mut Segment {
        self.segments.back_mut().expect("a log has a segment")
    }

    /// The index of the segment that holds `offset`, or of the nearest one.
    fn segment_of(&self, offset: Offset) -> usize {
        self.segments.partition_point(|segment| segment.summary.base <= offset).saturating_sub(1)
    }
}
