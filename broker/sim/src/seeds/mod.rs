//! Runs in which the seed decides everything: the cluster, the load, the faults and every delay.

mod nemesis;
mod plan;
mod soak;

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::join_all;
use tokio::task::{JoinHandle, spawn_local};
use tracing::info;

use self::nemesis::{Fault, Nemesis, Tally};
use self::plan::{Load, Plan};
use crate::client::{Client, Member, Producer, Protocol, Transactor};
use crate::cluster::{Cluster, Kind, Run, simulate};
use crate::rng::Rng;
use crate::world::Fate;

fn run(seed: u64) -> (Run, Tally) {
    let mut rng = Rng::new(seed);
    let (plan, tally) = (Plan::draw(&mut rng), Rc::<RefCell<Tally>>::default());
    let counting = tally.clone();
    let run =
        simulate(rng.fork(), plan.setup.clone(), async move |cluster| play(&cluster, &plan, rng, &counting).await);
    (run, tally.take())
}

async fn play(cluster: &Cluster, plan: &Plan, mut rng: Rng, tally: &RefCell<Tally>) {
    info!("{plan:?}");
    cluster.promise().replicas_may_move = plan.faults.contains(&Fault::Reassign);
    if rng.one_in(4) {
        disturb_the_founding(cluster, &mut rng).await;
    }
    cluster.create_topics().await;
    let mut committer = Client::new(cluster);
    cluster.in_time("a coordinator", committer.find_coordinator()).await;
    let mut clients = start_load(cluster, plan, &mut rng).await;
    let pace = plan.pace * if plan.load == Load::Transactions { 3 } else { 1 };
    clients.push(spawn_local(committer.commit_offsets(plan.setup.topics[0].name, pace)));
    for topic in &plan.setup.topics {
        // Once retention has taken a batch, a new replica cannot know a retry of it. A lone producer has none that old.
        let producers = if topic.kind == Kind::Retained { 1 } else { rng.within(1..=2) };
        for _ in 0..producers {
            let producer = cluster.in_time("a producer id", Producer::new(cluster, topic.name)).await;
            clients.push(spawn_local(producer.run(topic.kind, pace * producers)));
        }
        clients.push(spawn_local(Client::new(cluster).consume(topic.name, plan.pace)));
    }
    let until = cluster.world.now() + plan.duration;
    join_all((0..plan.overlap).map(|_| Nemesis { cluster, plan, rng: rng.fork(), tally }.run(until))).await;
    cluster.finish(clients).await;
}

async fn start_load(cluster: &Cluster, plan: &Plan, rng: &mut Rng) -> Vec<JoinHandle<()>> {
    match plan.load {
        Load::Plain => Vec::new(),
        Load::Members(protocol) => {
            let member = |_| spawn_local(Member::new(cluster, protocol, plan.setup.topics[0].name).run(plan.pace));
            (0..2).map(member).collect()
        }
        Load::Transactions => {
            cluster.in_time("a coordinator", Client::new(cluster).find_transaction_coordinator()).await;
            // A retained topic has a lone producer.
            let topics = plan.setup.topics.iter().filter(|topic| topic.kind != Kind::Retained);
            let topics: Vec<_> = topics.map(|topic| (topic.name, topic.kind)).collect();
            let transactor = |name| {
                let (protocol, timeout) = (rng.pick(&[Protocol::Old, Protocol::V2]), rng.pick(&[2_000, 6_000]));
                spawn_local(Transactor::new(cluster, name, protocol, timeout).run(topics.clone(), plan.pace))
            };
            ["one", "other"].map(transactor).into()
        }
    }
}

async fn disturb_the_founding(cluster: &Cluster, rng: &mut Rng) {
    let node = rng.pick(&cluster.setup.nodes());
    for _ in 0..rng.within(1..=3) {
        cluster.sleep(rng.spread(400)).await;
        cluster.crash(node, rng.pick(&[Fate::Killed, Fate::PowerLost])).await;
        cluster.restart(node);
    }
}

#[test]
fn one_seed_replays_one_run_exactly() {
    let digests = [0, 1, 2].map(|seed| {
        // Another thread has other addresses, task ids and hash keys.
        let again = std::thread::spawn(move || run(seed));
        let first = run(seed);
        assert!(first == again.join().unwrap(), "seed {seed} ran differently the second time");
        assert!(first.0.report.acknowledged > 0);
        first.0.digest
    });
    assert!(digests[0] != digests[1] && digests[1] != digests[2]);
}
