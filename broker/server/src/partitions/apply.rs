//! Follows the metadata: the one task that decides which replicas this node holds, and in which roles.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use klamm_metadata::{Changes, Configs, Image, Topic};
use klamm_types::{BrokerEpoch, PartitionId, TopicId};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;

use super::Partitions;
use super::storage::Found;
use super::tuning::Tuning;
use crate::control::Update;

const RETRY_CREATION: Duration = Duration::from_secs(1);

pub(super) struct Applier {
    pub partitions: Arc<Partitions>,
    pub image: Arc<Image>,
    life: Option<BrokerEpoch>,
    is_bound: bool,
    /// Logs from before this start. They wait until the image is known to be current.
    pub found: Vec<Found>,
    /// What the replayed metadata has shown to be gone for good, so that its logs may be deleted.
    pub deleted_topics: BTreeSet<TopicId>,
    pub once_assigned: BTreeSet<PartitionId>,
    /// Replicas that this node should hold and has no log for.
    pub missing: BTreeSet<PartitionId>,
    /// Replicas that this life has given up on.
    pub offline: BTreeSet<PartitionId>,
    /// Under the present image, by the topics' own settings, so that topics which are alike share one.
    tunings: BTreeMap<Configs, Tuning>,
}

impl Partitions {
    pub(super) async fn apply_updates(self: Arc<Self>, found: Vec<Found>, mut updates: UnboundedReceiver<Update>) {
        let mut applier = Applier {
            partitions: self.clone(),
            image: Arc::default(),
            life: None,
            is_bound: false,
            found,
            deleted_topics: BTreeSet::new(),
            once_assigned: BTreeSet::new(),
            missing: BTreeSet::new(),
            offline: BTreeSet::new(),
            tunings: BTreeMap::new(),
        };
        loop {
            let next = if applier.missing.is_empty() {
                Ok(updates.recv().await)
            } else {
                timeout(RETRY_CREATION, updates.recv()).await
            };
            let is_open = self.is_open.read().await;
            match next {
                _ if !*is_open => return,
                Ok(None) => return,
                Ok(Some(update)) => {
                    if let Err(error) = applier.bind(&update.image).await {
                        return self.fatal.set(Some(error.into()));
                    }
                    let index = update.index;
                    applier.apply(update).await;
                    self.shared.control.applied(index);
                }
                Err(_) => applier.create_and_assign().await,
            }
        }
    }
}

impl Applier {
    async fn bind(&mut self, image: &Image) -> Result<(), klamm_log::DirError> {
        if let Some(cluster_id) = image.cluster_id().filter(|_| !self.is_bound) {
            self.partitions.bind_dirs(cluster_id).await?;
            self.is_bound = true;
        }
        Ok(())
    }

    pub fn is_assigned(&self, id: PartitionId) -> bool {
        self.image
            .partition(id)
            .is_some_and(|partition| partition.replicas.contains(&self.partitions.shared.config.node_id))
    }

    pub fn tuning(&mut self, topic: &Topic) -> Tuning {
        self.tunings.get(&topic.configs).cloned().unwrap_or_else(|| {
            let tuning = Tuning::resolve(&self.image, topic, &self.partitions.shared);
            self.tunings.insert(topic.configs.clone(), tuning.clone());
            tuning
        })
    }

    async fn apply(&mut self, Update { image, changes, broker_epoch, .. }: Update) {
        let partitions = self.partitions.clone();
        self.image = image.clone();
        let is_new_life = std::mem::replace(&mut self.life, broker_epoch) != broker_epoch;
        *partitions.shared.broker_epoch.lock() = broker_epoch;
        self.tunings.clear();
        let Some(life) = broker_epoch else { return self.wait_for_registration(&changes, is_new_life).await };

        let mut touched = changes.partitions;
        if is_new_life {
            self.deleted_topics.extend(changes.removed_topics.keys());
            self.adopt_found().await;
            partitions.has_adopted_logs.store(true, Ordering::Relaxed);
            self.report_offline_again();
            touched.extend(image.partitions().map(|(id, ..)| id));
        }
        let retuned = |topic| is_new_life || changes.broker_configs || changes.topic_configs.contains(&topic);
        if is_new_life || changes.broker_configs {
            touched.extend(partitions.by_id.read().keys());
        }
        let reconfigured = changes.topic_configs.iter().filter_map(|&id| image.topic_by_id(id));
        for topic in reconfigured.chain(changes.removed_topics.values()) {
            touched.extend(topic.partitions_with_ids().map(|(id, _)| id));
        }

        // Roles first, since a failover must not wait for directories to be made or removed.
        let mut unwanted = Vec::new();
        for id in touched {
            match (partitions.get(id), image.topic_by_id(id.topic).filter(|_| self.is_assigned(id))) {
                (Some(partition), Some(topic)) => {
                    if retuned(id.topic) {
                        partition.tune(&self.tuning(topic)).await;
                    }
                    partition.take_role(&image, topic, life).await;
                }
                (Some(partition), None) => unwanted.push(partition),
                (None, Some(_)) => self.missing.extend(Some(id).filter(|id| !self.offline.contains(id))),
                (None, None) => drop((self.missing.remove(&id), self.offline.remove(&id))),
            }
        }
        partitions.leadership_changes.set(());
        if changes.brokers.iter().any(|&broker| image.is_active(broker)) {
            // A follower that caught up while it was fenced can join now.
            for partition in partitions.all() {
                partition.with(|replica| partition.review_isr(replica, crate::env::now()));
            }
        }
        self.delete(unwanted).await;
        self.create_and_assign().await;
        if !partitions.has_joined.get() && image.is_active(partitions.shared.config.node_id) {
            partitions.has_joined.set(true);
        }
    }

    /// The image may be older than the logs, so nothing is done by it yet.
    async fn wait_for_registration(&mut self, changes: &Changes, was_registered: bool) {
        if was_registered {
            self.missing.clear();
            for partition in self.partitions.all() {
                partition.stand_down().await;
            }
            self.partitions.leadership_changes.set(());
        }
        if !self.found.is_empty() {
            self.deleted_topics.extend(changes.removed_topics.keys());
            let assigned: Vec<_> = changes.partitions.iter().filter(|&&id| self.is_assigned(id)).collect();
            self.once_assigned.extend(assigned);
        }
    }

    async fn create_and_assign(&mut self) {
        let Some(life) = self.life.filter(|_| !self.missing.is_empty()) else { return };
        for partition in self.create_missing().await {
            if let Some(topic) = self.image.topic_by_id(partition.id.topic) {
                partition.take_role(&self.image, topic, life).await;
            }
        }
        self.partitions.leadership_changes.set(());
    }
}
