//! Recovery of a log whose files were damaged in any way. It may refuse the log, but what it opens must work.

use std::io::IoSlice;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use klamm_disk::{Disk, MemoryDisk};
use klamm_log::{Batch, FileCache, Log, LogConfig, LogDir, LogError, Read, Stamp, StoredPartition};
use klamm_types::{DirId, LeaderEpoch, Marker, NodeId, Offset, PartitionId, Producer, TopicId, Uuid, Verdict};

use crate::NOW;
use crate::batches::{sealed, stored};

const FOLDER: &str = "/data/t-0";
const BATCHES: i32 = 12;
/// No log comes near this, though a damaged header can claim to.
const FARTHEST: Offset = Offset(1 << 62);

const OVERWRITE: u8 = 0;
const CUT: u8 = 1;
const REMOVE: u8 = 2;
const APPEND_BATCH: u8 = 3;

fn open_dir(disk: &MemoryDisk) -> Option<LogDir> {
    LogDir::open(Arc::new(disk.clone()), FileCache::new(2), "/data", NodeId(1), DirId(Uuid(1))).ok()
}

fn config() -> Arc<LogConfig> {
    Arc::new(LogConfig { segment_bytes: 250, compact: true, ..LogConfig::default() })
}

fn batch(number: i32) -> Batch {
    let plain = Batch::build(NOW, [(Some(&[number as u8 % 3][..]), Some(&b"value"[..]))]);
    let (producer, verdict) = (Producer { id: 8, epoch: 0 }, Verdict::commit_if(number % 8 == 3));
    match number % 4 {
        0 => plain,
        1 => plain.stamped(Stamp { producer: 7, epoch: 0, sequence: number / 4 }),
        2 => plain.stamped(Stamp { producer: 8, epoch: 0, sequence: number / 4 }).in_transaction_of(producer),
        _ => Batch::of_marker(Marker { producer, verdict, coordinator: LeaderEpoch(0), is_bumped: false }, NOW),
    }
}

/// Several segments and epochs, with transactions, and a checkpoint in the middle.
fn written_disk() -> MemoryDisk {
    let disk = MemoryDisk::new();
    let name = StoredPartition { topic: "t".to_owned(), id: PartitionId { topic: TopicId(Uuid(1)), index: 0 } };
    let mut log = open_dir(&disk).unwrap().create_log(&name, config()).unwrap();
    for number in 0..BATCHES {
        log.append_as_leader(&mut [batch(number)], LeaderEpoch(number / 5), NOW).unwrap().remove(0).unwrap();
        let checkpoint = (number == BATCHES / 2).then(|| log.final_flush()).flatten();
        log.complete(checkpoint).unwrap();
    }
    disk.end_process();
    disk
}

fn files(disk: &MemoryDisk) -> Vec<PathBuf> {
    disk.list(FOLDER.as_ref()).unwrap().into_iter().map(|entry| Path::new(FOLDER).join(entry.name)).collect()
}

/// Each fault is a kind, a file, a position, a length and that many bytes.
fn damage(disk: &MemoryDisk, mut faults: &[u8]) {
    while let Some((&[kind, file, position, length], rest)) = faults.split_first_chunk()
        && let files @ [_, ..] = &files(disk)[..]
    {
        let (bytes, path);
        ((bytes, faults), path) =
            (rest.split_at(rest.len().min(length.into())), &files[usize::from(file) % files.len()]);
        let file = disk.open(path).unwrap();
        match kind % 4 {
            OVERWRITE => file.write_at(&mut [IoSlice::new(bytes)], position.into()),
            CUT => file.set_size(position.into()),
            REMOVE => disk.remove_file(path),
            _ => file.write_at(&mut [IoSlice::new(&sealed(bytes))], file.size().unwrap()),
        }
        .unwrap();
    }
}

fn recover(disk: &MemoryDisk) -> Option<Log> {
    disk.end_process();
    let dir = open_dir(disk)?;
    dir.open_log(dir.partitions().first()?, config(), NOW).ok()
}

fn read_all(log: &Log) -> Result<(), LogError> {
    let mut from = log.start_offset();
    loop {
        let read = log.read(from, log.end_offset(), 100, true)?;
        log.aborted_in(&read, from);
        let slice = match read {
            Read::Empty => None,
            Read::Ready(slice) => Some(slice),
            Read::Lookup(lookup) => lookup.run()?,
        };
        let Some(slice) = slice else { return Ok(()) };
        assert!(slice.next_offset > from, "a consumer would read the same for ever");
        from = slice.next_offset;
        slice.read()?;
    }
}

pub fn check(input: &[u8]) {
    let disk = written_disk();
    damage(&disk, input);
    let Some(mut log) = recover(&disk).filter(|log| log.end_offset() < FARTHEST) else { return };
    let (end, epoch) = (log.end_offset(), log.last_epoch().unwrap_or(LeaderEpoch(0)));
    assert!(log.start_offset() <= end && log.last_stable_offset(end) <= end);
    // Damage to what was synced is left for a repair, so these may fail.
    let _ = read_all(&log);
    let _ = log.find_timestamp(NOW, end).and_then(|search| search.run());
    let scrub = log.scrub(end, u64::MAX);
    let _ = log.complete(scrub);

    let appended = log.append_as_leader(&mut [batch(0)], epoch, NOW).unwrap().remove(0).unwrap();
    assert_eq!(appended.base, end);
    let again = recover(&disk).expect("a log that was opened once opens again");
    assert_eq!(again.end_offset(), appended.next, "a write after recovery survives the process");
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut next = stored(&batch(BATCHES + 2)).to_vec();
    next[..8].copy_from_slice(&i64::from(BATCHES).to_be_bytes());
    next[12..16].copy_from_slice(&9i32.to_be_bytes());
    let faults = |file| {
        let append = [&[APPEND_BATCH, file, 0, next.len() as u8][..], &next].concat();
        [vec![OVERWRITE, file, 7, 1, 0xff], vec![CUT, file, 100, 0], vec![REMOVE, file, 0, 0], append]
    };
    (0..files(&written_disk()).len() as u8).flat_map(faults).collect()
}
