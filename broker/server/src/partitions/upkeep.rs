//! The periodic work on partitions: ISR reviews, syncs, retention and compaction.

use std::sync::Arc;
use std::time::{Duration, Instant};

use klamm_log::Job;
use klamm_types::Timestamp;
use tokio::sync::Semaphore;
use tokio::time::sleep;

use super::errands::Errand;
use super::partition::{Replica, Role};
use super::{Partition, Partitions};
use crate::env;

const TICK: Duration = Duration::from_secs(1);
/// A tick that comes this late means that the node stood still.
const STALL: Duration = Duration::from_secs(2);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);
/// Leaves most disk threads to the syncs and reads that clients wait for.
const BACKGROUND_SYNCS: usize = 8;
/// If every disk is full, leadership must not hop so fast that consumers cannot follow.
const SHORTEST_REIGN: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
struct Tick {
    number: usize,
    now: Instant,
    wall_clock: Timestamp,
    follows_stall: bool,
}

impl Partitions {
    pub(super) fn start_upkeep(self: &Arc<Self>) {
        tokio::spawn(self.clone().keep_time());
        tokio::spawn(self.clone().every(self.shared.config.retention_check_interval, |replica, now| {
            replica.log.retention(replica.high_watermark, now)
        }));
        tokio::spawn(
            self.clone().every(self.shared.config.compaction_interval.max(SHORTEST_INTERVAL), |replica, now| {
                replica.log.compaction(replica.high_watermark, replica.tombstone_floor, now)
            }),
        );
        self.dirs.iter().for_each(|dir| drop(tokio::spawn(self.clone().watch_dir(dir.clone()))));
    }

    async fn every(self: Arc<Self>, interval: Duration, due: fn(&mut Replica, Timestamp) -> Option<Job>) {
        loop {
            sleep(interval).await;
            for partition in self.all() {
                if let Some(job) = partition.with(|replica| due(replica, self.shared.env.wall_clock())).flatten() {
                    partition.run_job(job).await;
                }
                tokio::task::coop::consume_budget().await;
            }
        }
    }

    async fn keep_time(self: Arc<Self>) {
        let syncs = Arc::new(Semaphore::new(BACKGROUND_SYNCS));
        let mut last = env::now();
        for number in 0.. {
            sleep(TICK).await;
            let now = env::now();
            let follows_stall = now - std::mem::replace(&mut last, now) > TICK + STALL;
            let tick = Tick { number, now, wall_clock: self.shared.env.wall_clock(), follows_stall };
            for partition in self.all() {
                if let Some((job, urgency)) = partition.with(|replica| partition.tick(replica, tick)).flatten() {
                    let syncs = syncs.clone();
                    tokio::spawn(async move {
                        let _turn = match urgency {
                            Urgency::Background => syncs.acquire_owned().await.ok(),
                            Urgency::Awaited => None,
                        };
                        partition.flush(job).await;
                    });
                }
                tokio::task::coop::consume_budget().await;
            }
            self.shared.control.tended();
        }
    }
}

enum Urgency {
    Background,
    /// Producers' syncs queue behind this one.
    Awaited,
}

impl Partition {
    /// Returns the sync that is due.
    fn tick(self: &Arc<Self>, replica: &mut Replica, tick: Tick) -> Option<(Job, Urgency)> {
        replica.recent_ends = [replica.recent_ends[1], replica.log.end_offset()];
        let age = |since| tick.now.saturating_duration_since(since);
        let is_sync_overdue = replica.syncs_every_write()
            && replica.flushing_since.is_some_and(|since| age(since) > self.shared.config.replica_lag_max);
        match &mut replica.role {
            Role::Leading(leading) => {
                if tick.follows_stall {
                    leading.rules.restart_timers(tick.now);
                }
                // The controller sees only heartbeats, and those go on while a log's disk is full or hangs.
                let is_stuck = !leading.awaiting_commit.is_empty() && is_sync_overdue && !tick.follows_stall;
                if (std::mem::take(&mut leading.is_full) || is_stuck) && age(leading.since) > SHORTEST_REIGN {
                    self.shared.errands.push(Errand::Resign(self.id));
                }
                self.review_isr(replica, tick.now);
                self.queue_those_behind(replica);
            }
            Role::Following(following) if following.is_stalled() => self.follow(replica),
            Role::Following(_) => replica.acknowledge(),
            Role::Idle => {}
        }
        if let Some(damage) = replica.log.damage() {
            self.ask_for_copy(damage, tick.number);
        }
        if replica.flushing_since.is_some() {
            return None;
        }
        let job = replica.log.background_flush(tick.wall_clock)?;
        replica.flushing_since = Some(tick.now);
        Some((job, if replica.syncs_every_write() { Urgency::Awaited } else { Urgency::Background }))
    }
}
