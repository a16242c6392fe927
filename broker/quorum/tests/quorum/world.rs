//! Nodes, the links between them, a clock, and the checks that hold in every run.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash};
use std::time::{Duration, Instant};

use klamm_quorum::{Fault, Membership, Quorum, RaftId, Settings, StorageError};
use klamm_types::{Address, DirId, NodeId, Uuid};

use crate::node::{Ledger, Mail, Node, Process};

pub const ELECTION: Duration = Duration::from_secs(1);
const STEP: Duration = Duration::from_millis(2);
const PATIENCE: Duration = Duration::from_secs(30);

/// Nodes are named by their place in `nodes`, which is also their node id unless a test says otherwise.
pub struct World {
    pub nodes: Vec<Node>,
    pub now: Instant,
    /// Messages from the first node to the second are lost.
    pub blocked: BTreeSet<(usize, usize)>,
    /// Every value that any node has applied.
    pub committed: Vec<(u64, u64)>,
    /// Of every message sent.
    pub trace: DefaultHasher,
    pub seed: u64,
    leaders: BTreeMap<(u64, u64), RaftId>,
    random: u64,
    last_value: u64,
}

pub fn address(node: usize) -> Address {
    Address { host: format!("node-{node}"), port: 9093 }
}

impl World {
    /// `voters` stopped nodes with empty disks.
    pub fn new(seed: u64, voters: usize) -> World {
        #[expect(clippy::disallowed_methods, reason = "only differences from it are used")]
        let now = Instant::now();
        let (nodes, blocked, committed, trace, leaders) = Default::default();
        let mut world = World { nodes, now, blocked, committed, trace, seed, leaders, random: seed, last_value: 0 };
        for node in 0..voters {
            world.add(0..voters, Some(address(node)));
        }
        world
    }

    pub fn founded(seed: u64, voters: usize) -> World {
        let mut world = World::new(seed, voters);
        (0..voters).for_each(|node| world.start(node));
        world.settle();
        world
    }

    pub fn add(&mut self, voters: impl IntoIterator<Item = usize>, own: Option<Address>) -> usize {
        let settings = Settings {
            voters: voters.into_iter().map(|node| (NodeId(node as i32), address(node))).collect(),
            witnesses: Vec::new(),
            address: own,
            cluster_id: None,
            has_data: false,
            election_timeout: ELECTION,
            takeover_after: ELECTION * 3,
            snapshot_after: 2048,
            random: Uuid::ZERO,
        };
        let (id, dir) = (NodeId(self.nodes.len() as i32), DirId(Uuid(self.draw().into())));
        let disk = Default::default();
        self.nodes.push(Node { id, dir, disk, settings, process: None, fault: None, is_disk_stuck: false });
        self.nodes.len() - 1
    }

    pub fn draw(&mut self) -> u64 {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.random ^ (self.random >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 8
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.draw() >> 16) as usize % bound
    }

    pub fn process(&mut self, node: usize) -> &mut Process {
        let process = self.nodes[node].process.as_mut().expect("the node runs");
        process.has_news = true;
        process
    }

    pub fn quorum(&self, node: usize) -> &Quorum {
        &self.nodes[node].process.as_ref().expect("the node runs").quorum
    }

    pub fn ledger(&self, node: usize) -> &Ledger {
        &self.nodes[node].process.as_ref().expect("the node runs").ledger
    }

    pub fn running(&self) -> Vec<usize> {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].process.is_some()).collect()
    }

    pub fn leader(&self) -> Option<usize> {
        let active = self.running().into_iter().filter(|&node| self.quorum(node).is_active());
        active.max_by_key(|&node| self.quorum(node).term())
    }

    pub fn membership(&self) -> &Membership {
        self.quorum(self.leader().expect("there is a leader")).membership().unwrap()
    }

    pub fn voters(&self) -> Vec<i32> {
        self.membership().voters().map(|voter| voter.identity.node.0).collect()
    }

    pub fn start(&mut self, node: usize) {
        let random = self.draw();
        self.nodes[node].start(random, self.now);
        if self.nodes[node].process.is_some() {
            for other in self.running().into_iter().filter(|&other| other != node) {
                for (from, to) in [(node, other), (other, node)] {
                    let hello = (self.now, Mail::Hello(self.quorum(from).hello()));
                    self.process(to).inbox.insert(from, vec![hello]);
                }
            }
        }
    }

    /// `kill -9`, which the others notice.
    pub fn kill(&mut self, node: usize) {
        let (id, now) = (self.end(node), self.now);
        self.running().into_iter().for_each(|other| self.process(other).quorum.died(id, now));
    }

    /// The power fails, perhaps in the middle of a write.
    pub fn cut_power(&mut self, node: usize) {
        let (steps, seed) = (self.below(5) as u64, self.draw());
        let disk = self.nodes[node].disk.clone();
        let process = self.process(node);
        if let Some((write, _)) = process.write.take() {
            disk.fail_after(steps);
            let _ = process.log.write(&write);
        }
        self.end(node);
        disk.lose_power(seed);
    }

    pub fn replace_disk(&mut self, node: usize) {
        self.nodes[node].disk.wipe();
        self.nodes[node].dir = DirId(Uuid(self.draw().into()));
    }

    fn end(&mut self, node: usize) -> RaftId {
        let id = self.nodes[node].process.take().expect("the node runs").quorum.identity().id;
        self.nodes[node].disk.end_process();
        for other in self.running() {
            self.process(other).inbox.remove(&node);
            self.process(other).quorum.disconnected(id);
        }
        id
    }

    pub fn isolate(&mut self, node: usize) {
        self.blocked.extend((0..self.nodes.len()).flat_map(|other| [(node, other), (other, node)]));
    }

    /// Proposes a new value on `node`, if it accepts one.
    pub fn propose(&mut self, node: usize) -> Option<u64> {
        self.last_value += 1;
        let value = self.last_value;
        self.process(node).quorum.propose(value.to_be_bytes().to_vec()).map(|_| value)
    }

    /// Commits a new value through the leader.
    pub fn commit(&mut self) -> u64 {
        self.until("a leader", |world| world.leader().is_some_and(|leader| world.quorum(leader).can_propose()));
        let value = self.propose(self.leader().unwrap()).unwrap();
        self.until("a commit", |world| world.committed.iter().any(|(_, held)| *held == value));
        value
    }

    /// Waits until every running node follows one leader, has applied its log, and votes if it has a seat.
    pub fn settle(&mut self) {
        self.until("all nodes to agree", |world| {
            let Some(leader) = world.leader().map(|leader| world.quorum(leader)) else { return false };
            world.running().into_iter().map(|node| world.quorum(node)).all(|quorum| {
                let is_seated = leader.membership().unwrap().seats.contains(&quorum.identity().node);
                quorum.leader().is_some_and(|known| known.identity == leader.identity())
                    && quorum.applied_index() == leader.last_index()
                    && quorum.is_voter() == is_seated
            })
        });
    }

    /// Returns the simulated time that it took.
    pub fn until(&mut self, what: &str, is_done: impl Fn(&World) -> bool) -> Duration {
        let start = self.now;
        while !is_done(self) {
            let obstacles = || self.running().into_iter().map(|node| (node, self.quorum(node).obstacle(self.now)));
            let seed = self.seed;
            assert!(self.now - start < PATIENCE, "seed {seed} waited for {what}: {:?}", Vec::from_iter(obstacles()));
            self.step();
        }
        self.now - start
    }

    pub fn run(&mut self, time: Duration) {
        let end = self.now + time;
        while self.now < end {
            self.step();
        }
    }

    fn step(&mut self) {
        self.now += STEP;
        for node in self.running() {
            if let Err(fault) = self.step_node(node) {
                self.kill(node);
                if let Fault::Superseded { .. } = fault {
                    self.nodes[node].open_log(0).unwrap().0.set_aside().unwrap();
                }
                self.nodes[node].fault = Some(fault);
            }
        }
    }

    fn step_node(&mut self, node: usize) -> Result<(), Fault> {
        let (now, is_disk_stuck) = (self.now, self.nodes[node].is_disk_stuck);
        let Process { quorum, ledger, log, write, inbox, confirmed, has_news } =
            self.nodes[node].process.as_mut().unwrap();
        for queue in inbox.values_mut() {
            let arrived = queue.iter().take_while(|(at, _)| *at <= now).count();
            *has_news |= arrived > 0;
            for (_, mail) in queue.drain(..arrived) {
                match mail {
                    Mail::Hello(hello) => quorum.connected(hello, now),
                    Mail::Raft(from, bytes) => quorum.receive(from, bytes, now).unwrap(),
                }
            }
        }
        if let Some((work, _)) = write.as_ref().filter(|(_, ends)| *ends <= now && !is_disk_stuck) {
            match log.write(work) {
                Err(StorageError::Full { .. }) => {}
                outcome => {
                    outcome.unwrap();
                    (*write, *has_news) = (None, true);
                    quorum.written();
                }
            }
        }
        if !std::mem::take(has_news) && now < quorum.deadline() {
            return Ok(());
        }
        let output = quorum.advance(ledger, now)?;
        confirmed.extend(output.confirmed);
        let id = quorum.identity().id;
        self.check(node);

        if let Some(work) = output.write {
            let longest = if self.below(20) == 0 { 100 } else { 6 };
            let ends = now + Duration::from_millis(self.below(longest) as u64);
            self.nodes[node].process.as_mut().unwrap().write = Some((work, ends));
        }
        for other in self.running().into_iter().filter(|&other| other != node) {
            let to = self.quorum(other).identity().id;
            let is_open = !self.blocked.contains(&(node, other));
            let messages = output.messages.iter().filter(|(receiver, _)| *receiver == to && is_open);
            let messages = messages.map(|(_, bytes)| Mail::Raft(id, bytes.clone()));
            for mail in output.hello.clone().map(Mail::Hello).into_iter().chain(messages) {
                if let Mail::Raft(_, bytes) = &mail {
                    (node, other, bytes).hash(&mut self.trace);
                }
                let arrives = now + Duration::from_millis(self.below(4) as u64);
                self.nodes[other].process.as_mut().unwrap().inbox.entry(node).or_default().push((arrives, mail));
            }
        }
        Ok(())
    }

    fn check(&mut self, node: usize) {
        let (Process { quorum, ledger, .. }, seed) = (self.nodes[node].process.as_ref().unwrap(), self.seed);
        let shared = ledger.values.len().min(self.committed.len());
        assert!(ledger.values[..shared] == self.committed[..shared], "seed {seed}: node {node} has another history");
        self.committed.extend(&ledger.values[shared..]);
        if let Some(known) = quorum.membership().filter(|_| quorum.is_active()) {
            let first = *self.leaders.entry((known.lineage.branch, quorum.term())).or_insert(quorum.identity().id);
            assert_eq!(first, quorum.identity().id, "seed {seed}: term {} has two leaders", quorum.term());
        }
    }
}
