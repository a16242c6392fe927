//! What a leader sends to each follower of a partition, and what it learns from their answers.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use klamm_log::Batch;
use klamm_replica::{LogBounds, Match, match_logs};
use klamm_types::{BrokerEpoch, NodeId, Offset};

use super::leading::Leading;
use super::partition::{Partition, Replica, Role};
use crate::replication::Outlet;
use crate::replication::message::{Ack, Follow, FromLeader, Marks, Session};

/// A follower's session, from the moment that its log was found to be a prefix of the leader's.
pub(super) struct Feed {
    outlet: Arc<Outlet>,
    session: Session,
    broker_epoch: BrokerEpoch,
    /// Everything below this has been sent.
    next: Offset,
    marks_sent: Marks,
    /// The partition is in one of the outlet's queues for catching up.
    is_behind: bool,
    /// The partition is in the outlet's queue for marks.
    is_outdated: bool,
}

/// Whose replication rate limits what a follower is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Throttles {
    pub by_leader: bool,
    pub by_follower: bool,
}

impl Feed {
    pub fn follower(&self) -> NodeId {
        self.outlet.follower
    }

    fn send(&mut self, marks: Marks, batches: &Bytes, next: Offset) {
        self.outlet.send(self.session, FromLeader::Append { from: self.next, marks }, batches);
        (self.next, self.marks_sent) = (next, marks);
    }
}

impl Leading {
    fn feed_on(&mut self, outlet: &Arc<Outlet>) -> Option<&mut Feed> {
        self.feeds.iter_mut().find(|feed| Arc::ptr_eq(&feed.outlet, outlet))
    }

    pub(super) fn dismiss_followers(&mut self) {
        for feed in std::mem::take(&mut self.feeds) {
            feed.outlet.send(feed.session, FromLeader::Dismissed, &Bytes::new());
            self.rules.follower_lost(feed.follower());
        }
    }

    fn drop_feed(&mut self, follower: NodeId) {
        self.feeds.retain(|feed| feed.follower() != follower);
        self.rules.follower_lost(follower);
    }
}

impl Replica {
    fn marks(&self) -> Marks {
        let (high_watermark, tombstone_floor) = (self.high_watermark, self.tombstone_floor);
        Marks { log_start: self.log.start_offset(), high_watermark, tombstone_floor }
    }

    pub(super) fn leading(&mut self) -> Option<&mut Leading> {
        match &mut self.role {
            Role::Leading(leading) => Some(leading),
            _ => None,
        }
    }
}

impl Partition {
    /// Answers a follower's request. False if this node has yet to learn that it leads that follower.
    pub fn admit(self: &Arc<Self>, outlet: &Arc<Outlet>, session: Session, follow: Follow) -> bool {
        self.with(|replica| {
            let (marks, follower, log) = (replica.marks(), outlet.follower, &replica.log);
            let Role::Leading(leading) = &mut replica.role else { return false };
            if follow.leader_epoch != leading.rules.epoch() || !leading.rules.has_follower(follower) {
                return follow.leader_epoch < leading.rules.epoch();
            }
            // A request that was held up on a broken stream must not end the session that replaced it.
            let is_newer =
                |feed: &Feed| (feed.broker_epoch, feed.session.number) >= (follow.broker_epoch, session.number);
            if leading.feeds.iter().any(|feed| feed.follower() == follower && is_newer(feed)) {
                return true;
            }
            leading.drop_feed(follower);
            let bounds = LogBounds { start: log.start_offset(), end: log.end_offset() };
            match match_logs(follow.position, bounds, |epoch| log.end_of_epoch(epoch)) {
                Match::Diverged(shared) => outlet.send(session, FromLeader::Diverged(shared), &Bytes::new()),
                Match::Disjoint(start) => outlet.send(session, FromLeader::Disjoint(start), &Bytes::new()),
                Match::Prefix => {
                    let (outlet, broker_epoch, next) = (outlet.clone(), follow.broker_epoch, follow.position.end);
                    let mut feed = Feed {
                        outlet,
                        session,
                        broker_epoch,
                        next,
                        marks_sent: marks,
                        is_behind: false,
                        is_outdated: false,
                    };
                    feed.send(marks, &Bytes::new(), next);
                    leading.feeds.push(feed);
                    self.queue_those_behind(replica);
                }
            }
            true
        })
        .unwrap_or(false)
    }

    pub fn acknowledged(self: &Arc<Self>, outlet: &Arc<Outlet>, session: Session, ack: Ack, now: Instant) {
        self.with(|replica| {
            let leading = replica.leading()?;
            let life =
                leading.feed_on(outlet).filter(|feed| feed.session == session && ack.stored <= feed.next)?.broker_epoch;
            leading.rules.follower_starts_at(outlet.follower, ack.start);
            leading.rules.follower_compacted(outlet.follower, ack.compacted_to);
            leading.rules.follower_reached(outlet.follower, life, ack.stored, now);
            if leading.rules.may_admit(outlet.follower) {
                self.review_isr(replica, now)
            } else {
                self.settle(replica)
            }
            Some(())
        });
    }

    pub fn withdrawn(self: &Arc<Self>, outlet: &Arc<Outlet>, session: Session, now: Instant) {
        self.with(|replica| {
            let leading = replica.leading()?;
            leading.feed_on(outlet).filter(|feed| feed.session == session)?;
            leading.drop_feed(outlet.follower);
            leading.rules.follower_withdrew(outlet.follower);
            self.review_isr(replica, now);
            Some(())
        });
    }

    pub fn stop_feeding(self: &Arc<Self>, outlet: &Arc<Outlet>) {
        self.with(|replica| {
            let leading = replica.leading()?;
            leading.feed_on(outlet)?;
            leading.drop_feed(outlet.follower);
            self.settle(replica);
            Some(())
        });
    }

    pub fn throttles(&self, follower: NodeId) -> Throttles {
        self.with(|replica| self.throttles_of(replica, follower)).unwrap_or_default()
    }

    /// As in Kafka, a replica in the ISR is never throttled.
    fn throttles_of(&self, replica: &Replica, follower: NodeId) -> Throttles {
        match &replica.role {
            Role::Leading(leading) if !leading.rules.awaits(follower) => Throttles {
                by_leader: replica.throttled.leaders.contains(self.id.index, self.shared.config.node_id),
                by_follower: replica.throttled.followers.contains(self.id.index, follower),
            },
            _ => Throttles::default(),
        }
    }

    /// Hands batches that were just appended at `from` to the followers that have all before them.
    pub(super) fn feed_new(self: &Arc<Self>, replica: &mut Replica, from: Offset, batches: &[Batch]) {
        let (marks, end) = (replica.marks(), replica.log.end_offset());
        let Some(leading) = replica.leading().filter(|_| !batches.is_empty()) else { return };
        for feed in leading.feeds.iter_mut().filter(|feed| feed.next == from) {
            if feed.outlet.offer(feed.session, FromLeader::Append { from, marks }, batches) {
                (feed.next, feed.marks_sent) = (end, marks);
            }
        }
        self.queue_those_behind(replica);
    }

    pub(super) fn queue_those_behind(self: &Arc<Self>, replica: &mut Replica) {
        let end = replica.log.end_offset();
        while let Some(feed) =
            replica.leading().and_then(|it| it.feeds.iter_mut().find(|feed| feed.next < end && !feed.is_behind))
        {
            feed.is_behind = true;
            let outlet = feed.outlet.clone();
            let is_free = self.throttles_of(replica, outlet.follower) == Throttles::default();
            if is_free { &outlet.behind } else { &outlet.throttled }.push(self.clone());
        }
    }

    /// Sends the follower its next batches from the log, and returns their size.
    pub async fn catch_up(self: &Arc<Self>, outlet: &Arc<Outlet>, max_bytes: usize) -> usize {
        let planned = self.with(|replica| {
            let (start, end) = (replica.log.start_offset(), replica.log.end_offset());
            let leading = replica.leading()?;
            let &mut Feed { session, next, ref mut is_behind, .. } = leading.feed_on(outlet)?;
            *is_behind = next < end;
            if next < start {
                outlet.send(session, FromLeader::Disjoint(start), &Bytes::new());
                leading.drop_feed(outlet.follower);
                return None;
            }
            (next < end).then(|| (session, next, replica.log.read(next, end, max_bytes, true), replica.is_recent(next)))
        });
        let Some((session, from, read, is_recent)) = planned.flatten() else { return 0 };
        let chunk = self.read_checked(read, from, is_recent).await;
        self.with(|replica| {
            let marks = replica.marks();
            // Within one session the log is never cut, so what was read is still what it holds.
            let feed =
                replica.leading()?.feed_on(outlet).filter(|feed| (feed.session, feed.next) == (session, from))?;
            feed.is_behind = false;
            // After a failed read, the next tick tries again.
            let (batches, next) = chunk?;
            feed.send(marks, &batches, next);
            self.queue_those_behind(replica);
            Some(batches.len())
        })
        .flatten()
        .unwrap_or(0)
    }

    pub(super) fn note_outdated_marks(self: &Arc<Self>, replica: &mut Replica) {
        let marks = replica.marks();
        let Some(leading) = replica.leading() else { return };
        for feed in leading.feeds.iter_mut().filter(|feed| feed.marks_sent != marks && !feed.is_outdated) {
            feed.is_outdated = true;
            feed.outlet.outdated.push(self.clone());
        }
    }

    pub fn send_marks(&self, outlet: &Arc<Outlet>) {
        self.with(|replica| {
            let marks = replica.marks();
            let feed = replica.leading()?.feed_on(outlet)?;
            feed.is_outdated = false;
            (feed.marks_sent != marks).then(|| feed.send(marks, &Bytes::new(), feed.next))
        });
    }
}
