//! One term as the coordinator of one partition: loading its state, and its timers, writes and errands.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use klamm_coordinator::{Now, Ticket};
use klamm_types::LeaderEpoch;
use klamm_wire::ErrorCode;
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio::time::{sleep, sleep_until};
use tracing::{debug, error, info, warn};

use super::journal::{Doubt, Journal, LoadError, Write};
use super::loaded::Loaded;
use super::memory::{Account, Memory};
use super::{Context, Machine};
use crate::queue::Queue;

const RETRY_DELAY: Duration = Duration::from_millis(200);
/// A record that cannot be read stays that way until compaction drops it, so each attempt mostly repeats an error.
const UNREADABLE_RETRY_DELAY: Duration = Duration::from_secs(60);

pub struct Coordinator<M: Machine> {
    pub means: Arc<M::Means>,
    context: Context,
    memory: Arc<Memory>,
    journal: Journal,
    loaded: Mutex<Option<Loaded<M>>>,
    /// In log order.
    writes: Queue<Write>,
    errands: Queue<M::Errand>,
    earlier_deadline: Notify,
}

impl<M: Machine> Coordinator<M> {
    pub(super) fn new(context: Context, means: Arc<M::Means>, memory: Arc<Memory>, journal: Journal) -> Coordinator<M> {
        let (loaded, writes, errands, earlier_deadline) = Default::default();
        Coordinator { means, context, memory, journal, loaded, writes, errands, earlier_deadline }
    }

    pub fn epoch(&self) -> LeaderEpoch {
        self.journal.epoch
    }

    pub(super) fn set_max_batch_bytes(&self, bytes: usize) {
        self.journal.set_max_batch_bytes(bytes);
    }

    pub fn with_machine<T>(&self, act: impl FnOnce(&mut M, Now) -> T) -> Result<T, ErrorCode> {
        self.act(|loaded, now| act(&mut loaded.machine, now))
    }

    pub(super) fn submit(
        &self,
        act: impl FnOnce(&mut M, Ticket, Now),
    ) -> Result<oneshot::Receiver<M::Reply>, ErrorCode> {
        self.act(|loaded, now| {
            let (ticket, reply) = loaded.new_ticket();
            act(&mut loaded.machine, ticket, now);
            reply
        })
    }

    /// Runs `act`, then starts the writes and errands and sends the replies that it caused.
    fn act<T>(&self, act: impl FnOnce(&mut Loaded<M>, Now) -> T) -> Result<T, ErrorCode> {
        let mut loaded = self.loaded.lock();
        let loaded = loaded.as_mut().ok_or(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS)?;
        let now = self.context.now();
        loaded.machine.limit(loaded.account.allowance(), self.journal.max_write_bytes());
        let result = act(loaded, now);
        let (entries, errands) = loaded.deliver(&self.memory.refusals);
        // Still under the lock, so that the log takes the writes in the order in which the machine made them.
        entries.into_iter().for_each(|entry| self.writes.push(self.journal.write(entry, now.wall)));
        errands.into_iter().for_each(|errand| self.errands.push(errand));
        if loaded.must_wake_earlier() {
            self.earlier_deadline.notify_one();
        }
        Ok(result)
    }

    pub(super) async fn run(self: Arc<Self>) {
        loop {
            let loaded = self.load().await;
            *self.loaded.lock() = Some(loaded);
            let work_until_settled = async {
                let doubt = self.follow_writes().await;
                self.settle(doubt).await;
            };
            tokio::select! {
                biased;
                () = work_until_settled => {}
                never = self.keep_time() => match never {},
                never = self.run_errands() => match never {},
            }
            *self.loaded.lock() = None;
            self.errands.drain();
        }
    }

    fn label(&self) -> String {
        format!("{}-{}", M::TOPIC, self.journal.index)
    }

    async fn load(&self) -> Loaded<M> {
        let (partition, held) = (self.label(), M::HOLDS);
        loop {
            match self.journal.load::<M>(&self.memory.loading).await {
                Ok(loader) => {
                    let account = Account::new(self.memory.clone());
                    let machine =
                        M::from_loader(loader, &self.context, account.allowance(), self.journal.max_write_bytes());
                    let count = machine.count();
                    if count > 0 {
                        info!(partition, count, "loaded {held}");
                    }
                    return Loaded::new(machine, account);
                }
                Err(LoadError::Unavailable(code)) => {
                    debug!(partition, "cannot load {held} yet: {code}");
                    sleep(RETRY_DELAY).await;
                }
                Err(LoadError::Unreadable(cause)) => {
                    error!(partition, "the {held} in this partition cannot be served: {cause}");
                    sleep(UNREADABLE_RETRY_DELAY).await;
                }
            }
        }
    }

    /// Tells the machine how each write ended, until there is one of which that is not known.
    async fn follow_writes(&self) -> Doubt {
        loop {
            for write in self.writes.take().await {
                match write.await {
                    Ok(outcome) => self.with_loaded(|loaded, now| loaded.machine.written(outcome, now)),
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
            warn!(
                partition = self.label(),
                "a write failed with {code}; commits wait until the partition takes writes"
            );
        }
        while !self.journal.write_barrier(self.context.env.wall_clock()).await {
            sleep(RETRY_DELAY).await;
        }
    }

    async fn keep_time(&self) -> Infallible {
        loop {
            let wake_at = self.with_loaded(|loaded, now| {
                loaded.machine.wake(&self.context, now);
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

    /// Within this task, so that no errand can report to the machine of a later load.
    async fn run_errands(&self) -> Infallible {
        let mut running = FuturesUnordered::new();
        loop {
            tokio::select! {
                biased;
                errands = self.errands.take() => running.extend(errands.into_iter().map(|it| M::run_errand(self, it))),
                Some(()) = running.next() => {}
            }
        }
    }

    fn with_loaded<T>(&self, act: impl FnOnce(&mut Loaded<M>, Now) -> T) -> T {
        self.act(act).expect("only this task unloads the machine")
    }
}
