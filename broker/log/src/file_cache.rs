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

    /// Counts a slot that was just opened, and closes one that has not been used for a round.
    pub(crate) fn admit(&self, slot: &Arc<Mutex<Slot>>) {
        let mut open = self.open.lock();
        let mut reprieves = open.len();
        while open.len() >= self.capacity {
            let Some(oldest) = open.pop_front().and_then(|oldest| oldest.upgrade()) else { continue };
            let mut state = oldest.lock();
            match &mut *state {
                Slot::Open { used, .. } if *used && reprieves > 0 => {
                    (*used, reprieves) = (false, reprieves - 1);
                    open.push_back(Arc::downgrade(&oldest));
                }
                Slot::Open { .. } => *state = Slot::Closed,
                Slot::Closed | Slot::Gone => {}
            }
        }
        open.push_back(Arc::downgrade(slot));
    }
}
