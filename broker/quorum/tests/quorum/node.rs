//! One simulated node: its disk, and the process on it.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use bytes::{Buf, BufMut, Bytes};
use klamm_disk::MemoryDisk;
use klamm_quorum::{Fault, Hello, LogFile, Machine, Malformed, Quorum, Settings, StorageError, Stored, Write};
use klamm_types::{DirId, NodeId};

pub const DIR: &str = "/data/quorum";

/// Keeps every value with the index of its entry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub values: Vec<(u64, u64)>,
    /// How many of them came from entries, and not from a snapshot.
    pub replayed: usize,
}

impl Ledger {
    pub fn holds(&self, value: u64) -> bool {
        self.values.iter().any(|(_, held)| *held == value)
    }
}

impl Machine for Ledger {
    fn apply(&mut self, index: u64, mut data: Bytes) -> Result<(), Malformed> {
        self.values.push((index, data.get_u64()));
        self.replayed += 1;
        Ok(())
    }

    fn restore(&mut self, _: u64, mut snapshot: Bytes) -> Result<(), Malformed> {
        let values = (0..snapshot.len() / 16).map(|_| (snapshot.get_u64(), snapshot.get_u64()));
        *self = Ledger { values: values.collect(), replayed: 0 };
        Ok(())
    }

    fn snapshot(&self) -> Bytes {
        let mut bytes = Vec::new();
        self.values.iter().flat_map(|&(index, value)| [index, value]).for_each(|word| bytes.put_u64(word));
        bytes.into()
    }
}

pub struct Node {
    pub id: NodeId,
    pub dir: DirId,
    pub disk: Arc<MemoryDisk>,
    pub settings: Settings,
    pub process: Option<Process>,
    /// Why the last process stopped by itself.
    pub fault: Option<Fault>,
    /// No write ends while this is set.
    pub is_disk_stuck: bool,
}

pub struct Process {
    pub quorum: Quorum,
    pub ledger: Ledger,
    pub log: LogFile,
    /// The write under way, and when it ends.
    pub write: Option<(Write, Instant)>,
    /// What each linked peer has sent and this node has not read yet, with the times of arrival.
    pub inbox: BTreeMap<usize, Vec<(Instant, Mail)>>,
    pub confirmed: Vec<u64>,
    pub has_news: bool,
}

pub enum Mail {
    Hello(Hello),
    Raft(klamm_quorum::RaftId, Bytes),
}

impl Node {
    pub fn open_log(&self, random: u64) -> Result<(LogFile, Stored), StorageError> {
        LogFile::open(self.disk.clone(), Path::new(DIR), self.id, self.dir, random)
    }

    pub fn start(&mut self, random: u64, now: Instant) {
        let (log, stored) = self.open_log(random).unwrap();
        let mut ledger = Ledger::default();
        self.settings.random.0 = random.into();
        match Quorum::new(self.settings.clone(), stored, &mut ledger, now) {
            Ok(quorum) => {
                let (inbox, confirmed) = Default::default();
                self.process = Some(Process { quorum, ledger, log, write: None, inbox, confirmed, has_news: true });
                self.fault = None;
            }
            Err(fault) => self.fault = Some(fault),
        }
    }
}
