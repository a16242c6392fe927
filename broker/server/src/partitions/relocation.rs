//! Moves replicas between this node's log directories, one at a time, while they go on serving.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use klamm_log::{LogError, Mirror};
use klamm_metadata::{DirAssignment, ReplicationRates};
use klamm_types::{Offset, PartitionId};
use parking_lot::Mutex;
use tokio::time::sleep;
use tracing::{error, info};

use super::errands::Errand;
use super::partition::{Partition, Replica, Role, State};
use super::{Dir, Partitions};
use crate::queue::Queue;

/// The last step is copied while the partition stands still.
const STEP_BYTES: u64 = 8 << 20;
/// Under a throttle, so that a changed rate or a cancellation is soon noticed.
const STEPS_PER_SECOND: u64 = 4;
const RETRY_DELAY: Duration = Duration::from_millis(50);

#[derive(Default)]
pub(super) struct Relocations {
    wanted: Mutex<BTreeMap<PartitionId, Relocation>>,
    waiting: Queue<PartitionId>,
}

struct Relocation {
    target: Arc<Dir>,
    copied_bytes: u64,
    reached: Offset,
}

/// A replica that is on its way into a directory.
pub struct Incoming {
    pub topic: String,
    pub index: i32,
    pub copied_bytes: u64,
    pub offset_lag: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationError {
    UnknownDir,
    Offline,
    NoReplica,
}

impl Partitions {
    /// Starts a move in the background. Naming the directory that the replica is in cancels one.
    pub fn relocate(&self, id: PartitionId, path: &Path) -> Result<(), RelocationError> {
        if !self.shared.config.log_dirs.iter().any(|known| known == path) {
            return Err(RelocationError::UnknownDir);
        }
        let target = self.dirs.iter().find(|dir| dir.logs.path() == path && dir.works());
        let target = target.ok_or(RelocationError::Offline)?.clone();
        let partition = self.get(id).ok_or(RelocationError::NoReplica)?;
        if matches!(*partition.state.lock(), State::Failed(_)) {
            return Err(RelocationError::Offline);
        }
        let mut wanted = self.relocations.wanted.lock();
        if !wanted.get(&partition.id).is_some_and(|under_way| Arc::ptr_eq(&under_way.target, &target)) {
            // Also for a cancellation, which the switch may yet overtake. The replica then moves back.
            let known = wanted.insert(partition.id, Relocation { target, copied_bytes: 0, reached: Offset(0) });
            known.is_none().then(|| self.relocations.waiting.push(partition.id));
        }
        Ok(())
    }

    pub fn incoming(&self, path: &Path) -> Vec<Incoming> {
        let wanted = self.relocations.wanted.lock();
        let describe = |(&id, relocation): (&PartitionId, &Relocation)| {
            let is_away = |partition: &Arc<Partition>| !Arc::ptr_eq(&partition.dir(), &relocation.target);
            let partition = self.get(id).filter(is_away)?;
            let offset_lag = partition.stats().map_or(0, |it| it.end - relocation.reached.clamp(it.start, it.end));
            let copied_bytes = relocation.copied_bytes;
            Some(Incoming { topic: partition.topic.clone(), index: id.index, copied_bytes, offset_lag })
        };
        wanted.iter().filter(|(_, relocation)| relocation.target.logs.path() == path).filter_map(describe).collect()
    }

    pub(super) async fn run_relocations(self: Arc<Self>) {
        loop {
            for id in self.relocations.waiting.take().await {
                let target_of = |wanted: &BTreeMap<_, Relocation>| wanted.get(&id).map(|it| it.target.clone());
                loop {
                    let Some(target) = target_of(&self.relocations.wanted.lock()) else { break };
                    if let Some(partition) = self.get(id).filter(|it| !Arc::ptr_eq(&it.dir(), &target))
                        && let Err(error) = self.carry(&partition, &target).await
                    {
                        error!(%partition, dir = %target.logs.path().display(), %error, "cannot move the log");
                        [partition.dir(), target.clone()].iter().for_each(|dir| dir.suspect());
                    }
                    let mut wanted = self.relocations.wanted.lock();
                    if target_of(&wanted).is_some_and(|latest| Arc::ptr_eq(&latest, &target)) {
                        wanted.remove(&id);
                    }
                }
            }
        }
    }

    /// Gives up quietly if the replica goes, fails or is wanted elsewhere.
    async fn carry(&self, partition: &Arc<Partition>, target: &Arc<Dir>) -> Result<(), LogError> {
        let (env, dir) = (&self.shared.env, target.clone());
        let mut mirror = env.blocking(move || dir.logs.begin_mirror()).await?;
        let outcome = loop {
            let Some(outline) = partition.when_at_hand(|replica| replica.log.outline()).await else { break Ok(()) };
            match self.relocations.wanted.lock().get_mut(&partition.id).filter(|it| Arc::ptr_eq(&it.target, target)) {
                Some(progress) => {
                    progress.copied_bytes = mirror.size_bytes();
                    progress.reached = mirror.reached(&outline).unwrap_or(Offset(i64::MAX));
                }
                None => break Ok(()),
            }
            let rate = ReplicationRates::resolve(&self.shared.control.image(), self.shared.config.node_id).between_dirs;
            let step = rate.map_or(STEP_BYTES, |rate| (rate / STEPS_PER_SECOND).clamp(1, STEP_BYTES));
            if mirror.backlog(&outline) <= step {
                return self.switch(partition, target, mirror).await;
            }
            let copied;
            (copied, mirror) = env.blocking(move || (mirror.advance(&outline, step), mirror)).await;
            match (copied, rate) {
                (Err(error), _) => break Err(error),
                (Ok(0), _) => sleep(RETRY_DELAY).await,
                (Ok(bytes), Some(rate)) => sleep(Duration::from_secs_f64(bytes as f64 / rate.max(1) as f64)).await,
                (Ok(_), None) => {}
            }
        };
        let dir = target.clone();
        outcome.and(env.blocking(move || dir.logs.discard_mirror(mirror)).await)
    }

    async fn switch(&self, partition: &Arc<Partition>, target: &Arc<Dir>, mirror: Mirror) -> Result<(), LogError> {
        let (env, is_open) = (&self.shared.env, self.is_open.read().await);
        let loan = partition.loan.lock().await;
        let (source, dir) = (partition.dir(), target.clone());
        let Some(mut replica) = partition.lend(|replica| is_open.then(|| replica.end_sessions()).is_some()) else {
            return env.blocking(move || dir.logs.discard_mirror(mirror)).await;
        };
        let (name, now, old_dir) = (partition.name(), env.wall_clock(), source.clone());
        let exchange = move || {
            let remains = dir.logs.take_over(&name, &mut replica.log, mirror, now).map(|copy| {
                std::mem::replace(&mut replica.log, copy).close();
                old_dir.logs.detach_log(&name)
            });
            (remains, replica)
        };
        let (remains, mut replica) = env.blocking(exchange).await;
        if remains.is_ok() {
            *partition.dir.lock() = target.clone();
            self.shared
                .errands
                .push(Errand::AssignDir(DirAssignment { partition: partition.id, dir: target.logs.id() }));
            info!(%partition, dir = %target.logs.path().display(), "moved the log");
        }
        replica.log.note_committed(replica.high_watermark);
        replica.readers.ring();
        *partition.state.lock() = State::Open(replica);
        partition.with(|replica| {
            partition.follow(replica);
            partition.settle(replica);
        });
        drop((loan, is_open));
        // Followers that asked meanwhile are admitted, and coordinators find their partition again.
        self.leadership_changes.set(());
        match remains?? {
            Some(remains) => env.blocking(move || source.logs.purge(&remains)).await,
            None => Ok(()),
        }
    }
}

impl Replica {
    /// A lent replica misses what followers and coordinators say, so whatever waits for them must start again.
    fn end_sessions(&mut self) {
        if let Role::Leading(leading) = &mut self.role {
            leading.held.clear();
            leading.dismiss_followers();
        }
    }
}
