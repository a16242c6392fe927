//! Opens a node's directories and recovers their logs, before it joins the cluster.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

use futures::future::join_all;
use klamm_log::{DirError, FileCache, Log, LogConfig, LogDir, LogError, StoredPartition};
use klamm_types::{BrokerEpoch, DirId, Offset, Timestamp};
use tracing::{error, info, warn};

use crate::config::Config;
use crate::control::LocalState;
use crate::env::Env;

const RECOVERY_THREADS_PER_DIR: usize = 4;
const FULL_WARNING_INTERVAL_MS: i64 = 30_000;

/// Why a node's disks cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("log.dirs: {0}")]
pub struct StorageError(pub(super) String);

pub struct Storage {
    pub(super) dirs: Vec<Arc<Dir>>,
    pub(super) metadata_only: Option<Arc<Dir>>,
    pub(super) found: Vec<Found>,
    pub(super) files: FileCache,
    metadata: Arc<Dir>,
    cluster_id: Option<String>,
}

pub(super) struct Dir {
    pub logs: LogDir,
    has_failed: AtomicBool,
    is_suspect: AtomicBool,
    warned_full_at: AtomicI64,
}

/// A log on disk, which the metadata may or may not still want.
pub(super) struct Found {
    pub dir: Arc<Dir>,
    pub name: StoredPartition,
    /// `None` if it could not be read.
    pub log: Option<Log>,
    pub high_watermark: Offset,
}

impl From<DirError> for StorageError {
    fn from(error: DirError) -> StorageError {
        StorageError(error.to_string())
    }
}

impl Dir {
    fn new(logs: LogDir) -> Arc<Dir> {
        Arc::new(Dir { logs, has_failed: false.into(), is_suspect: false.into(), warned_full_at: 0.into() })
    }

    pub fn works(&self) -> bool {
        !self.has_failed.load(Ordering::Relaxed)
    }

    pub fn mark_failed(&self) {
        self.has_failed.store(true, Ordering::Relaxed);
    }

    /// Asks for a trial write, which tells one bad file from a bad disk.
    pub fn suspect(&self) {
        self.is_suspect.store(true, Ordering::Relaxed);
    }

    pub fn take_suspicion(&self) -> bool {
        self.is_suspect.swap(false, Ordering::Relaxed)
    }

    pub fn note_full(&self, now: Timestamp) {
        if (now.0 - self.warned_full_at.load(Ordering::Relaxed)).abs() >= FULL_WARNING_INTERVAL_MS {
            self.warned_full_at.store(now.0, Ordering::Relaxed);
            warn!(dir = %self.logs.path().display(), "the disk is full; writes are refused until there is room");
        }
    }
}

impl Storage {
    pub async fn open(env: &Env, config: &Config) -> Result<Storage, StorageError> {
        let cache = FileCache::new(env.open_file_budget());
        let open = |path: &Path| {
            let (disk, cache, path) = (env.disk(), cache.clone(), PathBuf::from(path));
            let (node, fresh_id) = (config.node_id, DirId(env.random_uuid()));
            env.blocking(move || LogDir::open(disk, cache, path, node, fresh_id).map(Dir::new))
        };
        let metadata = open(&config.metadata_dir).await?;
        // The quorum's log is bound to this directory's id, so that must outlive the process.
        let vital = metadata.clone();
        env.blocking(move || vital.logs.claim()).await?;
        let (mut dirs, mut failure) = (Vec::new(), None);
        for path in config.log_dirs.iter().filter(|_| config.roles.broker) {
            match if *path == config.metadata_dir { Ok(metadata.clone()) } else { open(path).await } {
                Ok(dir) => dirs.push(dir),
                Err(DirError::Disk(error @ (LogError::Io { .. } | LogError::Full { .. }))) => {
                    error!(dir = %path.display(), %error, "the log directory is offline until this node restarts");
                    failure = Some(error);
                }
                Err(mistake) => return Err(mistake.into()),
            }
        }
        if let Some(error) = failure.filter(|_| dirs.is_empty()) {
            return Err(StorageError(format!("no directory works: {error}")));
        }
        let metadata_only = Some(metadata.clone()).filter(|_| !dirs.iter().any(|dir| Arc::ptr_eq(dir, &metadata)));
        let cluster_id = agreed_cluster(&dirs.iter().chain(&metadata_only).collect::<Vec<_>>(), config)?;
        let mut found = Vec::new();
        for recovered in join_all(dirs.iter().map(|dir| recover(env, dir))).await {
            found.extend(recovered?);
        }
        Ok(Storage { dirs, metadata_only, found, files: cache, metadata, cluster_id })
    }

    pub fn local_state(&self) -> LocalState {
        LocalState {
            metadata_dir: self.metadata.logs.path().to_owned(),
            metadata_dir_id: self.metadata.logs.id(),
            log_dirs: self.dirs.iter().map(|dir| dir.logs.id()).collect(),
            cluster_id: self.cluster_id.clone(),
            clean_epoch: self.clean_epoch(),
        }
    }

    fn clean_epoch(&self) -> Option<BrokerEpoch> {
        // A new directory says nothing about the last stop. The controller sees by its id what it replaces.
        let mut epochs =
            self.dirs.iter().filter(|dir| dir.logs.cluster_id().is_some()).map(|dir| dir.logs.clean_epoch());
        let epoch = epochs.next()??;
        (epochs.all(|other| other == Some(epoch)) && self.found.iter().all(|found| found.log.is_some()))
            .then_some(epoch)
    }
}

/// The cluster that the directories belong to, if they are bound yet.
fn agreed_cluster(dirs: &[&Arc<Dir>], config: &Config) -> Result<Option<String>, StorageError> {
    let mut agreed = None;
    for (place, dir) in dirs.iter().map(|dir| &dir.logs).enumerate() {
        if let Some(twin) = dirs[..place].iter().find(|other| other.logs.id() == dir.id()) {
            let (one, other) = (twin.logs.path().display(), dir.path().display());
            return Err(StorageError(format!("{other} is a copy of {one}: both have the directory id {}", dir.id())));
        }
        let Some(found) = dir.cluster_id() else { continue };
        if let Some(expected) =
            agreed.clone().or_else(|| config.cluster_id.clone()).filter(|expected| *expected != found)
        {
            let source = if agreed.is_some() { "another directory belongs to" } else { "cluster.id is" };
            return Err(StorageError(format!(
                "{} belongs to cluster {found}, and {source} {expected}",
                dir.path().display()
            )));
        }
        agreed = Some(found);
    }
    Ok(agreed)
}

async fn recover(env: &Env, dir: &Arc<Dir>) -> Result<Vec<Found>, StorageError> {
    let (names, now) = (dir.logs.partitions(), env.wall_clock());
    let reading = dir.clone();
    let marks = Arc::new(match env.blocking(move || reading.logs.high_watermarks()).await {
        Ok(marks) => marks,
        // A later release wrote it. One that is only damaged counts as missing.
        Err(error @ LogError::Corrupt { .. }) => return Err(StorageError(error.to_string())),
        Err(error) => {
            warn!(%error, "the saved high watermarks are unreadable; the leaders will tell them again");
            Default::default()
        }
    });
    let shares = names.chunks(names.len().div_ceil(RECOVERY_THREADS_PER_DIR).max(1)).map(|share| {
        let (share, dir, marks) = (share.to_vec(), dir.clone(), marks.clone());
        let config = Arc::new(LogConfig::default());
        let open = move |name: StoredPartition| {
            let log = match dir.logs.open_log(&name, config.clone(), now) {
                Ok(log) => Some(log),
                // It may be in the format of a later release, so nothing must be written over it.
                Err(error @ LogError::Corrupt { .. }) => return Err(StorageError(error.to_string())),
                Err(error) => {
                    error!(%error, "a log cannot be opened, and is offline until this node restarts");
                    None
                }
            };
            Ok(Found { dir: dir.clone(), high_watermark: marks.get(&name.id).copied().unwrap_or_default(), name, log })
        };
        env.blocking(move || share.into_iter().map(open).collect::<Vec<_>>())
    });
    let found = join_all(shares.collect::<Vec<_>>()).await.into_iter().flatten().collect::<Result<Vec<_>, _>>()?;
    if !found.is_empty() {
        let clean_stop = dir.logs.clean_epoch().is_some();
        info!(dir = %dir.logs.path().display(), logs = found.len(), clean_stop, "opened the logs");
    }
    Ok(found)
}
