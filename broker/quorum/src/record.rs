//! Entries, snapshots and votes as they are stored and sent.

use bytes::Bytes;
use prost::Message;
use raft::eraftpb::{self, EntryType};

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Entry {
    #[prost(uint64, tag = "1")]
    pub index: u64,
    #[prost(uint64, tag = "2")]
    pub term: u64,
    /// Whether `data` is the whole next membership, and not the machine's.
    #[prost(bool, tag = "3")]
    pub is_membership: bool,
    /// Empty in the entry that opens a term.
    #[prost(bytes = "bytes", tag = "4")]
    pub data: Bytes,
}

// A membership travels in raft-rs' `context`, which it leaves alone: nothing from outside reaches its protobuf decoder.
impl From<&eraftpb::Entry> for Entry {
    fn from(entry: &eraftpb::Entry) -> Entry {
        let is_membership = entry.entry_type != EntryType::EntryNormal;
        let data = if is_membership { &entry.context } else { &entry.data };
        Entry { index: entry.index, term: entry.term, is_membership, data: data.clone() }
    }
}

impl From<Entry> for eraftpb::Entry {
    fn from(Entry { index, term, is_membership, data }: Entry) -> eraftpb::Entry {
        let blank = eraftpb::Entry { index, term, ..eraftpb::Entry::default() };
        if is_membership {
            eraftpb::Entry { entry_type: EntryType::EntryConfChange, context: data, ..blank }
        } else {
            eraftpb::Entry { data, ..blank }
        }
    }
}

/// The effect of all entries up to `index`.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Snapshot {
    #[prost(uint64, tag = "1")]
    pub index: u64,
    #[prost(uint64, tag = "2")]
    pub term: u64,
    #[prost(bytes = "bytes", tag = "3")]
    pub membership: Bytes,
    #[prost(bytes = "bytes", tag = "4")]
    pub machine: Bytes,
}

/// One atomic change to a stored log.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Record {
    /// Replaces everything before it.
    #[prost(message, optional, tag = "1")]
    pub snapshot: Option<Snapshot>,
    /// These replace the log from the first one's index on.
    #[prost(message, repeated, tag = "2")]
    pub entries: Vec<Entry>,
    #[prost(uint64, tag = "3")]
    pub term: u64,
    #[prost(fixed64, tag = "4")]
    pub vote: u64,
    #[prost(uint64, tag = "5")]
    pub commit: u64,
    /// The leader of `term`, or zero. Only inspection reads it.
    #[prost(fixed64, tag = "6")]
    pub leader: u64,
}

impl Record {
    fn base_index(&self) -> u64 {
        self.snapshot.as_ref().map_or(0, |snapshot| snapshot.index)
    }

    pub fn last_index(&self) -> u64 {
        self.base_index() + self.entries.len() as u64
    }

    /// Folds a later record into this one. Returns whether it fitted.
    pub fn absorb(&mut self, later: Record) -> bool {
        if later.snapshot.is_some() {
            self.snapshot = later.snapshot;
            self.entries.clear();
        }
        for entry in later.entries {
            if self.snapshot.is_none() || entry.index <= self.base_index() || entry.index > self.last_index() + 1 {
                return false;
            }
            self.entries.truncate((entry.index - self.base_index() - 1) as usize);
            self.entries.push(entry);
        }
        if later.leader != 0 || later.term != self.term {
            self.leader = later.leader;
        }
        (self.term, self.vote, self.commit) = (later.term, later.vote, later.commit);
        (self.base_index()..=self.last_index()).contains(&self.commit)
    }
}
