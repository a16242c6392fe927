//! What retention and compaction must not take.

use super::*;

impl Stage {
    /// More than the topic retains, from a producer of its own.
    pub(super) async fn flood(&self) {
        let mut producer = Producer::new(self, TOPIC).await;
        for _ in 0..20 {
            producer.write(&[RECORD; 10]).await;
        }
    }

    pub(super) fn start(&self, node: MachineId) -> i64 {
        self.replica(node, TOPIC).map_or(0, |replica| replica.start.0)
    }

    fn holds_offset(&self, node: MachineId, offset: u64) -> bool {
        self.stored(node, TOPIC).1.iter().any(|record| record.0 == offset)
    }
}

/// KIP-360 and KAFKA-9144
#[test]
fn producer_goes_on_after_retention_has_taken_its_last_batch() {
    scene(Kind::Retained).play(async |stage| {
        stage.cut(paths(&[A], &[crate::world::CLIENTS], &[Lane::Client]));
        stage.producer.queue(&[RECORD]);
        assert!(stage.producer.offer(A).await.is_err());
        stage.elect(B).await;
        stage.flood().await;
        stage.until("retention", || [A, B, C].iter().all(|&node| stage.start(node) > 2)).await;
        stage.stop(C).await;
        stage.restart(C);
        stage.until("C to return", || stage.is_whole()).await;
        stage.elect(C).await;
        let end = stage.end(C);
        stage.write().await;
        stage.expect("what the retry and the next write added", stage.end(C) - end, 1);
    });
}

/// Redpanda's report of a race in Kafka's compaction
#[test]
fn tombstone_stays_until_every_replica_has_compacted_past_it() {
    scene(Kind::Compacted).play(async |stage| {
        stage.stop_follower(C).await;
        stage.write_all(&[Entry { size: None, ..RECORD }]).await;
        for key in 1..30 {
            stage.write_all(&[Entry { key: Some(key), ..RECORD }]).await;
        }
        stage.sleep(50_000).await;
        stage.expect(
            "whether A has the value and its tombstone",
            [0, 1].map(|at| stage.holds_offset(A, at)),
            [false, true],
        );
        stage.restart(C);
        stage.until("C to return", || stage.is_whole()).await;
        stage.elect(C).await;
        stage.until("the tombstone to go", || [A, B, C].iter().all(|&node| !stage.holds_offset(node, 1))).await;
    });
}

/// KAFKA-5634
#[test]
fn retention_stops_at_the_high_watermark() {
    scene(Kind::Retained).patient().play(async |stage| {
        stage.cut_between(&[A], &[B, C], REPLICATION);
        for _ in 0..3 {
            stage.write_in_vain(A, &[&[RECORD; 100]], 1).await;
        }
        stage.expect("A's start and end", (stage.start(A), stage.end(A)), (1, 301));
    });
}

/// KAFKA-9491
#[test]
fn follower_that_starts_over_takes_its_high_watermark_along() {
    scene(Kind::Retained).play(async |stage| {
        stage.stop_follower(C).await;
        stage.flood().await;
        stage.until("retention", || stage.start(A) > 1).await;
        stage.restart(C);
        stage.until("C to start over", || stage.start(C) > 1).await;
        let replica = stage.replica(C, TOPIC).expect("C has just started over");
        stage.expect("the high watermark is in the log", replica.start <= replica.high_watermark, true);
    });
}

#[test]
fn follower_fetches_again_what_it_compacted_away_for_records_that_were_lost() {
    scene(Kind::Compacted).with("log.cleaner.backoff.ms", 500).play(async |stage| {
        let keys = |keys: std::ops::Range<u64>| keys.map(|key| [Entry { key: Some(key), ..RECORD }]);
        for entry in keys(1..20) {
            stage.write_all(&entry).await;
        }
        stage.promise().write_back(stage);
        [A, B].into_iter().for_each(|node| stage.set_disk_hung(node, true));
        for entry in keys(1..2).chain(keys(20..40)) {
            stage.write_all(&entry).await;
        }
        stage.until("C to compact", || !stage.holds_offset(C, 1)).await;
        stage.stop(C).await;
        futures::future::join_all([A, B].map(|node| stage.crash(node, crate::world::Fate::CacheLost))).await;
        for node in [A, B] {
            stage.set_disk_hung(node, false);
            stage.restart(node);
        }
        stage
            .until("A and B to return", || stage.is_active(A) && stage.is_active(B) && stage.isr(TOPIC) == [A, B])
            .await;
        assert_eq!(stage.end(A), 20);
    });
}
