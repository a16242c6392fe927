//! A controller whose decisions commit at once. Each one goes through the stored format and past the invariants.

use std::collections::BTreeMap;

use klamm_metadata::*;
use klamm_types::{BrokerEpoch, DirId, LeaderEpoch, NodeId, Offset, PartitionId, Uuid};

use crate::invariants;

/// The topic of tests that need only one partition.
pub const TOPIC: &str = "orders";

#[derive(Default)]
pub struct Cluster {
    pub image: Image,
    pub disks: BTreeMap<i32, Vec<DirId>>,
    pub racks: BTreeMap<i32, String>,
    pub defaults: BTreeMap<i32, BrokerDefaults>,
    serial: u128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Clean,
    Unclean,
    DiskReplaced,
}

pub fn nodes(ids: &[i32]) -> Vec<NodeId> {
    ids.iter().copied().map(NodeId).collect()
}

pub fn sorted(nodes: &[NodeId]) -> Vec<i32> {
    let mut ids: Vec<_> = nodes.iter().map(|node| node.0).collect();
    ids.sort_unstable();
    ids
}

pub fn configs(pairs: &[(&str, &str)]) -> Configs {
    pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
}

pub fn placed(name: &str, partitions: i32, replication_factor: i16) -> NewTopic {
    NewTopic {
        name: name.to_owned(),
        layout: Layout::Placed { partitions, replication_factor },
        configs: Configs::new(),
    }
}

pub fn manual(name: &str, lists: &[&[i32]]) -> NewTopic {
    NewTopic { layout: Layout::Manual(lists.iter().map(|list| nodes(list)).collect()), ..placed(name, 0, 0) }
}

/// The outcome of a request with one entry.
pub fn outcome(response: Response) -> Result<(), RefusalKind> {
    let outcome = match response {
        Response::Refused(refusal) => Err(refusal),
        Response::Each(mut outcomes) => outcomes.remove(0),
        Response::TopicsCreated(mut outcomes) => outcomes.remove(0).map(drop),
        Response::TopicsDeleted(mut outcomes) => outcomes.remove(0).map(drop),
        Response::AclsDeleted(mut outcomes) => outcomes.remove(0).map(drop),
        Response::Done | Response::Registered(_) | Response::ProducerIds { .. } => Ok(()),
    };
    outcome.map_err(|refusal| refusal.kind)
}

impl Cluster {
    /// Active brokers, with ids from 1.
    pub fn of(brokers: i32) -> Cluster {
        let mut cluster = Cluster::default();
        cluster.ask(Request::Found { cluster_id: "test".to_owned(), format_level: 1 });
        (1..=brokers).for_each(|node| cluster.restart(node, Stop::Unclean));
        cluster
    }

    /// Five brokers, and [`TOPIC`] on the first three.
    pub fn with_topic(min_isr: usize) -> Cluster {
        let mut cluster = Cluster::of(5);
        let configs = configs(&[("min.insync.replicas", &min_isr.to_string())]);
        cluster.create(NewTopic { configs, ..manual(TOPIC, &[&[1, 2, 3]]) }).unwrap();
        cluster
    }

    pub fn ask(&mut self, request: Request) -> Response {
        assert_eq!(Request::decode(&request.encode()).as_ref(), Ok(&request));
        let random = self.fresh_id().0;
        let Decision { records, response, .. } =
            decide(&self.image, request, &mut Context { random: &mut || random, room: usize::MAX });
        assert_eq!(Response::decode(&response.encode()).as_ref(), Ok(&response));
        let (before, mut changes) = (self.image.clone(), Changes::default());
        for record in Record::decode_batch(&Record::encode_batch(&records, 1), Default::default()).unwrap() {
            self.image.apply(&record, &mut changes);
        }
        invariants::check(&before, &self.image, &changes);
        response
    }

    pub fn fresh_id(&mut self) -> Uuid {
        self.serial += 1;
        Uuid(self.serial)
    }

    pub fn epoch(&self, node: i32) -> BrokerEpoch {
        self.image.broker(NodeId(node)).unwrap().epoch
    }

    pub fn registration(&mut self, node: i32, stop: Stop) -> Registration {
        let (incarnation, disk) = (self.fresh_id(), DirId(self.fresh_id()));
        if stop == Stop::DiskReplaced {
            self.disks.remove(&node);
        }
        Registration {
            id: NodeId(node),
            incarnation,
            rack: self.racks.get(&node).cloned(),
            dirs: self.disks.entry(node).or_insert(vec![disk]).clone(),
            clean_epoch: (stop == Stop::Clean).then(|| self.epoch(node)),
            defaults: self.defaults.get(&node).copied().unwrap_or_default(),
            ..Registration::default()
        }
    }

    pub fn register(&mut self, node: i32, stop: Stop) {
        let registration = self.registration(node, stop);
        outcome(self.ask(Request::Register(registration))).unwrap();
    }

    pub fn restart(&mut self, node: i32, stop: Stop) {
        self.register(node, stop);
        self.unfence(node).unwrap();
    }

    pub fn fence(&mut self, ids: &[i32]) {
        for &node in ids {
            outcome(self.ask(Request::Fence { node: NodeId(node), epoch: self.epoch(node) })).unwrap();
        }
    }

    pub fn unfence(&mut self, node: i32) -> Result<(), RefusalKind> {
        outcome(self.ask(Request::Unfence { node: NodeId(node), epoch: self.epoch(node) }))
    }

    pub fn begin_shutdown(&mut self, node: i32) {
        outcome(self.ask(Request::BeginShutdown { node: NodeId(node), epoch: self.epoch(node) })).unwrap();
    }

    pub fn create(&mut self, topic: NewTopic) -> Result<(), RefusalKind> {
        outcome(self.ask(Request::CreateTopics { topics: vec![topic], validate_only: false }))
    }

    pub fn edit(&mut self, resource: ConfigResource, name: &str, op: ConfigOp) -> Result<(), RefusalKind> {
        let change = ConfigChange { resource, replace: false, edits: vec![ConfigEdit { name: name.to_owned(), op }] };
        outcome(self.ask(Request::AlterConfigs { changes: vec![change], validate_only: false }))
    }

    pub fn set(&mut self, name: &str, value: &str) -> Result<(), RefusalKind> {
        self.edit(ConfigResource::Topic(TOPIC.to_owned()), name, ConfigOp::Set(value.to_owned()))
    }

    pub fn id(&self) -> PartitionId {
        PartitionId { topic: self.image.topic(TOPIC).unwrap().id, index: 0 }
    }

    pub fn partition(&self) -> &Partition {
        self.image.partition(self.id()).unwrap()
    }

    pub fn leader(&self) -> Option<i32> {
        self.partition().leader.map(|leader| leader.0)
    }

    pub fn isr(&self) -> Vec<i32> {
        sorted(&self.partition().isr)
    }

    pub fn eligible(&self) -> Vec<i32> {
        sorted(&self.partition().eligible)
    }

    /// What the leader would send now. It may be delivered later.
    pub fn proposal(&self, isr: &[i32]) -> Request {
        let Partition { leader_epoch, partition_epoch, .. } = *self.partition();
        let isr = isr.iter().map(|&node| IsrMember { node: NodeId(node), epoch: Some(self.epoch(node)) }).collect();
        let changes = vec![IsrChange { partition: self.id(), leader_epoch, partition_epoch, isr }];
        let leader = self.leader().unwrap();
        Request::ChangeIsr { node: NodeId(leader), epoch: self.epoch(leader), changes }
    }

    pub fn propose(&mut self, isr: &[i32]) -> Result<(), RefusalKind> {
        outcome(self.ask(self.proposal(isr)))
    }

    pub fn log_end(&self, node: i32, epoch: Option<i32>, end: i64) -> Request {
        let log_end = LogEnd { epoch: epoch.map(LeaderEpoch), end: Offset(end) };
        let reports = vec![LogEndReport { partition: self.id(), leader_epoch: self.partition().leader_epoch, log_end }];
        Request::ReportLogEnds { node: NodeId(node), epoch: self.epoch(node), reports }
    }

    pub fn report(&mut self, node: i32, epoch: i32, end: i64) {
        outcome(self.ask(self.log_end(node, Some(epoch), end))).unwrap();
    }

    pub fn elect(&mut self, kind: ElectionKind) -> Result<(), RefusalKind> {
        outcome(self.ask(Request::ElectLeaders { kind, partitions: vec![name()] }))
    }

    pub fn reassign(&mut self, target: Option<&[i32]>) -> Result<(), RefusalKind> {
        let moves = vec![Move { partition: name(), target: target.map(nodes) }];
        outcome(self.ask(Request::Reassign { moves, allow_replication_factor_change: true }))
    }
}

pub fn name() -> PartitionName {
    PartitionName { topic: TOPIC.to_owned(), index: 0 }
}
