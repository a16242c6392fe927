//! Makes, adopts and removes logs, and picks the directory for each.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use klamm_log::{Log, LogError, StoredPartition};
use klamm_metadata::DirAssignment;
use klamm_types::{Offset, PartitionId};
use tracing::{error, info, warn};

use super::apply::Applier;
use super::errands::Errand;
use super::partition::State;
use super::storage::Found;
use super::{Dir, Partition};

/// A log that this node no longer serves.
struct Discard {
    dir: Arc<Dir>,
    name: StoredPartition,
    log: Option<Log>,
    /// The metadata has said that it is gone. Any other log is kept, out of the way.
    may_delete: bool,
}

impl Discard {
    fn set_aside(&self) {
        match self.dir.logs.set_aside(&self.name) {
            Ok(path) => {
                let (partition, path) = (self.name.name(), path.display());
                warn!(partition, %path, "set aside a log that the metadata does not expect here");
            }
            Err(error) => self.complain(&error),
        }
    }

    fn complain(&self, error: &LogError) {
        error!(partition = self.name.name(), %error, "cannot remove a log");
        self.dir.suspect();
    }
}

/// Frees the logs' names, and returns the files that remain to be deleted.
fn detach(discards: Vec<Discard>) -> Vec<(Arc<Dir>, PathBuf)> {
    discards.iter().flat_map(|it| &it.log).for_each(Log::close);
    let (mut doomed, kept): (Vec<_>, Vec<_>) = discards.into_iter().partition(|it| it.may_delete);
    kept.iter().for_each(Discard::set_aside);
    doomed.sort_by_key(|it| it.dir.logs.id());
    let mut remains = Vec::new();
    for in_dir in doomed.chunk_by(|one, next| Arc::ptr_eq(&one.dir, &next.dir)) {
        let names: Vec<_> = in_dir.iter().map(|it| &it.name).collect();
        let outcomes = in_dir[0].dir.logs.detach_logs(&names).inspect_err(|error| in_dir[0].complain(error));
        for (discard, outcome) in in_dir.iter().zip(outcomes.unwrap_or_default()) {
            match outcome {
                Ok(path) => {
                    info!(partition = discard.name.name(), "deleted the log");
                    remains.extend(path.map(|path| (discard.dir.clone(), path)));
                }
                Err(error) => discard.complain(&error),
            }
        }
    }
    remains
}

fn purge(remains: Vec<(Arc<Dir>, PathBuf)>) {
    for (dir, path) in remains {
        if let Err(error) = dir.logs.purge(&path) {
            error!(%error, "cannot free the space of a deleted log");
            dir.suspect();
        }
    }
}

impl Applier {
    /// Decides about the logs from before this start, now that the image is current.
    pub(super) async fn adopt_found(&mut self) {
        let (image, node) = (self.image.clone(), self.partitions.shared.config.node_id);
        let mut found = std::mem::take(&mut self.found);
        // Of two copies the more advanced counts, since the controller may not have heard of a move.
        found.sort_by_key(|it| {
            let known = image.partition(it.name.id).and_then(|partition| partition.dirs.get(&node));
            let progress = it.log.as_ref().map(|log| (log.last_epoch(), log.end_offset()));
            let is_known = known == Some(&it.dir.logs.id());
            // How far an unreadable log got is unknown, so no other may stand in for it.
            Reverse((is_known && progress.is_none(), progress, is_known))
        });
        let mut discards = Vec::new();
        for Found { dir, name, log, high_watermark } in found {
            let id = name.id;
            if !self.is_assigned(id) {
                let has_moved = self.once_assigned.contains(&id) && image.partition(id).is_some();
                discards.push(Discard {
                    dir,
                    name,
                    log,
                    may_delete: has_moved || self.deleted_topics.contains(&id.topic),
                });
            } else if self.partitions.get(id).is_some() || self.offline.contains(&id) {
                discards.push(Discard { dir, name, log, may_delete: false });
            } else if let Some(log) = log {
                self.install(dir, name, log, high_watermark);
            } else {
                self.offline.insert(id);
            }
        }
        self.deleted_topics.clear();
        self.once_assigned.clear();
        self.discard(discards).await;
    }

    /// A registration clears the controller's note of offline replicas.
    pub(super) fn report_offline_again(&self) {
        let failed =
            self.partitions.all().into_iter().filter(|partition| matches!(*partition.state.lock(), State::Failed(_)));
        for id in failed.map(|partition| partition.id).chain(self.offline.iter().copied()) {
            self.partitions.shared.errands.push(Errand::Offline(id));
        }
    }

    fn install(
        &mut self,
        dir: Arc<Dir>,
        name: StoredPartition,
        log: Log,
        high_watermark: Offset,
    ) -> Option<Arc<Partition>> {
        let (image, shared, id) = (self.image.clone(), self.partitions.shared.clone(), name.id);
        if image.partition(id)?.dirs.get(&shared.config.node_id) != Some(&dir.logs.id()) {
            shared.errands.push(Errand::AssignDir(DirAssignment { partition: id, dir: dir.logs.id() }));
        }
        let partition =
            Partition::new(shared, dir, name, log, high_watermark, self.tuning(image.topic_by_id(id.topic)?));
        self.partitions.by_id.write().insert(id, partition.clone());
        Some(partition)
    }

    pub(super) async fn delete(&mut self, unwanted: Vec<Arc<Partition>>) {
        let mut discards = Vec::new();
        for partition in unwanted {
            self.partitions.by_id.write().remove(&partition.id);
            // So that its high watermark leaves the directory's record.
            self.partitions.shared.agenda.keep_awake(partition.id);
            let log = partition.close().await.map(|(log, _)| log);
            discards.push(Discard { dir: partition.dir(), name: partition.name(), log, may_delete: true });
        }
        self.discard(discards).await;
    }

    async fn discard(&self, discards: Vec<Discard>) {
        if !discards.is_empty() {
            self.partitions.leadership_changes.set(());
            let env = &self.partitions.shared.env;
            let remains = env.blocking(move || detach(discards)).await;
            // Not awaited: unlinking a large log takes long, and the next update may be a failover.
            env.spawn_blocking(Box::new(move || purge(remains)));
        }
    }

    /// A replica whose disk is full stays missing, and is tried again.
    pub(super) async fn create_missing(&mut self) -> Vec<Arc<Partition>> {
        let (image, partitions) = (self.image.clone(), self.partitions.clone());
        let working = partitions.dirs.iter().filter(|dir| dir.works());
        let mut loads: Vec<_> = working.map(|dir| (dir.logs.partition_count(), dir.clone())).collect();
        let mut orders = Vec::new();
        for id in std::mem::take(&mut self.missing) {
            let Some(topic) = image.topic_by_id(id.topic) else { continue };
            // A new disk with no room is worth waiting for only to those that lay on the disk that it replaces.
            let must_wait = |dir: &Dir| !dir.logs.is_claimed() && !self.is_wiped(id);
            match loads
                .iter_mut()
                .min_by_key(|(count, dir)| (must_wait(dir), *count))
                .filter(|_| !self.may_lie_on_lost_dir(id))
            {
                Some((count, dir)) => {
                    *count += 1;
                    orders.push((
                        dir.clone(),
                        StoredPartition { topic: topic.name.clone(), id },
                        self.tuning(topic).config,
                    ));
                }
                None => self.give_up(id),
            }
        }
        let create = move || {
            Vec::from_iter(
                orders.into_iter().map(|(dir, name, config)| (dir.logs.create_log(&name, config), dir, name)),
            )
        };
        let mut created = Vec::new();
        for (log, dir, name) in partitions.shared.env.blocking(create).await {
            match log {
                Ok(log) => created.extend(self.install(dir, name, log, Offset(0))),
                Err(LogError::Full { .. }) => {
                    dir.note_full(partitions.shared.env.wall_clock());
                    self.missing.insert(name.id);
                    partitions.shared.errands.push(Errand::Resign(name.id));
                }
                Err(error) => {
                    error!(partition = name.name(), %error, "cannot create a log");
                    dir.suspect();
                    self.give_up(name.id);
                }
            }
        }
        created
    }

    /// Such a replica is not made anew elsewhere: its directory may come back, with data that nobody else has.
    fn may_lie_on_lost_dir(&self, id: PartitionId) -> bool {
        self.partitions.dirs.len() < self.partitions.shared.config.log_dirs.len() && self.is_wiped(id)
    }

    fn is_wiped(&self, id: PartitionId) -> bool {
        self.image.partition(id).is_some_and(|it| it.wiped.contains(&self.partitions.shared.config.node_id))
    }

    fn give_up(&mut self, id: PartitionId) {
        self.offline.insert(id);
        self.partitions.shared.errands.push(Errand::Offline(id));
    }
}
