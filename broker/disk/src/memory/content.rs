//! A file's bytes: as the process sees them, and as the device holds them.

use std::sync::Arc;

use super::Dice;

const SECTOR: usize = 512;

#[derive(Default)]
pub(super) struct Content {
    pub live: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<Change>,
    pub has_unreported_failure: bool,
    /// Each open file holds a clone.
    pub pin: Arc<()>,
}

enum Change {
    Write { position: usize, bytes: Vec<u8> },
    Resize(usize),
}

fn overwrite(target: &mut Vec<u8>, position: usize, bytes: &[u8]) {
    let end = position + bytes.len();
    target.resize(target.len().max(end), 0);
    target[position..end].copy_from_slice(bytes);
}

impl Change {
    fn apply(&self, target: &mut Vec<u8>) {
        match self {
            Change::Write { position, bytes } => overwrite(target, *position, bytes),
            Change::Resize(size) => target.resize(*size, 0),
        }
    }
}

impl Content {
    pub fn write(&mut self, position: usize, bytes: Vec<u8>) {
        if !bytes.is_empty() {
            self.change(Change::Write { position, bytes });
        }
    }

    pub fn resize(&mut self, size: usize) {
        self.change(Change::Resize(size));
    }

    fn change(&mut self, change: Change) {
        change.apply(&mut self.live);
        self.unsynced.push(change);
    }

    pub fn sync(&mut self) {
        for change in self.unsynced.drain(..) {
            change.apply(&mut self.durable);
        }
        self.durable.resize(self.live.len(), 0);
    }

    /// Like Linux after a failed fsync: the pages still read back, but no later fsync will write them.
    pub fn fail_sync(&mut self) {
        self.unsynced.retain(|change| matches!(change, Change::Resize(_)));
    }

    pub fn drop_cache(&mut self) {
        let size = self.live.len();
        self.live.clone_from(&self.durable);
        self.unsynced.iter().for_each(|change| change.apply(&mut self.live));
        self.live.resize(size, 0);
    }

    pub fn flip(&mut self, position: usize) {
        let unsynced = self.unsynced.iter_mut().filter_map(|change| match change {
            Change::Write { position, bytes } => Some((*position, bytes)),
            Change::Resize(_) => None,
        });
        for (start, copy) in unsynced.chain([(0, &mut self.live), (0, &mut self.durable)]) {
            if let Some(byte) = position.checked_sub(start).and_then(|index| copy.get_mut(index)) {
                *byte ^= 0xff;
            }
        }
    }

    pub fn lose_power(&mut self, dice: &mut Dice) {
        self.has_unreported_failure = false;
        let changes = std::mem::take(&mut self.unsynced);
        let fate = dice.below(4);
        let kept = match fate {
            0 => 0,
            1 => changes.len(),
            _ => dice.below(changes.len() + 1),
        };
        for change in &changes[..kept] {
            match change {
                Change::Write { position, bytes } if fate == 3 => self.keep_some_sectors(*position, bytes, dice),
                _ => change.apply(&mut self.durable),
            }
        }
        if let Some(Change::Write { position, bytes }) = changes.get(kept).filter(|_| fate >= 2) {
            overwrite(&mut self.durable, *position, &bytes[..dice.below(bytes.len())]);
        }
        self.live.clone_from(&self.durable);
    }

    fn keep_some_sectors(&mut self, mut position: usize, mut bytes: &[u8], dice: &mut Dice) {
        while !bytes.is_empty() {
            let (sector, rest) = bytes.split_at(bytes.len().min(SECTOR - position % SECTOR));
            if dice.below(4) > 0 {
                overwrite(&mut self.durable, position, sector);
            }
            (position, bytes) = (position + sector.len(), rest);
        }
    }
}
