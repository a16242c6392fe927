//! Adding and removing nodes.
//!
//! A pool keeps a node, or a role, that its spec no longer asks for until the node has given up its replicas and its
//! vote. [`brokers::next`] and [`voters::next`] decide from what the cluster says in this pass, and [`release`] then
//! lowers the pool's record, which the next pass builds from.

pub mod balance;
pub mod brokers;
pub(crate) mod record;
pub mod release;
mod roster;
mod survey;
pub mod throttle;
pub mod voters;

use std::collections::BTreeSet;

use klamm_api::KafkaNodePoolSpec;

pub use roster::Roster;
pub(crate) use roster::witnesses;
pub use survey::{BrokerView, Disks, Moves, PartitionName, PartitionView, Survey};

use crate::model::{NodeId, Pool, Roles};

/// Where a pool is heading. The pool's own size and roles are those that run.
#[derive(Clone, Debug)]
pub struct Scale {
    pub wanted_replicas: i32,
    pub wanted_roles: Roles,
    /// Brokers that are new or were to be removed, and have not been given their share since.
    pub unsettled: BTreeSet<NodeId>,
    /// The voters at the founding. Nodes restart for a new list only until then, since only a founder goes by it.
    pub(crate) founders: String,
    pub(crate) spec: KafkaNodePoolSpec,
}

impl Scale {
    pub(crate) fn new(spec: &KafkaNodePoolSpec, roles: Roles) -> Scale {
        Scale {
            wanted_replicas: spec.replicas,
            wanted_roles: roles,
            unsettled: BTreeSet::new(),
            founders: String::new(),
            spec: spec.clone(),
        }
    }
}

impl Pool {
    /// Whether the spec still asks for this node.
    pub fn keeps(&self, node: NodeId) -> bool {
        node.0 - self.first_id.0 < self.scale.wanted_replicas
    }

    pub fn keeps_broker(&self, node: NodeId) -> bool {
        self.keeps(node) && self.scale.wanted_roles.is_broker()
    }

    pub fn keeps_controller(&self, node: NodeId) -> bool {
        self.keeps(node) && self.scale.wanted_roles.is_controller()
    }

    /// Whether it has a node or a role to give up.
    pub fn is_shrinking(&self) -> bool {
        self.replicas != self.scale.wanted_replicas || self.roles != self.scale.wanted_roles
    }

    pub(crate) fn loses_brokers(&self) -> bool {
        self.roles.is_broker() && !self.ids().all(|node| self.keeps_broker(node))
    }
}

pub fn list<'a>(nodes: impl IntoIterator<Item = &'a NodeId>) -> String {
    nodes.into_iter().map(NodeId::to_string).collect::<Vec<_>>().join(", ")
}
