//! One of a node's `log.dirs`. Every method may block, except the plain getters.

mod claim;
mod identity;
mod moving;
mod notes;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

use klamm_disk::{Disk, Entry, Space};
use klamm_types::{BrokerEpoch, DirId, NodeId, Offset, PartitionId, Timestamp};
use parking_lot::Mutex;
use tracing::warn;

use self::claim::{Hold, refuse_logs};
pub(crate) use self::identity::read_topic_id;
use self::identity::{IDENTITY_FILE, Identity, write_topic_id};
use self::notes::{CLEAN_FILE, CleanShutdown, HIGH_WATERMARKS_FILE, HighWatermark, HighWatermarks};
use crate::checkpoint::Checkpoint;
use crate::error::{At, LogError, Result, unless_full};
use crate::folder::{Folder, Volume};
use crate::log::segment_bases;
use crate::segment::{LOG, file_name};
use crate::{FileCache, Job, Log, LogConfig, format};

/// Neither ends in a partition number, so no topic can have these names.
const SET_ASIDE: &str = "set-aside";
const DELETED: &str = "deleted";

#[derive(Debug, thiserror::Error)]
pub enum DirError {
    #[error("{} is in use by another process", path.display())]
    Locked { path: PathBuf },
    #[error("{} holds data that Klamm did not write; give Klamm an empty directory", path.display())]
    Foreign { path: PathBuf },
    #[error("{} holds {found} but no {IDENTITY_FILE}, so its data belongs to no known cluster", path.display())]
    Unidentified { path: PathBuf, found: String },
    #[error("{} belongs to node {found}, and node.id is {expected}", path.display())]
    OtherNode { path: PathBuf, found: NodeId, expected: NodeId },
    #[error("{} belongs to cluster {found}, not to cluster {expected}", path.display())]
    OtherCluster { path: PathBuf, found: String, expected: String },
    #[error("{} got another {IDENTITY_FILE} while this node waited for room in it", path.display())]
    Replaced { path: PathBuf },
    /// Only this directory is at fault. The other variants are mistakes that should stop the node.
    #[error(transparent)]
    Disk(#[from] LogError),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StoredPartition {
    pub topic: String,
    pub id: PartitionId,
}

impl StoredPartition {
    pub fn name(&self) -> String {
        format!("{}-{}", self.topic, self.id.index)
    }
}

fn parse_name(entry: &Entry) -> Option<(&str, i32)> {
    let (topic, digits) = entry.name.rsplit_once('-').filter(|_| entry.is_dir)?;
    let index = digits.parse().ok().filter(|index: &i32| index.to_string() == digits)?;
    (!topic.is_empty()).then_some((topic, index))
}

#[derive(Debug)]
pub struct LogDir {
    volume: Arc<Volume>,
    id: DirId,
    identity: Mutex<Identity>,
    is_claimed: AtomicBool,
    clean_epoch: Option<BrokerEpoch>,
    /// By directory name.
    partitions: Mutex<BTreeMap<String, StoredPartition>>,
    saving_marks: Mutex<()>,
    /// Names the logs that await their purge. None is left from an earlier start.
    deletions: AtomicU64,
    /// `None` until there has been room for the lock.
    hold: Mutex<Option<Hold>>,
}

impl LogDir {
    /// Locks the directory. An empty one becomes `node`'s, under `fresh_id`: at once if there is room, and otherwise
    /// by [`LogDir::claim`].
    pub fn open(
        disk: Arc<dyn Disk>,
        cache: FileCache,
        path: impl AsRef<Path>,
        node: NodeId,
        fresh_id: DirId,
    ) -> Result<LogDir, DirError> {
        let path = path.as_ref().to_owned();
        let stored = |disk: &dyn Disk| match Identity::load(disk, &path)? {
            Some(Identity { node: found, .. }) if found != node => {
                Err(DirError::OtherNode { path: path.clone(), found, expected: node })
            }
            identity => Ok(identity),
        };
        let hold = match Hold::take(&*disk, &path) {
            Err(DirError::Disk(LogError::Full { .. })) if stored(&*disk)?.is_none() => None,
            hold => Some(hold?),
        };
        let entries = match disk.list(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && hold.is_none() => Vec::new(),
            entries => entries.at(&path)?,
        };
        let stored = if hold.is_some() { stored(&*disk)? } else { None };
        let is_claimed = AtomicBool::new(stored.is_some());
        let fresh = || refuse_logs(&path, &entries).map(|()| Identity { node, id: fresh_id, cluster_id: None });
        let identity = stored.map_or_else(fresh, Ok)?;
        let mut dir = LogDir {
            volume: Arc::new(Volume { disk, cache, path, has_failed_log: false.into() }),
            id: identity.id,
            identity: Mutex::new(identity),
            is_claimed,
            clean_epoch: None,
            partitions: Mutex::default(),
            saving_marks: Mutex::default(),
            deletions: AtomicU64::new(0),
            hold: Mutex::new(hold),
        };
        if dir.hold.get_mut().is_some() {
            dir.take_stock(&entries)?;
        }
        match dir.claim() {
            Ok(()) | Err(DirError::Disk(LogError::Full { .. })) => Ok(dir),
            Err(error) => Err(error),
        }
    }

    fn take_stock(&mut self, entries: &[Entry]) -> Result<()> {
        let marker = self.path().join(CLEAN_FILE);
        let mut clean = format::load::<CleanShutdown>(self.disk(), &marker)?;
        if clean.is_none() && entries.iter().any(|entry| parse_name(entry).is_some()) {
            // A killed process leaves unsynced writes and renames behind. Recovery builds on what it sees.
            self.disk().sync_file_system(self.path()).at(self.path())?;
        }
        for (entry, (topic, index)) in entries.iter().filter_map(|entry| Some((entry, parse_name(entry)?))) {
            let folder = self.folder(&entry.name);
            let Some(topic_id) = read_topic_id(&folder)? else {
                self.discard_unidentified(&folder, &entry.name)?;
                continue;
            };
            if clean.is_some() && !is_complete(&folder)? {
                warn!(path = %folder.path.display(), "the log has lost data since the clean shutdown");
                clean = None;
            }
            let stored = StoredPartition { topic: topic.to_owned(), id: PartitionId { topic: topic_id, index } };
            self.partitions.get_mut().insert(entry.name.clone(), stored);
        }
        let count = self.partitions.get_mut().len() as u64;
        self.clean_epoch = clean.filter(|it| it.partitions == count).and_then(|it| it.broker_epoch).map(BrokerEpoch);
        if entries.iter().any(|entry| entry.name == DELETED) {
            self.disk().remove_dir_all(&self.path().join(DELETED)).at(self.path())?;
        }
        if entries.iter().any(|entry| entry.name == CLEAN_FILE) {
            self.disk().remove_file(&marker).at(&marker)?;
        }
        self.disk().sync_dir(self.path()).at(self.path())
    }

    fn discard_unidentified(&self, folder: &Folder, name: &str) -> Result<()> {
        for base in segment_bases(&folder.list()?) {
            if folder.open(&file_name(base, LOG))?.size().at(&folder.path)? > 0 {
                let kept = self.move_aside(name, "unidentified")?;
                warn!(path = %kept.display(), "set aside a log that names no topic id");
                return Ok(());
            }
        }
        self.disk().remove_dir_all(&folder.path).at(&folder.path)
    }

    fn disk(&self) -> &dyn Disk {
        &*self.volume.disk
    }

    fn folder(&self, name: &str) -> Arc<Folder> {
        Folder::new(self.volume.clone(), self.path().join(name))
    }

    pub fn path(&self) -> &Path {
        &self.volume.path
    }

    pub fn id(&self) -> DirId {
        self.id
    }

    pub fn cluster_id(&self) -> Option<String> {
        self.identity.lock().cluster_id.clone()
    }

    /// The epoch of the life that last used this directory, if that life stopped cleanly and nothing was lost since.
    pub fn clean_epoch(&self) -> Option<BrokerEpoch> {
        self.clean_epoch
    }

    pub fn partitions(&self) -> Vec<StoredPartition> {
        self.partitions.lock().values().cloned().collect()
    }

    pub fn partition_count(&self) -> usize {
        self.partitions.lock().len()
    }

    pub fn space(&self) -> Result<Space> {
        self.disk().space(self.path()).at(self.path())
    }

    /// Recovers one of [`LogDir::partitions`].
    pub fn open_log(&self, partition: &StoredPartition, config: Arc<LogConfig>, now: Timestamp) -> Result<Log> {
        Log::recover(self.folder(&partition.name()), config, now)
    }

    /// Syncs nothing: the log's first flush makes it durable.
    pub fn create_log(&self, partition: &StoredPartition, config: Arc<LogConfig>) -> Result<Log> {
        self.check_claimed()?;
        let folder = self.folder(&partition.name());
        if self.partitions.lock().contains_key(&partition.name()) {
            return Err(LogError::corrupt(&folder.path, "a log of this name exists"));
        }
        self.disk().create_dir_all(&folder.path).at(&folder.path)?;
        write_topic_id(&folder, partition.id.topic)?;
        let log = Log::create(folder, config)?;
        self.partitions.lock().insert(partition.name(), partition.clone());
        Ok(log)
    }

    /// The quick half of a deletion, which frees the name of a log that is closed or was never opened. Returns what is
    /// left for [`LogDir::purge`].
    pub fn detach_log(&self, partition: &StoredPartition) -> Result<Option<PathBuf>> {
        self.detach_logs(&[partition])?.remove(0)
    }

    /// Like [`LogDir::detach_log`] for each, with one sync for all of them.
    pub fn detach_logs(&self, partitions: &[&StoredPartition]) -> Result<Vec<Result<Option<PathBuf>>>> {
        let moves: Vec<_> = partitions.iter().map(|it| self.holds(it).then(|| self.move_to_bin(it))).collect();
        if moves.iter().any(Option::is_some) {
            self.disk().sync_dir(self.path()).at(self.path())?;
        }
        let finish = |(partition, moved): (&&StoredPartition, Option<Result<Option<PathBuf>>>)| {
            let Some(moved) = moved.transpose()? else { return Ok(None) };
            if moved.is_none() {
                self.purge(&self.path().join(partition.name()))?;
            }
            self.partitions.lock().remove(&partition.name());
            Ok(moved)
        };
        Ok(partitions.iter().zip(moves).map(finish).collect())
    }

    fn move_to_bin(&self, partition: &StoredPartition) -> Result<Option<PathBuf>> {
        let (path, bin, binned) = (self.path().join(partition.name()), self.path().join(DELETED), self.place_in_bin());
        // The rename keeps a crash from leaving half a log. A full disk may have no room for it, and needs the space.
        let moved = self.disk().create_dir_all(&bin).and_then(|()| self.disk().rename(&path, &binned));
        Ok(unless_full(moved.at(&path))?.map(|()| binned))
    }

    fn place_in_bin(&self) -> PathBuf {
        self.path().join(DELETED).join(self.deletions.fetch_add(1, SeqCst).to_string())
    }

    pub fn purge(&self, remains: &Path) -> Result<()> {
        self.disk().remove_dir_all(remains).at(remains)
    }

    /// Moves a log that is closed or was never opened out of the way, and returns where it is now.
    pub fn set_aside(&self, partition: &StoredPartition) -> Result<PathBuf> {
        if !self.holds(partition) {
            return Err(LogError::corrupt(self.path().join(partition.name()), "this log is not there"));
        }
        let path = self.move_aside(&partition.name(), &partition.id.topic.to_string())?;
        self.partitions.lock().remove(&partition.name());
        Ok(path)
    }

    fn holds(&self, partition: &StoredPartition) -> bool {
        self.partitions.lock().get(&partition.name()) == Some(partition)
    }

    /// The label is a directory of its own, since the longest partition names leave no room for a suffix.
    fn move_aside(&self, name: &str, label: &str) -> Result<PathBuf> {
        let (from, parent) = (self.path().join(name), self.path().join(SET_ASIDE));
        let holders = (0..).map(|attempt| parent.join(format!("{label}.{attempt}")));
        let mut free = holders.filter(|holder| self.disk().list(&holder.join(name)).is_err());
        let holder = free.next().expect("the candidates never end");
        self.disk().create_dir_all(&holder).at(&holder)?;
        for dir in [self.path(), &parent] {
            self.disk().sync_dir(dir).at(dir)?;
        }
        self.disk().rename(&from, &holder.join(name)).at(&from)?;
        self.disk().sync_dir(self.path()).at(self.path())?;
        Ok(holder.join(name))
    }

    /// As last saved. They may lag, and after a power loss they may lie beyond a log's end.
    pub fn high_watermarks(&self) -> Result<BTreeMap<PartitionId, Offset>> {
        let stored = format::load::<HighWatermarks>(self.disk(), &self.path().join(HIGH_WATERMARKS_FILE))?;
        Ok(stored.unwrap_or_default().partitions.into_iter().filter_map(HighWatermark::entry).collect())
    }

    pub fn save_high_watermarks(&self, marks: impl IntoIterator<Item = (PartitionId, Offset)>) -> Result<()> {
        self.check_claimed()?;
        let content =
            format::encode(&HighWatermarks { partitions: marks.into_iter().map(HighWatermark::new).collect() });
        let (path, _turn) = (self.path().join(HIGH_WATERMARKS_FILE), self.saving_marks.lock());
        self.disk().replace(&path, &content).at(&path)
    }

    /// Syncs every log and records that nothing was lost. No log may be written after its [`Log::final_flush`].
    pub fn shut_down(&self, final_flushes: impl IntoIterator<Item = Job>, epoch: Option<BrokerEpoch>) -> Result<()> {
        let hold = self.hold.lock();
        let Some(Hold { witness, .. }) = hold.as_ref().filter(|_| self.is_claimed()) else { return Ok(()) };
        Job::flush_together(&self.volume, &**witness, final_flushes.into_iter().collect())?;
        if self.volume.has_failed_log.load(SeqCst) {
            return Err(io::Error::other("a log failed, so the shutdown is not clean")).at(self.path());
        }
        let partitions = self.partitions.lock().len() as u64;
        let content = format::encode(&CleanShutdown { broker_epoch: epoch.map(|epoch| epoch.0), partitions });
        let path = self.path().join(CLEAN_FILE);
        self.disk().replace(&path, &content).at(&path)
    }
}

fn is_complete(folder: &Folder) -> Result<bool> {
    let bases = segment_bases(&folder.list()?);
    Checkpoint::load(folder)?.map_or(Ok(!bases.is_empty()), |checkpoint| checkpoint.is_met_by(folder, &bases))
}
