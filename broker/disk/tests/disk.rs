use std::collections::BTreeSet;
use std::io::{ErrorKind, IoSlice};
use std::path::Path;

use klamm_disk::{Disk, File, MemoryDisk, OsDisk};

fn write(file: &dyn File, bytes: &[u8], position: u64) -> std::io::Result<()> {
    file.write_at(&mut [IoSlice::new(bytes)], position)
}

fn keeps_the_contract(disk: &dyn Disk, root: &Path) {
    let dir = root.join("a/b");
    disk.create_dir_all(&dir).unwrap();
    let file = disk.create(&dir.join("z")).unwrap();
    // More parts than one system call takes, some of them empty.
    let mut parts: Vec<_> = (0..3000).map(|i| IoSlice::new(&b"xy"[..i % 3])).collect();
    file.write_at(&mut parts, 0).unwrap();
    assert_eq!(disk.read(&dir.join("z")).unwrap().unwrap(), b"xxy".repeat(1000));
    assert_eq!(file.read_at(&mut [0; 2], 2999).unwrap_err().kind(), ErrorKind::UnexpectedEof);
    file.preload(1, 2999).unwrap();
    assert_eq!(file.preload(1, 3000).unwrap_err().kind(), ErrorKind::UnexpectedEof);

    disk.replace(&dir.join("z"), b"new").unwrap();
    assert_eq!(file.size().unwrap(), 3000, "an open file outlives its name");
    let lock = disk.lock(&dir.join("lock")).unwrap();
    assert_eq!(disk.lock(&dir.join("lock")).unwrap_err().kind(), ErrorKind::WouldBlock);
    drop(lock);
    disk.lock(&dir.join("lock")).unwrap();

    disk.rename(&dir, &root.join("c")).unwrap();
    let names: Vec<_> = disk.list(&root.join("c")).unwrap().into_iter().map(|entry| entry.name).collect();
    assert_eq!(names, ["lock", "z"]);
    disk.remove_dir_all(&root.join("c")).unwrap();
    assert_eq!(disk.read(&root.join("c/z")).unwrap(), None);
    disk.sync_parents(&root.join("a")).unwrap();
    let space = disk.space(root).unwrap();
    assert!(space.total > 0 && space.free <= space.total);
}

#[test]
fn both_disks_behave_alike() {
    keeps_the_contract(&OsDisk, tempfile::tempdir().unwrap().path());
    keeps_the_contract(&MemoryDisk::new(), Path::new("/"));
}

#[test]
fn reading_a_file_does_not_change_its_inode() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("file");
    let file = OsDisk.create(&path).unwrap();
    write(&*file, b"x", 0).unwrap();
    let long_ago = std::time::UNIX_EPOCH;
    std::fs::File::open(&path).unwrap().set_times(std::fs::FileTimes::new().set_accessed(long_ago)).unwrap();
    file.read_at(&mut [0], 0).unwrap();
    assert_eq!(path.metadata().unwrap().accessed().unwrap(), long_ago);
}

#[test]
fn power_loss_keeps_what_was_synced_and_any_part_of_the_rest() {
    let path = Path::new("/file");
    let (mut sizes, mut holes, mut names) = (BTreeSet::new(), false, BTreeSet::new());
    for seed in 0..200 {
        let disk = MemoryDisk::new();
        disk.replace(path, b"safe").unwrap();
        write(&*disk.open(path).unwrap(), &[1; 2000], 4).unwrap();
        disk.create(Path::new("/unnamed")).unwrap().sync().unwrap();
        disk.end_process();
        assert_eq!(disk.used(), 2004, "the death of a process loses nothing");
        disk.lose_power(seed);
        let content = disk.read(path).unwrap().unwrap();
        assert!(content.starts_with(b"safe"));
        sizes.insert(content.len());
        holes |= content.contains(&0);
        names.insert(disk.list(Path::new("/")).unwrap().len());
    }
    assert!(sizes.contains(&4) && sizes.contains(&2004) && sizes.len() > 10 && holes);
    assert_eq!(names, BTreeSet::from([1, 2]));
}

#[test]
fn replace_is_atomic_wherever_the_power_fails() {
    for seed in 0..200 {
        let (disk, path) = (MemoryDisk::new(), Path::new("/file"));
        disk.replace(path, b"old").unwrap();
        disk.fail_after(seed % 6);
        let replaced = disk.replace(path, b"newer").is_ok();
        disk.lose_power(seed);
        let content = disk.read(path).unwrap().unwrap();
        assert!(content == b"newer" || (content == b"old" && !replaced));
    }
}

#[test]
fn a_full_disk_takes_what_fits() {
    let disk = MemoryDisk::new();
    disk.set_capacity(Some(10));
    let file = disk.create(Path::new("/file")).unwrap();
    assert_eq!(write(&*file, &[1; 16], 0).unwrap_err().kind(), ErrorKind::StorageFull);
    assert_eq!(file.size().unwrap(), 10);
    disk.remove_file(Path::new("/file")).unwrap();
    disk.replace(Path::new("/other"), &[2; 10]).unwrap();
}

#[test]
fn a_sync_that_succeeds_after_a_failed_one_has_not_saved_the_data() {
    let (disk, path) = (MemoryDisk::new(), Path::new("/file"));
    disk.replace(path, b"").unwrap();
    let file = disk.open(path).unwrap();
    write(&*file, b"data", 0).unwrap();
    disk.fail_under("/");
    file.sync().unwrap_err();
    disk.heal();
    file.sync().unwrap();
    disk.lose_power(1);
    assert_eq!(disk.read(path).unwrap().unwrap(), [0; 4]);
}

#[test]
fn locks_and_handles_end_with_their_process() {
    let (disk, path) = (MemoryDisk::new(), Path::new("/lock"));
    let (old_lock, old_file) = (disk.lock(path).unwrap(), disk.open(path).unwrap());
    disk.end_process();
    let _lock = disk.lock(path).unwrap();
    drop(old_lock);
    assert!(disk.lock(path).is_err() && old_file.size().is_err());
}

#[test]
fn a_file_that_nobody_may_write_can_be_read() {
    // Not even root may open a running program for writing.
    let program = std::env::current_exe().unwrap();
    assert!(OsDisk.read(&program).unwrap().unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn a_parent_that_cannot_be_synced_counts_only_if_its_device_is_at_fault() {
    // procfs has no sync for its directories.
    assert!(OsDisk.sync_dir(Path::new("/proc")).is_err());
    OsDisk.sync_parents(Path::new("/proc/self")).unwrap();
    let disk = MemoryDisk::new();
    disk.create_dir_all(Path::new("/a/b")).unwrap();
    disk.fail_after(1);
    disk.sync_parents(Path::new("/a/b")).unwrap_err();
}
