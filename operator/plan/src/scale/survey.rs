//! The brokers and partitions of a cluster, as it described them during this pass.

use std::collections::BTreeMap;

use super::throttle::Throttles;
use crate::model::NodeId;

/// How many partitions copy data at a time. They share one throttle, so more would only finish later, and leave more
/// to undo after a change of mind.
const MAX_COPYING: usize = 64;

/// A topic's name and a partition's index.
pub type PartitionName = (String, i32);

/// New replica lists. `None` cancels the partition's move.
pub type Moves = BTreeMap<PartitionName, Option<Vec<NodeId>>>;

#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// Those that are registered.
    pub brokers: BTreeMap<NodeId, BrokerView>,
    pub partitions: BTreeMap<PartitionName, PartitionView>,
    pub throttles: Throttles,
}

#[derive(Clone, Debug, Default)]
pub struct BrokerView {
    pub rack: Option<String>,
    pub is_fenced: bool,
    /// `None` if it is fenced or gave no answer.
    pub disks: Option<Disks>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Disks {
    pub free_bytes: u64,
    pub is_cordoned: bool,
}

#[derive(Clone, Debug, Default)]
pub struct PartitionView {
    /// During a move, the new list followed by those that will be dropped.
    pub replicas: Vec<NodeId>,
    pub adding: Vec<NodeId>,
    pub removing: Vec<NodeId>,
    pub leader: Option<NodeId>,
    pub in_sync: Vec<NodeId>,
    /// Of the replicas whose brokers answered.
    pub sizes: BTreeMap<NodeId, u64>,
}

impl PartitionView {
    pub fn is_moving(&self) -> bool {
        !self.adding.is_empty() || !self.removing.is_empty()
    }

    /// The replicas once any move has ended.
    pub fn target(&self) -> Vec<NodeId> {
        self.replicas.iter().copied().filter(|node| !self.removing.contains(node)).collect()
    }

    pub fn bytes(&self) -> u64 {
        self.sizes.values().copied().max().unwrap_or(0)
    }

    /// What `node` has yet to copy to have the whole partition.
    pub(crate) fn lacking_on(&self, node: NodeId) -> u64 {
        self.bytes() - self.sizes.get(&node).copied().unwrap_or(0)
    }

    /// The nodes of `target` that have, or would have, to copy it.
    pub(crate) fn copiers<'a>(&'a self, target: &'a [NodeId]) -> impl Iterator<Item = NodeId> + 'a {
        target.iter().copied().filter(|node| self.adding.contains(node) || !self.replicas.contains(node))
    }
}

impl Survey {
    /// Of `wanted`, the moves to start now. One that copies nothing never waits.
    pub(crate) fn next_batch(&self, wanted: Moves) -> Moves {
        let copying = self.partitions.values().filter(|partition| !partition.adding.is_empty()).count();
        let mut places = 0..MAX_COPYING.saturating_sub(copying);
        let may_start = |(name, target): &(PartitionName, Option<Vec<NodeId>>)| {
            let copies = target.as_ref().is_some_and(|target| self.partitions[name].copiers(target).next().is_some());
            !copies || places.next().is_some()
        };
        wanted.into_iter().filter(may_start).collect()
    }

    /// Takes note of moves that this pass has started, for its later decisions.
    pub fn note_started(&mut self, moves: &Moves) {
        for (name, target) in moves {
            let Some((partition, target)) = self.partitions.get_mut(name).zip(target.as_ref()) else { continue };
            partition.adding = partition.copiers(target).collect();
            partition.removing = partition.replicas.iter().copied().filter(|node| !target.contains(node)).collect();
            partition.replicas = [&target[..], &partition.removing].concat();
        }
    }
}
