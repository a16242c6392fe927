//! What the metrics say about this node's part in the quorum. Unlike the status, nobody waits for it to change.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use klamm_quorum::Quorum;
use klamm_types::NodeId;
use parking_lot::Mutex;

use crate::access::Counter;

#[derive(Default)]
pub struct QuorumMeters {
    /// Of the frames on control links, without their pings.
    pub bytes_in: Counter,
    pub bytes_out: Counter,
    pub frames_in: Counter,
    pub frames_out: Counter,
    log: Mutex<Option<Log>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct QuorumFigures {
    /// By Kafka's names.
    pub state: &'static str,
    pub vote: Option<NodeId>,
    pub last_index: u64,
    /// Entries that this node added as the leader, and those that it took from one.
    pub appended: u64,
    pub fetched: u64,
    /// How many of the former it saw committed, and how long they took in all.
    pub committed: u64,
    pub commit_time: Duration,
}

#[derive(Default)]
struct Log {
    figures: QuorumFigures,
    /// This leader's entries, and when each was appended.
    uncommitted: VecDeque<(u64, Instant)>,
}

impl QuorumMeters {
    pub fn figures(&self) -> Option<QuorumFigures> {
        self.log.lock().as_ref().map(|log| log.figures)
    }

    pub(super) fn observe(&self, quorum: &Quorum, now: Instant) {
        let (mut log, last_index) = (self.log.lock(), quorum.last_index());
        // What the disk held at the start was neither appended nor fetched by this process.
        let first = || Log { figures: QuorumFigures { last_index, ..Default::default() }, ..Default::default() };
        let log = log.get_or_insert_with(first);
        // Nor was the entry with which a node founds a cluster, before anybody leads it.
        if !quorum.is_leader() && quorum.leader().is_none() {
            log.figures.last_index = last_index;
        }
        log.advance(quorum.is_leader(), last_index, quorum.commit_index(), now);
        log.figures.vote = quorum.vote();
        log.figures.state = match quorum.leader() {
            _ if quorum.is_leader() => "leader",
            _ if quorum.is_candidate() => "candidate",
            None => "unattached",
            Some(_) if quorum.is_voter() => "follower",
            Some(_) => "observer",
        };
    }
}

impl Log {
    fn advance(&mut self, leads: bool, last_index: u64, commit_index: u64, now: Instant) {
        let figures = &mut self.figures;
        let before = std::mem::replace(&mut figures.last_index, last_index);
        if !leads {
            figures.fetched += last_index.saturating_sub(before);
            return self.uncommitted.clear();
        }
        figures.appended += last_index.saturating_sub(before);
        self.uncommitted.extend((before + 1..=last_index).map(|index| (index, now)));
        while let Some((_, since)) = self.uncommitted.pop_front_if(|(index, _)| *index <= commit_index) {
            figures.committed += 1;
            figures.commit_time += now.saturating_duration_since(since);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_entries_committed_under_this_leader_have_a_latency() {
        let (mut log, start) = (Log::default(), crate::env::now());
        let at = |millis| start + Duration::from_millis(millis);
        log.advance(false, 4, 4, at(0));
        log.advance(true, 6, 4, at(10));
        log.advance(true, 7, 6, at(15));
        log.advance(false, 8, 8, at(900));
        log.advance(true, 8, 8, at(1000));
        let QuorumFigures { appended, fetched, committed, commit_time, .. } = log.figures;
        assert_eq!((appended, fetched, committed, commit_time), (3, 5, 2, Duration::from_millis(10)));
    }
}
