//! Makes a directory this node's. One that has no room even for its identity holds no log, and can wait for room.

use std::fmt::Debug;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use klamm_disk::{Disk, Entry, File};

use super::identity::Identity;
use super::{DirError, LogDir, parse_name};
use crate::error::{At, LogError, Result};

const LOCK_FILE: &str = ".lock";
const METADATA_LOG: &str = "__cluster_metadata";

/// Keeps other processes out.
#[derive(Debug)]
pub(super) struct Hold {
    /// Opened before any log is written, so that its sync of the file system hears of every failure.
    pub witness: Arc<dyn File>,
    _lock: Box<dyn Debug + Send + Sync>,
}

impl Hold {
    pub fn take(disk: &dyn Disk, dir: &Path) -> Result<Hold, DirError> {
        disk.create_dir_all(dir).at(dir)?;
        let path = dir.join(LOCK_FILE);
        let _lock = match disk.lock(&path) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                return Err(DirError::Locked { path: dir.into() });
            }
            lock => lock.at(dir)?,
        };
        Ok(Hold { witness: disk.open(&path).at(&path)?, _lock })
    }
}

/// For a directory without an identity.
pub(super) fn refuse_logs(dir: &Path, entries: &[Entry]) -> Result<(), DirError> {
    let log = entries.iter().find(|entry| parse_name(entry).is_some() && !entry.name.starts_with(METADATA_LOG));
    log.map_or(Ok(()), |entry| Err(DirError::Unidentified { path: dir.to_owned(), found: entry.name.clone() }))
}

impl LogDir {
    /// Whether its identity is on the disk. Until then it takes no log, as if it were full.
    pub fn is_claimed(&self) -> bool {
        self.is_claimed.load(SeqCst)
    }

    pub(super) fn check_claimed(&self) -> Result<()> {
        if self.is_claimed() { Ok(()) } else { Err(LogError::Full { path: self.path().to_owned() }) }
    }

    /// Saves the identity, unless that is done. Try again after [`LogError::Full`].
    pub fn claim(&self) -> Result<(), DirError> {
        let (disk, path, mut hold) = (self.disk(), self.path(), self.hold.lock());
        if self.is_claimed() {
            return Ok(());
        }
        if hold.is_none() {
            *hold = Some(Hold::take(disk, path)?);
        }
        // While it waited, another process may have come first, or a disk with data may have been mounted here.
        match Identity::load(disk, path)? {
            Some(found) if found.id != self.id => return Err(DirError::Replaced { path: path.to_owned() }),
            Some(_) => {}
            None => {
                refuse_logs(path, &disk.list(path).at(path)?)?;
                // The directory may be new itself.
                disk.sync_parents(path).at(path)?;
            }
        }
        let identity = self.identity.lock().clone();
        identity.save(disk, path)?;
        self.is_claimed.store(true, SeqCst);
        Ok(())
    }

    /// After [`LogError::Full`], [`LogDir::claim`] finishes this.
    pub fn bind_cluster(&self, cluster_id: &str) -> Result<(), DirError> {
        match self.cluster_id() {
            Some(found) if found == cluster_id => {}
            Some(found) => {
                return Err(DirError::OtherCluster { path: self.path().into(), found, expected: cluster_id.into() });
            }
            None => {
                let _no_claim_meanwhile = self.hold.lock();
                self.identity.lock().cluster_id = Some(cluster_id.to_owned());
                self.is_claimed.store(false, SeqCst);
            }
        }
        self.claim()
    }
}
