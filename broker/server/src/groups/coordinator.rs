//! One term as the coordinator of one partition's groups: loading them, their timers, and their writes.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use klamm_coordinator::{Now, Settings, Shard};
use klamm_types::LeaderEpoch;
use klamm_wire::ErrorCode;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{sleep, sleep_until};
use tracing::{debug, error, info, warn};

use super::Context;
use super::journal::{Doubt, Journal, LoadError, Write};
use super::loaded::Loaded;
use crate::queue::Queue;

const RETRY_DELAY: Duration = Duration::from_millis(200);
/// A record that cannot be read stays that way until compaction drops it, so each attempt mostly repeats an error.
const UNREADABLE_RETRY_DELAY: Duration = Duration::from_secs(60);

pub struct Coordinator {
    context: Context,
    journal: Journal,
    loaded: Mutex<Option<Loaded>>,
    /// In log order.
    writes: Queue<Write>,
    earlier_deadline: Notify,
}

impl Coordinator {
    pub fn new(context: Context, journal: Journal) -> Coordinator {
        let (loaded, writes, earlier_deadline) = Default::default();
        Coordinator { context, journal, loaded, writes, earlier_deadline }
    }

    pub fn epoch(&self) -> LeaderEpoch {
        self.journal.epoch
    }

    pub fn set_max_batch_bytes(&self, bytes: usize) {
        self.journal.set_max_batch_bytes(bytes);
    }

    /// Runs `act` on the groups, then starts the writes and sends the replies that it caused.
    pub fn act<T>(&self, act: impl FnOnce(&mut Loaded, Now) -> T) -> Result<T, ErrorCode> {
        let mut loaded = self.loaded.lock();
        let loaded = loaded.as_mut().ok_or(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS)?;
        let now = self.context.now();
        loaded.shard.set_max_write_bytes(self.journal.max_write_bytes());
        let result = act(loaded, now);
        // Still under the lock, so that the log takes the writes in the order in which the shard made them.
        for records in loaded.deliver() {
            self.writes.push(self.journal.write(records, now.wall));
        }
        if loaded.must_wake_earlier() {
            self.earlier_deadline.notify_one();
        }
        Ok(result)
    }

    pub async fn run(self: Arc<Self>) {
        loop {
            let shard = self.load().await;
            *self.loaded.lock() = Some(Loaded::new(shard));
            let work_until_settled = async {
                let doubt = self.follow_writes().await;
                self.settle(doubt).await;
            };
            tokio::select! {
                biased;
                () = work_until_settled => {}
                never = self.keep_time() => match never {},
            }
            *self.loaded.lock() = None;
        }
    }

    async fn load(&self) -> Shard {
        let partition = self.journal.index;
        loop {
            match self.journal.load().await {
                Ok(loader) => {
                    let shard = loader.finish(self.settings(), self.context.now());
                    let groups = shard.list().count();
                    if groups > 0 {
                        info!(partition, groups, "loaded groups from __consumer_offsets");
                    }
                    return shard;
                }
                Err(LoadError::Unavailable(code)) => {
                    debug!(partition, "cannot load groups yet: {code}");
                    sleep(RETRY_DELAY).await;
                }
                Err(LoadError::Unreadable(cause)) => {
                    error!(partition, "the groups in this partition of __consumer_offsets cannot be served: {cause}");
                    sleep(UNREADABLE_RETRY_DELAY).await;
                }
            }
        }
    }

    /// Tells the shard how each write ended, until there is one of which that is not known.
    async fn follow_writes(&self) -> Doubt {
        loop {
            for write in self.writes.take().await {
                match write.await {
                    Ok(outcome) => self.with_loaded(|loaded, now| loaded.shard.finish_write(outcome, now)),
                    Err(doubt) => return doubt,
                }
            }
        }
    }

    /// Waits until the log has decided on every write so far. Meanwhile members keep their sessions, and offsets
    /// can be read: without that, a shrunken ISR would stop consumers that it need only keep from committing.
    async fn settle(&self, Doubt(code): Doubt) {
        self.with_loaded(|loaded, _| loaded.stop_writing());
        self.writes.drain();
        if code != ErrorCode::NOT_LEADER_OR_FOLLOWER {
            let partition = self.journal.index;
            warn!(partition, "a write to __consumer_offsets failed with {code}; commits wait until it takes writes");
        }
        while !self.journal.write_barrier(self.context.env.wall_clock()).await {
            sleep(RETRY_DELAY).await;
        }
    }

    async fn keep_time(&self) -> Infallible {
        loop {
            let wake_at = self.with_loaded(|loaded, now| {
                let image = self.context.control.image();
                loaded.shard.expire(now, |id| image.topic_by_id(id).map(|topic| topic.name.as_str()));
                loaded.plan_wake()
            });
            match wake_at {
                Some(at) => tokio::select! {
                    biased;
                    () = self.earlier_deadline.notified() => {}
                    () = sleep_until(at.into()) => {}
                },
                None => self.earlier_deadline.notified().await,
            }
        }
    }

    fn with_loaded<T>(&self, act: impl FnOnce(&mut Loaded, Now) -> T) -> T {
        self.act(act).expect("only this task unloads the groups")
    }

    fn settings(&self) -> Settings {
        let groups = &self.context.config.groups;
        Settings {
            min_session_timeout: groups.min_session_timeout,
            max_session_timeout: groups.max_session_timeout,
            initial_rebalance_delay: groups.initial_rebalance_delay,
            max_group_size: groups.max_size,
            offsets_retention: groups.offsets_retention,
            retention_check_interval: groups.offsets_retention_check_interval,
            commit_timeout: groups.commit_timeout,
            max_write_bytes: self.journal.max_write_bytes(),
        }
    }
}
