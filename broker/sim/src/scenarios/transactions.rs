//! Known ways to tear a transaction, to read one that was aborted, or to leave one hanging.

use klamm_coordinator::transactions::{Ask, Loader, Settings};
use klamm_coordinator::{Now, Outcome, Ticket};
use klamm_log::Batch;
use klamm_metadata::TRANSACTIONS_TOPIC;
use klamm_types::{LeaderEpoch, PartitionId, Timestamp};
use klamm_wire::ErrorCode;

use super::*;
use crate::client::{NO_ANSWER, Protocol, Transactor};
use crate::world::{CLIENTS, EPOCH_MS, Fate, Talk};

const OTHER: &str = "u";
const NAME: &str = "transactor";
/// No transaction times out unless a script wants that.
const LONG: Millis = 600_000;
/// Outlasts a client's patience, and a silent link's.
const LATE: Millis = 9_000;

impl Scene {
    /// B leads it.
    fn with_other_topic(mut self, replicas: &[MachineId]) -> Scene {
        self.0.topics.push(Topic { name: OTHER, kind: Kind::Plain, replicas: replicas.to_vec(), segment_bytes: 1_000 });
        self
    }
}

impl Stage {
    /// Its coordinator is the first of `replicas`.
    async fn transactor_on(&mut self, replicas: &[MachineId], protocol: Protocol) -> Transactor {
        self.cluster.in_time("a coordinator", self.client.find_transaction_coordinator()).await;
        self.place(TRANSACTIONS_TOPIC, replicas).await;
        let mut transactor = Transactor::new(self, NAME, protocol, LONG);
        self.in_time("an epoch", transactor.init()).await;
        transactor
    }

    /// C is its coordinator.
    pub(super) async fn transactor(&mut self, protocol: Protocol) -> Transactor {
        self.transactor_on(&[C, B, A], protocol).await
    }

    pub(super) async fn succeed(&self, what: &str, work: impl Future<Output = crate::client::Outcome>) {
        self.expect(what, self.in_time(what, work).await, Ok(()));
    }

    async fn transact(&self, transactor: &mut Transactor, entries: &[Entry], commits: bool) {
        self.succeed("a write", transactor.write(TOPIC, entries)).await;
        self.succeed("the end", transactor.end(commits)).await;
    }

    fn stable(&self, node: MachineId) -> i64 {
        self.replica(node, TOPIC).map_or(0, |replica| replica.last_stable.0)
    }

    async fn await_marker(&self, node: MachineId) {
        self.until("the marker", || self.stable(node) == self.end(node)).await;
    }

    fn delay_client(&self, node: MachineId) {
        self.world.enter().network.delay_next(Path { from: CLIENTS, to: node, lane: Lane::Client }, LATE);
    }

    fn delay(&self, talk: Talk, from: MachineId, to: MachineId, by: Millis) {
        self.world.enter().network.delay_talk(talk, from, to, by);
    }

    async fn read_from_each_offset(&mut self) {
        let leader = self.cluster.leader(TOPIC).expect("the topic is served");
        let start = self.replica(leader.node, TOPIC).map_or(0, |replica| replica.start.0);
        for mut position in start as u64..self.end(leader.node) as u64 {
            let read = self.client.read(TOPIC, leader, &mut position).await;
            self.expect("a read", read.map(drop), Ok(()));
        }
    }
}

/// KAFKA-9807
#[test]
fn read_stops_at_a_transaction_whose_marker_is_not_committed() {
    scene(Kind::Synced).patient().play(async |stage| {
        let mut transactor = stage.transactor(Protocol::V2).await;
        let reader = spawn_local(Client::new(stage).consume(TOPIC, 10));
        stage.succeed("a write", transactor.write(TOPIC, &[RECORD; 2])).await;
        for _ in 0..10 {
            stage.write().await;
        }
        stage.set_disk_hung(B, true);
        stage.succeed("the abort", transactor.end(false)).await;
        stage.until("the marker to be appended", || stage.end(A) == 14).await;
        stage.sleep(1_000).await;
        stage.expect("the last stable offset", stage.stable(A), 1);
        stage.set_disk_hung(B, false);
        stage.await_marker(A).await;
        stage.sleep(1_000).await;
        reader.abort();
    });
}

/// KIP-890
#[test]
fn write_that_arrives_after_its_abort_opens_nothing() {
    for protocol in [Protocol::Old, Protocol::V2] {
        scene(Kind::Plain).play(async move |stage| {
            let mut transactor = stage.transactor(protocol).await;
            stage.succeed("a write", transactor.write(TOPIC, &[RECORD])).await;
            stage.delay_client(A);
            transactor.producer(TOPIC).queue(&[RECORD]);
            assert!(transactor.producer(TOPIC).offer(A).await.is_err());
            stage.succeed("the abort", transactor.end(false)).await;
            stage.sleep(LATE).await;
            stage.expect("the log's end", stage.end(A), 3);
        });
    }
}

/// KIP-890
#[test]
fn marker_that_overtakes_the_coordinators_word_voids_it() {
    scene(Kind::Plain).play(async |stage| {
        let mut transactor = stage.transactor(Protocol::Old).await;
        stage.succeed("adding", transactor.add(&[TOPIC])).await;
        stage.delay(Talk::Answer, C, A, 2_900);
        transactor.producer(TOPIC).queue(&[RECORD]);
        assert!(transactor.producer(TOPIC).offer(A).await.is_err());
        stage.succeed("the abort", transactor.end(false)).await;
        stage.sleep(LATE).await;
        stage.expect("the log's end", stage.end(A), 2);
    });
}

/// With two more brokers, and sessions so long that a node cut off from the controller is not fenced.
fn scene_for_deposing() -> (Scene, [MachineId; 2]) {
    let mut scene = scene(Kind::Plain).with("broker.session.timeout.ms", 60_000);
    scene.0.roles.extend([Role::Broker; 2]);
    (scene, [5, 6])
}

#[test]
fn word_of_a_deposed_coordinator_opens_nothing() {
    let (scene, [d, e]) = scene_for_deposing();
    scene.play(async move |stage| {
        let mut transactor = stage.transactor_on(&[C, d, e], Protocol::Old).await;
        stage.succeed("adding", transactor.add(&[TOPIC])).await;
        let cut = stage.cut_between(&[A, C], &[CONTROLLER], CONTROL);
        stage.cut_between(&[CLIENTS], &[C], &[Lane::Client]);
        stage.elect_for(TRANSACTIONS_TOPIC, &[d, C, e]).await;
        transactor.producer(TOPIC).queue(&[RECORD]);
        stage.succeed("the abort", transactor.end(false)).await;
        stage.until("the marker", || stage.end(A) == 2).await;
        stage.expect("a late write", transactor.producer(TOPIC).offer(A).await, Err(ErrorCode::NOT_ENOUGH_REPLICAS));
        stage.mend(&cut);
    });
}

#[test]
fn deposed_coordinator_does_not_end_a_producer_that_it_has_lost_track_of() {
    let (scene, [d, e]) = scene_for_deposing();
    scene.play(async move |stage| {
        let mut transactor = stage.transactor_on(&[C, d, e], Protocol::V2).await;
        let cut = stage.cut_between(&[C], &[CONTROLLER], CONTROL);
        let hidden = stage.cut_between(&[CLIENTS], &[C], &[Lane::Client]);
        stage.elect_for(TRANSACTIONS_TOPIC, &[d, C, e]).await;
        stage.succeed("a write", transactor.write(TOPIC, &[RECORD])).await;
        stage.mend(&hidden);
        stage.expect("the old coordinator", transactor.offer_commit(C).await, Err(NO_ANSWER));
        stage.mend(&cut);
        stage.succeed("the commit", transactor.end(true)).await;
    });
}

/// KAFKA-17754
#[test]
fn commit_that_was_held_up_does_not_end_the_next_transaction() {
    scene(Kind::Plain).play(async |stage| {
        let mut transactor = stage.transactor(Protocol::V2).await;
        stage.succeed("a write", transactor.write(TOPIC, &[RECORD])).await;
        stage.delay_client(C);
        stage.succeed("the commit", transactor.end(true)).await;
        stage.succeed("a write", transactor.write(TOPIC, &[RECORD])).await;
        stage.sleep(LATE).await;
        stage.transact(&mut transactor, &[RECORD], false).await;
    });
}

#[test]
fn marker_that_was_held_up_does_not_end_the_next_transaction() {
    for protocol in [Protocol::Old, Protocol::V2] {
        scene(Kind::Plain).play(async move |stage| {
            let mut transactor = stage.transactor(protocol).await;
            stage.delay(Talk::Question, C, A, LATE);
            stage.transact(&mut transactor, &[RECORD], true).await;
            stage.succeed("a write", transactor.write(TOPIC, &[RECORD])).await;
            stage.sleep(LATE).await;
            stage.transact(&mut transactor, &[RECORD], false).await;
        });
    }
}

#[test]
fn marker_of_a_deposed_coordinator_does_not_end_the_next_transaction() {
    scene(Kind::Plain).play(async |stage| {
        let mut transactor = stage.transactor(Protocol::Old).await;
        stage.delay(Talk::Question, C, A, LATE);
        stage.transact(&mut transactor, &[RECORD], true).await;
        stage.elect_for(TRANSACTIONS_TOPIC, &[B, C, A]).await;
        stage.succeed("a write", transactor.write(TOPIC, &[RECORD])).await;
        stage.sleep(LATE).await;
        stage.transact(&mut transactor, &[RECORD], false).await;
    });
}

/// KAFKA-19999, and Redpanda's issue 6018
#[test]
fn new_coordinator_repeats_the_markers_that_were_written_and_adds_the_rest() {
    for protocol in [Protocol::Old, Protocol::V2] {
        scene(Kind::Plain).with_other_topic(&[B, A, C]).play(async move |stage| {
            let mut transactor = stage.transactor(protocol).await;
            stage.succeed("a write", transactor.write(OTHER, &[RECORD])).await;
            stage.delay(Talk::Question, C, B, LATE);
            stage.transact(&mut transactor, &[RECORD], true).await;
            stage.await_marker(A).await;
            stage.crash(C, Fate::Killed).await;
            stage.transact(&mut transactor, &[RECORD], true).await;
            stage.await_marker(A).await;
            stage.expect("the end of a log with one marker twice", stage.end(A), 6);
            stage.restart(C);
        });
    }
}

/// Redpanda's issue 6018
#[test]
fn open_transaction_keeps_its_partitions_when_its_coordinator_moves() {
    scene(Kind::Plain).with_other_topic(&[B, A, C]).play(async |stage| {
        let mut transactor = stage.transactor(Protocol::V2).await;
        stage.succeed("a write", transactor.write(OTHER, &[RECORD])).await;
        stage.crash(C, Fate::PowerLost).await;
        stage.restart(C);
        stage.transact(&mut transactor, &[RECORD], true).await;
    });
}

#[test]
fn abandoned_transaction_times_out_under_a_new_coordinator() {
    scene(Kind::Plain).play(async |stage| {
        let mut transactor = stage.transactor(Protocol::Old).await;
        transactor.timeout = 5_000;
        transactor.init().await;
        stage.succeed("a write", transactor.write(TOPIC, &[RECORD])).await;
        stage.stop(C).await;
        stage.await_marker(A).await;
        stage.expect("a late commit", transactor.end(true).await, Err(ErrorCode::PRODUCER_FENCED));
        stage.restart(C);
    });
}

#[test]
fn coordinator_that_has_not_heard_of_a_topic_does_not_take_it_for_deleted() {
    scene(Kind::Plain).with_other_topic(&[B, A]).play(async |stage| {
        let mut transactor = stage.transactor(Protocol::V2).await;
        let cut = stage.cut_between(&[C], &[CONTROLLER], CONTROL);
        assert_eq!(stage.client.delete_topic(B, OTHER).await, Ok(()));
        assert_eq!(stage.client.create_topic(B, &stage.cluster.setup.topics[1]).await, Ok(()));
        stage.succeed("a write", transactor.write(OTHER, &[RECORD])).await;
        stage.succeed("the commit", transactor.end(true)).await;
        stage.sleep(2_000).await;
        stage.mend(&cut);
    });
}

/// KAFKA-18660
#[test]
fn producer_goes_on_under_a_new_id_when_its_epochs_run_out() {
    scene(Kind::Plain).play(async |stage| {
        let mut transactor = stage.transactor(Protocol::V2).await;
        age(stage, i16::MAX - 3).await;
        stage.elect_for(TRANSACTIONS_TOPIC, &[B, C, A]).await;
        transactor.init().await;
        let (old_id, _) = transactor.life;
        stage.transact(&mut transactor, &[RECORD], true).await;
        assert_eq!(transactor.life, (old_id, i16::MAX - 1));
        // The answer that names the new id is lost, and the coordinator moves before the marker is through.
        stage.succeed("a write", transactor.write(TOPIC, &[RECORD])).await;
        stage.world.enter().network.delay_next(Path { from: B, to: CLIENTS, lane: Lane::Client }, LATE);
        stage.delay(Talk::Question, B, A, LATE);
        let cluster = stage.cluster.clone();
        let move_coordinator = async {
            cluster.sleep(1_000).await;
            stage.elect_for(TRANSACTIONS_TOPIC, &[C, B, A]).await;
        };
        let (ended, ()) = futures::future::join(transactor.end(true), move_coordinator).await;
        stage.expect("the commit", ended, Ok(()));
        stage.expect("the new life", (transactor.life.0 == old_id, transactor.life.1), (false, 0));
        stage.transact(&mut transactor, &[RECORD], false).await;
    });
}

/// Writes to C's log of transactions what that many requests would have left there. The next coordinator reads it.
async fn age(stage: &Stage, epoch: i16) {
    let wall = Timestamp(EPOCH_MS + stage.world.now() as i64);
    let now = Now { instant: klamm_broker::env::now(), wall };
    let allowance = klamm_coordinator::Allowance::of(usize::MAX);
    let settings = Settings { id_expiry: std::time::Duration::MAX, allowance, max_write_bytes: usize::MAX };
    let mut shard = Loader::default().finish(settings, now);
    for _ in 0..=epoch {
        let ask = Ask::Init { timeout: std::time::Duration::from_millis(LONG), resuming: None };
        shard.ask(Ticket(0), NAME, ask, Some(1 << 40), now);
    }
    shard.finish_write(Outcome::Committed, now);
    let record = shard.take_work().writes.pop().expect("the requests that waited are written together");
    let topic = stage.image().topic(TRANSACTIONS_TOPIC).expect("it has a coordinator").id;
    let partition = stage.node(C).and_then(|node| node.partitions.get(PartitionId { topic, index: 0 }));
    let epoch = LeaderEpoch(stage.partition(TRANSACTIONS_TOPIC).leader_epoch.0);
    let batch = Batch::build(wall, [(Some(&record.key[..]), record.value.as_deref())]);
    drop(partition.expect("C leads it").write_internal(batch, None, epoch));
    stage.world.enter().nudge(C);
    stage.sleep(1_000).await;
}

/// KIP-360 and KAFKA-9144
#[test]
fn transaction_outlives_its_first_records_and_its_producers_expiry() {
    scene(Kind::Retained).with("producer.id.expiration.ms", 5_000).play(async |stage| {
        let mut transactor = stage.transactor(Protocol::Old).await;
        stage.succeed("a write", transactor.write(TOPIC, &[RECORD])).await;
        stage.flood().await;
        stage.until("retention", || [A, B, C].iter().all(|&node| stage.start(node) > 2)).await;
        stage.sleep(7_000).await;
        stage.stop(B).await;
        stage.restart(B);
        stage.until("B to return", || stage.is_whole()).await;
        stage.elect(B).await;
        stage.expect("the last stable offset", stage.stable(B), stage.start(B));
        stage.transact(&mut transactor, &[RECORD], false).await;
        let epoch = transactor.life.1;
        transactor.init().await;
        stage.expect("the next epoch", transactor.life.1, epoch + 1);
        stage.transact(&mut transactor, &[RECORD], true).await;
    });
}

/// Redpanda's report of a race in Kafka's compaction
#[test]
fn marker_stays_until_every_replica_has_compacted_past_it() {
    for commits in [true, false] {
        scene(Kind::Compacted).with("log.cleaner.backoff.ms", 500).play(async move |stage| {
            let mut transactor = stage.transactor_on(&[B, A, C], Protocol::Old).await;
            stage.succeed("a write", transactor.write(TOPIC, &[RECORD])).await;
            stage.stop_follower(C).await;
            stage.succeed("the end", transactor.end(commits)).await;
            // A replica that missed the first marker would take the next one for it.
            for key in 1..15 {
                stage.transact(&mut transactor, &[Entry { key: Some(key), ..RECORD }], (key == 1) != commits).await;
            }
            stage.sleep(6_000).await;
            let stored = [0, 1, 2].map(|at| stage.holds_batch(A, TOPIC, at));
            stage.expect("whether A has the first record and the marker", [stored[0], stored[2]], [!commits, true]);
            stage.restart(C);
            stage.until("C to return", || stage.is_whole()).await;
            stage.elect(C).await;
            stage.read_from_each_offset().await;
            let is_gone = |&node: &MachineId| !stage.holds_batch(node, TOPIC, 2);
            stage.until("the marker to go", || [A, B, C].iter().all(is_gone)).await;
            stage.read_from_each_offset().await;
        });
    }
}

/// Jepsen's reports on Bufstream and Redpanda: a commit ignored in a shared epoch, a stale stable offset, aborted reads
#[test]
fn transactions_that_share_an_epoch_stay_apart_through_every_restart() {
    scene(Kind::Plain).on_three_voters().play(async |stage| {
        let mut transactor = stage.transactor(Protocol::Old).await;
        for (round, fate) in [Fate::Killed, Fate::PowerLost, Fate::CacheLost].into_iter().enumerate() {
            for commits in [true, false, true, false] {
                stage.transact(&mut transactor, &[RECORD; 2], commits == (round != 1)).await;
            }
            let leader = stage.cluster.leader(TOPIC).expect("it has just taken a write").node;
            stage.crash(leader, fate).await;
            stage.restart(leader);
            stage.until("the node to return", || stage.is_whole()).await;
            stage.client = Client::new(stage);
            stage.elect(leader).await;
            stage.await_marker(leader).await;
            stage.read_from_each_offset().await;
        }
        stage.expect("the epoch", transactor.life.1, 0);
    });
}
