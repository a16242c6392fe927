//! Picks faults and their victims at random, and ends each after a while.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures::future::join_all;
use klamm_metadata::{OFFSETS_TOPIC, TRANSACTIONS_TOPIC};
use tracing::info;

use super::plan::{Load, Plan, some_replicas};
use crate::client::Client;
use crate::cluster::{Cluster, Failing, Loss, Topic, paths};
use crate::rng::Rng;
use crate::world::{CLIENTS, Fate, Lane, MachineId, Millis, Path, Talk, mount_point};

const HOUR: i64 = 3_600_000;

macro_rules! faults {
    ($($fault:ident),*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Fault { $($fault),* }

        impl Fault {
            pub const ALL: [Fault; [$(Fault::$fault),*].len()] = [$(Fault::$fault),*];
        }
    };
}

faults! {
    Kill, KillSuccessor, Vanish, Stop, KillAll, PowerLoss, Wipe, FullDisk, FailingDisk, FailingSync, HungDisk, Rot,
    WriteBack, Pause, ClockJump, Partition, OneWayPartition, CutLane, DelayMessage, DelayTalk, ResetConnections,
    Reassign, ElectPreferred, ChangeVoter, RecreateTopic, Blackout, UncleanElection
}

pub type Tally = BTreeMap<Fault, u64>;

impl Fault {
    pub fn is_reckless(self) -> bool {
        matches!(self, Fault::Blackout | Fault::UncleanElection)
    }
}

pub struct Nemesis<'a> {
    pub cluster: &'a Cluster,
    pub plan: &'a Plan,
    pub rng: Rng,
    /// The faults that were carried out.
    pub tally: &'a RefCell<Tally>,
}

impl Nemesis<'_> {
    pub async fn run(mut self, until: Millis) {
        while self.cluster.world.now() < until {
            self.cluster.sleep(self.rng.spread(3_000)).await;
            if self.rng.one_in(2) {
                self.cluster.stir();
                self.cluster.sleep(self.rng.spread(40)).await;
            }
            let (fault, node) = (self.rng.pick(&self.plan.faults), self.victim());
            if self.is_allowed(fault, node) && self.inflict(fault, node).await {
                *self.tally.borrow_mut().entry(fault).or_default() += 1;
            }
        }
    }

    /// Leaders and the controller are worth more than others.
    fn victim(&mut self) -> MachineId {
        let favourite = match self.rng.index(4) {
            0 => self.cluster.controller(),
            1 | 2 => self.cluster.leader(self.any_topic()).map(|leader| leader.node),
            _ => None,
        };
        favourite.unwrap_or_else(|| self.rng.pick(&self.plan.setup.nodes()))
    }

    fn own_topic(&mut self) -> &'static str {
        self.plan.setup.topics[self.rng.index(self.plan.setup.topics.len())].name
    }

    fn any_topic(&mut self) -> &'static str {
        match (self.rng.index(4), self.plan.load) {
            (0, _) | (1, Load::Members(_)) => OFFSETS_TOPIC,
            (1, Load::Transactions) => TRANSACTIONS_TOPIC,
            _ => self.own_topic(),
        }
    }

    fn is_allowed(&self, fault: Fault, node: MachineId) -> bool {
        let promise = self.cluster.promise();
        // A rotten batch of which no other copy is left stays rotten, and the run could not end.
        let is_rot = |loss| matches!(loss, Loss::Rot(_));
        let may_lose = promise.allows(node) || (self.plan.is_reckless && !promise.others_have(node, is_rot));
        match fault {
            Fault::PowerLoss | Fault::FailingDisk | Fault::FailingSync => may_lose,
            // Two lost disks could be a majority of the quorum.
            Fault::Wipe => may_lose && !promise.others_have(node, |loss| loss == Loss::Disk),
            Fault::Rot => promise.allows(node) && !self.plan.faults.contains(&Fault::UncleanElection),
            Fault::Blackout => !promise.others_have(CLIENTS, is_rot),
            _ => true,
        }
    }

    /// Some are over before anyone notices, and others outlast every timeout.
    fn duration(&mut self) -> Millis {
        if self.rng.one_in(3) { self.rng.spread(1_000) } else { self.rng.within(500..=7_000) }
    }

    /// Says whether it had any effect.
    async fn inflict(&mut self, fault: Fault, node: MachineId) -> bool {
        let (cluster, setup) = (self.cluster, &self.plan.setup);
        let (duration, disk) = (self.duration(), self.rng.index(setup.log_dirs));
        let lasting = cluster.sleep(duration);
        match fault {
            Fault::Kill => self.crash(&[node], Fate::Killed).await,
            Fault::KillSuccessor => return self.kill_leader_and_successor().await,
            Fault::Vanish => self.crash(&[node], Fate::Vanished).await,
            Fault::PowerLoss => {
                let fate = self.rng.pick(&[Fate::PowerLost, Fate::CacheLost]);
                self.crash(&[node], fate).await;
            }
            Fault::KillAll => self.crash(&setup.nodes(), Fate::Killed).await,
            Fault::Blackout => self.crash(&setup.nodes(), Fate::PowerLost).await,
            Fault::Stop => {
                cluster.stop(node).await;
                lasting.await;
                cluster.restart(node);
            }
            Fault::Wipe => {
                let disks = if self.rng.one_in(2) { vec![disk] } else { (0..setup.log_dirs).collect() };
                cluster.wipe(node, &disks, self.rng.pick(&[Fate::Killed, Fate::Vanished])).await;
                lasting.await;
                cluster.restart(node);
            }
            Fault::FullDisk => cluster.with_full_disk(node, disk, self.rng.spread(4_000), lasting).await,
            Fault::FailingDisk | Fault::FailingSync => {
                let failing = if fault == Fault::FailingSync { Failing::Syncs } else { Failing::Everything };
                let one_log = mount_point(disk).join(format!("{}-0", self.any_topic()));
                let path = if self.rng.one_in(2) { one_log } else { mount_point(disk) };
                cluster.with_failing_disk(node, (disk, path), failing, lasting).await;
            }
            Fault::HungDisk => {
                cluster.set_disk_hung(node, true);
                lasting.await;
                cluster.set_disk_hung(node, false);
            }
            Fault::Rot => return cluster.rot(node, self.own_topic()),
            Fault::WriteBack => cluster.promise().write_back(cluster),
            Fault::Pause => {
                cluster.set_paused(node, true);
                lasting.await;
                cluster.set_paused(node, false);
            }
            Fault::ClockJump => {
                let skew = self.rng.spread(6 * HOUR as u64) as i64 * self.rng.pick(&[-1, 1]);
                info!("FAULT: the clock of node {node} is off by {skew} ms");
                cluster.world.enter().machines[node].clock_skew = skew;
            }
            Fault::Partition | Fault::OneWayPartition | Fault::CutLane => {
                let cut = cluster.cut(self.paths_to_cut(fault, node));
                lasting.await;
                cluster.mend(&cut);
            }
            Fault::DelayMessage => {
                let (other, lane) =
                    (self.rng.index(setup.roles.len() + 1), self.rng.pick(&[Lane::Control, Lane::Replication]));
                let (from, to) = self.rng.pick(&[(node, other), (other, node)]);
                let path = Path { from, to, lane: if other == CLIENTS { Lane::Client } else { lane } };
                info!("FAULT: the next message on {path:?} takes {duration} ms");
                cluster.world.enter().network.delay_next(path, duration);
                return from != to;
            }
            Fault::DelayTalk => {
                let Some(coordinator) = cluster.leader(TRANSACTIONS_TOPIC).map(|it| it.node) else { return false };
                let talk = self.rng.pick(&[Talk::Question, Talk::Answer]);
                let (from, to) = self.rng.pick(&[(node, coordinator), (coordinator, node)]);
                info!("FAULT: the next {talk:?} about a transaction from {from} to {to} takes {duration} ms");
                cluster.world.enter().network.delay_talk(talk, from, to, duration);
                return from != to;
            }
            Fault::ResetConnections => {
                info!("FAULT: connections of node {node} are reset");
                (0..self.rng.within(1..=8)).for_each(|_| cluster.world.enter().reset_a_connection(node));
            }
            _ => return self.administer(fault).await,
        }
        true
    }

    async fn crash(&mut self, nodes: &[MachineId], fate: Fate) {
        let cluster = self.cluster;
        let changes = self.rng.one_in(2).then(|| self.rng.spread(30));
        let downtimes: Vec<_> = nodes.iter().map(|_| self.duration()).collect();
        let crashes = nodes.iter().zip(downtimes).map(|(&node, downtime)| async move {
            cluster.crash_after(node, fate, changes).await;
            cluster.sleep(downtime).await;
            cluster.restart(node);
        });
        join_all(crashes).await;
    }

    /// The second dies just after its election, when it has committed little or nothing.
    async fn kill_leader_and_successor(&mut self) -> bool {
        let (cluster, topic) = (self.cluster, self.any_topic());
        let Some(first) = cluster.leader(topic) else { return false };
        cluster.crash(first.node, Fate::Killed).await;
        let deadline = cluster.world.now() + 2_000;
        while cluster.leader(topic).is_none_or(|leader| leader == first) && cluster.world.now() < deadline {
            cluster.sleep(10).await;
        }
        cluster.stir();
        cluster.sleep(self.rng.spread(100)).await;
        cluster.restart(first.node);
        let Some(second) = cluster.leader(topic) else { return false };
        self.crash(&[second.node], Fate::Killed).await;
        true
    }

    fn paths_to_cut(&mut self, fault: Fault, node: MachineId) -> Vec<Path> {
        let mut others = self.plan.setup.nodes();
        others.retain(|&other| other != node);
        self.rng.shuffle(&mut others);
        let mut side = vec![node];
        match self.rng.index(6) {
            0 => side.extend(others.pop()),
            1 | 2 => others.truncate(1),
            3 => others.push(CLIENTS),
            _ => {}
        }
        let one_lane = [self.rng.pick(&[Lane::Control, Lane::Replication])];
        let lanes: &[Lane] = if fault == Fault::CutLane { &one_lane } else { &Lane::ALL };
        let mut ways = [paths(&side, &others, lanes), paths(&others, &side, lanes)];
        self.rng.shuffle(&mut ways);
        let is_one_way = fault == Fault::OneWayPartition || (fault == Fault::CutLane && self.rng.one_in(2));
        ways[usize::from(is_one_way)..].concat()
    }

    async fn administer(&mut self, fault: Fault) -> bool {
        let setup = &self.plan.setup;
        let (mut admin, via, topic) = (Client::new(self.cluster), self.rng.pick(&setup.brokers()), self.any_topic());
        let replicas = some_replicas(setup, &mut self.rng);
        info!("FAULT: {fault:?} of {topic} through node {via}, perhaps to {replicas:?}");
        let outcome = match fault {
            Fault::Reassign => {
                let cancels = self.cluster.partition(topic).reassignment.is_some() && self.rng.one_in(2);
                admin.reassign(via, topic, Some(&replicas[..]).filter(|_| !cancels)).await
            }
            Fault::ElectPreferred => {
                let mut order: Vec<_> = self.cluster.partition(topic).replicas.iter().map(|it| it.0 as usize).collect();
                self.rng.shuffle(&mut order);
                if (3..=4).contains(&order.len()) {
                    admin.reassign(via, topic, Some(&order)).await.ok();
                }
                admin.elect_preferred(via, topic).await
            }
            Fault::ChangeVoter => admin.toggle_voter(via, self.rng.pick(&self.plan.movable_voters)).await,
            Fault::RecreateTopic => {
                admin.delete_topic(via, "scratch").await.ok();
                admin.create_topic(via, &Topic { name: "scratch", replicas, ..setup.topics[0].clone() }).await
            }
            Fault::UncleanElection if self.cluster.leader(topic).is_some() => return false,
            Fault::UncleanElection => admin.elect_uncleanly(via, topic).await,
            other => unreachable!("{other:?} is no request"),
        };
        info!("{fault:?}: {outcome:?}");
        outcome.is_ok()
    }
}
