//! Runs a group coordinator for each partition of `__consumer_offsets` that this node leads.

mod coordinator;
mod journal;
mod loaded;
mod offsets_topic;
mod terms;

use std::sync::Arc;

use klamm_coordinator::{Now, Reply, Shard, Ticket, partition_for};
use klamm_metadata::{Image, OFFSETS_TOPIC, Partition};
use klamm_types::{NodeId, PartitionId};
use klamm_wire::ErrorCode;
use klamm_wire::messages::list_groups::ListedGroup;
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use crate::config::Config;
use crate::control::Control;
use crate::env::{self, Env};
use crate::partitions::Partitions;
use coordinator::Coordinator;
use offsets_topic::OffsetsTopic;
use terms::Terms;

pub struct Groups {
    context: Context,
    offsets_topic: OffsetsTopic,
    terms: Arc<Terms>,
    /// Ends the coordinators when this is dropped.
    _tasks: JoinSet<()>,
}

#[derive(Clone)]
struct Context {
    env: Env,
    config: Arc<Config>,
    control: Control,
}

/// A request that has been handed in. Dropping this does not take it back.
pub struct Pending(Result<oneshot::Receiver<Reply>, ErrorCode>);

impl Groups {
    pub fn start(env: Env, config: Arc<Config>, control: Control, partitions: Arc<Partitions>) -> Arc<Groups> {
        let context = Context { env, config, control };
        let terms = Arc::new(Terms::default());
        let mut tasks = JoinSet::new();
        tasks.spawn(terms.clone().follow_elections(context.clone(), partitions));
        Arc::new(Groups { offsets_topic: OffsetsTopic::new(context.clone()), context, terms, _tasks: tasks })
    }

    /// Creates `__consumer_offsets` unless it exists. The error is for the user.
    pub async fn ensure_offsets_topic(&self) -> Result<(), String> {
        self.offsets_topic.ensure().await
    }

    /// For a request that is answered at once.
    pub fn with_shard<T>(&self, group: &str, act: impl FnOnce(&mut Shard, Now) -> T) -> Result<T, ErrorCode> {
        self.coordinator_of(group)?.act(|loaded, now| act(&mut loaded.shard, now))
    }

    /// For a request that may have to wait, for other members or for the log.
    pub fn submit(&self, group: &str, act: impl FnOnce(&mut Shard, Ticket, Now)) -> Pending {
        Pending(self.coordinator_of(group).and_then(|coordinator| {
            coordinator.act(|loaded, now| {
                let (ticket, reply) = loaded.new_ticket();
                act(&mut loaded.shard, ticket, now);
                reply
            })
        }))
    }

    /// Every group that this node coordinates. It fails while some are loading, or a tool would miss those.
    pub fn list(&self) -> Result<Vec<ListedGroup>, ErrorCode> {
        let image = self.context.control.image();
        let mut groups = Vec::new();
        for (id, partition) in image.topic(OFFSETS_TOPIC).into_iter().flat_map(|topic| topic.partitions_with_ids()) {
            let coordinator = self.coordinator_at(id, partition);
            match coordinator.and_then(|coordinator| coordinator.act(|loaded, _| groups.extend(loaded.shard.list()))) {
                Ok(()) | Err(ErrorCode::NOT_COORDINATOR) => {}
                Err(code) => return Err(code),
            }
        }
        Ok(groups)
    }

    fn coordinator_of(&self, group: &str) -> Result<Arc<Coordinator>, ErrorCode> {
        let image = self.context.control.image();
        let (id, partition) = home_of(&image, group).ok_or(ErrorCode::NOT_COORDINATOR)?;
        self.coordinator_at(id, partition)
    }

    fn coordinator_at(&self, id: PartitionId, partition: &Partition) -> Result<Arc<Coordinator>, ErrorCode> {
        if partition.leader != Some(self.context.config.node_id) {
            return Err(ErrorCode::NOT_COORDINATOR);
        }
        // Another node may have taken commits since an earlier term, so that term's state must not answer.
        let current = self.terms.get(id).filter(|coordinator| coordinator.epoch() == partition.leader_epoch);
        current.ok_or(ErrorCode::COORDINATOR_LOAD_IN_PROGRESS)
    }
}

impl Context {
    fn now(&self) -> Now {
        Now { instant: env::now(), wall: self.env.wall_clock() }
    }
}

impl Pending {
    pub async fn reply(self) -> Reply {
        match self.0 {
            Ok(reply) => reply.await.unwrap_or(Reply::Code(ErrorCode::NOT_COORDINATOR)),
            Err(code) => Reply::Code(code),
        }
    }
}

/// The node that coordinates `group`, if its partition has a leader.
pub fn coordinating_node(image: &Image, group: &str) -> Option<NodeId> {
    home_of(image, group)?.1.leader
}

fn home_of<'a>(image: &'a Image, group: &str) -> Option<(PartitionId, &'a Partition)> {
    let topic = image.topic(OFFSETS_TOPIC)?;
    let index = partition_for(group, topic.partitions.len()) as i32;
    Some((PartitionId { topic: topic.id, index }, topic.partition(index)?))
}
