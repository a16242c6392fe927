//! The real controller among model brokers that lag behind its log, crash, lose data and have their requests delayed.
//! While fewer than min ISR replicas are missing data at once, no committed record may be lost.

use std::collections::BTreeMap;

use klamm_metadata::*;
use klamm_types::{BrokerEpoch, LeaderEpoch, NodeId, Offset};

use crate::harness::{Cluster, Stop, sorted};

const SEEDS: u64 = 200;
const STEPS: usize = 1500;
const NODES: [i32; 5] = [1, 2, 3, 4, 5];

/// A record: its leader epoch and a serial number.
type Entry = (LeaderEpoch, usize);

#[derive(Default)]
struct Replica {
    /// How its last life ended, while it is down.
    down: Option<Stop>,
    epoch: BrokerEpoch,
    /// The state of the partition that it has got to, as an index into the history.
    seen: usize,
    log: Vec<Entry>,
    /// It lost data in this life or a later one, and has not been in sync since.
    damaged_since: Option<BrokerEpoch>,
    lead: Option<Lead>,
}

#[derive(Default)]
struct Lead {
    epoch_start: usize,
    high_watermark: usize,
    followers: BTreeMap<NodeId, (usize, BrokerEpoch)>,
    proposed: Option<Vec<NodeId>>,
}

struct Model {
    random: u64,
    min_isr: usize,
    cluster: Cluster,
    history: Vec<Partition>,
    replicas: BTreeMap<i32, Replica>,
    in_flight: Vec<Request>,
    committed: Vec<Entry>,
    written: usize,
}

impl Model {
    fn new(seed: u64) -> Model {
        let min_isr = [1, 2, 2, 3][seed as usize % 4];
        let cluster = Cluster::with_topic(min_isr);
        let mut replicas =
            BTreeMap::from(NODES.map(|node| (node, Replica { epoch: cluster.epoch(node), ..Default::default() })));
        replicas.get_mut(&1).unwrap().lead = Some(Lead::default());
        let history = vec![cluster.partition().clone()];
        Model { random: seed, min_isr, cluster, history, replicas, in_flight: vec![], committed: vec![], written: 0 }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.random >> 33) as usize % bound
    }

    fn replica(&mut self, node: i32) -> &mut Replica {
        self.replicas.get_mut(&node).unwrap()
    }

    fn view(&self, node: i32) -> Partition {
        self.history[self.replicas[&node].seen].clone()
    }

    fn step(&mut self) {
        let node = NODES[self.below(NODES.len())];
        let (id, epoch) = (NodeId(node), self.replicas[&node].epoch);
        match (self.replicas[&node].down, self.below(100)) {
            (Some(_), 0..10) => self.start(node),
            (Some(_), 10..20) | (None, 0) => self.in_flight.push(Request::Fence { node: id, epoch }),
            (Some(_), _) => {}
            (None, 1..3) => self.stop(node),
            (None, 3) => self.administer(),
            (None, 4..25) => self.deliver(),
            (None, 25..32) => drop(self.cluster.unfence(node)),
            (None, 32..55) => self.learn(node),
            (None, 55..80) => self.follow(node),
            (None, 80..92) => self.write(node),
            (None, _) => self.propose(node, true),
        }
        self.observe();
    }

    /// Notes the controller's latest decision, and checks whoever it has put in charge.
    fn observe(&mut self) {
        let partition = self.cluster.partition().clone();
        for (&node, replica) in &mut self.replicas {
            let is_relied_on = partition.isr.contains(&NodeId(node)) || partition.eligible.contains(&NodeId(node));
            let has_registered = replica.damaged_since.is_none_or(|life| self.cluster.epoch(node) > life);
            if is_relied_on && has_registered {
                replica.damaged_since = None;
                assert!(replica.log.starts_with(&self.committed), "broker {node} lacks records: {partition:?}");
            }
        }
        if self.history.last() != Some(&partition) {
            self.history.push(partition);
        }
    }

    fn stop(&mut self, node: i32) {
        let damaged = self.replicas.values().filter(|replica| replica.damaged_since.is_some()).count();
        let choice = self.below(if damaged + 1 < self.min_isr { 6 } else { 3 });
        let kept = self.below(self.replicas[&node].log.len() + 1);
        let (id, epoch) = (NodeId(node), self.replicas[&node].epoch);
        match choice {
            0 => self.in_flight.push(Request::BeginShutdown { node: id, epoch }),
            3 => self.in_flight.push(Request::ReplicasOffline { node: id, epoch, partitions: vec![self.cluster.id()] }),
            _ => {}
        }
        let replica = self.replica(node);
        if choice >= 3 {
            replica.log.truncate(if choice == 5 { 0 } else { kept });
            replica.damaged_since = Some(epoch);
        }
        replica.lead = None;
        replica.down = Some(match choice {
            0 => Stop::Clean,
            5 => Stop::DiskReplaced,
            _ => Stop::Unclean,
        });
    }

    fn start(&mut self, node: i32) {
        let stop = self.replica(node).down.take().unwrap();
        self.cluster.register(node, stop);
        self.observe();
        (self.replica(node).epoch, self.replica(node).seen) = (self.cluster.epoch(node), self.history.len() - 1);
    }

    fn administer(&mut self) {
        let partition = self.cluster.partition().clone();
        let first = self.below(NODES.len());
        // A cancel may leave fewer than min ISR copies, as in Kafka, and the promise then no longer holds.
        let copies_after_cancel = partition.reassignment.iter().flat_map(|moving| &moving.original);
        let can_cancel = copies_after_cancel.filter(|node| partition.isr.contains(node)).count() >= self.min_isr;
        match (self.below(4), partition.leader) {
            (0, _) => drop(self.cluster.reassign(Some(&[0, 1, 2].map(|step| NODES[(first + step) % NODES.len()])))),
            (1, _) if can_cancel => self.cluster.reassign(None).unwrap(),
            (2, Some(node)) => {
                let (epoch, partitions) = (self.cluster.epoch(node.0), vec![self.cluster.id()]);
                self.in_flight.push(Request::Resign { node, epoch, partitions });
            }
            _ => drop(self.cluster.elect(ElectionKind::Preferred)),
        }
    }

    /// Delivers any one request, and sometimes keeps a copy.
    fn deliver(&mut self) {
        if !self.in_flight.is_empty() {
            let index = self.below(self.in_flight.len());
            self.cluster.ask(self.in_flight[index].clone());
            if self.below(5) > 0 {
                self.in_flight.remove(index);
            }
        }
    }

    /// Applies the next entry of the metadata log, if there is one.
    fn learn(&mut self, node: i32) {
        let (id, before, latest) = (NodeId(node), self.view(node), self.history.len() - 1);
        self.replica(node).seen = latest.min(self.replicas[&node].seen + 1);
        let (view, partition) = (self.view(node), self.cluster.id());
        let replica = self.replica(node);
        if !view.replicas.contains(&id) {
            replica.log.clear();
        }
        if view.leader_epoch != before.leader_epoch {
            let lead = Lead { epoch_start: replica.log.len(), ..Lead::default() };
            replica.lead = (view.leader == Some(id)).then_some(lead);
        }
        if let Some(lead) = replica.lead.as_mut().filter(|_| view.partition_epoch != before.partition_epoch) {
            lead.proposed = None;
        }
        if view.awaits_log_end_of(id) {
            let log_end =
                LogEnd { epoch: replica.log.last().map(|last| last.0), end: Offset(replica.log.len() as i64) };
            let reports = vec![LogEndReport { partition, leader_epoch: view.leader_epoch, log_end }];
            let report = Request::ReportLogEnds { node: id, epoch: replica.epoch, reports };
            if !self.in_flight.contains(&report) {
                self.in_flight.push(report);
            }
        }
    }

    fn follow(&mut self, node: i32) {
        let (id, view) = (NodeId(node), self.view(node));
        let Some(NodeId(leader)) = view.leader.filter(|&leader| leader != id && view.replicas.contains(&id)) else {
            return;
        };
        if self.replicas[&leader].lead.is_some() && self.view(leader).leader_epoch == view.leader_epoch {
            let (log, epoch) = (self.replicas[&leader].log.clone(), self.replicas[&node].epoch);
            self.replica(leader).lead.as_mut().unwrap().followers.insert(id, (log.len(), epoch));
            self.replica(node).log = log;
            self.commit(leader);
        }
    }

    fn write(&mut self, node: i32) {
        if self.replicas[&node].lead.is_some() {
            self.written += 1;
            let entry = (self.view(node).leader_epoch, self.written);
            self.replica(node).log.push(entry);
            self.commit(node);
        }
    }

    fn commit(&mut self, leader: i32) {
        let isr = self.view(leader).isr;
        let Replica { log, lead: Some(lead), .. } = self.replicas.get_mut(&leader).unwrap() else { return };
        if isr.len() >= self.min_isr {
            let others = isr.iter().chain(lead.proposed.iter().flatten()).filter(|node| node.0 != leader);
            let reached = others.map(|node| lead.followers.get(node).map_or(0, |follower| follower.0)).min();
            lead.high_watermark = lead.high_watermark.max(reached.unwrap_or(log.len()));
        }
        let committed = &log[..lead.high_watermark];
        assert!(committed.iter().zip(&self.committed).all(|(new, old)| new == old), "a commit was overwritten");
        if committed.len() > self.committed.len() {
            self.committed = committed.to_vec();
        }
    }

    fn propose(&mut self, node: i32, may_shrink: bool) {
        let (view, partition) = (self.view(node), self.cluster.id());
        let dropped = may_shrink.then(|| NodeId(self.below(12) as i32)).filter(|dropped| dropped.0 != node);
        let Replica { epoch, lead: Some(lead @ Lead { proposed: None, .. }), .. } = self.replica(node) else { return };
        let has_caught_up = |other: &NodeId| {
            lead.followers.get(other).is_some_and(|&(end, _)| end >= lead.high_watermark.max(lead.epoch_start))
        };
        let members = view.replicas.iter().copied().filter(|other| view.isr.contains(other) || has_caught_up(other));
        let members: Vec<_> = members.filter(|&other| Some(other) != dropped).collect();
        if sorted(&members) != sorted(&view.isr) {
            let member =
                |&node: &NodeId| IsrMember { node, epoch: lead.followers.get(&node).map(|follower| follower.1) };
            let Partition { leader_epoch, partition_epoch, .. } = view;
            let change =
                IsrChange { partition, leader_epoch, partition_epoch, isr: members.iter().map(member).collect() };
            lead.proposed = Some(members);
            let request = Request::ChangeIsr { node: NodeId(node), epoch: *epoch, changes: vec![change] };
            self.in_flight.push(request);
        }
    }

    /// Lets the cluster run without faults.
    fn heal(&mut self) {
        for _ in 0..20 {
            while !self.in_flight.is_empty() {
                self.deliver();
                self.observe();
            }
            for node in NODES {
                if self.replicas[&node].down.is_some() {
                    self.start(node);
                }
                self.cluster.unfence(node).unwrap();
                self.observe();
                (self.replicas[&node].seen..self.history.len()).for_each(|_| self.learn(node));
                self.follow(node);
                self.propose(node, false);
            }
        }
    }
}

#[test]
fn committed_records_survive_and_the_partition_heals() {
    let (mut committed, mut recoveries, mut moves) = (0, 0, 0);
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let mut model = Model::new(seed);
        (0..STEPS).for_each(|_| model.step());
        model.heal();
        let partition = model.cluster.partition();
        assert_eq!(
            (sorted(&partition.isr), &partition.reassignment),
            (sorted(&partition.replicas), &None),
            "{partition:?}"
        );
        assert_eq!(Image::decode(&model.cluster.image.encode(), Default::default()).as_ref(), Ok(&model.cluster.image));

        let steps = || model.history.windows(2);
        committed += model.committed.len();
        recoveries += steps().filter(|step| step[0].is_recovering() && step[1].leader.is_some()).count();
        moves += steps().filter(|step| step[0].replicas.len() > step[1].replicas.len()).count();
    }
    let enough = SEEDS as usize / 2;
    assert!(committed > enough && recoveries > enough && moves > enough, "{committed}, {recoveries}, {moves}");
}
