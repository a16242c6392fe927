//! Finds where a follower's log parts from its leader's, by leader epoch and never by high watermark.

use klamm_types::{EpochEnd, LeaderEpoch, Offset};

/// The end of a follower's log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub end: Offset,
    /// `None` if the log holds no record.
    pub last_epoch: Option<LeaderEpoch>,
}

#[derive(Clone, Copy, Debug)]
pub struct LogBounds {
    pub start: Offset,
    pub end: Offset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    /// The follower's log is a prefix of the leader's.
    Prefix,
    /// The follower must truncate by this epoch of the leader's, and ask again.
    Diverged(EpochEnd),
    /// The logs share nothing that the leader still has. The follower must start empty at this offset.
    Disjoint(Offset),
}

/// The leader's verdict. `end_of_epoch` gives its largest epoch at or below the one asked for.
pub fn match_logs(
    follower: Position,
    leader: LogBounds,
    end_of_epoch: impl FnOnce(LeaderEpoch) -> Option<EpochEnd>,
) -> Match {
    if follower.end < leader.start {
        return Match::Disjoint(leader.start);
    }
    let Some(last_epoch) = follower.last_epoch else {
        return if follower.end <= leader.end { Match::Prefix } else { Match::Disjoint(leader.start) };
    };
    match end_of_epoch(last_epoch) {
        Some(shared) if shared.epoch == last_epoch && follower.end <= shared.end => Match::Prefix,
        Some(shared) => Match::Diverged(shared),
        None if follower.end == leader.start => Match::Prefix,
        None => Match::Disjoint(leader.start),
    }
}

/// Where a follower cuts its log, given the leader's epoch and its own largest one at or below that.
pub fn truncation_point(leaders: EpochEnd, own: Option<EpochEnd>, own_start: Offset) -> Offset {
    leaders.end.min(own.map_or(own_start, |own| own.end))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A log from offset 0, as the epoch of each record.
    fn end_of_epoch(log: &[i32], asked: LeaderEpoch) -> Option<EpochEnd> {
        let last = log.iter().rposition(|&epoch| epoch <= asked.0)?;
        Some(EpochEnd { epoch: LeaderEpoch(log[last]), end: Offset(last as i64 + 1) })
    }

    fn kept_by_follower(leader: &[i32], follower: &[i32]) -> Vec<i32> {
        let mut follower = follower.to_vec();
        let bounds = LogBounds { start: Offset(0), end: Offset(leader.len() as i64) };
        loop {
            let position =
                Position { end: Offset(follower.len() as i64), last_epoch: follower.last().copied().map(LeaderEpoch) };
            let cut = match match_logs(position, bounds, |epoch| end_of_epoch(leader, epoch)) {
                Match::Prefix => return follower,
                Match::Diverged(at) => truncation_point(at, end_of_epoch(&follower, at.epoch), Offset(0)),
                Match::Disjoint(start) => start,
            };
            assert!(cut < position.end, "each round must shorten the log");
            follower.truncate(cut.0 as usize);
        }
    }

    #[test]
    fn follower_keeps_what_lies_above_its_high_watermark_if_the_leader_has_it() {
        assert_eq!(kept_by_follower(&[1, 1, 2], &[1, 1]), [1, 1]);
    }

    #[test]
    fn follower_drops_a_record_that_the_new_leader_wrote_over() {
        assert_eq!(kept_by_follower(&[1, 2], &[1, 1]), [1]);
    }

    #[test]
    fn follower_drops_epochs_that_the_leader_never_saw() {
        assert_eq!(kept_by_follower(&[0, 1, 1, 3, 5], &[0, 2, 2, 4]), [0]);
        assert_eq!(kept_by_follower(&[1, 3], &[2, 2]), []);
        assert_eq!(kept_by_follower(&[3], &[2, 2]), []);
    }

    #[test]
    fn follower_behind_the_leaders_retention_starts_again() {
        let follower = Position { end: Offset(5), last_epoch: Some(LeaderEpoch(1)) };
        let shared = EpochEnd { epoch: LeaderEpoch(1), end: Offset(20) };
        let verdict = match_logs(follower, LogBounds { start: Offset(10), end: Offset(20) }, |_| Some(shared));
        assert_eq!(verdict, Match::Disjoint(Offset(10)));
    }

    #[test]
    fn follower_emptied_by_retention_keeps_its_end_offset() {
        let follower = Position { end: Offset(20), last_epoch: None };
        assert_eq!(match_logs(follower, LogBounds { start: Offset(10), end: Offset(20) }, |_| None), Match::Prefix);
    }
}
