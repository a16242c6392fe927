//! Known ways in which replicated logs have lost data, each as a script. Every one ends before the checker.

mod disks;
mod groups;
mod isr;
mod quorum;
mod rest;
mod retention;
mod transactions;
mod truncation;

use std::ops::Deref;

use tokio::task::{JoinHandle, spawn_local};

use crate::client::{Client, Entry, Producer};
use crate::cluster::{Cluster, Kind, Role, Setup, Topic, paths, simulate};
use crate::rng::Rng;
use crate::world::{Lane, MachineId, Millis, Path};

const TOPIC: &str = "t";
/// The topic's replicas. A leads at first.
const A: MachineId = 1;
const B: MachineId = 2;
const C: MachineId = 3;
const CONTROLLER: MachineId = 4;

const REPLICATION: &[Lane] = &[Lane::Replication];
const CONTROL: &[Lane] = &[Lane::Control];
const LAG_LIMIT: Millis = 3_000;
/// Each gives the script other delays.
const SEEDS: u64 = 3;

struct Scene(Setup);

/// Has a controller of its own and long sessions, so that a cut fences nobody unless a script waits for that.
fn scene(kind: Kind) -> Scene {
    Scene(Setup {
        roles: vec![Role::Broker, Role::Broker, Role::Broker, Role::Controller],
        log_dirs: 1,
        topics: vec![Topic { name: TOPIC, kind, replicas: vec![A, B, C], segment_bytes: 1_000 }],
        properties: vec![("replica.lag.time.max.ms", LAG_LIMIT), ("broker.session.timeout.ms", 30_000)],
    })
}

impl Scene {
    fn with(mut self, property: &'static str, value: u64) -> Scene {
        self.0.properties.push((property, value));
        self
    }

    /// No follower leaves the ISR for lagging.
    fn patient(self) -> Scene {
        self.with("replica.lag.time.max.ms", 60_000)
    }

    fn on_three_voters(mut self) -> Scene {
        self.0.roles = vec![Role::Voter; 3];
        self.with("broker.session.timeout.ms", 3_000)
    }

    /// The script starts with one record in the log.
    #[track_caller]
    fn play(self, script: impl AsyncFn(&mut Stage) + Copy + 'static) {
        for seed in 0..SEEDS {
            let run = simulate(Rng::new(seed), self.0.clone(), async move |cluster| {
                cluster.create_topics().await;
                let (producer, client) = (Producer::new(&cluster, TOPIC).await, Client::new(&cluster));
                let mut stage = Stage { cluster, producer, client, last_clients: Vec::new() };
                stage.write().await;
                script(&mut stage).await;
                let cluster = stage.cluster;
                let last_writers = cluster.setup.topics.iter().map(|topic| {
                    let (cluster, name, kind) = (cluster.clone(), topic.name, topic.kind);
                    spawn_local(async move { Producer::new(&cluster, name).await.run(kind, 1_000).await })
                });
                cluster.finish(last_writers.chain(stage.last_clients).collect()).await;
            });
            assert!(run.failures.is_empty(), "with seed {seed}: {}", run.failures.join("\n  "));
        }
    }
}

struct Stage {
    cluster: Cluster,
    producer: Producer,
    client: Client,
    /// They must end once the faults are over.
    last_clients: Vec<JoinHandle<()>>,
}

impl Deref for Stage {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

const RECORD: Entry = Entry { key: Some(0), size: Some(40) };

impl Stage {
    /// Fails the test but lets the script go on, so that the checker can show what comes of it.
    fn expect<T: PartialEq + std::fmt::Debug>(&self, what: &str, found: T, expected: T) {
        if found != expected {
            self.complain(format!("{what}: {found:?}, and not {expected:?}"));
        }
    }

    async fn write(&mut self) {
        self.write_all(&[RECORD]).await;
    }

    async fn write_all(&mut self, entries: &[Entry]) {
        self.cluster.in_time("an acknowledgement", self.producer.write(entries)).await;
    }

    /// Has a producer of its own offer batches to a node for about this long. None may be acknowledged.
    async fn write_in_vain(&self, node: MachineId, batches: &[&[Entry]], duration: Millis) {
        let mut producer = Producer::with_made_up_id(self, TOPIC);
        batches.iter().for_each(|entries| producer.queue(entries));
        let until = self.world.now() + duration;
        while self.world.now() < until {
            self.expect("a write that too few have was acknowledged", producer.offer(node).await.is_ok(), false);
            self.sleep(100).await;
        }
    }

    /// Commits batches through A without letting its followers learn that. Returns the cut that keeps it from them.
    async fn commit_unannounced(&mut self, batches: i64) -> Vec<Path> {
        let (cluster, end) = (self.cluster.clone(), self.end(A) + batches);
        let followers = cluster.isr(TOPIC);
        let acknowledgements = cluster.cut(paths(&followers, &[A], REPLICATION));
        (0..batches).for_each(|_| self.producer.queue(&[RECORD]));
        let has_all = |&node: &MachineId| cluster.replica(node, TOPIC).is_some_and(|replica| replica.end.0 == end);
        let (outcome, announcements) = futures::future::join(self.producer.offer(A), async {
            cluster.until("the followers to append", || followers.iter().all(has_all)).await;
            let announcements = cluster.cut(paths(&[A], &followers, REPLICATION));
            cluster.mend(&acknowledgements);
            announcements
        })
        .await;
        assert_eq!(outcome, Ok(()));
        assert!(self.replica(B, TOPIC).is_some_and(|replica| replica.high_watermark.0 < end));
        announcements
    }

    /// Cuts a follower off from A until it has left the ISR.
    async fn drop_from_isr(&mut self, node: MachineId) -> Vec<Path> {
        let cut = self.cut_between(&[A], &[node], REPLICATION);
        self.write().await;
        assert!(!self.isr(TOPIC).contains(&node));
        cut
    }

    async fn stop_follower(&self, node: MachineId) {
        self.stop(node).await;
        self.until("the leader to hear of it", || self.replica(A, TOPIC).is_some_and(|it| it.in_sync == 2)).await;
    }

    /// By a preferred election, so the node must be in sync.
    async fn elect(&mut self, node: MachineId) {
        let mut replicas = [A, B, C];
        replicas.swap(0, node - 1);
        self.elect_for(TOPIC, &replicas).await;
    }

    /// Puts a topic's replicas in this order, and elects the first.
    async fn elect_for(&mut self, topic: &str, replicas: &[MachineId]) {
        let node = replicas[0];
        assert_eq!(self.client.reassign(node, topic, Some(replicas)).await, Ok(()));
        if self.leader(topic).is_none_or(|leader| leader.node != node) {
            assert_eq!(self.client.elect_preferred(node, topic).await, Ok(()));
        }
        self.until("the node to lead", || self.replica(node, topic).is_some_and(|replica| replica.is_leader)).await;
    }

    /// Moves a topic that the cluster has placed by itself.
    async fn place(&mut self, topic: &str, replicas: &[MachineId]) {
        self.until("the topic to be served", || self.is_whole()).await;
        assert_eq!(self.client.reassign(replicas[0], topic, Some(replicas)).await, Ok(()));
        self.until("the topic to move", || self.is_whole()).await;
        self.elect_for(topic, replicas).await;
        self.until("every node to hear of it", || self.is_whole()).await;
    }

    async fn await_leader(&self, node: MachineId) {
        self.until("the node to lead", || self.replica(node, TOPIC).is_some_and(|replica| replica.is_leader)).await;
    }

    async fn next_leader(&self, after: MachineId) -> MachineId {
        let other = || self.leader(TOPIC).map(|leader| leader.node).filter(|&node| node != after);
        self.until("another leader", || other().is_some()).await;
        other().expect("it was awaited")
    }

    fn end(&self, node: MachineId) -> i64 {
        self.replica(node, TOPIC).map_or(0, |replica| replica.end.0)
    }

    async fn expect_out_of_isr(&self, node: MachineId) {
        for _ in 0..100 {
            self.expect("the replica is in the ISR", self.isr(TOPIC).contains(&node), false);
            self.sleep(20).await;
        }
    }
}
