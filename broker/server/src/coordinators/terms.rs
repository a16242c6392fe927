//! Starts a coordinator when this node is elected, and drops it when that term ends.

use std::collections::BTreeMap;
use std::sync::Arc;

use klamm_metadata::TopicSettings;
use klamm_types::PartitionId;
use parking_lot::Mutex;
use tokio::task::JoinSet;

use super::journal::Journal;
use super::memory::Memory;
use super::{Context, Coordinator, Machine};

pub struct Terms<M: Machine> {
    context: Context,
    means: Arc<M::Means>,
    memory: Arc<Memory>,
    terms: Mutex<BTreeMap<PartitionId, Term<M>>>,
}

/// Dropping it tells every request that still waits to look for the new coordinator.
struct Term<M: Machine> {
    coordinator: Arc<Coordinator<M>>,
    _task: JoinSet<()>,
}

impl<M: Machine> Terms<M> {
    pub fn new(context: Context, means: Arc<M::Means>) -> Terms<M> {
        let memory = Arc::new(Memory::new(M::allowance(&context.config)));
        Terms { context, means, memory, terms: Mutex::default() }
    }

    pub fn get(&self, id: PartitionId) -> Option<Arc<Coordinator<M>>> {
        self.terms.lock().get(&id).map(|term| term.coordinator.clone())
    }

    pub async fn follow_elections(self: Arc<Self>) {
        let mut elections = self.context.partitions.leadership_changes().watcher();
        let mut images = self.context.control.images().watcher();
        loop {
            tokio::select! {
                biased;
                () = elections.next() => {}
                _ = images.next() => {}
            }
            self.update();
        }
    }

    fn update(&self) {
        let Context { config, control, partitions, .. } = &self.context;
        let image = control.image();
        let Some(topic) = image.topic(M::TOPIC) else { return self.terms.lock().clear() };
        let max_batch_bytes =
            TopicSettings::of(&image, topic, config.node_id, &config.properties).count("max.message.bytes") as usize;
        let led = topic.partitions_with_ids().filter_map(|(id, _)| {
            let partition = partitions.get(id)?;
            Some((id, (partition.leader_epoch()?, partition)))
        });
        let led: BTreeMap<_, _> = led.collect();

        let mut terms = self.terms.lock();
        terms.retain(|id, term| led.get(id).is_some_and(|(epoch, _)| *epoch == term.coordinator.epoch()));
        for (id, (epoch, partition)) in led {
            let begin = || self.begin(Journal::new(id.index, partition, epoch, max_batch_bytes));
            terms.entry(id).or_insert_with(begin).coordinator.set_max_batch_bytes(max_batch_bytes);
        }
    }

    fn begin(&self, journal: Journal) -> Term<M> {
        let coordinator =
            Arc::new(Coordinator::new(self.context.clone(), self.means.clone(), self.memory.clone(), journal));
        let mut task = JoinSet::new();
        task.spawn(coordinator.clone().run());
        Term { coordinator, _task: task }
    }
}
