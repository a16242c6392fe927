//! Removes records from the start of a log.

use std::time::Duration;

use klamm_types::{Offset, Timestamp};
use tracing::warn;

use super::append::FEW_PRODUCERS;
use super::job::Work;
use super::{Job, Log};
use crate::segment::Segment;

/// Well above the time for which clients retry a batch by default.
const CROWDED_EXPIRY: Duration = Duration::from_mins(15);

impl Log {
    /// Hides the records below `offset`. [`Log::retention`] later frees their segments.
    pub fn advance_start(&mut self, offset: Offset) {
        let offset = offset.min(self.end_offset());
        if offset > self.state.start {
            self.state.start = offset;
            self.state.epochs.advance(offset);
            self.durability.want_checkpoint();
        }
    }

    /// Drops the segments that are too old or too many, never past `high_watermark`, and returns their deletion.
    /// Also forgets idle producers, and frees memory that an idle log does not need.
    pub fn retention(&mut self, high_watermark: Offset, now: Timestamp) -> Option<Job> {
        let open = &self.state.transactions.open;
        let (known, census) = (self.state.producers.0.len(), &self.config.census);
        let crowds_node = known >= FEW_PRODUCERS && census.count() > census.max() / 2;
        let is_crowded = crowds_node || known > self.config.max_producers / 2;
        let expiry = self.config.producer_expiry.min(if is_crowded { CROWDED_EXPIRY } else { Duration::MAX });
        self.state.producers.expire(now, expiry, |producer| open.contains_key(&producer));
        self.counted_producers.set(self.state.producers.0.len());
        self.shed_memory(now);
        let mut expired = self.expired_segments(high_watermark, now);
        if expired == self.segments.len() {
            self.roll_idle();
            expired = expired.min(self.segments.len() - 1);
        }
        self.ledger.doom(self.segments.drain(..expired).map(|segment| segment.file));
        self.advance_start(self.segments[0].summary.base);
        // Not from the log's start, which a crash can set back: compaction would have taken aborted records for good.
        self.state.transactions.forget_below(self.segments[0].summary.base);
        self.ledger.has_doomed().then(|| self.job(Work::Delete))
    }

    fn expired_segments(&self, high_watermark: Offset, now: Timestamp) -> usize {
        let (config, mut size) = (&self.config, self.size_bytes());
        let is_expired = |Segment { summary, .. }: &&Segment| {
            size -= summary.size();
            let is_old = config.retention_age.is_some_and(|age| now.since(summary.newest()) > age);
            let is_excess = config.retention_bytes.is_some_and(|limit| size >= limit);
            let is_unwanted = summary.end.offset <= self.start_offset() || (config.delete && (is_old || is_excess));
            is_unwanted && summary.size() > 0 && summary.end.offset <= high_watermark
        };
        self.segments.iter().take_while(is_expired).count()
    }

    /// A roll that no write is waiting for, and that is tried again later if it fails.
    pub(super) fn roll_idle(&mut self) {
        if let Err(error) = self.folder.check().and_then(|()| self.roll()) {
            warn!(%error, "cannot start a new segment");
        }
    }

    fn shed_memory(&mut self, now: Timestamp) {
        let is_idle = |segment: &Segment| now.since(segment.summary.last_written).as_secs() >= 30;
        let sealed = self.segments.len() - 1;
        self.segments.range_mut(..sealed).filter(|segment| is_idle(segment)).for_each(Segment::unload);
        if is_idle(self.active()) {
            self.active_mut().forget_recent();
        }
    }
}
