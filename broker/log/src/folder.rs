//! A partition's directory: the part of a log that its jobs share with it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use klamm_disk::{Disk, File};
use klamm_types::Offset;
use parking_lot::{Mutex, RwLock};

use crate::FileCache;
use crate::error::{At, LogError, Result};

/// Names the topic, in Kafka's format.
pub const TOPIC_FILE: &str = "partition.metadata";
/// Exists once the log's first segment may be other than number 0. Without it, a power loss that took only the name
/// of the first segment would pass for retention.
pub const TRIMMED_FILE: &str = "klamm.trimmed";

/// What all the logs in one log directory share.
#[derive(Debug)]
pub struct Volume {
    pub disk: Arc<dyn Disk>,
    pub cache: FileCache,
    pub path: PathBuf,
    pub has_failed_log: AtomicBool,
}

#[derive(Debug)]
pub struct Folder {
    pub volume: Arc<Volume>,
    pub path: PathBuf,
    is_open: RwLock<bool>,
    failed: AtomicBool,
    generation: AtomicU64,
    /// Where a reader last met bytes that it could not use.
    pub suspect: Mutex<Option<Offset>>,
}

/// Ends when the log is cut or closed. Work that was handed out before then describes bytes that are gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generation(u64);

impl Folder {
    pub fn new(volume: Arc<Volume>, path: PathBuf) -> Arc<Folder> {
        let (failed, generation, suspect) = Default::default();
        Arc::new(Folder { volume, path, is_open: RwLock::new(true), failed, generation, suspect })
    }

    /// The one way to the directory's names, so that a late job cannot touch a new log of the same name.
    pub fn with<T>(&self, name: &str, operation: impl FnOnce(&dyn Disk, &Path) -> Result<T>) -> Result<T> {
        let (is_open, path) = (self.is_open.read(), self.path.join(name));
        if *is_open {
            operation(&*self.volume.disk, &path)
        } else {
            Err(io::Error::other("the log is closed")).at(&path)
        }
    }

    pub fn create(&self, name: &str) -> Result<Arc<dyn File>> {
        self.with(name, |disk, path| disk.create(path).at(path))
    }

    pub fn open(&self, name: &str) -> Result<Arc<dyn File>> {
        self.with(name, |disk, path| disk.open(path).at(path))
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.with(from, |disk, path| disk.rename(path, &self.path.join(to)).at(path))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.with(name, |disk, path| match disk.remove_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.at(path),
        })
    }

    pub fn list(&self) -> Result<Vec<String>> {
        let entries = self.volume.disk.list(&self.path).at(&self.path)?;
        Ok(entries.into_iter().map(|entry| entry.name).collect())
    }

    pub fn sync_names(&self) -> Result<()> {
        self.or_fail(|| self.volume.disk.sync_dir(&self.path).at(&self.path))
    }

    pub fn sync(&self, file: &dyn File) -> Result<()> {
        self.or_fail(|| file.sync().at(&self.path))
    }

    /// For a step after whose failure the files no longer match the log, even if the cause is a full disk.
    pub fn or_fail<T>(&self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        step().map_err(|error| self.fail(error))
    }

    pub fn fail(&self, error: LogError) -> LogError {
        if *self.is_open.read() {
            self.failed.store(true, SeqCst);
            self.volume.has_failed_log.store(true, SeqCst);
        }
        match error {
            LogError::Io { .. } => error,
            _ => LogError::Io { path: self.path.clone(), source: io::Error::other(error.to_string()) },
        }
    }

    /// A sync that succeeds after one that failed has not saved what the first one lost.
    pub fn check(&self) -> Result<()> {
        if self.failed.load(SeqCst) {
            return Err(io::Error::other("the log is offline after a failed write or sync")).at(&self.path);
        }
        Ok(())
    }

    pub fn generation(&self) -> Generation {
        Generation(self.generation.load(SeqCst))
    }

    pub fn end_generation(&self) {
        self.generation.fetch_add(1, SeqCst);
    }

    pub fn close(&self) {
        self.end_generation();
        *self.is_open.write() = false;
    }
}
