//! Ticks, elections, and passing the lead on.
//!
//! A silent leader is replaced by Raft's timeouts. When there is reason to think that an election would succeed now
//! (at a start, a new link or the leader's death) a voter also *hurries*: it asks for pre-votes at short intervals.
//! That disturbs no working leader, whose followers ignore it.

use std::time::{Duration, Instant};

use raft::eraftpb::MessageType;
use raft::{INVALID_ID, ProgressState, StateRole};

use super::{Quorum, Settings};
use crate::membership::RaftId;

const ELECTION_TICKS: usize = 10;
const SPREAD_TICKS: usize = 5;
const HEARTBEAT_TICKS: usize = 2;
const HURRY_INTERVAL: Duration = Duration::from_millis(25);
/// In election timeouts: how long a snapshot may go unanswered, and a leader's write may take.
const SNAPSHOT_PATIENCE: u32 = 10;
const DISK_PATIENCE: u32 = 2;

pub(super) fn raft_config() -> raft::Config {
    raft::Config {
        election_tick: ELECTION_TICKS,
        min_election_tick: ELECTION_TICKS,
        max_election_tick: ELECTION_TICKS + SPREAD_TICKS,
        heartbeat_tick: HEARTBEAT_TICKS,
        pre_vote: true,
        check_quorum: true,
        ..raft::Config::default()
    }
}

pub(super) struct Timers {
    pub tick: Duration,
    next_tick: Instant,
    random: u64,
    timeout_ticks: usize,
    hurry_until: Instant,
    next_hurry: Instant,
    /// The term that this node leads, and since when it has done so without a stall.
    pub leading: Option<(u64, Instant)>,
}

impl Timers {
    pub fn new(settings: &Settings, now: Instant) -> Timers {
        let tick = (settings.election_timeout / ELECTION_TICKS as u32).max(Duration::from_millis(1));
        Timers {
            tick,
            next_tick: now + tick,
            random: (settings.random.0 ^ (settings.random.0 >> 64)) as u64,
            timeout_ticks: ELECTION_TICKS,
            hurry_until: now + settings.election_timeout,
            next_hurry: now,
            leading: None,
        }
    }

    /// SplitMix64.
    pub fn draw(&mut self) -> u64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ (self.random >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}

impl Quorum {
    /// When [`Quorum::advance`] is next due if nothing else happens.
    pub fn deadline(&self) -> Instant {
        self.next_hurry().map_or(self.timers.next_tick, |hurry| hurry.min(self.timers.next_tick))
    }

    /// Tells peers that this node should not be given the lead.
    pub fn begin_stopping(&mut self) {
        self.is_stopping = true;
    }

    /// Starts to pass the lead to the best placed voter. Returns whether a transfer is under way.
    pub fn pass_lead(&mut self, now: Instant) -> bool {
        if !self.is_leader() {
            return false;
        }
        let pending = self.raw.raft.lead_transferee.map(RaftId).filter(|id| self.is_in_sync(*id, now));
        let successor = pending.or_else(|| self.successor(now));
        if let Some(id) = successor {
            self.raw.transfer_leader(id.0);
        }
        successor.is_some()
    }

    fn successor(&self, now: Instant) -> Option<RaftId> {
        let known = self.membership.as_ref()?;
        let seated = known.voters().map(|voter| voter.identity).filter(|voter| known.seats.contains(&voter.node));
        let others = seated.map(|voter| voter.id).filter(|id| *id != self.identity.id);
        others.filter(|id| self.is_in_sync(*id, now)).max_by_key(|id| self.matched(*id))
    }

    pub(super) fn has_leader_timed_out(&self) -> bool {
        self.raw.raft.election_elapsed > ELECTION_TICKS + SPREAD_TICKS
    }

    /// raft-rs asserts that a new leader has nothing unwritten, and that a candidate has applied its snapshot.
    pub(super) fn can_campaign(&self) -> bool {
        let log = &self.raw.raft.raft_log;
        log.persisted == log.last_index() && log.applied + 1 >= log.first_index()
    }

    pub(super) fn hurry(&mut self, now: Instant) {
        self.timers.hurry_until = now + self.settings.election_timeout;
    }

    /// Ends the lease under which this node would ignore other candidates.
    pub(super) fn forget_leader(&mut self, now: Instant) {
        self.raw.raft.become_follower(self.term(), INVALID_ID);
        self.timers.next_hurry = now;
        self.hurry(now);
    }

    /// Keeps voters that hurry at the same moment from splitting the vote. Call it after each message.
    pub(super) fn make_way(&mut self, received: MessageType, from: RaftId, now: Instant) {
        let (answer, patience) = match received {
            MessageType::MsgRequestPreVote => (MessageType::MsgRequestPreVoteResponse, self.timers.tick * 2),
            MessageType::MsgRequestVote => (MessageType::MsgRequestVoteResponse, self.settings.election_timeout),
            _ => return,
        };
        let raft = &mut self.raw.raft;
        if raft.msgs.last().is_some_and(|last| last.msg_type == answer && last.to == from.0 && !last.reject) {
            self.timers.next_hurry = self.timers.next_hurry.max(now + patience);
            if raft.state == StateRole::PreCandidate && from < self.identity.id {
                raft.become_follower(raft.r.term, INVALID_ID);
            }
        }
    }

    pub(super) fn run_timers(&mut self, now: Instant) {
        if now >= self.timers.next_tick {
            // Ticks missed in a stall are dropped: the peers were not silent, this node was deaf.
            let late = now - self.timers.next_tick;
            if late > self.settings.election_timeout {
                self.timers.leading = None;
            }
            self.timers.next_tick = if late < self.timers.tick { now - late } else { now } + self.timers.tick;
            self.tick(now);
        }
        if self.next_hurry().is_some_and(|at| at <= now) {
            self.timers.next_hurry = now + HURRY_INTERVAL;
            if now < self.timers.hurry_until {
                // Campaigning cannot fail; it only may not be won.
                let _ = self.raw.campaign();
            }
        }
        let term = self.term();
        if !self.is_leader() {
            self.timers.leading = None;
        } else if self.timers.leading.is_none_or(|(led, _)| led != term) {
            self.timers.leading = Some((term, now));
            self.peers.values_mut().for_each(|peer| peer.chasing = None);
        }
    }

    fn next_hurry(&self) -> Option<Instant> {
        let raft = &self.raw.raft;
        let is_idle = raft.leader_id == INVALID_ID && raft.state != StateRole::Candidate;
        let is_wanted = is_idle && self.timers.next_hurry < self.timers.hurry_until;
        (is_wanted && raft.promotable() && self.can_campaign()).then_some(self.timers.next_hurry)
    }

    fn tick(&mut self, now: Instant) {
        if self.raw.raft.election_elapsed == 0 {
            self.timers.timeout_ticks = ELECTION_TICKS + self.timers.draw() as usize % SPREAD_TICKS;
        }
        // raft-rs redraws this from the thread's generator at every reset, and reads it only in a tick. Its hash maps
        // have a fixed hasher, so this is all that would keep a run from replaying.
        self.raw.raft.set_randomized_election_timeout(self.timers.timeout_ticks);
        if self.is_leader() || self.can_campaign() {
            self.raw.tick();
        } else {
            self.raw.raft.election_elapsed += 1;
        }
        let known = self.membership.as_ref();
        self.peers.retain(|id, peer| peer.hello.is_some() || known.is_some_and(|known| known.member(*id).is_some()));
        if self.is_leader() {
            self.resend_lost_snapshots(now);
            self.resign_if_disk_is_stuck(now);
        }
    }

    fn resend_lost_snapshots(&mut self, now: Instant) {
        let patience = self.settings.election_timeout * SNAPSHOT_PATIENCE;
        for (id, peer) in &self.peers {
            let is_waiting = self.raw.raft.prs().get(id.0).is_some_and(|known| known.state == ProgressState::Snapshot);
            if is_waiting && peer.snapshot_sent.is_none_or(|sent| now - sent > patience) {
                self.raw.report_snapshot(id.0, raft::SnapshotStatus::Failure);
            }
        }
    }

    /// A leader applies only what it has written, and its heartbeats would keep a better one from being elected.
    fn resign_if_disk_is_stuck(&mut self, now: Instant) {
        let patience = self.settings.election_timeout * DISK_PATIENCE;
        let is_behind = |id| self.matched(id) > self.matched(self.identity.id);
        if self.writes.started().is_some_and(|at| now - at > patience) && self.successor(now).is_some_and(is_behind) {
            self.pass_lead(now);
        }
    }
}
