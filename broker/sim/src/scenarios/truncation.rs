//! Logs that part ways, and what clients see of it.

use klamm_wire::ErrorCode;
use klamm_wire::messages::fetch::FetchPartition;

use super::*;
use crate::client::Leader;
use crate::world::{CLIENTS, Fate};

/// KIP-101
#[test]
fn restarted_follower_keeps_what_lies_above_its_high_watermark() {
    scene(Kind::Plain).play(async |stage| {
        stage.stop_follower(C).await;
        stage.commit_unannounced(1).await;
        stage.crash(B, Fate::Killed).await;
        stage.restart(B);
        stage.until("B to return", || stage.is_active(B)).await;
        stage.crash(A, Fate::CacheLost).await;
        stage.restart(A);
        let leader = stage.next_leader(A).await;
        stage.expect("the leader and its log's end", (leader, stage.end(leader)), (B, 2));
    });
}

/// A has a second record, which B loses. B is elected all the same, and writes another at its offset.
async fn fork_the_log(stage: &mut Stage) -> Leader {
    let old = stage.leader(TOPIC).expect("A leads");
    stage.stop_follower(C).await;
    stage.promise().write_back(stage);
    stage.write().await;
    stage.crash(B, Fate::CacheLost).await;
    stage.crash(A, Fate::Killed).await;
    stage.restart(B);
    stage.until("B to return alone", || stage.is_active(B) && stage.is_fenced(A)).await;
    assert_eq!(stage.client.elect_uncleanly(B, TOPIC).await, Ok(()));
    stage.restart(C);
    stage.producer = Producer::new(stage, TOPIC).await;
    stage.write().await;
    assert_eq!(stage.end(B), 2);
    assert_ne!(stage.stored(A, TOPIC), stage.stored(B, TOPIC));
    old
}

/// KIP-101
#[test]
fn returning_leader_drops_the_record_that_its_successor_wrote_over() {
    scene(Kind::Plain).play(async |stage| {
        fork_the_log(stage).await;
        stage.restart(A);
        stage.until("A to be in sync", || stage.is_whole()).await;
        stage.expect("A's log", stage.stored(A, TOPIC), stage.stored(B, TOPIC));
    });
}

/// KIP-279
#[test]
fn follower_drops_an_epoch_that_its_leader_never_saw() {
    scene(Kind::Plain).patient().play(async |stage| {
        stage.cut(paths(&[A, B, C], &[A, B, C], REPLICATION));
        stage.write_in_vain(A, &[&[RECORD]], 1).await;
        stage.elect(B).await;
        stage.write_in_vain(B, &[&[RECORD]], 1).await;
        stage.elect(A).await;
        stage.write_in_vain(A, &[&[RECORD]], 1).await;
        assert_eq!([A, B, C].map(|node| stage.end(node)), [3, 2, 1]);
    });
}

/// KIP-320
#[test]
fn deposed_leader_commits_nothing_and_epochs_turn_its_clients_away() {
    scene(Kind::Plain).patient().play(async |stage| {
        let old = stage.leader(TOPIC).expect("A leads");
        stage.cut(paths(&[CONTROLLER], &[A], CONTROL));
        stage.elect(B).await;
        let new = stage.leader(TOPIC).expect("B leads");
        assert!(stage.replica(A, TOPIC).is_some_and(|replica| replica.is_leader));
        let answer = stage.client.read(TOPIC, Leader { node: A, ..new }, &mut 0).await;
        stage.expect("A's answer in the new epoch", answer, Err(ErrorCode::UNKNOWN_LEADER_EPOCH));
        let answer = stage.client.latest(TOPIC, Leader { node: B, ..old }).await;
        stage.expect("B's answer in the old epoch", answer, Err(ErrorCode::FENCED_LEADER_EPOCH));
        stage.write_in_vain(A, &[&[RECORD]], 1).await;
        let answer = stage.client.read(TOPIC, old, &mut 0).await;
        stage.expect("the records that A serves", answer, Ok(1));
    });
}

/// KIP-320
#[test]
fn consumer_that_read_past_a_truncation_is_told_where() {
    scene(Kind::Plain).play(async |stage| {
        let (old, new) = (fork_the_log(stage).await, stage.leader(TOPIC).expect("B leads"));
        let wanted = FetchPartition { fetch_offset: 2, last_fetched_epoch: old.epoch, ..Default::default() };
        let answer = stage.client.fetch(TOPIC, new, wanted).await;
        stage.expect("where the logs part", answer.map(|data| data.diverging_epoch.end_offset), Ok(1));
    });
}

/// KIP-207
#[test]
fn latest_offset_is_withheld_until_a_new_leader_has_committed_what_it_inherited() {
    scene(Kind::Plain).patient().play(async |stage| {
        stage.commit_unannounced(2).await;
        let old = stage.leader(TOPIC).expect("A leads");
        assert_eq!(stage.client.latest(TOPIC, old).await, Ok(3));
        let cut = stage.cut_between(&[B], &[C], REPLICATION);
        stage.crash(A, Fate::Killed).await;
        stage.await_leader(B).await;
        let new = stage.leader(TOPIC).expect("B leads");
        let answer = stage.client.latest(TOPIC, new).await;
        stage.expect("the first answer", answer, Err(ErrorCode::OFFSET_NOT_AVAILABLE));
        stage.mend(&cut);
        stage.until("B to commit", || stage.replica(B, TOPIC).is_some_and(|it| it.high_watermark.0 == 3)).await;
        let answer = stage.client.latest(TOPIC, new).await;
        stage.expect("the second answer", answer, Ok(3));
    });
}

/// KAFKA-14704 and KAFKA-13141
#[test]
fn diverged_tail_counts_as_no_progress_and_is_never_read() {
    scene(Kind::Plain).patient().play(async |stage| {
        stage.stop_follower(C).await;
        let from_a = stage.cut(paths(&[A], &[B], REPLICATION));
        stage.write_in_vain(A, &[&[RECORD; 3]], 1).await;
        stage.elect(B).await;
        // B hears how long A's log is, and A is not told to cut it.
        let from_b = stage.cut(paths(&[B], &[A], REPLICATION));
        stage.mend(&from_a);
        stage.write_in_vain(B, &[&[RECORD]], 1).await;
        assert_eq!([A, B].map(|node| stage.end(node)), [4, 2]);
        stage.mend(&from_b);
        stage.write().await;
        stage.elect(A).await;
        stage.write().await;
        let leader = stage.leader(TOPIC).expect("A leads");
        let answer = stage.client.read(TOPIC, leader, &mut 0).await;
        stage.expect("the records that A serves", answer, Ok(4));
    });
}

/// Jepsen's duplicates in Redpanda 21.10
#[test]
fn retry_after_a_failover_is_not_written_twice() {
    scene(Kind::Plain).play(async |stage| {
        stage.cut(paths(&[A], &[CLIENTS], &[Lane::Client]));
        (0..5).for_each(|_| stage.producer.queue(&[RECORD]));
        assert!(stage.producer.offer(A).await.is_err());
        assert_eq!(stage.end(B), 6);
        stage.crash(A, Fate::Killed).await;
        let is_acknowledged = stage.cluster.in_time("the retry", stage.producer.deliver()).await;
        stage.expect("the retry's outcome and the log's end", (is_acknowledged, stage.end(B)), (true, 6));
    });
}
