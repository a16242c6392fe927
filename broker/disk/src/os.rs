//! The operating system's file system.

use std::fmt::Debug;
use std::fs;
use std::io::{self, IoSlice};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustix::io::Errno;

use crate::{Disk, Entry, File, Space, read_and_discard};

const PAGE: u64 = 4096;

static NOWHERE: LazyLock<Option<fs::File>> = LazyLock::new(|| fs::File::options().write(true).open("/dev/null").ok());

#[derive(Clone, Copy, Debug, Default)]
pub struct OsDisk;

#[derive(Debug)]
struct OsFile(fs::File);

fn read_write() -> fs::OpenOptions {
    let mut options = fs::OpenOptions::new();
    options.read(true).write(true);
    options
}

/// The kernel would update the inode for every read that follows a write, which at a log's end is every read.
fn without_access_times(file: fs::File) -> Arc<dyn File> {
    // Only a file's owner may ask for this.
    let _ = rustix::fs::fcntl_setfl(&file, rustix::fs::OFlags::NOATIME);
    Arc::new(OsFile(file))
}

impl Disk for OsDisk {
    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        read_write().open(path).map(without_access_times)
    }

    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        read_write().create(true).truncate(true).open(path).map(without_access_times)
    }

    fn create_dir_all(&self, path: &Path) -> io::Result<()> {
        fs::create_dir_all(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let kind = entry.file_type()?;
            let is_dir = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            entries.push(Entry { name: entry.file_name().to_string_lossy().into_owned(), is_dir });
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn remove_dir_all(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir_all(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        // The parent of a one-part relative path is the empty path.
        fs::File::open(if path.as_os_str().is_empty() { Path::new(".") } else { path })?.sync_all()
    }

    fn sync_file_system(&self, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::syncfs(fs::File::open(path)?)?)
    }

    fn space(&self, path: &Path) -> io::Result<Space> {
        let stats = rustix::fs::statvfs(path)?;
        Ok(Space { total: stats.f_blocks * stats.f_frsize, free: stats.f_bavail * stats.f_frsize })
    }

    fn lock(&self, path: &Path) -> io::Result<Box<dyn Debug + Send + Sync>> {
        let file = read_write().create(true).truncate(false).open(path)?;
        file.try_lock()?;
        Ok(Box::new(file))
    }

    /// Asks for no write access, which a mounted Secret does not give.
    fn read(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some),
        }
    }
}

impl OsFile {
    fn holds_page_at(&self, position: u64) -> bool {
        const TMPFS: rustix::fs::FsWord = 0x0102_1994;
        let flags = rustix::io::ReadWriteFlags::NOWAIT;
        match rustix::io::preadv2(&self.0, &mut [io::IoSliceMut::new(&mut [0])], position, flags) {
            Ok(_) => true,
            // A file system that cannot tell is taken to be slow, unless it has no device at all.
            Err(Errno::OPNOTSUPP) => rustix::fs::fstatfs(&self.0).is_ok_and(|stats| stats.f_type == TMPFS),
            Err(_) => false,
        }
    }
}

impl File for OsFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    fn read_at(&self, buffer: &mut [u8], position: u64) -> io::Result<()> {
        self.0.read_exact_at(buffer, position)
    }

    /// Probes both ends. Logs are written, read ahead and evicted in order, so the middle seldom differs.
    fn is_cached(&self, position: u64, len: usize) -> bool {
        let last = position + len.saturating_sub(1) as u64;
        self.holds_page_at(last) && (position / PAGE == last / PAGE || self.holds_page_at(position))
    }

    /// Sending the range to `/dev/null` waits for its pages, and copies none of them.
    fn preload(&self, mut position: u64, len: usize) -> io::Result<()> {
        let end = position + len as u64;
        while position < end {
            let left = (end - position) as usize;
            let sent = NOWHERE.as_ref().map(|sink| rustix::fs::sendfile(sink, &self.0, Some(&mut position), left));
            if !matches!(sent, Some(Ok(1..))) {
                // Only a plain read tells the file's own faults from a system that does not allow this.
                return read_and_discard(self, position, left);
            }
        }
        Ok(())
    }

    fn write_at(&self, mut parts: &mut [IoSlice<'_>], mut position: u64) -> io::Result<()> {
        IoSlice::advance_slices(&mut parts, 0);
        while !parts.is_empty() {
            match rustix::io::pwritev(&self.0, parts, position) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => {
                    position += written as u64;
                    IoSlice::advance_slices(&mut parts, written);
                }
                Err(Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        self.0.set_len(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.0.sync_data()
    }

    fn drop_cache(&self, position: u64) {
        // Only advice: a file system that refuses it has no cache apart from its device.
        let _ = rustix::fs::fadvise(&self.0, position - position % PAGE, None, rustix::fs::Advice::DontNeed);
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.0.as_fd())
    }
}
