//! Who is in sync, and who may lead.

use super::*;
use crate::world::Fate;

/// KAFKA-7128
#[test]
fn follower_that_reaches_only_a_stale_high_watermark_does_not_join() {
    scene(Kind::Plain).play(async |stage| {
        stage.stop_follower(C).await;
        assert_eq!(stage.client.throttle(B, Some(1)).await, Ok(()));
        stage.commit_unannounced(4).await;
        stage.crash(A, Fate::Killed).await;
        stage.await_leader(B).await;
        stage.restart(C);
        stage.until("C to get one batch", || stage.end(C) >= 2).await;
        let cut = stage.cut(paths(&[B], &[C], REPLICATION));
        stage.expect_out_of_isr(C).await;
        assert_eq!(stage.end(C), 2);
        stage.crash(B, Fate::Killed).await;
        stage.sleep(1_000).await;
        stage.mend(&cut);
        assert_eq!(stage.client.throttle(C, None).await, Ok(()));
    });
}

/// KIP-497
#[test]
fn shrink_that_the_controller_has_not_committed_releases_no_write() {
    scene(Kind::Plain).play(async |stage| {
        stage.cut_between(&[A], &[CONTROLLER], CONTROL);
        stage.cut_between(&[A], &[B], REPLICATION);
        stage.write_in_vain(A, &[&[RECORD]], 4 * LAG_LIMIT).await;
        stage.elect(B).await;
        stage.write().await;
    });
}

/// KIP-497
#[test]
fn expansion_whose_answer_is_lost_is_waited_for() {
    scene(Kind::Plain).play(async |stage| {
        let cut = stage.drop_from_isr(B).await;
        stage.cut(paths(&[CONTROLLER], &[A], CONTROL));
        stage.mend(&cut);
        stage.until("the controller to admit B", || stage.isr(TOPIC).contains(&B)).await;
        stage.cut(cut);
        stage.write_in_vain(A, &[&[RECORD]], 4 * LAG_LIMIT).await;
        stage.elect(B).await;
        stage.write().await;
    });
}

/// KIP-501
#[test]
fn leader_with_a_hung_disk_keeps_its_followers_and_resigns() {
    scene(Kind::Synced).play(async |stage| {
        stage.set_disk_hung(A, true);
        stage.write_in_vain(A, &[&[RECORD]], LAG_LIMIT + 500).await;
        stage.await_leader(B).await;
        stage.expect("the ISR", stage.isr(TOPIC), vec![A, B, C]);
        stage.write().await;
    });
}

/// KIP-501
#[test]
fn leader_that_stood_still_keeps_its_followers() {
    scene(Kind::Plain).play(async |stage| {
        let before = stage.partition(TOPIC);
        let acknowledgements = stage.cut(paths(&[B, C], &[A], REPLICATION));
        let pause = async {
            stage.until("A to append", || stage.end(A) == 2).await;
            stage.set_paused(A, true);
            stage.sleep(LAG_LIMIT + 500).await;
            stage.set_paused(A, false);
            // Its timers fire before it has read anything.
            stage.sleep(50).await;
            stage.mend(&acknowledgements);
        };
        futures::future::join(stage.write_in_vain(A, &[&[RECORD]], 1), pause).await;
        stage.sleep(2_000).await;
        stage.expect("the partition", stage.partition(TOPIC), before);
    });
}

/// B catches up, and A's request to add it is held on its way. Returns the cut that holds it.
async fn hold_the_request_to_add_b(stage: &mut Stage) -> Vec<Path> {
    let cut = stage.drop_from_isr(B).await;
    let held = stage.cut_between(&[A], &[CONTROLLER], CONTROL);
    stage.mend(&cut);
    stage.until("B to catch up", || stage.end(B) == stage.end(A)).await;
    stage.sleep(500).await;
    stage.cut(cut);
    held
}

/// KIP-841
#[test]
fn broker_that_has_shut_down_is_not_added_by_a_stale_leader() {
    scene(Kind::Plain).play(async |stage| {
        let (held, before) = (hold_the_request_to_add_b(stage).await, stage.partition(TOPIC).partition_epoch);
        stage.stop(B).await;
        stage.mend(&held);
        stage.expect_out_of_isr(B).await;
        assert!(stage.partition(TOPIC).partition_epoch > before, "the request never arrived");
    });
}

/// KIP-903
#[test]
fn late_request_does_not_add_a_replica_that_was_wiped_meanwhile() {
    scene(Kind::Plain).play(async |stage| {
        let held = hold_the_request_to_add_b(stage).await;
        stage.wipe(B, &[0], Fate::Killed).await;
        stage.restart(B);
        stage.until("B to return", || stage.is_active(B)).await;
        stage.mend(&held);
        stage.expect_out_of_isr(B).await;
        stage.crash(A, Fate::Killed).await;
        stage.expect("the leader", stage.next_leader(A).await, C);
    });
}

/// KIP-966
#[test]
fn last_replica_standing_does_not_lead_again_after_losing_its_tail() {
    scene(Kind::Plain).play(async |stage| {
        stage.drop_from_isr(C).await;
        stage.cut_between(&[A], &[B], REPLICATION);
        stage.write_in_vain(A, &[&[RECORD]], 2 * LAG_LIMIT).await;
        assert_eq!(stage.isr(TOPIC), [A]);
        let leader = stage.leader(TOPIC).expect("A leads");
        let answer = stage.client.read(TOPIC, leader, &mut 0).await;
        stage.expect("the records that A serves alone", answer, Ok(2));
        stage.stop(B).await;
        stage.crash(A, Fate::CacheLost).await;
        stage.restart(A);
        stage.until("A to return", || stage.is_active(A)).await;
        stage.expect("the leader while B is away", stage.leader(TOPIC), None);
        stage.restart(B);
        stage.until("a leader", || stage.leader(TOPIC).is_some()).await;
        stage.expect("the leader", stage.leader(TOPIC).map(|leader| leader.node), Some(B));
    });
}
