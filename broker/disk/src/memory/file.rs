//! An open file of the disk in memory.

use std::io::{self, IoSlice};
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::MutexGuard;

use super::{MemoryDisk, State, injected};
use crate::{Assurance, File};

#[derive(Debug)]
pub(super) struct MemoryFile {
    disk: MemoryDisk,
    id: u64,
    life: u64,
    path: PathBuf,
    /// The disk's count when this was opened.
    failed_write_backs: u64,
    _pin: Arc<()>,
}

impl MemoryFile {
    pub fn open(disk: &MemoryDisk, state: &mut State, id: u64, path: &Path) -> Arc<dyn File> {
        state.counts.open_files += 1;
        let (life, failed_write_backs, _pin) = (state.life, state.failed_write_backs, state.content(id).pin.clone());
        Arc::new(MemoryFile { disk: disk.clone(), id, life, path: path.to_owned(), failed_write_backs, _pin })
    }

    fn state(&self) -> io::Result<MutexGuard<'_, State>> {
        let state = self.disk.0.lock();
        if state.life == self.life { Ok(state) } else { Err(io::Error::other("the file's process has ended")) }
    }
}

impl Drop for MemoryFile {
    fn drop(&mut self) {
        self.disk.0.lock().counts.open_files -= 1;
    }
}

impl File for MemoryFile {
    fn size(&self) -> io::Result<u64> {
        let mut state = self.state()?;
        state.check(&self.path)?;
        Ok(state.content(self.id).live.len() as u64)
    }

    fn read_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        let mut state = self.state()?;
        state.check(&self.path)?;
        state.counts.bytes_read += buffer.len() as u64;
        let range = position as usize..position as usize + buffer.len();
        buffer.copy_from_slice(state.content(self.id).live.get(range).ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }

    fn is_cached(&self, _position: u64, _len: usize) -> bool {
        true
    }

    fn write_at(&self, parts: &mut [IoSlice<'_>], position: u64) -> io::Result<()> {
        let mut state = self.state()?;
        state.check_change(&self.path)?;
        state.counts.writes += 1;
        let mut bytes = parts.iter().map(|part| &**part).collect::<Vec<&[u8]>>().concat();
        let free = state.capacity.map_or(u64::MAX, |capacity| capacity.saturating_sub(state.used()));
        let content = state.content(self.id);
        let room = (content.live.len() as u64).saturating_add(free).saturating_sub(position);
        let fits = bytes.len() as u64 <= room;
        bytes.truncate(room as usize);
        content.write(position as usize, bytes);
        if fits { Ok(()) } else { Err(io::ErrorKind::StorageFull.into()) }
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        let mut state = self.state()?;
        state.check_change(&self.path)?;
        state.content(self.id).resize(size as usize);
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let mut state = self.state()?;
        if let Err(error) = state.check(&self.path) {
            state.content(self.id).fail_sync();
            return Err(error);
        }
        state.check_change(&self.path)?;
        state.counts.syncs += 1;
        let content = state.content(self.id);
        content.sync();
        if std::mem::take(&mut content.has_unreported_failure) { Err(injected()) } else { Ok(()) }
    }

    fn sync_file_system(&self) -> io::Result<Assurance> {
        let mut state = self.state()?;
        state.sync_all(self.path.parent().unwrap_or(&self.path))?;
        if state.is_syncfs_silent {
            return Ok(Assurance::AskEachFile);
        }
        if state.failed_write_backs > self.failed_write_backs { Err(injected()) } else { Ok(Assurance::NothingLost) }
    }

    fn drop_cache(&self, _position: u64) {
        if let Ok(mut state) = self.state() {
            state.content(self.id).drop_cache();
        }
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        None
    }
}
