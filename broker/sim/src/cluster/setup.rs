//! The nodes and topics that a run starts with.

use std::sync::Arc;

use klamm_broker::config::Config;
use klamm_checker::Event;

use crate::client::SESSION;
use crate::world::{Lane, MachineId, host_name, mount_point};

/// Of every topic.
pub const MIN_ISR: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A broker, and one of the founding voters.
    Voter,
    /// A broker, and a controller that can be given a vote.
    Spare,
    Broker,
    /// A founding voter with no partitions.
    Controller,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// `flush.messages=1`
    Synced,
    Retained,
    Compacted,
}

#[derive(Clone, Debug)]
pub struct Topic {
    pub name: &'static str,
    pub kind: Kind,
    pub replicas: Vec<MachineId>,
    pub segment_bytes: u64,
}

#[derive(Clone, Debug)]
pub struct Setup {
    /// From node 1 on.
    pub roles: Vec<Role>,
    pub log_dirs: usize,
    /// Each has one partition.
    pub topics: Vec<Topic>,
    pub properties: Vec<(&'static str, u64)>,
}

impl Kind {
    pub const LARGEST_RETAINED: u64 = 100;
    const RETAINED_BYTES: u64 = 8_000;
    /// The fewest records that fill that, leaving out a burst that is not committed.
    const RETAINED_RECORDS: u64 = Kind::RETAINED_BYTES / (Kind::LARGEST_RETAINED + 82) - 15;
}

impl Topic {
    pub fn configs(&self) -> Vec<(&'static str, String)> {
        let own: &[(&str, &dyn ToString)] = match self.kind {
            Kind::Plain => &[],
            Kind::Synced => &[("flush.messages", &1)],
            Kind::Retained => &[("retention.bytes", &Kind::RETAINED_BYTES)],
            Kind::Compacted => {
                &[("cleanup.policy", &"compact"), ("delete.retention.ms", &1_000), ("min.cleanable.dirty.ratio", &0.01)]
            }
        };
        let shared: [(&str, &dyn ToString); 3] = [
            ("internal.segment.bytes", &self.segment_bytes),
            ("message.timestamp.after.max.ms", &i64::MAX),
            ("leader.replication.throttled.replicas", &"*"),
        ];
        own.iter().chain(&shared).map(|(name, value)| (*name, value.to_string())).collect()
    }

    pub(super) fn policy(&self) -> Event {
        let retains = (self.kind == Kind::Retained).then_some(Kind::RETAINED_RECORDS);
        Event::Policy { partition: self.name.into(), compacted: self.kind == Kind::Compacted, retains }
    }
}

impl Setup {
    pub fn nodes(&self) -> Vec<MachineId> {
        self.nodes_where(|_| true)
    }

    pub fn brokers(&self) -> Vec<MachineId> {
        self.nodes_where(|role| role != Role::Controller)
    }

    pub fn nodes_where(&self, wanted: impl Fn(Role) -> bool) -> Vec<MachineId> {
        (1..).zip(&self.roles).filter(|(_, role)| wanted(**role)).map(|(node, _)| node).collect()
    }

    pub(super) fn config(&self, node: MachineId) -> Arc<Config> {
        let role = self.roles[node - 1];
        let (roles, lanes): (_, &[Lane]) = match role {
            Role::Voter | Role::Spare => ("broker,controller", &Lane::ALL),
            Role::Broker => ("broker", &[Lane::Replication, Lane::Client]),
            Role::Controller => ("controller", &[Lane::Control]),
        };
        let mut voters = self.nodes_where(|role| matches!(role, Role::Voter | Role::Controller));
        voters.extend((role == Role::Spare).then_some(node));
        let name = |lane: &Lane| format!("{lane:?}").to_uppercase();
        let voter = |&node: &MachineId| format!("{node}@{}:{}", host_name(node), Lane::Control as u16);
        let listener = |lane: &Lane| format!("{}://{}:{}", name(lane), host_name(node), *lane as u16);
        let log_dir = |disk| mount_point(disk).display().to_string();
        let properties = [
            ("node.id", node.to_string()),
            ("process.roles", roles.into()),
            ("controller.quorum.voters", list(voters.iter().map(voter))),
            ("listeners", list(lanes.iter().map(listener))),
            ("listener.security.protocol.map", list(Lane::ALL.iter().map(|lane| format!("{}:PLAINTEXT", name(lane))))),
            ("controller.listener.names", name(&Lane::Control)),
            ("inter.broker.listener.name", name(&Lane::Replication)),
            ("log.dirs", list((0..self.log_dirs).map(log_dir))),
        ];
        let numbers = [
            ("num.network.threads", 2),
            ("min.insync.replicas", MIN_ISR as u64),
            ("offsets.topic.num.partitions", 1),
            ("offsets.topic.replication.factor", 3),
            ("transaction.state.log.num.partitions", 1),
            ("transaction.state.log.replication.factor", 3),
            ("group.initial.rebalance.delay.ms", 0),
            ("group.min.session.timeout.ms", SESSION),
            ("group.consumer.min.session.timeout.ms", SESSION),
            ("group.consumer.session.timeout.ms", SESSION),
            ("group.consumer.min.heartbeat.interval.ms", 500),
            ("group.consumer.heartbeat.interval.ms", 500),
            ("log.retention.check.interval.ms", 2_000),
        ];
        let numbers = numbers.iter().chain(&self.properties).map(|(name, number)| (*name, number.to_string()));
        let properties = properties.into_iter().chain(numbers).map(|(name, value)| (name.to_owned(), value));
        Arc::new(Config::from_properties(properties.collect()).expect("the simulation's settings are valid").0)
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(",")
}
