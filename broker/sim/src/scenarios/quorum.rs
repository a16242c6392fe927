//! The metadata quorum, and how it tells the dead from the silent.

use super::*;
use crate::cluster::Failing;
use crate::world::{Fate, mount_point};

impl Stage {
    /// The active controller, and the two other voters.
    fn voters(&self) -> [MachineId; 3] {
        let mut voters = [A, B, C];
        voters.swap(0, self.controller().expect("the quorum has a leader") - 1);
        voters
    }
}

#[test]
fn wiped_voter_does_not_help_a_stale_one_to_lead() {
    scene(Kind::Plain).on_three_voters().play(async |stage| {
        let [leader, wiped, stale] = stage.voters();
        let cut = stage.cut_between(&[stale], &[leader, wiped], &Lane::ALL);
        let late = Topic { name: "late", ..stage.setup.topics[0].clone() };
        assert_eq!(stage.client.create_topic(leader, &late).await, Ok(()));
        stage.crash(leader, Fate::Vanished).await;
        stage.wipe(wiped, &[0], Fate::Vanished).await;
        stage.restart(wiped);
        stage.mend(&cut);
        stage.sleep(10_000).await;
        stage.expect("the active controller", stage.controller(), None);
        stage.restart(leader);
        stage.until("the cluster to recover", || stage.is_whole()).await;
        stage.expect("the topic exists", stage.image().topic("late").is_some(), true);
    });
}

#[test]
fn isolated_voter_forces_no_election() {
    scene(Kind::Plain).on_three_voters().play(async |stage| {
        let [leader, other, isolated] = stage.voters();
        let term = stage.status(leader).term;
        let cut = stage.cut_between(&[isolated], &[leader, other], &Lane::ALL);
        stage.sleep(10_000).await;
        assert!(stage.is_fenced(isolated));
        stage.mend(&cut);
        stage.until("the voter to return", || stage.is_whole()).await;
        stage.expect(
            "the controller and its term",
            (stage.controller(), stage.status(leader).term),
            (Some(leader), term),
        );
    });
}

#[test]
fn replica_that_missed_a_recreation_keeps_nothing_of_the_old_topic() {
    scene(Kind::Plain).play(async |stage| {
        stage.crash(C, Fate::Killed).await;
        assert_eq!(stage.client.delete_topic(A, TOPIC).await, Ok(()));
        let topic = stage.setup.topics[0].clone();
        assert_eq!(stage.client.create_topic(A, &topic).await, Ok(()));
        stage.forget_writes();
        // The same epoch and a longer log, so that only the topic's id can tell the two apart.
        stage.producer = Producer::new(stage, TOPIC).await;
        stage.write_all(&[RECORD; 2]).await;
        stage.restart(C);
        stage.until("C to be in sync", || stage.is_whole()).await;
        stage.expect("C's log", stage.stored(C, TOPIC), stage.stored(A, TOPIC));
    });
}

#[test]
fn dead_process_is_fenced_at_once_and_a_silent_host_after_its_session() {
    scene(Kind::Plain).on_three_voters().play(async |stage| {
        for (fate, expected) in [(Fate::Killed, 0..1_500), (Fate::Vanished, 2_000..4_000)] {
            let ([_, node, _], began) = (stage.voters(), stage.world.now());
            stage.crash(node, fate).await;
            stage.until("the fencing", || stage.is_fenced(node)).await;
            let took = stage.world.now() - began;
            stage.expect(&format!("{fate:?}, it was fenced in time after {took} ms"), expected.contains(&took), true);
            stage.restart(node);
            stage.until("the node to return", || stage.is_whole()).await;
        }
    });
}

#[test]
fn entry_whose_sync_failed_is_not_vouched_for_from_the_cache() {
    scene(Kind::Plain).on_three_voters().play(async |stage| {
        let ([leader, node, _], cluster) = (stage.voters(), stage.cluster.clone());
        let topic = |name| Topic { name, ..cluster.setup.topics[0].clone() };
        let meanwhile = async {
            assert_eq!(stage.client.create_topic(leader, &topic("unsynced")).await, Ok(()));
            cluster.sleep(100).await;
        };
        cluster.with_failing_disk(node, (0, mount_point(0)), Failing::Syncs, meanwhile).await;
        stage.until("the node to return", || stage.is_whole()).await;
        assert_eq!(stage.client.create_topic(leader, &topic("synced")).await, Ok(()));
        stage.until("the node to store that", || stage.is_whole()).await;
        stage.crash(node, Fate::CacheLost).await;
        stage.restart(node);
        stage.until("the node to return again", || stage.is_whole()).await;
    });
}
