//! Bounds how many segment files are open.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use klamm_disk::File;
use parking_lot::Mutex;

/// Clones share one bound. A file that is being read or written stays open until that ends.
#[derive(Clone, Debug)]
pub struct FileCache {
    capacity: usize,
    /// Only opening a file takes this lock, so appends to different partitions never meet here.
    open: Arc<Mutex<VecDeque<Weak<Mutex<Slot>>>>>,
}

#[derive(Debug)]
pub(crate) enum Slot {
    Closed,
    Open {
        file: Arc<dyn File>,
        used: bool,
    },
    /// Its path may since have been given to another file.
    Gone,
}

impl FileCache {
    pub fn new(capacity: usize) -> FileCache {
        FileCache { capacity: capacity.max(1), open: Arc::default() }
    }

    /// Whether more files are in use than fit. Nobody who can wait should then ask for another.
    pub fn is_exhausted(&self) -> bool {
        let mut open = self.open.lock();
        shrink(&mut open, self.capacity);
        open.len() > self.capacity
    }

    /// Counts a slot that was just opened.
    pub(crate) fn admit(&self, slot: &Arc<Mutex<Slot>>) {
        let mut open = self.open.lock();
        shrink(&mut open, self.capacity - 1);
        open.push_back(Arc::downgrade(slot));
    }
}

/// Closes files that have not been used for a round. Letting go of one that is in use would free no descriptor.
fn shrink(open: &mut VecDeque<Weak<Mutex<Slot>>>, wanted: usize) {
    for _ in 0..2 * open.len() {
        if open.len() <= wanted {
            return;
        }
        let Some(oldest) = open.pop_front().and_then(|oldest| oldest.upgrade()) else { continue };
        let mut state = oldest.lock();
        match &mut *state {
            Slot::Open { file, used } if *used || Arc::strong_count(file) > 1 => {
                *used = false;
                open.push_back(Arc::downgrade(&oldest));
            }
            Slot::Open { .. } => *state = Slot::Closed,
            Slot::Closed | Slot::Gone => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use klamm_disk::{Disk, MemoryDisk};

    use super::*;

    #[test]
    fn files_that_readers_keep_open_count_until_they_let_go() {
        let (cache, disk) = (FileCache::new(2), MemoryDisk::new());
        let files = ["/a", "/b", "/c"].map(|name| disk.create(name.as_ref()).unwrap());
        let slots = files.clone().map(|file| Arc::new(Mutex::new(Slot::Open { file, used: false })));
        slots.iter().for_each(|slot| cache.admit(slot));
        assert!(cache.is_exhausted());
        drop(files);
        assert!(!cache.is_exhausted());
        assert_eq!(slots.iter().filter(|slot| matches!(*slot.lock(), Slot::Closed)).count(), 1);
    }
}
