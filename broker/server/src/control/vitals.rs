//! Notices a node that still runs but can no longer do its work, because a disk hangs or stays full.
//!
//! Such a node stops its heartbeats, so that it is fenced and others take its partitions.

use std::time::{Duration, Instant};

use tracing::{info, warn};

/// Well above anything that a busy disk takes, whatever lag limit is configured.
const SHORTEST_LIMIT: Duration = Duration::from_secs(20);

pub struct Vitals {
    limit: Duration,
    writing_since: Option<Instant>,
    /// When the partitions last finished their periodic work. `None` on a node that is no broker.
    tended_at: Option<Instant>,
    was_stuck: bool,
}

impl Vitals {
    pub fn new(lag_limit: Duration) -> Vitals {
        Vitals { limit: lag_limit.max(SHORTEST_LIMIT), writing_since: None, tended_at: None, was_stuck: false }
    }

    pub fn set_writing(&mut self, since: Option<Instant>) {
        self.writing_since = since;
    }

    pub fn tended(&mut self, now: Instant) {
        self.tended_at = Some(now);
    }

    /// The whole process stood still, which says nothing about its disks.
    pub fn forgive(&mut self, pause: Duration) {
        [&mut self.writing_since, &mut self.tended_at].into_iter().flatten().for_each(|since| *since += pause);
    }

    pub fn is_stuck(&mut self, now: Instant) -> bool {
        let is_overdue =
            |since: Option<Instant>| since.is_some_and(|it| now.saturating_duration_since(it) > self.limit);
        let (metadata, logs) = (is_overdue(self.writing_since), is_overdue(self.tended_at));
        match (std::mem::replace(&mut self.was_stuck, metadata || logs), self.was_stuck) {
            (false, true) => warn!(metadata, logs, "a disk has stopped taking writes, so heartbeats are withheld"),
            (true, false) => info!("the disks take writes again"),
            _ => {}
        }
        self.was_stuck
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: Duration = Duration::from_secs(30);

    #[test]
    fn a_node_is_stuck_while_a_metadata_write_or_its_upkeep_is_overdue() {
        let (mut vitals, start) = (Vitals::new(LIMIT), crate::env::now());
        vitals.set_writing(Some(start));
        assert!(!vitals.is_stuck(start + LIMIT) && vitals.is_stuck(start + LIMIT * 2));
        vitals.set_writing(None);
        assert!(!vitals.is_stuck(start + LIMIT * 2));
        vitals.tended(start + LIMIT * 2);
        assert!(vitals.is_stuck(start + LIMIT * 4));
        vitals.forgive(LIMIT * 2);
        assert!(!vitals.is_stuck(start + LIMIT * 4));
    }
}
