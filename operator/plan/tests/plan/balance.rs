//! The balancer and the steps around it, against a cluster that only moves replicas when it is told to.

use std::collections::{BTreeMap, BTreeSet};

use klamm_plan::model::NodeId;
use klamm_plan::scale::balance::SMALL_BYTES;
use klamm_plan::scale::brokers::{self, Stage, Work};
use klamm_plan::scale::throttle::{LISTS, RATES, Throttles};
use klamm_plan::scale::{BrokerView, Disks, Moves, PartitionView, Roster, Survey};
use klamm_plan::topic::{WantedTopic, replicas};

const RATE: Option<u64> = Some(1000);
const GIB: u64 = 1 << 30;
const SEEDS: u64 = 100;

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

fn ids(nodes: impl IntoIterator<Item = i32>) -> BTreeSet<NodeId> {
    nodes.into_iter().map(NodeId).collect()
}

#[derive(Clone, Default)]
struct Cluster {
    survey: Survey,
    roster: Roster,
    /// How many replicas have been copied in full.
    copies: usize,
}

impl Cluster {
    /// Each letter is a broker's rack, and `-` is none.
    fn of(racks: &str) -> Cluster {
        let mut cluster = Cluster::default();
        cluster.join(racks);
        cluster.roster.joining.clear();
        cluster
    }

    fn random(dice: &mut Dice, racks: &str) -> Cluster {
        let mut cluster = Cluster::of(racks);
        for topic in 0..4 + dice.below(8) {
            let (replicas, scale) = (1 + dice.below(3), [0, SMALL_BYTES, GIB][dice.below(3)]);
            let sizes: Vec<_> = (0..1 + dice.below(24)).map(|_| scale * (1 + dice.below(9) as u64)).collect();
            cluster.create(&format!("t{topic}"), replicas, &sizes);
        }
        cluster
    }

    fn join(&mut self, racks: &str) {
        for rack in racks.chars() {
            let node = NodeId(self.survey.brokers.len() as i32);
            let disks = Some(Disks { free_bytes: 1 << 50, is_cordoned: false });
            let rack = (rack != '-').then(|| rack.to_string());
            self.survey.brokers.insert(node, BrokerView { rack, is_fenced: false, disks });
            self.roster.brokers.insert(node);
            self.roster.joining.insert(node);
        }
    }

    fn leave(&mut self, node: i32) {
        self.roster.brokers.remove(&NodeId(node));
        self.roster.joining.remove(&NodeId(node));
        self.roster.leaving.insert(NodeId(node));
    }

    fn stay(&mut self, node: i32) {
        self.roster.leaving.remove(&NodeId(node));
        self.roster.brokers.insert(NodeId(node));
        self.roster.joining.insert(NodeId(node));
    }

    /// Around the ring of brokers.
    fn create(&mut self, topic: &str, replicas: usize, sizes: &[u64]) {
        for (index, size) in (0..).zip(sizes) {
            let (first, count) = (self.survey.partitions.len(), self.survey.brokers.len());
            let replicas: Vec<_> = (0..replicas).map(|step| NodeId(((first + step) % count) as i32)).collect();
            let sizes = replicas.iter().map(|node| (*node, *size)).collect();
            let (leader, in_sync) = (Some(replicas[0]), replicas.clone());
            let partition = PartitionView { replicas, leader, in_sync, sizes, ..Default::default() };
            self.survey.partitions.insert((topic.to_owned(), index), partition);
        }
    }

    fn disks(&mut self, node: i32) -> &mut Disks {
        self.survey.brokers.get_mut(&NodeId(node)).unwrap().disks.as_mut().unwrap()
    }

    fn next(&self) -> Work {
        brokers::next(&self.roster, &self.survey, &BTreeSet::new(), RATE)
    }

    /// Does the first `steps` parts of the work, as an operator that is then killed.
    fn perform(&mut self, work: &Work, steps: usize) {
        if steps > 0 {
            work.cordon.iter().for_each(|node| self.disks(node.0).is_cordoned = true);
            work.uncordon.iter().for_each(|node| self.disks(node.0).is_cordoned = false);
        }
        if steps > 1 {
            self.survey.throttles.note(&work.throttle);
        }
        if steps > 2 {
            self.start(&work.moves);
        }
    }

    fn start(&mut self, moves: &Moves) {
        for (name, target) in moves {
            let partition = self.survey.partitions.get_mut(name).unwrap();
            let Some(target) = target else {
                let adding = std::mem::take(&mut partition.adding);
                partition.replicas.retain(|node| !adding.contains(node));
                partition.removing.clear();
                continue;
            };
            assert!(!partition.is_moving(), "{name:?} is moving already");
            assert_eq!(BTreeSet::from_iter(target).len(), target.len());
            for node in target.iter().filter(|node| !partition.replicas.contains(node)) {
                assert!(!self.survey.brokers[node].disks.unwrap().is_cordoned, "{node} is cordoned");
                let followers = &self.survey.throttles.lists[&name.0][LISTS[1]];
                assert!(followers.split(',').any(|pair| pair == format!("{}:{node}", name.1)), "it is not throttled");
                assert_eq!(self.survey.throttles.rates[RATES[1]], "1000");
            }
        }
        self.survey.note_started(moves);
    }

    fn finish(&mut self, mut is_due: impl FnMut() -> bool) {
        for partition in self.survey.partitions.values_mut().filter(|partition| partition.is_moving() && is_due()) {
            self.copies += partition.adding.len();
            let (replicas, bytes) = (partition.target(), partition.bytes());
            let sizes = replicas.iter().map(|node| (*node, bytes)).collect();
            let (leader, in_sync) = (Some(replicas[0]), replicas.clone());
            *partition = PartitionView { replicas, leader, in_sync, sizes, ..Default::default() };
        }
    }

    /// With passes that die at random, and moves that end in any order.
    fn settle(&mut self, dice: &mut Dice) {
        for _ in 0..300 {
            let (work, steps) = (self.next(), dice.below(6));
            self.perform(&work, steps);
            match work.stage {
                Stage::Done if steps > 2 => return assert_eq!(self.survey.throttles, Throttles::default()),
                Stage::Refused(why) => panic!("{why}"),
                _ => self.finish(|| dice.below(3) > 0),
            }
        }
        panic!("it never ends: {:?}", self.next());
    }

    fn on(&self, node: i32) -> impl Iterator<Item = &PartitionView> {
        self.survey.partitions.values().filter(move |partition| partition.replicas.contains(&NodeId(node)))
    }

    /// The gap between the fullest broker and the emptiest.
    fn spread(&self, weigh: impl Fn(&PartitionView, NodeId) -> u64) -> u64 {
        let loads = || self.roster.brokers.iter().map(|node| self.on(node.0).map(|it| weigh(it, *node)).sum::<u64>());
        loads().max().unwrap() - loads().min().unwrap()
    }

    fn racks(&self, partition: &PartitionView) -> usize {
        partition.replicas.iter().map(|node| &self.survey.brokers[node].rack).collect::<BTreeSet<_>>().len()
    }

    fn pairs<'a>(&'a self, before: &'a Cluster) -> impl Iterator<Item = (&'a PartitionView, &'a PartitionView)> {
        before.survey.partitions.values().zip(self.survey.partitions.values())
    }

    fn resize(&self, count: i16, is_announced: bool) -> Result<replicas::Work, String> {
        let wanted =
            WantedTopic { name: "t".into(), partitions: None, replicas: Some(count), configs: BTreeMap::new() };
        replicas::next(&wanted, &self.survey, is_announced, RATE).map_err(|problem| problem.to_string())
    }
}

fn large(partition: &PartitionView, _: NodeId) -> u64 {
    if partition.bytes() < SMALL_BYTES { 0 } else { partition.bytes() }
}

fn small(partition: &PartitionView, _: NodeId) -> u64 {
    u64::from(partition.bytes() < SMALL_BYTES)
}

#[test]
fn new_brokers_get_an_even_share_and_nothing_else_moves() {
    for seed in 0..SEEDS {
        let dice = &mut Dice(seed);
        let (old, new) = (3 + dice.below(4), 1 + dice.below(3));
        let before = Cluster::random(dice, &"-".repeat(old));
        let mut after = before.clone();
        after.join(&"-".repeat(new));
        after.settle(dice);

        let largest = before.survey.partitions.values().map(PartitionView::bytes).max().unwrap();
        assert!(after.spread(large) <= before.spread(large).max(2 * largest), "seed {seed}");
        assert!(after.spread(small) <= before.spread(small).max(2), "seed {seed}");
        let on_newcomers: usize = (old..old + new).map(|node| after.on(node as i32).count()).sum();
        assert_eq!(after.copies, on_newcomers, "seed {seed}");
        assert!(after.pairs(&before).all(|(old, new)| old.replicas.len() == new.replicas.len()), "seed {seed}");
    }
}

#[test]
fn a_drain_copies_each_replica_once_and_uses_every_rack_that_is_left() {
    for seed in 0..SEEDS {
        let dice = &mut Dice(seed);
        let before = Cluster::random(dice, "abcabc");
        let mut after = before.clone();
        let gone = ids([dice.below(6) as i32, dice.below(6) as i32]);
        gone.iter().for_each(|node| after.leave(node.0));
        after.settle(dice);

        assert!(gone.iter().all(|node| after.on(node.0).count() == 0 && after.clone().disks(node.0).is_cordoned));
        assert_eq!(after.copies, gone.iter().map(|node| before.on(node.0).count()).sum::<usize>(), "seed {seed}");
        let left = BTreeSet::from_iter(after.roster.brokers.iter().map(|node| &after.survey.brokers[node].rack)).len();
        assert!(after.pairs(&before).all(|(old, new)| after.racks(new) == old.replicas.len().min(left)), "seed {seed}");
    }
}

#[test]
fn no_partition_loses_a_rack_and_a_new_rack_is_used() {
    for seed in 0..SEEDS {
        let dice = &mut Dice(seed);
        let before = Cluster::random(dice, "abab");
        let mut after = before.clone();
        let joining = ["a", "ab", "c", "cc", "bc"][dice.below(5)];
        after.join(joining);
        after.settle(dice);
        let racks = 2 + usize::from(joining.contains('c'));
        assert!(
            after.pairs(&before).all(|(old, new)| after.racks(new) == old.replicas.len().min(racks)),
            "seed {seed}"
        );
    }
}

#[test]
fn any_number_of_changes_of_mind_end_with_the_last_one() {
    for seed in 0..SEEDS {
        let dice = &mut Dice(seed);
        let before = Cluster::random(dice, "abca");
        let mut after = before.clone();
        after.join("b");
        for _ in 0..8 {
            let (node, stays) = (3 + dice.below(2) as i32, dice.below(2) == 0);
            if stays {
                after.stay(node)
            } else {
                after.leave(node)
            }
            after.perform(&after.next(), dice.below(6));
            after.finish(|| dice.below(4) == 0);
        }
        after.settle(dice);
        for node in 3..5 {
            let leaves = after.roster.leaving.contains(&NodeId(node));
            assert_eq!((after.on(node).count() == 0, after.disks(node).is_cordoned), (leaves, leaves), "seed {seed}");
        }
        assert!(after.pairs(&before).all(|(old, new)| old.replicas.len() == new.replicas.len()), "seed {seed}");
    }
}

#[test]
fn a_newcomer_leads_its_share_and_shares_the_load_of_its_rack() {
    for (racks, joining, replicas) in [("---", "-", [9, 9, 9, 9]), ("abc", "a", [6, 12, 12, 6])] {
        let mut cluster = Cluster::of(racks);
        cluster.create("t", 3, &[GIB; 12]);
        cluster.join(joining);
        cluster.settle(&mut Dice(1));
        assert_eq!([0, 1, 2, 3].map(|node| cluster.on(node).count()), replicas);
        assert!(cluster.spread(|partition, node| u64::from(partition.replicas[0] == node)) <= 1, "{racks}");
    }
}

#[test]
fn a_drain_that_does_not_fit_is_refused_and_lifts_its_cordon() {
    let mut cluster = Cluster::of("---");
    cluster.create("t", 2, &[GIB; 3]);
    cluster.leave(2);
    cluster.disks(2).is_cordoned = true;
    cluster.disks(0).free_bytes = GIB;
    let why = "brokers 2 cannot be removed: the others' disks would have no room left for partition t-1 (1.1 GB)";
    assert_eq!(
        cluster.next(),
        Work { uncordon: vec![NodeId(2)], stage: Stage::Refused(why.into()), ..Work::default() }
    );

    cluster.leave(1);
    let why = "brokers 1, 2 cannot be removed: topic t has 2 replicas, and 1 brokers would remain";
    assert_eq!(cluster.next().stage, Stage::Refused(why.into()));
}

#[test]
fn a_drain_waits_for_a_broker_that_is_down_and_is_not_refused() {
    let mut cluster = Cluster::of("---");
    cluster.create("t", 2, &[GIB; 3]);
    cluster.leave(2);
    cluster.survey.brokers.insert(NodeId(0), BrokerView { is_fenced: true, ..Default::default() });
    assert_eq!(cluster.next().stage, Stage::Waiting("waiting for brokers 0 to serve".into()));
}

#[test]
fn an_empty_broker_is_drained_only_once_it_was_cordoned_before_the_survey() {
    let mut cluster = Cluster::of("--");
    cluster.leave(1);
    cluster.survey.brokers.remove(&NodeId(1));
    assert_eq!(cluster.next().stage, Stage::Waiting("cordoning brokers 1".into()));
    assert_eq!(brokers::next(&cluster.roster, &cluster.survey, &ids([1]), RATE).stage, Stage::Done);
}

#[test]
fn only_a_stopped_and_empty_broker_of_no_pool_is_unregistered() {
    let mut cluster = Cluster::of("-----");
    cluster.create("t", 1, &[0, 0]);
    (cluster.roster.brokers, cluster.roster.absent) = (ids([0]), ids([2]));
    cluster.survey.brokers.iter_mut().for_each(|(node, broker)| broker.is_fenced = node.0 != 3);
    assert_eq!(cluster.next().unregister, [NodeId(4)]);
}

#[test]
fn a_broker_of_no_pool_is_drained_and_leaves_no_throttle() {
    let mut cluster = Cluster::of("---");
    cluster.create("t", 2, &[GIB; 3]);
    cluster.roster.brokers.remove(&NodeId(2));
    cluster.survey.brokers.get_mut(&NodeId(2)).unwrap().is_fenced = true;
    cluster.settle(&mut Dice(1));
    assert_eq!((cluster.on(2).count(), cluster.next().unregister), (0, vec![NodeId(2)]));
}

#[test]
fn a_topics_replicas_change_once_that_is_announced_and_the_throttle_goes_last() {
    let mut cluster = Cluster::of("aabc");
    cluster.create("t", 1, &[GIB; 8]);
    assert_eq!(cluster.resize(1, false), Ok(replicas::Work::default()));
    assert_eq!(
        cluster.resize(5, false).unwrap_err(),
        "NotSupported: topic t cannot have 5 replicas: only 4 brokers take replicas"
    );
    let pending = cluster.resize(3, false).unwrap();
    assert!(pending.moves.is_empty() && pending.status.is_some());

    for count in [3, 2] {
        let before = cluster.clone();
        let work = cluster.resize(count, true).unwrap();
        cluster.survey.throttles.note(&work.throttle);
        cluster.start(&work.moves);
        assert!(cluster.resize(count, true).unwrap().status.is_some());
        cluster.finish(|| true);
        let last = cluster.resize(count, true).unwrap();
        cluster.survey.throttles.note(&last.throttle);
        assert_eq!((last.status, &cluster.survey.throttles), (None, &Throttles::default()));
        let is_right = |(old, new): (&PartitionView, &PartitionView)| {
            old.replicas[0] == new.replicas[0] && cluster.racks(new) == count as usize
        };
        assert!(cluster.pairs(&before).all(is_right));
    }
}

#[test]
fn a_change_of_replicas_that_is_taken_back_is_cancelled() {
    let mut cluster = Cluster::of("---");
    cluster.create("t", 1, &[GIB]);
    cluster.survey.note_started(&cluster.resize(3, true).unwrap().moves);
    assert_eq!(cluster.resize(1, true).unwrap().moves, Moves::from([(("t".to_owned(), 0), None)]));
}
