//! Runs a coordinator for each partition of an internal topic that this node leads. Groups and transactions differ
//! only in the [`Machine`] that decides.

mod coordinator;
mod journal;
mod loaded;
mod memory;
mod refusals;
mod terms;
mod topic;

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use klamm_coordinator::{Allowance, Entry, Now, Outcome, Record, Ticket, Usage, partition_for};
use klamm_log::Batch;
use klamm_metadata::{Image, Partition};
use klamm_types::{LeaderEpoch, NodeId, PartitionId};
use klamm_wire::ErrorCode;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

pub use self::coordinator::Coordinator;
pub use self::refusals::Refusals;
use self::terms::Terms;
use self::topic::StateTopic;
pub use self::topic::TopicLayout;
use crate::config::Config;
use crate::control::Control;
use crate::env::{self, Env};
use crate::partitions::Partitions;

/// The state of one partition of an internal topic.
pub trait Machine: Send + Sized + 'static {
    const TOPIC: &str;
    /// What the topic holds, in the plural.
    const HOLDS: &str;

    type Loader: Default + Send;
    type Reply: From<ErrorCode> + Send;
    /// Work that takes a while. It is dropped when the machine is.
    type Errand: Send;
    /// What errands need.
    type Means: Send + Sync;

    fn layout(config: &Config) -> TopicLayout;
    /// In bytes, for all of the node's machines of this kind.
    fn allowance(config: &Config) -> usize;
    /// Takes the committed batches in log order.
    fn replay(loader: &mut Self::Loader, batch: &Batch) -> Result<(), Box<dyn Error>>;
    fn from_loader(loader: Self::Loader, context: &Context, allowance: Allowance, max_write_bytes: usize) -> Self;
    fn count(&self) -> usize;
    fn limit(&mut self, allowance: Allowance, max_write_bytes: usize);
    fn used(&self) -> Usage;
    /// Also logs what an operator should know.
    fn drain_work(&mut self, refusals: &Refusals) -> Work<Self>;
    /// Reports on the oldest write that has not been reported on.
    fn written(&mut self, outcome: Outcome, now: Now);
    /// When [`Machine::wake`] next has something to do.
    fn wake_at(&self) -> Option<Instant>;
    fn wake(&mut self, context: &Context, now: Now);
    fn run_errand(coordinator: &Coordinator<Self>, errand: Self::Errand) -> impl Future<Output = ()> + Send;
}

pub struct Work<M: Machine> {
    pub replies: Vec<(Ticket, M::Reply)>,
    /// To be appended in this order.
    pub writes: Vec<Entry>,
    pub errands: Vec<M::Errand>,
}

#[derive(Clone)]
pub struct Context {
    pub env: Env,
    pub config: Arc<Config>,
    pub control: Control,
    pub partitions: Arc<Partitions>,
}

pub struct Coordinators<M: Machine> {
    context: Context,
    topic: StateTopic,
    terms: Arc<Terms<M>>,
    /// Ends the coordinators when this is dropped.
    _tasks: JoinSet<()>,
}

/// One term of one coordinator.
#[derive(Clone, Copy, Debug)]
pub struct Seat {
    pub partition: PartitionId,
    pub epoch: LeaderEpoch,
}

/// A request that has been handed in. Dropping this does not take it back.
pub struct Pending<R>(Result<oneshot::Receiver<R>, ErrorCode>);

impl<M: Machine> Coordinators<M> {
    pub fn start(context: Context, means: Arc<M::Means>) -> Coordinators<M> {
        let terms = Arc::new(Terms::new(context.clone(), means));
        let mut tasks = JoinSet::new();
        tasks.spawn(terms.clone().follow_elections());
        let topic = StateTopic::new(context.clone(), M::TOPIC, M::HOLDS, M::layout(&context.config));
        Coordinators { topic, context, terms, _tasks: tasks }
    }

    /// Creates the topic unless it exists. The error is for the user.
    pub async fn ensure_topic(&self) -> Result<(), String> {
        self.topic.ensure().await
    }

    /// The node that coordinates `key`, if its partition has a leader.
    pub fn coordinating_node(&self, image: &Image, key: &str) -> Option<NodeId> {
        home_of::<M>(image, key)?.1.leader
    }

    pub fn partition_of(&self, key: &str) -> Option<PartitionId> {
        Some(home_of::<M>(&self.context.control.image(), key)?.0)
    }

    /// Where this node coordinates `key`.
    pub fn seat_of(&self, key: &str) -> Result<Seat, ErrorCode> {
        let image = self.context.control.image();
        let (id, partition) = home_of::<M>(&image, key).ok_or(ErrorCode::NOT_COORDINATOR)?;
        self.seat_at(id, partition)
    }

    /// For a request that is answered at once.
    pub fn with_shard<T>(&self, key: &str, act: impl FnOnce(&mut M, Now) -> T) -> Result<T, ErrorCode> {
        self.coordinator_in(self.seat_of(key)?)?.with_machine(act)
    }

    /// For a request that may have to wait, for other clients or for the log.
    pub fn submit(&self, key: &str, act: impl FnOnce(&mut M, Ticket, Now)) -> Pending<M::Reply> {
        self.seat_of(key).map_or_else(|code| Pending(Err(code)), |seat| self.submit_in(seat, act))
    }

    pub fn submit_in(&self, seat: Seat, act: impl FnOnce(&mut M, Ticket, Now)) -> Pending<M::Reply> {
        Pending(self.coordinator_in(seat).and_then(|coordinator| coordinator.submit(act)))
    }

    /// Visits all that this node coordinates. It fails while some of it is loading, or a tool would miss that.
    pub fn visit(&self, mut visit: impl FnMut(&M)) -> Result<(), ErrorCode> {
        let mut seats = self.seats().into_iter();
        seats.try_for_each(|seat| self.coordinator_in(seat)?.with_machine(|machine, _| visit(machine)))
    }

    /// The same, but it passes over what is loading.
    pub fn visit_loaded(&self, mut visit: impl FnMut(&M)) {
        for coordinator in self.seats().into_iter().filter_map(|seat| self.coordinator_in(seat).ok()) {
            let _ = coordinator.with_machine(|machine, _| visit(machine));
        }
    }

    fn seats(&self) -> Vec<Seat> {
        let image = self.context.control.image();
        let partitions = image.topic(M::TOPIC).into_iter().flat_map(|topic| topic.partitions_with_ids());
        partitions.filter_map(|(id, partition)| self.seat_at(id, partition).ok()).collect()
    }

    fn seat_at(&self, id: PartitionId, partition: &Partition) -> Result<Seat, ErrorCode> {
        let is_led = partition.leader == Some(self.context.config.node_id);
        is_led.then_some(Seat { partition: id, epoch: partition.leader_epoch }).ok_or(ErrorCode::NOT_COORDINATOR)
    }

    fn coordinator_in(&self, seat: Seat) -> Result<Arc<Coordinator<M>>, ErrorCode> {
        // Another node may have taken writes since an earlier term, so that term's state must not answer.
        let current = self.terms.get(seat.partition).filter(|coordinator| coordinator.epoch() == seat.epoch);
        current.ok_or(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS)
    }
}

impl Context {
    pub fn now(&self) -> Now {
        Now { instant: env::now(), wall: self.env.wall_clock() }
    }
}

impl<R: From<ErrorCode>> Pending<R> {
    pub async fn reply(self) -> R {
        match self.0 {
            Ok(reply) => reply.await.unwrap_or_else(|_| ErrorCode::NOT_COORDINATOR.into()),
            Err(code) => code.into(),
        }
    }
}

pub fn records_of(batch: &Batch) -> Result<impl Iterator<Item = Record> + use<>, klamm_log::Rejected> {
    Ok(batch.records()?.into_iter().map(|record| Record { key: record.key.unwrap_or_default(), value: record.value }))
}

fn home_of<'a, M: Machine>(image: &'a Image, key: &str) -> Option<(PartitionId, &'a Partition)> {
    let topic = image.topic(M::TOPIC)?;
    let index = partition_for(key, topic.partitions.len()) as i32;
    Some((PartitionId { topic: topic.id, index }, topic.partition(index)?))
}
