use std::path::Path;
use std::sync::Arc;

use klamm_disk::{Disk, MemoryDisk, OsDisk};
use klamm_log::{DirError, FileCache, LogConfig, LogDir, LogError, StoredPartition};
use klamm_types::{BrokerEpoch, DirId, LeaderEpoch, NodeId, Offset, PartitionId, TopicId, Uuid};

use crate::harness::*;

fn refusal(disk: &MemoryDisk) -> String {
    disk.end_process();
    open_dir(disk).unwrap_err().to_string()
}

#[test]
fn a_directory_keeps_its_identity_and_refuses_other_owners() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("new/data");
    let open = |node, id| LogDir::open(Arc::new(OsDisk), FileCache::new(1), &path, NodeId(node), DirId(Uuid(id)));
    let first = open(1, 10).unwrap();
    first.bind_cluster("ours").unwrap();
    assert!(matches!(open(1, 11), Err(DirError::Locked { .. })));
    drop(first);
    assert!(open(2, 11).unwrap_err().to_string().ends_with("belongs to node 1, and node.id is 2"));
    let again = open(1, 11).unwrap();
    assert_eq!((again.id(), again.cluster_id().as_deref()), (DirId(Uuid(10)), Some("ours")));
    assert!(matches!(again.bind_cluster("theirs"), Err(DirError::OtherCluster { .. })));
}

#[test]
fn data_of_unknown_origin_is_refused() {
    let disk = MemoryDisk::new();
    disk.create_dir_all(Path::new("/data/orders-0")).unwrap();
    assert!(refusal(&disk).contains("holds orders-0 but no meta.properties"));
    disk.replace(Path::new("/data/meta.properties"), b"version=1\nnode.id=1\ncluster.id=kafka\n").unwrap();
    assert!(refusal(&disk).contains("data that Klamm did not write"));
}

fn full_and_new() -> (MemoryDisk, LogDir) {
    let disk = MemoryDisk::new();
    disk.set_capacity(Some(0));
    let dir = open_dir(&disk).unwrap();
    assert!(matches!(dir.bind_cluster("ours"), Err(DirError::Disk(LogError::Full { .. }))));
    disk.set_capacity(None);
    (disk, dir)
}

#[test]
fn a_new_directory_without_room_takes_no_log_until_its_identity_is_saved() {
    let (disk, dir) = full_and_new();
    assert!(matches!(dir.create_log(&partition(0), Arc::default()), Err(LogError::Full { .. })));
    assert!(matches!(dir.begin_mirror(), Err(LogError::Full { .. })));
    dir.claim().unwrap();
    dir.create_log(&partition(0), Arc::default()).unwrap();
    disk.lose_all_unsynced();
    assert_eq!(open_dir(&disk).unwrap().cluster_id().as_deref(), Some("ours"));
}

#[test]
fn data_that_turns_up_in_a_directory_that_waits_for_room_is_left_alone() {
    let ((disk, dir), path) = (full_and_new(), Path::new("/data/meta.properties"));
    disk.create_dir_all(Path::new("/data/orders-0")).unwrap();
    assert!(matches!(dir.claim(), Err(DirError::Unidentified { .. })));
    let other = format!("klamm.format=1\nnode.id=1\ndirectory.id={}\n", DirId(Uuid(2)));
    disk.replace(path, other.as_bytes()).unwrap();
    assert!(matches!(dir.claim(), Err(DirError::Replaced { .. })));
    assert_eq!(disk.read(path).unwrap().unwrap(), other.as_bytes());
}

#[test]
fn the_count_of_partitions_follows_every_change() {
    let disk = MemoryDisk::new();
    let dir = open_dir(&disk).unwrap();
    (0..5).for_each(|index| drop(dir.create_log(&partition(index), Arc::default()).unwrap()));
    dir.create_log(&partition(0), Arc::default()).unwrap_err();
    dir.detach_log(&partition(1)).unwrap();
    dir.set_aside(&partition(2)).unwrap();
    assert_eq!(dir.partition_count(), 3);
    disk.end_process();
    assert_eq!(open_dir(&disk).unwrap().partition_count(), 3);
}

#[test]
fn directories_that_are_no_partitions_are_left_alone() {
    let disk = MemoryDisk::new();
    let others = ["/data/lost+found", "/data/__cluster_metadata"].map(Path::new);
    others.iter().for_each(|path| disk.create_dir_all(path).unwrap());
    assert_eq!(open_dir(&disk).unwrap().partitions(), []);
    assert!(others.iter().all(|path| disk.list(path).is_ok()));
}

#[test]
fn every_file_of_an_unknown_version_is_refused() {
    let newer = [&crc32c::crc32c(&[2]).to_be_bytes()[..], &[2]].concat();
    for (path, content) in [
        ("/data/meta.properties", &b"klamm.format=2\n"[..]),
        ("/data/klamm.clean-shutdown", &newer),
        ("/data/demo-0/partition.metadata", b"version: 2\n"),
        ("/data/demo-0/klamm.checkpoint", &newer),
    ] {
        let mut node = Node::new(LogConfig::default());
        node.shut_down();
        node.disk.replace(Path::new(path), content).unwrap();
        assert!(refusal(&node.disk).starts_with(&format!("{path}: format version 2 is unknown")));
    }
}

#[test]
fn a_clean_shutdown_counts_for_one_start() {
    let mut node = Node::new(LogConfig::default());
    node.fill(3, 1);
    node.dir.save_high_watermarks([(partition(0).id, Offset(2))]).unwrap();
    node.shut_down();
    node.disk.lose_power(0);
    node.kill_and_restart();
    assert_eq!((node.dir.clean_epoch(), node.offsets()), (Some(BrokerEpoch(5)), vec![0, 1, 2]));
    assert_eq!(node.dir.high_watermarks().unwrap(), [(partition(0).id, Offset(2))].into());
    node.disk.lose_power(0);
    node.kill_and_restart();
    assert_eq!(node.dir.clean_epoch(), None);
}

#[test]
fn a_shutdown_is_not_clean_if_data_went_missing_after_it() {
    for (remove_all, left) in [(true, vec![]), (false, vec![0])] {
        let mut node = Node::new(LogConfig::default());
        node.fill(3, 1);
        node.shut_down();
        match remove_all {
            true => node.disk.remove_dir_all(node.log.path()).unwrap(),
            false => node.disk.open(&node.files(".log")[0]).unwrap().set_size(100).unwrap(),
        }
        node.kill_and_restart();
        assert_eq!((node.dir.clean_epoch(), node.offsets()), (None, left));
    }
}

#[test]
fn a_log_that_names_no_topic_is_set_aside() {
    let mut node = Node::new(LogConfig::default());
    node.fill(1, 1);
    node.disk.remove_file(&node.files("partition.metadata")[0]).unwrap();
    node.kill_and_restart();
    assert!(node.offsets().is_empty());
    let kept = Path::new("/data/set-aside/unidentified.0/demo-0/00000000000000000000.log");
    assert!(node.disk.read(kept).unwrap().is_some());
}

#[test]
fn a_late_job_cannot_touch_the_next_topic_of_the_same_name() {
    for delete in [false, true] {
        let mut node = Node::new(segments_of(1));
        node.fill(3, 1);
        let late = node.log.retention(END, after(8 * DAY)).unwrap();
        node.log.close();
        match delete {
            true => node.dir.purge(&node.dir.detach_log(&partition(0)).unwrap().unwrap()).unwrap(),
            false => assert!(node.disk.list(&node.dir.set_aside(&partition(0)).unwrap()).unwrap().len() > 3),
        }
        let next = StoredPartition { id: PartitionId { topic: TopicId(Uuid(8)), index: 0 }, ..partition(0) };
        node.log = node.dir.create_log(&next, node.config.clone()).unwrap();
        node.fill(2, 1);
        node.log.complete(Some(late)).unwrap();
        assert_eq!(node.dir.detach_log(&partition(0)).unwrap(), None);
        node.kill_and_restart();
        assert_eq!((node.dir.partitions(), node.offsets()), (vec![next], vec![0, 1]));
    }
}

#[test]
fn many_partitions_cost_few_open_files_and_few_syncs() {
    let disk = MemoryDisk::new();
    let (dir, config) = (open_dir(&disk).unwrap(), Arc::new(LogConfig::default()));
    let before = disk.counts().syncs;
    let mut logs: Vec<_> = (0..500).map(|index| dir.create_log(&partition(index), config.clone()).unwrap()).collect();
    for log in &mut logs {
        log.append_as_leader(&mut [Sent::of("k", "v").batch()], LeaderEpoch(0), NOW).unwrap();
        assert!(log.background_flush(NOW).is_none() && log.retention(END, NOW).is_none());
    }
    assert_eq!(disk.counts().open_files, 5, "four segments and the lock");
    dir.shut_down(logs.iter_mut().filter_map(|log| log.final_flush()), None).unwrap();
    assert_eq!(disk.counts().syncs - before, 4);
    disk.lose_power(0);
    let dir = open_dir(&disk).unwrap();
    let ends = dir.partitions().into_iter().map(|it| dir.open_log(&it, config.clone(), NOW).unwrap().end_offset().0);
    assert_eq!(ends.sum::<i64>(), 500);
}

#[test]
fn deleting_many_logs_takes_one_sync_and_survives_a_power_loss() {
    let disk = MemoryDisk::new();
    let (dir, names) = (open_dir(&disk).unwrap(), Vec::from_iter((0..101).map(partition)));
    names[..100].iter().for_each(|name| drop(dir.create_log(name, Arc::default()).unwrap()));
    disk.sync_file_system(dir.path()).unwrap();
    let before = disk.counts().syncs;
    let remains = dir.detach_logs(&Vec::from_iter(&names[1..])).unwrap();
    assert_eq!(remains.into_iter().filter_map(Result::unwrap).count(), 99, "the last was never there");
    assert_eq!((disk.counts().syncs - before, dir.partition_count()), (1, 1));
    disk.lose_all_unsynced();
    assert_eq!(open_dir(&disk).unwrap().partitions(), [partition(0)]);
}
