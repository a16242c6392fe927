//! The log as raft-rs reads it: in memory, and possibly ahead of the disk.

use raft::eraftpb::{self, ConfState, HardState, SnapshotMetadata};
use raft::{GetEntriesContext, RaftState, StorageError};

use crate::record::Entry;

#[derive(Default)]
pub(crate) struct Store {
    pub initial: (HardState, ConfState),
    /// The index and term of the entry before the first one held.
    pub base: (u64, u64),
    pub entries: Vec<Entry>,
    pub applied: u64,
}

impl Store {
    pub fn last(&self) -> u64 {
        self.base.0 + self.entries.len() as u64
    }

    pub fn term_at(&self, index: u64) -> Option<u64> {
        match index.checked_sub(self.base.0)? {
            0 => Some(self.base.1),
            distance => self.entries.get(distance as usize - 1).map(|entry| entry.term),
        }
    }

    pub fn after(&self, index: u64) -> &[Entry] {
        &self.entries[(index - self.base.0) as usize..]
    }

    pub fn append(&mut self, entry: Entry) {
        self.entries.truncate((entry.index - self.base.0 - 1) as usize);
        self.entries.push(entry);
    }

    pub fn forget_through(&mut self, index: u64) {
        if let Some(term) = self.term_at(index) {
            self.entries.drain(..(index - self.base.0) as usize);
            self.base = (index, term);
        }
    }
}

impl raft::Storage for Store {
    fn initial_state(&self) -> raft::Result<RaftState> {
        Ok(RaftState::new(self.initial.0.clone(), self.initial.1.clone()))
    }

    fn entries(
        &self,
        low: u64,
        high: u64,
        max_size: impl Into<Option<u64>>,
        _: GetEntriesContext,
    ) -> raft::Result<Vec<eraftpb::Entry>> {
        if low <= self.base.0 {
            return Err(StorageError::Compacted.into());
        }
        let max_size = max_size.into().unwrap_or(u64::MAX);
        let mut size = 0;
        let fitting = self.after(low - 1).iter().take((high - low) as usize).take_while(|entry| {
            size += entry.data.len() as u64;
            entry.index == low || size <= max_size
        });
        Ok(fitting.cloned().map(eraftpb::Entry::from).collect())
    }

    fn term(&self, index: u64) -> raft::Result<u64> {
        let missing = if index < self.base.0 { StorageError::Compacted } else { StorageError::Unavailable };
        self.term_at(index).ok_or(missing.into())
    }

    fn first_index(&self) -> raft::Result<u64> {
        Ok(self.base.0 + 1)
    }

    fn last_index(&self) -> raft::Result<u64> {
        Ok(self.last())
    }

    /// Only names the index. The content is taken from the machine as the message leaves, so it is never too old to
    /// list a member that has just joined, and no copy of it is kept.
    fn snapshot(&self, _: u64, _: u64) -> raft::Result<eraftpb::Snapshot> {
        let mut snapshot = eraftpb::Snapshot::default();
        let term = self.term(self.applied)?;
        snapshot.set_metadata(SnapshotMetadata { index: self.applied, term, ..SnapshotMetadata::default() });
        Ok(snapshot)
    }
}
