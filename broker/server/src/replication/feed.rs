//! Serves one follower's stream.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use klamm_metadata::{Image, ReplicationRates};
use klamm_types::{NodeId, PartitionId};
use parking_lot::Mutex;
use tokio::time::{sleep, sleep_until};

use super::message::{Follow, FromFollower, Session};
use super::throttle::{Pace, leaders_throttled_by};
use super::{Liveness, Outlet, Replication};
use crate::env;
use crate::net::peer::{Link, LinkReader, LinkWriter};
use crate::partitions::Throttles;

const CATCH_UP_CHUNK: usize = 1 << 20;
/// Marks ride on the next batches. Where none come, they follow after this long.
const MARKS_DELAY: Duration = Duration::from_millis(25);

struct Stream<'a> {
    node: &'a Replication,
    outlet: Arc<Outlet>,
    liveness: Liveness,
    /// Requests from a follower that learnt of an election before this node did.
    early: Mutex<BTreeMap<PartitionId, (Session, Follow)>>,
}

impl Replication {
    pub async fn feed(&self, link: Link) -> io::Result<()> {
        self.callers.heard(link.peer);
        let outlet = Arc::new(Outlet::new(link.peer, self.max_queued));
        let stream = Stream { node: self, outlet, liveness: Liveness::default(), early: Mutex::default() };
        // Apart, so that they are polled only when they are woken, and not for each frame.
        let mut chores = FuturesUnordered::from_iter([
            stream.liveness.watch(|| stream.outlet.ping()).boxed(),
            stream.admit_early().boxed(),
            stream.catch_up().boxed(),
            stream.catch_up_throttled().boxed(),
            stream.update_marks().boxed(),
        ]);
        tokio::select! {
            biased;
            ended = stream.send(link.writer) => ended,
            ended = stream.receive(link.reader) => ended,
            Some(ended) = chores.next() => ended,
        }
    }
}

impl Stream<'_> {
    async fn send(&self, mut writer: LinkWriter) -> io::Result<()> {
        loop {
            writer.send_parts(self.outlet.next_frame().await).await?;
        }
    }

    async fn receive(&self, mut reader: LinkReader) -> io::Result<()> {
        loop {
            let mut frame = reader.next().await?;
            self.liveness.heard();
            let now = env::now();
            while !frame.is_empty() {
                let (session, message) = FromFollower::read(&mut frame)?;
                match (message, self.node.partitions.get(session.partition)) {
                    (FromFollower::Follow(follow), _) => self.admit(session, follow),
                    (_, None) => {}
                    (FromFollower::Ack(ack), Some(partition)) => {
                        partition.acknowledged(&self.outlet, session, ack, now)
                    }
                    (FromFollower::Withdraw, Some(partition)) => partition.withdrawn(&self.outlet, session, now),
                    (FromFollower::AskCopy { from, to }, Some(partition)) => {
                        tokio::spawn(partition.send_copy(self.outlet.clone(), session, from..to));
                    }
                }
            }
        }
    }

    fn admit(&self, session: Session, follow: Follow) {
        let partition = self.node.partitions.get(session.partition);
        if partition.is_some_and(|partition| partition.admit(&self.outlet, session, follow)) {
            self.early.lock().remove(&session.partition);
        } else {
            self.early.lock().insert(session.partition, (session, follow));
        }
    }

    async fn admit_early(&self) -> io::Result<()> {
        let mut changes = self.node.partitions.leadership_changes().watcher();
        loop {
            changes.next().await;
            let early = std::mem::take(&mut *self.early.lock());
            early.into_values().for_each(|(session, follow)| self.admit(session, follow));
        }
    }

    async fn catch_up(&self) -> io::Result<()> {
        loop {
            for partition in self.outlet.behind.take().await {
                self.outlet.room_to_catch_up().await;
                partition.catch_up(&self.outlet, CATCH_UP_CHUNK).await;
                tokio::task::coop::consume_budget().await;
            }
        }
    }

    async fn catch_up_throttled(&self) -> io::Result<()> {
        let (leader, follower) = (self.node.config.node_id, self.outlet.follower);
        let rates = |image: &Image| rates_between(image, leader, follower);
        let throttled_in = Pace::default();
        loop {
            let partitions = self.outlet.throttled.take().await;
            let sharing = leaders_throttled_by(&self.node.control.image(), follower);
            for partition in partitions {
                self.outlet.room_to_catch_up().await;
                let Throttles { by_leader, by_follower } = partition.throttles(follower);
                let in_force = rates(&self.node.control.image());
                let limits = [
                    in_force.leader.filter(|_| by_leader).map(|rate| (&self.node.throttled_out, rate)),
                    in_force.follower.filter(|_| by_follower).map(|rate| (&throttled_in, rate / sharing)),
                ];
                let limits = || limits.iter().flatten();
                let chunk = limits().map(|&(_, rate)| rate / 4).fold(CATCH_UP_CHUNK as u64, u64::min);
                let sent = partition.catch_up(&self.outlet, chunk as usize).await;
                let Some(resume) = limits().map(|&(pace, rate)| pace.charge(sent, rate)).max() else {
                    tokio::task::coop::consume_budget().await;
                    continue;
                };
                tokio::select! {
                    biased;
                    () = sleep_until(resume.into()) => {}
                    _ = self.node.control.images().wait_for(|image| rates(image) != in_force) => {
                        limits().for_each(|(pace, _)| pace.reset());
                    }
                }
            }
        }
    }

    async fn update_marks(&self) -> io::Result<()> {
        loop {
            let partitions = self.outlet.outdated.take().await;
            sleep(MARKS_DELAY).await;
            for partition in partitions.into_iter().chain(self.outlet.outdated.drain()) {
                partition.send_marks(&self.outlet);
            }
        }
    }
}

fn rates_between(image: &Image, leader: NodeId, follower: NodeId) -> ReplicationRates {
    ReplicationRates {
        leader: ReplicationRates::resolve(image, leader).leader,
        follower: ReplicationRates::resolve(image, follower).follower,
        between_dirs: None,
    }
}

impl Drop for Stream<'_> {
    fn drop(&mut self) {
        self.node.partitions.all().iter().for_each(|partition| partition.stop_feeding(&self.outlet));
    }
}
