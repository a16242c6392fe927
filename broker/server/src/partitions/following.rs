//! A follower's side of a partition: matching its log to the leader's, appending, and acknowledging.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use klamm_log::{Batch, Log, LogError};
use klamm_replica::{Position, truncation_point};
use klamm_types::{BrokerEpoch, LeaderEpoch, Offset, Timestamp};
use tracing::{info, warn};

use super::errands::Errand;
use super::partition::{Partition, Replica, Role, State};
use crate::replication::Inlet;
use crate::replication::message::{Ack, Follow, FromFollower, FromLeader, Marks, Session};

pub(super) struct Following {
    inlet: Arc<Inlet>,
    leader_epoch: LeaderEpoch,
    broker_epoch: BrokerEpoch,
    phase: Phase,
    /// The metadata has this replica in the ISR.
    pub is_in_sync: bool,
}

#[derive(Clone, Copy)]
enum Phase {
    /// No session is open. The next tick opens one.
    Stalled,
    Asking(Session),
    /// The log is a prefix of the leader's. Only now does its length prove anything.
    Matched(Session, Option<Ack>),
}

impl Following {
    pub fn new(inlet: Arc<Inlet>, leader_epoch: LeaderEpoch, broker_epoch: BrokerEpoch) -> Following {
        Following { inlet, leader_epoch, broker_epoch, phase: Phase::Stalled, is_in_sync: false }
    }

    pub fn is_under(&self, leader_epoch: LeaderEpoch, broker_epoch: BrokerEpoch) -> bool {
        (self.leader_epoch, self.broker_epoch) == (leader_epoch, broker_epoch)
    }

    /// The leader's epoch, if consumers may read here. A log that is not matched may hold records that the leader
    /// lacks, and a consumer would wait at one that is out of sync for records that never come.
    pub fn serving_epoch(&self) -> Option<LeaderEpoch> {
        (self.is_in_sync && matches!(self.phase, Phase::Matched(..))).then_some(self.leader_epoch)
    }

    pub fn is_stalled(&self) -> bool {
        matches!(self.phase, Phase::Stalled)
    }
}

impl Replica {
    fn in_session(&mut self, session: Session) -> Option<&mut Following> {
        let Role::Following(following) = &mut self.role else { return None };
        matches!(following.phase, Phase::Asking(open) | Phase::Matched(open, _) if open == session).then_some(following)
    }

    /// Tells the leader how far the log has come, if that is news. Does nothing unless the replica follows.
    pub(super) fn acknowledge(&mut self) {
        let ack = Ack { start: self.log.durable_start(), stored: self.stored(), compacted_to: self.log.compacted_to() };
        if let Role::Following(Following { inlet, phase: Phase::Matched(session, last), .. }) = &mut self.role
            && last.replace(ack) != Some(ack)
        {
            inlet.send(*session, FromFollower::Ack(ack));
        }
    }

    fn adopt(&mut self, marks: Marks) {
        self.high_watermark = self.high_watermark.max(marks.high_watermark.min(self.log.end_offset()));
        self.log.note_committed(self.high_watermark);
        self.log.advance_start(marks.log_start.min(self.high_watermark));
        self.tombstone_floor = marks.tombstone_floor;
        self.announce();
    }
}

impl Partition {
    /// Opens a new session, which ends the one before.
    pub(super) fn follow(&self, replica: &mut Replica) {
        let Role::Following(following) = &mut replica.role else { return };
        let session = Session { partition: self.id, number: self.shared.sessions.fetch_add(1, Ordering::Relaxed) };
        let position = Position { end: replica.log.end_offset(), last_epoch: replica.log.last_epoch() };
        let follow = Follow { leader_epoch: following.leader_epoch, broker_epoch: following.broker_epoch, position };
        following.phase = Phase::Asking(session);
        following.inlet.send(session, FromFollower::Follow(follow));
    }

    pub fn reconnected(&self, inlet: &Arc<Inlet>) {
        self.with(|replica| {
            if matches!(&replica.role, Role::Following(following) if Arc::ptr_eq(&following.inlet, inlet)) {
                self.follow(replica);
            }
        });
    }

    pub fn hear_leader(self: Arc<Self>, session: Session, message: FromLeader, batches: Bytes, now: Timestamp) {
        match message {
            FromLeader::Append { from, marks } => {
                let batches = Batch::split(batches)
                    .inspect_err(|error| warn!(partition = %self, %error, "the leader sent a bad batch"));
                if let Some(Err(error)) =
                    self.with(|replica| self.replicate(replica, session, (from, marks), batches.ok(), now))
                {
                    self.report(&error);
                }
            }
            FromLeader::Diverged(shared) => {
                // A replica that could be elected as it is must not drop more than the leader asks.
                let truncate = if self.is_trusted() { Log::truncate_to } else { Log::truncate_to_or_before };
                let compactable = self.with(|it| it.log.config().compact.then_some(it.high_watermark)).flatten();
                tokio::spawn(self.cut(session, move |log| {
                    let point = truncation_point(shared, log.end_of_epoch(shared.epoch), log.start_offset());
                    // Compaction may have dropped older records in favour of those that are now cut.
                    let has_holes = point < log.compacted_to().max(compactable.unwrap_or_default());
                    truncate(log, if has_holes { log.start_offset() } else { point })
                }));
            }
            FromLeader::Disjoint(start) => drop(tokio::spawn(self.cut(session, move |log| log.reset_to(start)))),
            FromLeader::Dismissed => {
                self.with(|replica| replica.in_session(session).is_some().then(|| self.follow(replica)));
            }
            FromLeader::Copy => drop(tokio::spawn(self.repair_with(batches))),
        }
    }

    fn is_trusted(&self) -> bool {
        let (image, node) = (self.shared.control.image(), self.shared.config.node_id);
        image.partition(self.id).is_some_and(|it| it.isr.contains(&node) || it.eligible.contains(&node))
    }

    fn replicate(
        self: &Arc<Self>,
        replica: &mut Replica,
        session: Session,
        (from, marks): (Offset, Marks),
        batches: Option<Vec<Batch>>,
        now: Timestamp,
    ) -> Result<(), LogError> {
        if replica.in_session(session).is_none() {
            return Ok(());
        }
        let batches = batches.filter(|_| from == replica.log.end_offset());
        let appended = batches.map(|batches| replica.log.append_as_follower(&batches, now));
        let Some(following) = replica.in_session(session) else { return Ok(()) };
        if !matches!(appended, Some(Ok(()))) {
            // Otherwise every write would wait for this replica until the lag limit.
            following.inlet.send(session, FromFollower::Withdraw);
            following.phase = Phase::Stalled;
            return appended.unwrap_or(Ok(()));
        }
        if let Phase::Asking(_) = following.phase {
            following.phase = Phase::Matched(session, None);
        }
        let start = replica.log.start_offset();
        replica.adopt(marks);
        if replica.log.start_offset() > start {
            self.start_due_flush(replica);
        }
        self.flush_if_required(replica);
        replica.acknowledge();
        Ok(())
    }

    /// Shortens the log as the leader asked, and asks again. That may sync, so the replica is lent to another thread.
    async fn cut(
        self: Arc<Self>,
        session: Session,
        cut: impl FnOnce(&mut Log) -> Result<(), LogError> + Send + 'static,
    ) {
        let _loan = self.loan.lock().await;
        let Some(mut replica) = self.lend(|replica| replica.in_session(session).is_some()) else { return };
        let (old_end, committed) = (replica.log.end_offset(), replica.high_watermark);
        let (outcome, mut replica) = self.shared.env.blocking(move || (cut(&mut replica.log), replica)).await;
        let (start, end) = (replica.log.start_offset(), replica.log.end_offset());
        if end < committed {
            warn!(partition = %self, from = old_end.0, to = end.0, committed = committed.0, "dropped committed records that the leader lacks");
        } else if end != old_end {
            info!(partition = %self, from = old_end.0, to = end.0, "moved the log's end to match the leader");
        }
        replica.high_watermark = committed.clamp(start, end);
        replica.recent_ends = [end; 2];
        replica.readers.ring();
        if let Some(following) = replica.in_session(session) {
            following.phase = Phase::Stalled;
        }
        *self.state.lock() = State::Open(replica);
        match outcome {
            Ok(()) => drop(self.with(|replica| self.follow(replica))),
            Err(error) => {
                self.report(&error);
                if matches!(error, LogError::Corrupt { .. }) {
                    self.shared.errands.push(Errand::Damaged(self.id));
                }
            }
        }
    }
}
