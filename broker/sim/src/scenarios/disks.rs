//! What disks and their caches lose.

use futures::future::join_all;

use super::*;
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
        scene(kind).with("klamm.log.scrub.interval.ms", 5_000).play(async |stage| {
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

#[test]
fn failed_directory_takes_only_its_own_partitions_offline() {
    let mut scene = scene(Kind::Plain);
    // Topics fill the directories in turn, so the second lies on the second disk.
    scene.0.topics.insert(0, Topic { name: "other", ..scene.0.topics[0].clone() });
    scene.0.log_dirs = 2;
    scene.play(async |stage| {
        let cluster = stage.cluster.clone();
        let meanwhile = async {
            stage.write().await;
            stage.sleep(3_000).await;
            stage.expect("the ISRs", [TOPIC, "other"].map(|topic| stage.isr(topic)), [vec![B, C], vec![A, B, C]]);
        };
        cluster.with_failing_disk(A, (1, mount_point(1)), meanwhile).await;
    });
}
