//! A partition at rest costs nothing, and still wakes for all that the periodic work does.

use super::*;
use crate::world::Fate;

/// Retention looks at every partition, and would hide one that is not woken.
fn quiet_scene() -> Scene {
    let mut scene = scene(Kind::Plain).with("log.retention.check.interval.ms", 3_600_000);
    let topic = |name| Topic { name, ..scene.0.topics[0].clone() };
    let others = ["u", "v", "w"].map(topic);
    scene.0.topics.extend(others);
    scene
}

impl Stage {
    fn visits(&self, node: MachineId) -> u64 {
        self.node(node).map_or(0, |node| node.partitions.visits())
    }

    fn syncs(&self, node: MachineId) -> u64 {
        self.world.enter().machines[node].disks[0].counts().syncs
    }

    async fn expect_rest(&self, nodes: &[MachineId]) {
        self.sleep(10_000).await;
        let work = || Vec::from_iter(nodes.iter().map(|&node| (self.visits(node), self.syncs(node))));
        let before = work();
        self.sleep(6_000).await;
        self.expect("visits and syncs at rest", work(), before);
    }
}

#[test]
fn ticks_visit_only_the_partition_that_was_used() {
    quiet_scene().play(async |stage| {
        stage.expect_rest(&[A, B, C]).await;
        let before = [A, B, C].map(|node| stage.visits(node));
        stage.write().await;
        stage.expect_rest(&[A, B, C]).await;
        for (node, before) in [A, B, C].into_iter().zip(before) {
            let visits = stage.visits(node) - before;
            stage.expect(&format!("{visits} visits are those of one partition"), (1..=3).contains(&visits), true);
        }
    });
}

#[test]
fn resting_leader_drops_a_lagging_follower_rests_without_it_and_takes_it_back() {
    quiet_scene().play(async |stage| {
        stage.expect_rest(&[A, B, C]).await;
        let cut = stage.drop_from_isr(C).await;
        stage.crash(C, Fate::Killed).await;
        stage.expect_rest(&[A, B]).await;
        stage.mend(&cut);
        stage.restart(C);
        stage.until("C to be in sync", || stage.is_whole()).await;
    });
}

#[test]
fn resting_log_is_synced_when_its_time_comes() {
    quiet_scene().with("log.flush.interval.ms", 20_000).play(async |stage| {
        stage.sleep(10_000).await;
        let syncs = || [A, B, C].map(|node| stage.syncs(node));
        let before = syncs();
        stage.sleep(9_000).await;
        stage.expect("syncs before one is due", syncs(), before);
        stage.sleep(3_000).await;
        stage.expect("the nodes that have synced", [0, 1, 2].map(|place| syncs()[place] > before[place]), [true; 3]);
    });
}

#[test]
fn setting_of_one_topic_wakes_and_binds_no_other() {
    quiet_scene().play(async |stage| {
        stage.expect_rest(&[A, B, C]).await;
        let before = stage.visits(A);
        assert_eq!(stage.client.configure(A, Some(TOPIC), "max.message.bytes", Some(70)).await, Ok(()));
        stage.expect_rest(&[A, B, C]).await;
        let visits = stage.visits(A) - before;
        stage.expect(&format!("{visits} visits are those of one partition"), visits <= 3, true);
        stage.write_in_vain(A, &[&[RECORD]], 1).await;

        // This has all topics resolved anew, and those that are alike share the result.
        assert_eq!(stage.client.configure(A, None, "log.retention.bytes", Some(1 << 30)).await, Ok(()));
        stage.sleep(1_000).await;
        stage.write_in_vain(A, &[&[RECORD]], 1).await;
        stage.in_time("a write to another topic", Producer::new(stage, "u").await.write(&[RECORD])).await;
        assert_eq!(stage.client.configure(A, Some(TOPIC), "max.message.bytes", None).await, Ok(()));
        stage.sleep(1_000).await;
    });
}

#[test]
fn scrub_of_a_tiny_log_takes_at_most_25_steps_a_second() {
    quiet_scene().with("klamm.scrub.interval.ms", 1).play(async |stage| {
        stage.sleep(5_000).await;
        let read = || stage.world.enter().machines[A].disks[0].counts().bytes_read;
        let before = read();
        stage.sleep(4_000).await;
        let steps = (read() - before) / stage.replica(A, TOPIC).expect("A runs").size_bytes;
        stage.expect(&format!("{steps} steps in 4 s are a steady pace"), (25..=101).contains(&steps), true);
    });
}
