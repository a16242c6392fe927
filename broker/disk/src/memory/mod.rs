//! A disk for tests and the simulator. It promises no more than POSIX does, and fails on demand.

mod content;
mod file;
mod names;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Debug};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use self::content::Content;
use self::file::MemoryFile;
use self::names::{Names, Node, ROOT};
use crate::{Disk, Entry, File, Space};

/// Clones share one disk.
#[derive(Clone, Default)]
pub struct MemoryDisk(Arc<Mutex<State>>);

/// What a disk has been asked to do, for tests of how much work something takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub writes: u64,
    pub syncs: u64,
    pub bytes_read: u64,
    pub open_files: u64,
}

#[derive(Default)]
struct State {
    names: Names,
    files: BTreeMap<u64, Content>,
    last_id: u64,
    locks: BTreeSet<u64>,
    /// Rises when the process ends, so that its handles and locks end with it.
    life: u64,
    capacity: Option<u64>,
    failing: Vec<PathBuf>,
    changes_left: Option<u64>,
    failed_write_backs: u64,
    is_syncfs_silent: bool,
    counts: Counts,
}

/// SplitMix64. With no state it always shows 0, which keeps nothing.
struct Dice(Option<u64>);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        let Some(state) = &mut self.0 else { return 0 };
        *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }
}

fn injected() -> io::Error {
    io::Error::other("injected I/O failure")
}

impl State {
    fn check(&self, path: &Path) -> io::Result<()> {
        if self.failing.iter().any(|prefix| path.starts_with(prefix)) { Err(injected()) } else { Ok(()) }
    }

    fn check_change(&mut self, path: &Path) -> io::Result<()> {
        if let Some(left) = &mut self.changes_left {
            *left = left.checked_sub(1).ok_or_else(injected)?;
        }
        self.check(path)
    }

    fn used(&self) -> u64 {
        self.names.files_under(Node::Dir(ROOT)).iter().map(|file| self.files[file].live.len() as u64).sum()
    }

    fn content(&mut self, file: u64) -> &mut Content {
        self.files.entry(file).or_default()
    }

    fn find_or_create(&mut self, path: &Path) -> io::Result<u64> {
        let name = self.names.name(path)?;
        if self.names.get(&name).is_none() {
            self.last_id += 1;
            self.files.insert(self.last_id, Content::default());
            self.names.edit(vec![(name, Some(Node::File(self.last_id)))]);
        }
        self.names.file(path)
    }

    fn sync_all(&mut self, path: &Path) -> io::Result<()> {
        self.check_change(path)?;
        if self.failing.iter().any(|failing| failing.starts_with(path)) {
            return Err(injected());
        }
        self.counts.syncs += 1;
        self.names.sync(|_| true);
        self.files.values_mut().for_each(Content::sync);
        Ok(())
    }

    fn end_process(&mut self) {
        self.life += 1;
        self.locks.clear();
        self.changes_left = None;
    }
}

impl MemoryDisk {
    pub fn new() -> MemoryDisk {
        MemoryDisk::default()
    }

    /// `kill -9`: locks are released and open files stop working, but unsynced bytes and names stay.
    pub fn end_process(&self) {
        self.0.lock().end_process();
    }

    /// Ends the process, and keeps, drops or tears each thing that was not synced.
    pub fn lose_power(&self, seed: u64) {
        self.lose(Dice(Some(seed)));
    }

    /// The power loss that drops everything that was not synced.
    pub fn lose_all_unsynced(&self) {
        self.lose(Dice(None));
    }

    fn lose(&self, mut dice: Dice) {
        let mut state = self.0.lock();
        state.end_process();
        state.names.lose_power(&mut dice);
        let named: BTreeSet<u64> = state.names.files_under(Node::Dir(ROOT)).into_iter().collect();
        state.files.retain(|file, _| named.contains(file));
        state.files.values_mut().for_each(|content| content.lose_power(&mut dice));
    }

    /// Ends the process and leaves a new, empty disk of the same capacity.
    pub fn wipe(&self) {
        let mut state = self.0.lock();
        *state = State { life: state.life + 1, capacity: state.capacity, counts: state.counts, ..State::default() };
    }

    /// Writes that would take the files past `bytes` in all store what fits, then fail with `StorageFull`.
    pub fn set_capacity(&self, bytes: Option<u64>) {
        self.0.lock().capacity = bytes;
    }

    pub fn used(&self) -> u64 {
        self.0.lock().used()
    }

    /// Fails every operation at or under `path` until `heal`.
    pub fn fail_under(&self, path: impl Into<PathBuf>) {
        self.0.lock().failing.push(path.into());
    }

    /// Lets `changes` more writes, syncs and name changes through, and fails the rest until the process ends.
    /// This places a crash in the middle of a sequence.
    pub fn fail_after(&self, changes: u64) {
        self.0.lock().changes_left = Some(changes);
    }

    pub fn heal(&self) {
        let mut state = self.0.lock();
        state.failing.clear();
        state.changes_left = None;
    }

    /// The kernel tries to write a file's changes in the background, and fails. It tells the file's next sync.
    pub fn fail_write_back(&self, path: &Path) -> io::Result<()> {
        let mut state = self.0.lock();
        let file = state.names.file(path)?;
        state.failed_write_backs += 1;
        let content = state.content(file);
        content.fail_sync();
        content.has_unreported_failure = true;
        Ok(())
    }

    /// Memory runs short: the kernel writes out the files that nobody has open, and forgets all about them.
    pub fn forget_closed_files(&self) {
        for content in self.0.lock().files.values_mut().filter(|content| Arc::strong_count(&content.pin) == 1) {
            content.sync();
            content.drop_cache();
            content.has_unreported_failure = false;
        }
    }

    /// As before Linux 5.8, a sync of the file system reports no failed write.
    pub fn silence_syncfs(&self) {
        self.0.lock().is_syncfs_silent = true;
    }

    /// Silently inverts one stored byte.
    pub fn flip_byte(&self, path: &Path, position: u64) -> io::Result<()> {
        let mut state = self.0.lock();
        let file = state.names.file(path)?;
        let content = state.content(file);
        if position >= content.live.len() as u64 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        content.flip(position as usize);
        Ok(())
    }

    pub fn counts(&self) -> Counts {
        self.0.lock().counts
    }

    fn to_read(&self, path: &Path) -> io::Result<MutexGuard<'_, State>> {
        let state = self.0.lock();
        state.check(path).map(|()| state)
    }

    fn to_change(&self, path: &Path) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.0.lock();
        state.check_change(path).map(|()| state)
    }
}

impl Debug for MemoryDisk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("MemoryDisk")
    }
}

impl Disk for MemoryDisk {
    fn open(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        let mut state = self.to_read(path)?;
        let file = state.names.file(path)?;
        Ok(MemoryFile::open(self, &mut state, file, path))
    }

    fn create(&self, path: &Path) -> io::Result<Arc<dyn File>> {
        let mut state = self.to_change(path)?;
        let file = state.find_or_create(path)?;
        state.content(file).resize(0);
        Ok(MemoryFile::open(self, &mut state, file, path))
    }

    fn create_dir_all(&self, path: &Path) -> io::Result<()> {
        let mut state = self.to_change(path)?;
        let mut dir = ROOT;
        for part in names::parts(path) {
            let name = (dir, part);
            dir = match state.names.get(&name) {
                Some(Node::Dir(child)) => child,
                Some(Node::File(_)) => return Err(io::ErrorKind::AlreadyExists.into()),
                None => {
                    state.last_id += 1;
                    let child = state.last_id;
                    state.names.edit(vec![(name, Some(Node::Dir(child)))]);
                    child
                }
            };
        }
        Ok(())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<Entry>> {
        let state = self.to_read(path)?;
        let children = state.names.children(state.names.dir(path)?);
        Ok(children.map(|(name, node)| Entry { name: name.to_owned(), is_dir: matches!(node, Node::Dir(_)) }).collect())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut state = self.to_change(from)?;
        state.check(to)?;
        let names = &mut state.names;
        let (node, from, to) = (names.find(from)?, names.name(from)?, names.name(to)?);
        match (node, names.get(&to)) {
            (Node::File(_), Some(Node::Dir(_))) => return Err(io::ErrorKind::IsADirectory.into()),
            (Node::Dir(_), Some(Node::File(_))) => return Err(io::ErrorKind::NotADirectory.into()),
            (_, Some(Node::Dir(dir))) if names.children(dir).next().is_some() => {
                return Err(io::ErrorKind::DirectoryNotEmpty.into());
            }
            _ => names.edit(vec![(from, None), (to, Some(node))]),
        }
        Ok(())
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        let names = &mut self.to_change(path)?.names;
        names.file(path)?;
        names.edit(vec![(names.name(path)?, None)]);
        Ok(())
    }

    fn remove_dir_all(&self, path: &Path) -> io::Result<()> {
        let names = &mut self.to_change(path)?.names;
        names.dir(path)?;
        names.edit(vec![(names.name(path)?, None)]);
        Ok(())
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        let mut state = self.to_change(path)?;
        let synced = state.names.dir(path)?;
        state.counts.syncs += 1;
        state.names.sync(|dir| dir == synced);
        Ok(())
    }

    fn sync_file_system(&self, path: &Path) -> io::Result<()> {
        self.0.lock().sync_all(path)
    }

    fn space(&self, path: &Path) -> io::Result<Space> {
        let state = self.to_read(path)?;
        let total = state.capacity.unwrap_or(1 << 40);
        Ok(Space { total, free: total.saturating_sub(state.used()) })
    }

    fn lock(&self, path: &Path) -> io::Result<Box<dyn Debug + Send + Sync>> {
        let mut state = self.to_read(path)?;
        let id = state.find_or_create(path)?;
        if !state.locks.insert(id) {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        Ok(Box::new(MemoryLock { disk: self.clone(), id, life: state.life }))
    }
}

#[derive(Debug)]
struct MemoryLock {
    disk: MemoryDisk,
    id: u64,
    life: u64,
}

impl Drop for MemoryLock {
    fn drop(&mut self) {
        let mut state = self.disk.0.lock();
        if state.life == self.life {
            state.locks.remove(&self.id);
        }
    }
}
