//! The periodic work on partitions: ISR reviews, syncs, retention and compaction.

use std::sync::Arc;
use std::time::{Duration, Instant};

use klamm_log::Job;
use klamm_metadata::Image;
use klamm_metadata::settings::{CLEANER_BACKOFF, Layers};
use klamm_types::Timestamp;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::errands::Errand;
use super::partition::{Replica, Role, State};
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
        tokio::spawn(self.clone().apply_retention());
        tokio::spawn(self.clone().compact());
        self.dirs.iter().for_each(|dir| drop(tokio::spawn(self.clone().watch_dir(dir.clone()))));
    }

    async fn apply_retention(self: Arc<Self>) {
        loop {
            sleep(self.shared.config.retention_check_interval).await;
            for partition in self.all() {
                let due = |replica: &mut Replica| {
                    let job = replica.log.retention(replica.high_watermark, self.shared.env.wall_clock());
                    replica.announce();
                    job
                };
                if let Some(job) = partition.with(due).flatten() {
                    partition.run_job(job).await;
                }
                tokio::task::coop::consume_budget().await;
            }
        }
    }

    /// One pass at a time on the whole node, which is what bounds the memory for keys.
    async fn compact(self: Arc<Self>) {
        let config = &self.shared.config;
        let backoff =
            |image: &Image| Layers::new(image, config.node_id, &config.properties).broker_count(CLEANER_BACKOFF);
        loop {
            let pause = backoff(&self.shared.control.image());
            let changed = self.shared.control.images();
            let _ = timeout(
                Duration::from_millis(pause).max(SHORTEST_INTERVAL),
                changed.wait_for(|it| backoff(it) != pause),
            )
            .await;
            // A log with more new keys than one pass can hold would otherwise fall behind its writers.
            while self.compact_each_once().await {}
        }
    }

    /// Says whether any log got further.
    async fn compact_each_once(&self) -> bool {
        let mut has_advanced = false;
        for partition in self.all() {
            tokio::task::coop::consume_budget().await;
            if !partition.inbox.lock().config.compact {
                continue;
            }
            let due = |replica: &mut Replica| {
                let (from, now) = (replica.log.compacted_to(), self.shared.env.wall_clock());
                Some((from, replica.log.compaction(replica.high_watermark, replica.tombstone_floor, now)?))
            };
            if let Some((from, job)) = partition.with(due).flatten() {
                partition.run_job(job).await;
                has_advanced |= partition.with(|replica| replica.log.compacted_to() > from).unwrap_or(false);
            }
        }
        has_advanced
    }

    async fn keep_time(self: Arc<Self>) {
        let syncs = Arc::new(Semaphore::new(BACKGROUND_SYNCS));
        let mut last = env::now();
        for number in 0.. {
            sleep(TICK).await;
            let now = env::now();
            let follows_stall = now - std::mem::replace(&mut last, now) > TICK + STALL;
            let tick = Tick { number, now, wall_clock: self.shared.env.wall_clock(), follows_stall };
            let due = self.shared.agenda.take_due(now);
            for partition in due.iter().filter_map(|&id| self.get(id)) {
                if let Some((job, urgency)) = partition.visit(tick) {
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
            self.shared.agenda.count_visits(due.len());
            self.shared.control.tended();
        }
    }
}

enum Urgency {
    Background,
    /// Producers' syncs queue behind this one.
    Awaited,
}

impl Replica {
    /// Whether further ticks would do nothing but wait for the log's next sync.
    fn is_at_rest(&self) -> bool {
        let role_rests = match &self.role {
            Role::Leading(leading) => leading.rules.is_at_rest() && leading.awaiting_trim.is_empty(),
            Role::Following(following) => !following.is_stalled(),
            Role::Idle => true,
        };
        role_rests
            && self.recent_ends == [self.log.end_offset(); 2]
            && self.flushing_since.is_none()
            && self.log.damage().is_none()
    }
}

impl Partition {
    /// Ticks, and settles when the next tick is needed.
    fn visit(self: &Arc<Self>, tick: Tick) -> Option<(Job, Urgency)> {
        let (agenda, mut state) = (&self.shared.agenda, self.state.lock());
        let replica = match &mut *state {
            State::Open(replica) => replica,
            State::Lent => {
                agenda.keep_awake(self.id);
                return None;
            }
            State::Failed(_) | State::Closed => return None,
        };
        let sync = self.tick(replica, tick);
        if replica.is_at_rest() {
            let alarm = replica.log.until_background_flush(tick.wall_clock).map(|wait| tick.now + wait);
            agenda.let_rest(self.id, &mut replica.listing, tick.now, alarm);
        } else {
            agenda.keep_awake(self.id);
        }
        sync
    }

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
