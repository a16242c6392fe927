//! The seam between the broker and its disks.
//!
//! Every call blocks. The server makes the slow ones (syncs, cold reads, deletions) away from its network threads.

mod memory;
// The kubectl plugin reads batches with `klamm-log`, and also builds on systems that lack these calls.
#[cfg(target_os = "linux")]
mod os;

use std::fmt::Debug;
use std::io::{self, IoSlice};
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use memory::{Counts, MemoryDisk};
#[cfg(target_os = "linux")]
pub use os::OsDisk;

pub trait Disk: Debug + Send + Sync + 'static {
    /// Opens an existing file to read and write.
    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>>;
    /// Creates a file, or empties one. Its name is durable only after `sync_dir` on its parent.
    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>>;
    fn create_dir_all(&self, path: &Path) -> io::Result<()>;
    /// A directory's entries, sorted by name.
    fn list(&self, path: &Path) -> io::Result<Vec<Entry>>;
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    fn remove_file(&self, path: &Path) -> io::Result<()>;
    fn remove_dir_all(&self, path: &Path) -> io::Result<()>;
    fn sync_dir(&self, path: &Path) -> io::Result<()>;
    /// Writes out everything on the file system that holds `path`. It may keep quiet about writes that failed earlier.
    fn sync_file_system(&self, path: &Path) -> io::Result<()>;
    fn space(&self, path: &Path) -> io::Result<Space>;
    /// Locks a file, creating it if need be, until the result drops. Fails with `WouldBlock` if it is taken.
    fn lock(&self, path: &Path) -> io::Result<Box<dyn Debug + Send + Sync>>;

    /// A whole file, or `None` if there is none.
    fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let file = match self.open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let mut content = vec![0; file.size()? as usize];
        file.read_at(&mut content, 0)?;
        Ok(Some(content))
    }

    /// Replaces a file durably: after a power loss it holds the old content or the new, never a mix.
    fn replace(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        let mut draft = path.as_os_str().to_owned();
        draft.push(".tmp");
        let draft = PathBuf::from(draft);
        let file = self.create(&draft)?;
        file.write_at(&mut [IoSlice::new(content)], 0)?;
        file.sync()?;
        self.rename(&draft, path)?;
        self.sync_dir(path.parent().unwrap_or(Path::new(".")))
    }

    /// Makes the name of a directory durable, and those of the directories above it.
    fn sync_parents(&self, path: &Path) -> io::Result<()> {
        const EIO: i32 = 5;
        let is_device_fault =
            |error: &io::Error| error.raw_os_error() == Some(EIO) || error.kind() == io::ErrorKind::Other;
        // One that refuses for another reason, such as a read-only root, cannot have been changed by this process.
        path.ancestors()
            .skip(1)
            .find_map(|parent| self.sync_dir(parent).err().filter(is_device_fault))
            .map_or(Ok(()), Err)
    }
}

/// An open file. It stays readable after its name is removed or replaced.
pub trait File: Debug + Send + Sync + 'static {
    fn size(&self) -> io::Result<u64>;
    /// Fills `buffer`, or fails with `UnexpectedEof`.
    fn read_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()>;
    /// Whether reading this range is expected not to wait for the device.
    fn is_cached(&self, position: u64, len: usize) -> bool;
    /// Brings a range into the cache, from where it can be sent without waiting. Fails as `read_at` does.
    fn preload(&self, position: u64, len: usize) -> io::Result<()> {
        read_and_discard(self, position, len)
    }
    /// Writes all of `parts`. After an error, any prefix of them may be in the file.
    fn write_at(&self, parts: &mut [IoSlice<'_>], position: u64) -> io::Result<()>;
    fn set_size(&self, size: u64) -> io::Result<()>;
    /// Makes the content and size durable. After an error, what was unsynced may be lost for good. A write that failed
    /// in the background is reported only if the file has been open ever since.
    fn sync(&self) -> io::Result<()>;
    /// Makes everything durable on this file's file system: much cheaper than syncing thousands of files.
    fn sync_file_system(&self) -> io::Result<Assurance>;
    /// Makes later reads from `position` on show what the device holds. After a failed sync, the cache can hold more.
    fn drop_cache(&self, position: u64);
    /// The descriptor, where the kernel can send the file to a socket itself.
    fn descriptor(&self) -> Option<BorrowedFd<'_>>;
}

fn read_and_discard(file: &(impl File + ?Sized), position: u64, len: usize) -> io::Result<()> {
    const PIECE: usize = 256 << 10;
    let mut scratch = vec![0; PIECE.min(len)];
    (0..len).step_by(PIECE).try_for_each(|at| file.read_at(&mut scratch[..PIECE.min(len - at)], position + at as u64))
}

/// What it proves that [`File::sync_file_system`] has succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assurance {
    /// No write on the file system has failed since that file was opened.
    NothingLost,
    /// Only a sync of each file can tell.
    AskEachFile,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub is_dir: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Space {
    pub total: u64,
    pub free: u64,
}
