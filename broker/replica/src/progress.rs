//! How far one follower has come, as its leader knows it.

use std::time::{Duration, Instant};

use klamm_types::{BrokerEpoch, NodeId, Offset};

/// A follower outside the ISR that trails by less than this is about to join.
const CLOSE: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub(crate) struct Progress {
    pub node: NodeId,
    /// `None` until the follower's log has been matched in this leader epoch.
    pub reached: Option<Reached>,
    /// `None` while the follower has everything.
    behind: Option<Behind>,
    /// It reached what had been the log's end a moment before.
    pub is_close: bool,
    /// It said that it cannot store more, so there is no point in waiting out the lag limit.
    pub has_withdrawn: bool,
    pub compacted_to: Offset,
    /// Where its log starts, even after a power loss.
    pub start: Offset,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reached {
    pub end: Offset,
    /// The life of the broker that said so. Its next life may have an empty disk.
    pub broker_epoch: BrokerEpoch,
}

/// The log's end at a moment when the follower lacked it.
#[derive(Clone, Copy, Debug)]
struct Behind {
    end: Offset,
    since: Instant,
}

impl Progress {
    pub fn unknown(node: NodeId, log_end: Offset, now: Instant) -> Progress {
        let behind = Some(Behind { end: log_end, since: now });
        let (compacted_to, start) = (Offset(0), Offset(0));
        Progress { node, reached: None, behind, is_close: false, has_withdrawn: false, compacted_to, start }
    }

    pub fn log_grew(&mut self, log_end: Offset, now: Instant) {
        self.behind.get_or_insert(Behind { end: log_end, since: now });
    }

    pub fn advance(&mut self, reached: Reached, log_end: Offset, now: Instant) {
        self.reached = Some(reached);
        if self.behind.is_none_or(|behind| reached.end >= behind.end) {
            self.has_withdrawn = false;
            self.is_close = self.behind.is_some() && self.lag(now) < CLOSE;
            self.behind = (reached.end < log_end).then_some(Behind { end: log_end, since: now });
        }
    }

    pub fn has_everything(&self) -> bool {
        self.behind.is_none() && !self.has_withdrawn
    }

    pub fn lag(&self, now: Instant) -> Duration {
        self.behind.map_or(Duration::ZERO, |behind| now.saturating_duration_since(behind.since))
    }

    pub fn age(&mut self, now: Instant) {
        self.is_close &= self.lag(now) < CLOSE;
    }

    pub fn restart_timer(&mut self, now: Instant) {
        if let Some(behind) = &mut self.behind {
            behind.since = now;
        }
    }
}
