//! The replicas on this node: their logs, their roles, and the tasks that keep them.

mod agenda;
mod append;
mod apply;
mod directories;
mod errands;
mod feeding;
mod fetching;
mod following;
mod jobs;
mod leading;
mod openings;
mod partition;
mod placing;
mod produce;
mod read;
mod readers;
mod receipt;
mod relocation;
mod repair;
mod roles;
mod shutdown;
mod storage;
mod transact;
mod trimming;
mod tuning;
mod upkeep;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use klamm_disk::Space;
use klamm_log::{FileCache, ProducerCensus};
use klamm_types::{BrokerEpoch, NodeId, PartitionId};
use parking_lot::{Mutex, RwLock};
use tokio::sync::mpsc::UnboundedReceiver;

use agenda::Agenda;
use errands::Errand;
pub use feeding::Throttles;
pub use fetching::{Content, Fetched, Records, Source, Wanted};
use openings::RefusedOpenings;
pub use partition::{Partition, PartitionStats};
pub use produce::Acks;
pub use read::{Isolation, Landmark, Located, ReadError};
pub use readers::Bell;
pub use receipt::{ProduceError, Receipt, Written};
pub use relocation::RelocationError;
use relocation::Relocations;
use storage::Dir;
pub use storage::{Storage, StorageError};
pub use transact::{Claim, Inquiry, MAX_VERIFICATIONS};
pub use trimming::{Trim, TrimError};

use crate::computations::Computations;
use crate::config::Config;
use crate::control::{Control, Update};
use crate::env::{Env, Watch};
use crate::metrics::Traffic;
use crate::net::buffers::BufferPool;
use crate::queue::Queue;
use crate::replication::Inlet;

pub struct Partitions {
    shared: Arc<Shared>,
    by_id: RwLock<BTreeMap<PartitionId, Arc<Partition>>>,
    /// The log directories that worked at the start.
    dirs: Vec<Arc<Dir>>,
    /// Holds the lock on a metadata directory that stores no partitions.
    metadata_dir: Option<Arc<Dir>>,
    files: FileCache,
    leadership_changes: Watch<()>,
    has_joined: Watch<bool>,
    has_caught_up: AtomicBool,
    fatal: Watch<Option<StorageError>>,
    /// Read-locked while a directory is written to. `false` once the node is stopping.
    is_open: tokio::sync::RwLock<bool>,
    has_adopted_logs: AtomicBool,
    relocations: Relocations,
}

/// What each partition needs of its node.
struct Shared {
    env: Env,
    config: Arc<Config>,
    control: Control,
    pool: BufferPool,
    /// Apart from the node's other computations, which must not wait for a disk.
    searches: Computations,
    producers: ProducerCensus,
    broker_epoch: Mutex<Option<BrokerEpoch>>,
    /// Partitions with writes in their inbox, one queue for each appending task.
    appenders: Vec<Queue<Arc<Partition>>>,
    agenda: Agenda,
    errands: Queue<Errand>,
    inquiries: Queue<Inquiry>,
    refused_openings: RefusedOpenings,
    inlets: Mutex<BTreeMap<NodeId, Arc<Inlet>>>,
    sessions: AtomicU64,
    traffic: Traffic,
    /// Partitions whose log may hold a corrupt batch.
    suspects: Queue<Arc<Partition>>,
}

impl Shared {
    fn inlet(&self, leader: NodeId) -> Arc<Inlet> {
        self.inlets.lock().entry(leader).or_default().clone()
    }
}

impl Partitions {
    pub fn start(
        env: Env,
        config: Arc<Config>,
        control: Control,
        pool: BufferPool,
        storage: Storage,
        updates: UnboundedReceiver<Update>,
    ) -> Arc<Partitions> {
        let shared = Arc::new(Shared {
            appenders: (0..config.network_threads).map(|_| Queue::default()).collect(),
            searches: Computations::new(env.clone(), &config),
            producers: ProducerCensus::new(config.allowances.producers),
            env,
            config,
            control,
            pool,
            broker_epoch: Mutex::default(),
            agenda: Agenda::default(),
            errands: Queue::default(),
            inquiries: Queue::default(),
            refused_openings: RefusedOpenings::default(),
            inlets: Mutex::default(),
            sessions: AtomicU64::new(1),
            traffic: Traffic::default(),
            suspects: Queue::default(),
        });
        let partitions = Arc::new(Partitions {
            shared: shared.clone(),
            by_id: RwLock::default(),
            dirs: storage.dirs,
            metadata_dir: storage.metadata_only,
            files: storage.files,
            leadership_changes: Watch::new(()),
            has_joined: Watch::new(false),
            has_caught_up: AtomicBool::new(false),
            fatal: Watch::new(None),
            is_open: tokio::sync::RwLock::new(true),
            has_adopted_logs: AtomicBool::new(false),
            relocations: Relocations::default(),
        });
        tokio::spawn(partitions.clone().apply_updates(storage.found, updates));
        if shared.config.roles.broker {
            (0..shared.appenders.len()).for_each(|lane| drop(tokio::spawn(shared.clone().append_in_lane(lane))));
            tokio::spawn(shared.run_errands());
            partitions.start_upkeep();
            partitions.start_repairs();
            tokio::spawn(partitions.clone().run_relocations());
        }
        partitions
    }

    pub fn get(&self, id: PartitionId) -> Option<Arc<Partition>> {
        self.by_id.read().get(&id).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Partition>> {
        self.by_id.read().values().cloned().collect()
    }

    /// Notes a producer's batch that found no replica here to go to.
    pub fn note_misdirected(&self, partition: i32, batch: &[u8]) {
        self.shared.refused_openings.note(partition, klamm_log::Stamp::of(batch));
    }

    /// Waits for questions to transaction coordinators. Each must be answered.
    pub async fn inquiries(&self) -> Vec<Inquiry> {
        self.shared.inquiries.take().await
    }

    pub fn inlet(&self, leader: NodeId) -> Arc<Inlet> {
        self.shared.inlet(leader)
    }

    /// Changes after partitions have taken new roles.
    pub fn leadership_changes(&self) -> &Watch<()> {
        &self.leadership_changes
    }

    /// True once this life of the broker has been unfenced, and so knows the cluster as it now is.
    pub fn has_joined(&self) -> &Watch<bool> {
        &self.has_joined
    }

    pub fn stats(&self) -> Vec<PartitionStats> {
        self.all().iter().filter_map(|partition| partition.stats()).collect()
    }

    /// How often the periodic work has looked at a partition.
    pub fn visits(&self) -> u64 {
        self.shared.agenda.visits()
    }

    pub fn traffic(&self) -> &Traffic {
        &self.shared.traffic
    }

    /// Whether readers keep as many segments open as the node may have.
    pub fn lack_files(&self) -> bool {
        self.files.is_exhausted()
    }

    pub fn offline_dirs(&self) -> usize {
        let expected = if self.shared.config.roles.broker { self.shared.config.log_dirs.len() } else { 0 };
        expected - self.dirs.iter().filter(|dir| dir.works()).count()
    }

    /// `None` if the directory is offline.
    pub async fn describe_dir(&self, path: &Path) -> Option<(Space, Vec<PartitionStats>)> {
        let dir = self.dirs.iter().find(|dir| dir.logs.path() == path && dir.works())?;
        let measured = dir.clone();
        let space = self.shared.env.blocking(move || measured.logs.space()).await.ok()?;
        Some((space, self.in_dir(dir).iter().filter_map(|partition| partition.stats()).collect()))
    }

    fn in_dir(&self, dir: &Arc<Dir>) -> Vec<Arc<Partition>> {
        self.by_id.read().values().filter(|partition| Arc::ptr_eq(&partition.dir(), dir)).cloned().collect()
    }

    /// Ready means unfenced and, once since the start, in sync wherever there is a leader to follow.
    pub fn readiness(&self) -> Result<(), String> {
        let (image, node) = (self.shared.control.image(), self.shared.config.node_id);
        if !self.has_joined.get() || !image.is_active(node) {
            return Err("the broker is not registered and unfenced".to_owned());
        }
        if !self.has_caught_up.load(Ordering::Relaxed) {
            let behind = image.partitions().filter(|(_, _, partition)| {
                let is_expected = partition.replicas.contains(&node) && !partition.offline.contains(&node);
                // A reassignment may be throttled for days, and nothing relies on its new replicas yet.
                is_expected
                    && partition.leader.is_some()
                    && !partition.isr.contains(&node)
                    && !partition.adding().contains(&node)
            });
            match behind.count() {
                0 => self.has_caught_up.store(true, Ordering::Relaxed),
                count => return Err(format!("{count} partitions are catching up")),
            }
        }
        Ok(())
    }

    /// Resolves if the node cannot go on.
    pub async fn fatal_error(&self) -> StorageError {
        self.fatal.wait_for(Option::is_some).await.expect("it was awaited")
    }
}
