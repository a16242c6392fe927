//! The active controller's answers about the quorum itself.

use std::time::Instant;

use klamm_metadata::{Image, stop_blockers, stop_blockers_of_any};
use klamm_quorum::{Progress, Quorum, SeatError};
use klamm_types::{Address, DirId, NodeId, Uuid};

use super::frame::{Answer, MemberReport, QuorumReport, Seat, SeatRefusal, SeatRefusalKind, StopReport};

pub fn describe(quorum: &Quorum, now: Instant) -> QuorumReport {
    let age = |at: Instant| (now - at).as_millis() as u64;
    let members =
        quorum.progress(now).into_iter().map(|Progress { member, matched, heard, caught_up, .. }| MemberReport {
            node: member.identity.node.0,
            dir: member.identity.dir.0.to_bytes().to_vec(),
            address: member.address.as_ref().map(Address::to_string),
            is_voter: member.is_voter,
            matched,
            heard_ms_ago: heard.map(age),
            caught_up_ms_ago: caught_up.map(age),
        });
    QuorumReport {
        leader: quorum.identity().node.0,
        term: quorum.term(),
        commit_index: quorum.commit_index(),
        members: members.collect(),
    }
}

pub fn check_stop(quorum: &Quorum, image: &Image, node: NodeId, now: Instant) -> StopReport {
    let blockers = quorum.stop_blocker(node, now).into_iter().chain(stop_blockers(image, node));
    StopReport { controller: quorum.identity().node.0, blockers: blockers.collect() }
}

/// The quorum is left out: a voter that cannot be counted on is not ready, which its pod shows by itself.
pub fn check_any_stop(quorum: &Quorum, image: &Image) -> StopReport {
    StopReport { controller: quorum.identity().node.0, blockers: stop_blockers_of_any(image) }
}

pub fn change_seat(quorum: &mut Quorum, seat: &Seat, now: Instant) -> Answer {
    let Some(dir) = Uuid::from_slice(&seat.dir).map(DirId) else {
        return Answer::Unreadable("a directory id is not 16 bytes".to_owned());
    };
    let node = NodeId(seat.node);
    let changed = if seat.votes { quorum.add_voter(node, dir, now) } else { quorum.remove_voter(node, dir, now) };
    let Err(error) = changed else { return Answer::Seated(()) };
    let kind = match error {
        SeatError::Busy => return Answer::NotNow(()),
        SeatError::AlreadyVoter(_) => SeatRefusalKind::AlreadyVoter,
        SeatError::NotVoter(_) => SeatRefusalKind::NotVoter,
        SeatError::NotReady(_) | SeatError::Needed(_) => SeatRefusalKind::Unsafe,
    };
    Answer::SeatRefused(SeatRefusal { kind: kind.into(), message: error.to_string() })
}
