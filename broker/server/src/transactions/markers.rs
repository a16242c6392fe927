//! Takes markers to the leaders of their partitions.
//!
//! In the old protocol a producer's transactions share an epoch, so an attempt that was held up and came in after its
//! retry would end the next transaction halfway. It cannot: a marker counts only in the leader epoch that it was sent
//! to, and only on its sender's latest link.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use klamm_metadata::{Image, OFFSETS_TOPIC};
use klamm_types::{LeaderEpoch, Marker, NodeId, PartitionId};
use klamm_wire::ErrorCode;
use tokio::time::{sleep, timeout};
use tracing::{debug, warn};

use super::lines::Lines;
use super::message::{Mark, Matter};
use crate::coordinators::{Context, Seat};
use crate::env;
use crate::groups::Groups;

const FIRST_RETRY: Duration = Duration::from_millis(5);
const SLOWEST_RETRY: Duration = Duration::from_millis(500);
/// Longer than a failover takes.
const OVERDUE: Duration = Duration::from_secs(10);
const CONTROLLER_PATIENCE: Duration = Duration::from_secs(5);
/// Less than a line waits, so that a slow partition does not pass for a dead link.
const WRITE_PATIENCE: Duration = Duration::from_secs(2);

pub struct Courier {
    pub(super) context: Context,
    pub(super) groups: Arc<Groups>,
    pub(super) lines: Lines,
}

impl Courier {
    /// Queues a marker on this node at once, and resolves when it is committed.
    pub fn write_here(&self, id: PartitionId, epoch: LeaderEpoch, marker: Marker) -> BoxFuture<'static, ErrorCode> {
        let written = match self.context.partitions.get(id) {
            None => return ready(ErrorCode::NOT_LEADER_OR_FOLLOWER).boxed(),
            // The groups have to see it in its place among their offsets.
            Some(partition) if partition.topic == OFFSETS_TOPIC => {
                let seat = Seat { partition: id, epoch };
                let pending =
                    self.groups.submit_in(seat, |shard, ticket, now| shard.end_transaction(ticket, marker, now));
                pending.reply().map(|reply| as_from_leader(reply.code())).boxed()
            }
            Some(partition) => {
                let receipt = partition.write_marker(marker, epoch);
                receipt.map(|written| written.map_or_else(|error| error.code(), |_| ErrorCode::NONE)).boxed()
            }
        };
        timeout(WRITE_PATIENCE, written).map(|code| code.unwrap_or(ErrorCode::REQUEST_TIMED_OUT)).boxed()
    }

    /// Tries until the marker is committed, or has nothing left to end.
    pub(super) async fn deliver(&self, id: PartitionId, marker: Marker) {
        let images = self.context.control.images();
        let leadership = |image: &Image| image.partition(id).map(|it| (it.leader, it.leader_epoch));
        let (mut pause, mut overdue_at) = (FIRST_RETRY, Some(env::now() + OVERDUE));
        loop {
            let target = leadership(&images.get());
            let attempt = async {
                let code = match target {
                    Some((Some(leader), epoch)) => self.send(leader, id, epoch, marker).await,
                    Some((None, _)) => ErrorCode::LEADER_NOT_AVAILABLE,
                    None if self.is_deleted(id).await => return true,
                    None => ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
                };
                match code {
                    ErrorCode::NONE => return true,
                    ErrorCode::INVALID_PRODUCER_EPOCH => {
                        warn!(partition = self.label(id), "a marker was not needed: its producer has a later epoch");
                        return true;
                    }
                    _ if overdue_at.take_if(|at| *at <= env::now()).is_some() => {
                        warn!(partition = self.label(id), "a transaction cannot end while its marker gets {code}");
                    }
                    _ => debug!(partition = self.label(id), "a marker will be sent again after {code}"),
                }
                sleep(pause).await;
                false
            };
            pause = tokio::select! {
                biased;
                is_done = attempt => if is_done { return } else { SLOWEST_RETRY.min(pause * 2) },
                _ = images.wait_for(|image| leadership(image) != target) => FIRST_RETRY,
            };
        }
    }

    async fn send(&self, leader: NodeId, id: PartitionId, epoch: LeaderEpoch, marker: Marker) -> ErrorCode {
        if leader == self.context.config.node_id {
            return self.write_here(id, epoch, marker).await;
        }
        self.lines.call(leader, Matter::Mark(Mark::new(id, epoch, marker))).await.code()
    }

    fn label(&self, id: PartitionId) -> String {
        match self.context.control.image().topic_by_id(id.topic) {
            Some(topic) => format!("{}-{}", topic.name, id.index),
            None => format!("{}-{}", id.topic, id.index),
        }
    }

    /// This node's image may be too old to show a new topic, whose transaction would then be left hanging.
    async fn is_deleted(&self, id: PartitionId) -> bool {
        let control = &self.context.control;
        // Any answer of the controller comes only once the image has caught up.
        control.describe_quorum(CONTROLLER_PATIENCE).await.is_ok() && control.image().partition(id).is_none()
    }
}

fn as_from_leader(code: ErrorCode) -> ErrorCode {
    match code {
        ErrorCode::NOT_COORDINATOR | ErrorCode::COORDINATOR_LOAD_IN_PROGRESS => ErrorCode::NOT_LEADER_OR_FOLLOWER,
        ErrorCode::COORDINATOR_NOT_AVAILABLE => ErrorCode::NOT_ENOUGH_REPLICAS,
        code => code,
    }
}
