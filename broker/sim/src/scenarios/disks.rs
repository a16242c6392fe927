//! What disks and their caches lose.

use futures::future::join_all;
use klamm_disk::Disk;

use super::*;
use crate::client::records::UNCHECKED;
use crate::cluster::Failing;
use crate::world::{Fate, mount_point};

async fn crash_all_and_return(stage: &Stage, fate: Fate) {
    join_all([A, B, C].map(|node| stage.crash(node, fate))).await;
    stage.restart(A);
    stage.restart(B);
    stage.restart(C);
    stage.until("the cluster to return by itself", || stage.is_whole()).await;
}

#[test]
fn death_of_every_process_loses_nothing() {
    scene(Kind::Plain).on_three_voters().play(async |stage| {
        stage.commit_unannounced(3).await;
        stage.world.enter().mend_all();
        crash_all_and_return(stage, Fate::Killed).await;
        stage.expect("the log's end", stage.end(A), 4);
    });
}

#[test]
fn synced_topic_survives_a_power_loss_on_every_node() {
    scene(Kind::Synced).on_three_voters().play(async |stage| {
        stage.write_all(&[RECORD; 30]).await;
        crash_all_and_return(stage, Fate::CacheLost).await;
        stage.expect("the log's end", stage.end(A), 31);
    });
}

#[test]
fn rotten_batch_is_fetched_again_from_a_replica() {
    for kind in [Kind::Plain, Kind::Compacted] {
        scene(kind).with("klamm.scrub.interval.ms", 5_000).play(async |stage| {
            for key in 1..20 {
                stage.write_all(&[Entry { key: Some(key), ..RECORD }]).await;
            }
            assert!(stage.rot(A, TOPIC) && !stage.is_sound(A, TOPIC));
            stage.until("the repair", || stage.is_sound(A, TOPIC)).await;
        });
    }
}

#[test]
fn leader_with_a_full_disk_hands_over_and_catches_up_later() {
    scene(Kind::Plain).play(async |stage| {
        stage.cluster.clone().with_full_disk(A, 0, 10, stage.write()).await;
        stage.expect("whether A leads", stage.leader(TOPIC).map(|leader| leader.node == A), Some(false));
    });
}

fn scene_with_two_disks() -> Scene {
    let mut scene = scene(Kind::Plain);
    // Topics fill the directories in turn, so the second lies on the second disk.
    scene.0.topics.insert(0, Topic { name: "other", ..scene.0.topics[0].clone() });
    scene.0.log_dirs = 2;
    scene
}

#[test]
fn new_log_goes_to_the_directory_that_has_the_fewest() {
    scene_with_two_disks().play(async |stage| {
        for (name, disk) in [("a", 0), ("b", 1), ("c", 1), ("d", 0)] {
            if name == "c" {
                assert_eq!(stage.client.delete_topic(A, "b").await, Ok(()));
            }
            let topic = Topic { name, ..stage.setup.topics[0].clone() };
            assert_eq!(stage.client.create_topic(A, &topic).await, Ok(()));
            stage.until("the log", || stage.replica(A, name).is_some()).await;
            let folder = mount_point(disk).join(format!("{name}-0"));
            let is_there = stage.world.enter().machines[A].disks[disk].list(&folder).is_ok();
            stage.expect(&format!("{name} is on disk {disk}"), is_there, true);
        }
    });
}

#[test]
fn failed_directory_takes_only_its_own_partitions_offline() {
    scene_with_two_disks().play(async |stage| {
        let cluster = stage.cluster.clone();
        let meanwhile = async {
            stage.write().await;
            stage.sleep(3_000).await;
            stage.expect("the ISRs", [TOPIC, "other"].map(|topic| stage.isr(topic)), [vec![B, C], vec![A, B, C]]);
        };
        cluster.with_failing_disk(A, (1, mount_point(1)), Failing::Everything, meanwhile).await;
    });
}

#[test]
fn follower_with_a_failed_log_is_not_proposed_again_and_again() {
    scene(Kind::Plain).play(async |stage| {
        let cluster = stage.cluster.clone();
        let meanwhile = async {
            stage.write().await;
            stage.sleep(1_000).await;
            let before = stage.partition(TOPIC);
            assert_eq!(stage.isr(TOPIC), [A, C]);
            stage.sleep(5_000).await;
            stage.expect("the partition", stage.partition(TOPIC), before);
        };
        cluster.with_failing_disk(B, (0, mount_point(0).join("t-0")), Failing::Everything, meanwhile).await;
    });
}

#[test]
fn follower_that_must_truncate_past_a_rotten_header_is_not_elected_short() {
    scene(Kind::Plain).patient().with("klamm.scrub.interval.ms", 30_000).play(async |stage| {
        stage.write().await;
        stage.sleep(4_000).await;
        stage.cut(paths(&[A], &[C], REPLICATION));
        stage.write_in_vain(A, &[&[RECORD]], 1).await;
        assert!(stage.rot_at(B, TOPIC, |_| (0, UNCHECKED)));
        // B is told to truncate, and gets to it only when it can fetch nothing more.
        let cut = stage.cut_between(&[B], &[C], REPLICATION);
        stage.elect(C).await;
        stage.crash(A, Fate::Killed).await;
        stage.sleep(1_000).await;
        stage.set_disk_hung(B, true);
        stage.mend(&cut);
        stage.sleep(1_000).await;
        stage.cut(cut);
        stage.set_disk_hung(B, false);
        stage.sleep(1_000).await;
        stage.crash(C, Fate::Killed).await;
        stage.sleep(2_000).await;
        let leads_short = stage.leader(TOPIC).is_some_and(|leader| leader.node == B) && stage.end(B) < 2;
        stage.expect("B leads without what was acknowledged", leads_short, false);
    });
}

#[test]
fn leader_whose_metadata_disk_hangs_is_fenced() {
    scene(Kind::Plain).with("broker.session.timeout.ms", 3_000).play(async |stage| {
        stage.set_disk_hung(A, true);
        let other = Topic { name: "other", ..stage.setup.topics[0].clone() };
        assert_eq!(stage.client.create_topic(B, &other).await, Ok(()));
        stage.expect("the next leader", (stage.next_leader(A).await, stage.is_fenced(A)), (B, true));
        stage.write().await;
    });
}

#[test]
fn new_disk_that_is_full_at_the_start_is_used_once_it_has_room() {
    // The second leaves room for an identity, but not for the cluster's id.
    for room in [0, 100] {
        scene_with_two_disks().play(async move |stage| {
            stage.wipe(A, &[1], Fate::Killed).await;
            let cluster = stage.cluster.clone();
            let meanwhile = async {
                stage.restart(A);
                let serves = || stage.is_active(A) && stage.isr("other").contains(&A);
                stage.until("A to serve from its other disk", serves).await;
                let new = Topic { name: "new", ..stage.setup.topics[0].clone() };
                assert_eq!(stage.client.create_topic(B, &new).await, Ok(()));
                stage.until("A to put a new log on its other disk", || stage.replica(A, "new").is_some()).await;
                stage.expect("A has the log of the old disk", stage.replica(A, TOPIC).is_some(), false);
            };
            cluster.with_full_disk(A, 1, room, meanwhile).await;
            let life = stage.status(A).broker_epoch;
            stage.until("A to be in sync", || stage.is_whole()).await;
            stage.expect("A's life", stage.status(A).broker_epoch, life);
            stage.stop(A).await;
            stage.restart(A);
            stage.until("A to be in sync again", || stage.is_whole()).await;
        });
    }
}
