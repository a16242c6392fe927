//! The segment files, read and spoilt from outside.

use std::collections::BTreeMap;
use std::path::PathBuf;

use klamm_checker::{Offset, Record};
use klamm_disk::{Disk, MemoryDisk};
use tracing::info;

use super::{Cluster, Loss};
use crate::client::records::{self, Batch, Nature, UNCHECKED};
use crate::world::{MachineId, mount_point};

struct Segment {
    disk: MemoryDisk,
    path: PathBuf,
    base: Offset,
    bytes: Vec<u8>,
}

impl Segment {
    fn is_sound(&self) -> bool {
        records::batches(&self.bytes).map(|batch| batch.size).sum::<usize>() == self.bytes.len()
    }
}

impl Cluster {
    /// In order. Those on a failing disk are left out.
    fn segments(&self, node: MachineId, topic: &str) -> Vec<Segment> {
        let (disks, mut segments) = (self.world.enter().machines[node].disks.clone(), Vec::new());
        for (number, disk) in disks.into_iter().enumerate() {
            let dir = mount_point(number).join(format!("{topic}-0"));
            for entry in disk.list(&dir).unwrap_or_default() {
                let path = dir.join(&entry.name);
                if let Some(base) = entry.name.strip_suffix(".log").and_then(|base| base.parse().ok())
                    && let Ok(Some(bytes)) = disk.read(&path)
                {
                    segments.push(Segment { disk: disk.clone(), path, base, bytes });
                }
            }
        }
        segments
    }

    pub fn is_sound(&self, node: MachineId, topic: &str) -> bool {
        self.member(node).disk_faults == 0 && self.segments(node, topic).iter().all(Segment::is_sound)
    }

    /// A replica's start and records, without those that its own markers do not commit.
    pub fn stored(&self, node: MachineId, topic: &str) -> (Offset, Vec<Record>) {
        let ((start, batches), mut stored) = (self.stored_batches(node, topic), Vec::new());
        let mut open = BTreeMap::<i64, Vec<Record>>::new();
        for batch in batches {
            match batch.nature {
                Nature::Plain => stored.extend(batch.records),
                Nature::Transactional => open.entry(batch.producer).or_default().extend(batch.records),
                Nature::Marker { commits } => {
                    stored.extend(open.remove(&batch.producer).filter(|_| commits).unwrap_or_default())
                }
            }
        }
        stored.sort_unstable();
        (start, stored)
    }

    /// Whether a replica has a marker or a record there, committed or not.
    pub fn holds_batch(&self, node: MachineId, topic: &str, offset: Offset) -> bool {
        let holds = |batch: &Batch| match batch.nature {
            Nature::Marker { .. } => batch.next == offset + 1,
            _ => batch.records.iter().any(|record| record.0 == offset),
        };
        self.stored_batches(node, topic).1.iter().any(holds)
    }

    fn stored_batches(&self, node: MachineId, topic: &str) -> (Offset, Vec<Batch>) {
        let segments = self.segments(node, topic);
        let (mut end, mut stored) = (0, Vec::new());
        // One that compaction has merged into another may not be deleted yet.
        for segment in &segments {
            if segment.base >= end {
                for batch in records::batches(&segment.bytes) {
                    end = batch.next;
                    stored.push(batch);
                }
            }
        }
        (segments.first().map_or(0, |first| first.base), stored)
    }

    /// Inverts one byte of a committed batch, where its checksum shows it. Says whether there was one.
    pub fn rot(&self, node: MachineId, topic: &'static str) -> bool {
        let mut rng = self.world.enter().rng.fork();
        self.rot_at(node, topic, |batches| {
            let batch = rng.index(batches.len());
            (batch, rng.within(UNCHECKED as u64..=batches[batch] as u64 - 1) as usize)
        })
    }

    /// `choose` is given the sizes of the committed batches, and picks one and a byte in it.
    pub fn rot_at(
        &self,
        node: MachineId,
        topic: &'static str,
        choose: impl FnOnce(&[usize]) -> (usize, usize),
    ) -> bool {
        let Some(replica) = self.replica(node, topic) else { return false };
        let (segments, mut spots) = (self.segments(node, topic), Vec::new());
        for segment in &segments {
            let mut position = 0;
            for batch in records::batches(&segment.bytes) {
                if (replica.start.0 + 1..=replica.high_watermark.0).contains(&(batch.next as i64)) {
                    spots.push((segment, position, batch.size));
                }
                position += batch.size;
            }
        }
        if spots.is_empty() {
            return false;
        }
        let (batch, byte) = choose(&spots.iter().map(|(.., size)| *size).collect::<Vec<_>>());
        let (segment, position) = (spots[batch].0, (spots[batch].1 + byte) as u64);
        info!("FAULT: byte {position} of {} rots on node {node}", segment.path.display());
        self.promise().begin(self, node, Loss::Rot(topic));
        self.promise().end(node);
        self.member(node).had_rot = true;
        segment.disk.flip_byte(&segment.path, position).expect("the byte was just read");
        true
    }
}
