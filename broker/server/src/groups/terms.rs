//! Starts a coordinator when this node is elected, and drops it when that term ends.

use std::collections::BTreeMap;
use std::sync::Arc;

use klamm_metadata::{OFFSETS_TOPIC, TopicSettings};
use klamm_types::PartitionId;
use parking_lot::Mutex;
use tokio::task::JoinSet;

use super::Context;
use super::coordinator::Coordinator;
use super::journal::Journal;
use crate::partitions::Partitions;

#[derive(Default)]
pub struct Terms(Mutex<BTreeMap<PartitionId, Term>>);

/// Dropping it tells every request that still waits to look for the new coordinator.
struct Term {
    coordinator: Arc<Coordinator>,
    _task: JoinSet<()>,
}

impl Terms {
    pub fn get(&self, id: PartitionId) -> Option<Arc<Coordinator>> {
        self.0.lock().get(&id).map(|term| term.coordinator.clone())
    }

    pub async fn follow_elections(self: Arc<Self>, context: Context, partitions: Arc<Partitions>) {
        let mut elections = partitions.leadership_changes().watcher();
        let mut images = context.control.images().watcher();
        loop {
            tokio::select! {
                biased;
                () = elections.next() => {}
                _ = images.next() => {}
            }
            self.update(&context, &partitions);
        }
    }

    fn update(&self, context: &Context, partitions: &Partitions) {
        let image = context.control.image();
        let Some(topic) = image.topic(OFFSETS_TOPIC) else { return self.0.lock().clear() };
        let config = &context.config;
        let max_batch_bytes =
            TopicSettings::resolve(&image, topic, config.node_id, &config.properties).max_message_bytes;
        let led = topic.partitions_with_ids().filter_map(|(id, _)| {
            let partition = partitions.get(id)?;
            Some((id, (partition.leader_epoch()?, partition)))
        });
        let led: BTreeMap<_, _> = led.collect();

        let mut terms = self.0.lock();
        terms.retain(|id, term| led.get(id).is_some_and(|(epoch, _)| *epoch == term.coordinator.epoch()));
        for (id, (epoch, partition)) in led {
            let term = terms.entry(id).or_insert_with(|| {
                Term::begin(Coordinator::new(
                    context.clone(),
                    Journal::new(id.index, partition, epoch, max_batch_bytes),
                ))
            });
            term.coordinator.set_max_batch_bytes(max_batch_bytes);
        }
    }
}

impl Term {
    fn begin(coordinator: Coordinator) -> Term {
        let coordinator = Arc::new(coordinator);
        let mut task = JoinSet::new();
        task.spawn(coordinator.clone().run());
        Term { coordinator, _task: task }
    }
}
