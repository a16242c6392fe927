//! Writes that fail in the background, where Linux would not tell a plain sync.

use klamm_disk::Disk;
use klamm_log::{LogConfig, LogError};
use klamm_types::{BrokerEpoch, LeaderEpoch, Offset};

use crate::harness::*;

impl Node {
    /// Has other logs take the place of this one's files among the open ones.
    fn crowd_out(&self) {
        let create = |_| self.dir.create_log(&partition(self.dir.partition_count() as i32), self.config.clone());
        for log in &mut Vec::from_iter((0..10).map(create).map(Result::unwrap)) {
            log.append_as_leader(&mut [Sent::of("k", "v").batch()], LeaderEpoch(0), NOW).unwrap();
        }
    }

    fn lose_write_to(&self, extension: &str) {
        self.disk.fail_write_back(&self.files(extension)[0]).unwrap();
        self.disk.forget_closed_files();
    }

    fn sync(&mut self) -> Result<(), LogError> {
        let job = self.log.flush();
        self.log.complete(job)
    }
}

fn with_two_synced_and_three_more() -> Node {
    let mut node = Node::new(LogConfig::default());
    node.fill(2, 1000);
    node.sync().unwrap();
    node.fill(3, 1000);
    node
}

#[test]
fn a_lost_write_fails_the_sync_even_if_its_file_was_closed_and_forgotten() {
    let ways: [fn(&mut Node); 3] = [|_| (), |node| node.crowd_out(), |node| node.log.truncate_to(Offset(4)).unwrap()];
    for close in ways {
        let mut node = with_two_synced_and_three_more();
        close(&mut node);
        node.lose_write_to(".log");
        node.fill(1, 1000);
        assert!(matches!(node.sync(), Err(LogError::Io { .. })));
        assert!(node.sync().is_err() && node.log.synced_offset() == Offset(2));
    }
}

#[test]
fn a_write_that_is_lost_while_an_earlier_sync_waits_fails_the_next() {
    let mut node = with_two_synced_and_three_more();
    let earlier = node.log.flush();
    node.disk.sync_file_system(node.dir.path()).unwrap();
    node.fill(1, 1000);
    node.crowd_out();
    node.lose_write_to(".log");
    node.log.complete(earlier).unwrap();
    assert!(node.sync().unwrap_err().to_string().contains("a write did not reach the disk"));
    assert_eq!(node.log.synced_offset(), Offset(5));
}

#[test]
fn a_sync_reads_back_only_what_was_unsynced_when_its_file_was_closed() {
    let mut node = with_two_synced_and_three_more();
    let read_by_sync = |node: &mut Node| node.bytes_read_by(|node| node.sync().unwrap());
    node.crowd_out();
    assert!((3000..3500).contains(&read_by_sync(&mut node)));
    node.fill(3, 1000);
    assert_eq!(read_by_sync(&mut node), 0);
    node.crowd_out();
    node.fill(3, 1000);
    assert_eq!(read_by_sync(&mut node), 0);
}

#[test]
fn a_lost_topic_id_fails_the_first_sync() {
    let mut node = Node::new(LogConfig::default());
    node.fill(1, 1);
    node.lose_write_to("partition.metadata");
    assert!(node.sync().unwrap_err().to_string().contains("partition.metadata: a write did not reach the disk"));
}

#[test]
fn a_stop_is_clean_only_if_no_write_was_lost() {
    for case in 0..8 {
        let [is_lost, is_closed, is_syncfs_silent] = [1, 2, 4].map(|bit| case & bit != 0);
        let mut node = with_two_synced_and_three_more();
        is_syncfs_silent.then(|| node.disk.silence_syncfs());
        is_closed.then(|| node.crowd_out());
        is_lost.then(|| node.lose_write_to(".log"));
        // Another process is the first to sync the file system.
        node.disk.sync_file_system(node.dir.path()).unwrap();
        let stopped = node.dir.shut_down(node.log.final_flush(), Some(BrokerEpoch(5)));
        assert_eq!((stopped.is_err(), node.files(".checkpoint").is_empty()), (is_lost, is_lost), "case {case}");
        node.disk.lose_power(0);
        node.kill_and_restart();
        assert_eq!((node.dir.clean_epoch().is_none(), node.offsets().len()), (is_lost, if is_lost { 2 } else { 5 }));
    }
}
