//! The operating system's file system.

use std::fmt::Debug;
use std::fs;
use std::io::{self, IoSlice};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustix::io::Errno;

use crate::{Assurance, Disk, Entry, File, Space, read_and_discard};

const PAGE: u64 = 4096;
/// The page cache holds a file in aligned pieces of up to this size.
const LARGEST_FOLIO: u64 = 2 << 20;

/// The low 32 bits of `statfs`' type.
const TMPFS: u32 = 0x0102_1994;
const EXT4: u32 = 0xef53;
const XFS: u32 = 0x5846_5342;
const BTRFS: u32 = 0x9123_683e;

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

/// Linux has kept a record of failed writes for each file system since 5.8. An overlay or a FUSE mount does not see it.
fn assurance_of(kernel_release: &str, file_system: Option<u32>) -> Assurance {
    let version = kernel_release.split(|it: char| !it.is_ascii_digit()).map_while(|part| part.parse::<u32>().ok());
    let keeps_record = version.ge([5, 8]) && matches!(file_system, Some(TMPFS | EXT4 | XFS | BTRFS));
    if keeps_record { Assurance::NothingLost } else { Assurance::AskEachFile }
}

impl OsFile {
    fn file_system(&self) -> Option<u32> {
        rustix::fs::fstatfs(&self.0).ok().map(|stats| stats.f_type as u32)
    }

    fn holds_page_at(&self, position: u64) -> bool {
        let flags = rustix::io::ReadWriteFlags::NOWAIT;
        match rustix::io::preadv2(&self.0, &mut [io::IoSliceMut::new(&mut [0])], position, flags) {
            Ok(_) => true,
            // A file system that cannot tell is taken to be slow, unless it has no device at all.
            Err(Errno::OPNOTSUPP) => self.file_system() == Some(TMPFS),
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

    /// Each descriptor hears of every failure since it was opened, even of one that another process has been told of.
    fn sync_file_system(&self) -> io::Result<Assurance> {
        rustix::fs::syncfs(&self.0)?;
        Ok(assurance_of(&fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default(), self.file_system()))
    }

    fn drop_cache(&self, position: u64) {
        // The kernel keeps a folio that begins before the range.
        let start = position - position % LARGEST_FOLIO;
        // Only advice: a file system that refuses it has no cache apart from its device.
        let _ = rustix::fs::fadvise(&self.0, start, None, rustix::fs::Advice::DontNeed);
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.0.as_fd())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn syncfs_is_trusted_only_where_it_reports_failures() {
        const OVERLAY: u32 = 0x794c_7630;
        for release in ["5.8.0\n", "5.15.0-91-generic", "6.1-rc1", "10.0.0"] {
            assert_eq!(assurance_of(release, Some(EXT4)), Assurance::NothingLost);
            assert_eq!([Some(OVERLAY), None].map(|kind| assurance_of(release, kind)), [Assurance::AskEachFile; 2]);
        }
        for release in ["5.7.19", "4.18.0-553.el8", ""] {
            assert_eq!(assurance_of(release, Some(XFS)), Assurance::AskEachFile);
        }
    }
}
