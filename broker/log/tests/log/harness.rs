//! A log on a disk in memory, and batches encoded without the crate's help.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::{BufMut, Bytes};
use klamm_disk::{Disk, MemoryDisk};
use klamm_log::{Appended, Batch, DirError, FileCache, Log, LogConfig, LogDir, LogError, Read, Record, Rejected};
use klamm_log::{Slice, StoredPartition};
use klamm_types::{BrokerEpoch, DirId, LeaderEpoch, NodeId, Offset, PartitionId, Timestamp, TopicId, Uuid};

pub const NOW: Timestamp = Timestamp(1_000_000_000);
pub const END: Offset = Offset(i64::MAX);
pub const DAY: i64 = 86_400_000;

pub fn after(millis: i64) -> Timestamp {
    Timestamp(NOW.0 + millis)
}

pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((self.0 ^ (self.0 >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33) as usize % bound
    }

    pub fn between(&mut self, low: Offset, high: Offset) -> Offset {
        low + self.below((high - low) as usize + 1) as i64
    }
}

/// What a client sends.
#[derive(Clone, Default)]
pub struct Sent {
    pub attributes: i16,
    pub producer: Option<(i64, i16, i32)>,
    pub count: i32,
    pub body: Vec<u8>,
}

fn varint(out: &mut Vec<u8>, value: i64) {
    let mut rest = if value < 0 { -2 * value - 1 } else { 2 * value };
    while rest > 127 {
        out.push((rest % 128 + 128) as u8);
        rest /= 128;
    }
    out.push(rest as u8);
}

impl Sent {
    pub fn of(key: &str, value: &str) -> Sent {
        Sent::default().record(Some(key), Some(value), 0)
    }

    /// Adds a record with one header, created `delta` after `NOW`.
    pub fn record(mut self, key: Option<&str>, value: Option<&str>, delta: i64) -> Sent {
        let mut record = vec![0];
        varint(&mut record, delta);
        varint(&mut record, self.count.into());
        for field in [key, value] {
            varint(&mut record, field.map_or(-1, |text| text.len() as i64));
            record.extend_from_slice(field.unwrap_or("").as_bytes());
        }
        record.extend([2, 2, b'h', 1]);
        varint(&mut self.body, record.len() as i64);
        self.body.append(&mut record);
        self.count += 1;
        self
    }

    pub fn by(self, id: i64, epoch: i16, sequence: i32) -> Sent {
        Sent { producer: Some((id, epoch, sequence)), ..self }
    }

    /// Leaves the greatest timestamp out, as some clients do.
    pub fn bytes(&self) -> Bytes {
        let (id, epoch, sequence) = self.producer.unwrap_or((-1, -1, -1));
        let mut out = vec![0; 8];
        out.put_i32(49 + self.body.len() as i32);
        out.put_i32(-1);
        out.extend([2, 0, 0, 0, 0]);
        out.put_i16(self.attributes);
        out.put_i32((self.count - 1).max(0));
        out.put_i64(NOW.0);
        out.put_i64(-1);
        out.put_i64(id);
        out.put_i16(epoch);
        out.put_i32(sequence);
        out.put_i32(self.count);
        out.extend_from_slice(&self.body);
        with_checksum(out)
    }

    pub fn batch(&self) -> Batch {
        Batch::from_producer(self.bytes(), &LogConfig { timestamp_after_max: None, ..LogConfig::default() }, NOW)
            .unwrap()
    }
}

pub fn with_checksum(mut batch: Vec<u8>) -> Bytes {
    let crc = crc32c::crc32c(&batch[21..]);
    batch[17..21].copy_from_slice(&crc.to_be_bytes());
    batch.into()
}

pub fn stored(batch: &Batch) -> Bytes {
    [batch.parts().0, batch.parts().1].concat().into()
}

pub fn partition(index: i32) -> StoredPartition {
    StoredPartition { topic: "demo".into(), id: PartitionId { topic: TopicId(Uuid(7)), index } }
}

pub fn open_dir(disk: &MemoryDisk) -> Result<LogDir, DirError> {
    LogDir::open(Arc::new(disk.clone()), FileCache::new(4), "/data", NodeId(1), DirId(Uuid(1)))
}

pub fn segments_of(bytes: u64) -> LogConfig {
    LogConfig { segment_bytes: bytes, ..LogConfig::default() }
}

pub struct Node {
    pub disk: MemoryDisk,
    pub dir: LogDir,
    pub log: Log,
    pub config: Arc<LogConfig>,
}

impl Node {
    pub fn new(config: LogConfig) -> Node {
        Node::start(MemoryDisk::new(), Arc::new(config)).unwrap()
    }

    pub fn start(disk: MemoryDisk, config: Arc<LogConfig>) -> Result<Node, DirError> {
        let dir = open_dir(&disk)?;
        let log = match dir.partitions().first() {
            Some(found) => dir.open_log(found, config.clone(), NOW)?,
            None => dir.create_log(&partition(0), config.clone())?,
        };
        Ok(Node { disk, dir, log, config })
    }

    pub fn kill_and_restart(&mut self) {
        self.disk.end_process();
        *self = Node::start(self.disk.clone(), self.config.clone()).unwrap();
    }

    pub fn shut_down(&mut self) {
        self.dir.shut_down(self.log.final_flush(), Some(BrokerEpoch(5))).unwrap();
    }

    pub fn append_in(&mut self, epoch: i32, sent: &Sent) -> Result<Appended, Rejected> {
        self.log.append_as_leader(&mut [sent.batch()], LeaderEpoch(epoch), NOW).unwrap().remove(0)
    }

    pub fn append(&mut self, sent: &Sent) -> Result<Appended, Rejected> {
        self.append_in(self.log.last_epoch().map_or(0, |epoch| epoch.0), sent)
    }

    /// Appends batches of one record each, created a millisecond apart.
    pub fn fill(&mut self, batches: i64, value_bytes: usize) {
        let (value, first) = ("v".repeat(value_bytes), self.log.end_offset().0);
        for offset in first..first + batches {
            self.append(&Sent::default().record(Some(&offset.to_string()), Some(&value), offset)).unwrap();
        }
    }

    pub fn checkpoint(&mut self) {
        let job = self.log.final_flush();
        self.log.complete(job).unwrap();
    }

    pub fn retain(&mut self, high_watermark: Offset, now: Timestamp) {
        let job = self.log.retention(high_watermark, now);
        self.log.complete(job).unwrap();
    }

    pub fn slice(&self, from: Offset, upto: Offset, max: usize, one: bool) -> Result<Option<Slice>, LogError> {
        match self.log.read(from, upto, max, one)? {
            Read::Empty => Ok(None),
            Read::Ready(slice) => Ok(Some(slice)),
            Read::Lookup(lookup) => lookup.run(),
        }
    }

    pub fn batches_from(&self, mut from: Offset) -> Vec<Batch> {
        let mut batches = Vec::new();
        while let Some(slice) = self.slice(from, END, usize::MAX, true).unwrap() {
            batches.extend(Batch::split(slice.read().unwrap()).unwrap());
            from = slice.next_offset;
        }
        batches
    }

    pub fn batches(&self) -> Vec<Batch> {
        self.batches_from(self.log.start_offset())
    }

    pub fn records(&self) -> Vec<Record> {
        let all = self.batches().into_iter().flat_map(|batch| batch.records().unwrap());
        all.filter(|record| record.offset >= self.log.start_offset()).collect()
    }

    pub fn offsets(&self) -> Vec<i64> {
        self.records().iter().map(|record| record.offset.0).collect()
    }

    pub fn copy_from(&mut self, leader: &Node) {
        for batch in leader.batches_from(self.log.end_offset()) {
            self.log.append_as_follower(&[batch], NOW).unwrap();
        }
    }

    pub fn files(&self, extension: &str) -> Vec<PathBuf> {
        let dir = Path::new("/data/demo-0");
        let entries = self.disk.list(dir).unwrap().into_iter();
        entries.filter(|entry| entry.name.ends_with(extension)).map(|entry| dir.join(entry.name)).collect()
    }

    /// How many bytes `action` reads from the disk.
    pub fn bytes_read_by(&mut self, action: impl FnOnce(&mut Node)) -> u64 {
        let before = self.disk.counts().bytes_read;
        action(self);
        self.disk.counts().bytes_read - before
    }
}
