//! A process's view of its machine's disks. It ends with the process, which may be between any two changes.

use std::fmt::Debug;
use std::io::{self, IoSlice};
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use klamm_disk::{Assurance, Disk, Entry, File, MemoryDisk, Space};
use parking_lot::Mutex;

use super::Fate;

/// Once it is over, nothing that the process does reaches a disk or the network.
#[derive(Debug, Default)]
pub struct Life {
    is_over: AtomicBool,
    /// How it ends, and after how many more changes to its disks.
    doom: Mutex<Option<(Fate, u64)>>,
    /// Syncs of files under this path fail. What they should have written still reads back from the cache.
    pub failing_syncs: Mutex<Option<PathBuf>>,
}

impl Life {
    pub fn is_over(&self) -> bool {
        self.is_over.load(Relaxed)
    }

    pub fn end(&self, fate: Fate) {
        if !self.is_over.swap(true, Relaxed) {
            *self.doom.lock() = Some((fate, 0));
        }
    }

    pub fn end_after(&self, changes: u64, fate: Fate) {
        if !self.is_over() {
            *self.doom.lock() = Some((fate, changes));
        }
    }

    pub(super) fn fate(&self) -> Fate {
        self.doom.lock().map_or(Fate::Killed, |(fate, _)| fate)
    }

    fn reading(&self) -> io::Result<()> {
        if self.is_over() { Err(io::Error::other("the process has ended")) } else { Ok(()) }
    }

    fn changing(&self) -> io::Result<()> {
        match &mut *self.doom.lock() {
            Some((_, 0)) => self.is_over.store(true, Relaxed),
            Some((_, left)) => *left -= 1,
            None => {}
        }
        self.reading()
    }
}

pub fn mount_point(disk: usize) -> PathBuf {
    format!("/{disk}").into()
}

#[derive(Debug)]
pub(super) struct Mounts {
    pub disks: Vec<MemoryDisk>,
    pub life: Arc<Life>,
}

impl Mounts {
    fn holding(&self, path: &Path) -> &MemoryDisk {
        let digit = path.as_os_str().as_encoded_bytes().get(1);
        &self.disks[digit.map_or(0, |digit| usize::from(digit - b'0'))]
    }

    fn to_read(&self, path: &Path) -> io::Result<&MemoryDisk> {
        self.life.reading().map(|()| self.holding(path))
    }

    fn to_change(&self, path: &Path) -> io::Result<&MemoryDisk> {
        self.life.changing().map(|()| self.holding(path))
    }

    fn opened(&self, path: &Path, file: Arc<dyn File>) -> Arc<dyn File> {
        Arc::new(Opened { file, path: path.into(), disk: self.holding(path).clone(), life: self.life.clone() })
    }
}

impl Disk for Mounts {
    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(self.opened(path, self.to_read(path)?.open(path)?))
    }

    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        Ok(self.opened(path, self.to_change(path)?.create(path)?))
    }

    fn create_dir_all(&self, path: &Path) -> io::Result<()> {
        self.to_change(path)?.create_dir_all(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<Entry>> {
        self.to_read(path)?.list(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.to_change(from)?.rename(from, to)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.to_change(path)?.remove_file(path)
    }

    fn remove_dir_all(&self, path: &Path) -> io::Result<()> {
        self.to_change(path)?.remove_dir_all(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.life.changing()?;
        match path.parent() {
            Some(_) => self.holding(path).sync_dir(path),
            None => self.disks.iter().try_for_each(|disk| disk.sync_dir(path)),
        }
    }

    fn sync_file_system(&self, path: &Path) -> io::Result<()> {
        self.to_change(path)?.sync_file_system(path)
    }

    fn space(&self, path: &Path) -> io::Result<Space> {
        self.to_read(path)?.space(path)
    }

    fn lock(&self, path: &Path) -> io::Result<Box<dyn Debug + Send + Sync>> {
        self.to_read(path)?.lock(path)
    }
}

#[derive(Debug)]
struct Opened {
    file: Arc<dyn File>,
    path: PathBuf,
    disk: MemoryDisk,
    life: Arc<Life>,
}

impl File for Opened {
    fn size(&self) -> io::Result<u64> {
        self.file.size()
    }

    fn read_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        self.file.read_at(buffer, position)
    }

    /// Half of all reads are cold, and so wait for a blocking job.
    fn is_cached(&self, _position: u64, len: usize) -> bool {
        len.is_multiple_of(2)
    }

    fn write_at(&self, parts: &mut [IoSlice<'_>], position: u64) -> io::Result<()> {
        self.life.changing()?;
        self.file.write_at(parts, position)
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        self.life.changing()?;
        self.file.set_size(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.life.changing()?;
        if self.life.failing_syncs.lock().as_ref().is_some_and(|failing| self.path.starts_with(failing)) {
            self.disk.fail_under(&self.path);
            return self.file.sync().inspect_err(|_| self.disk.heal());
        }
        self.file.sync()
    }

    fn sync_file_system(&self) -> io::Result<Assurance> {
        self.life.changing()?;
        self.file.sync_file_system()
    }

    fn drop_cache(&self, position: u64) {
        self.file.drop_cache(position);
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        None
    }
}
