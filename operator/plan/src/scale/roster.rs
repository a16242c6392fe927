//! Which nodes are to be brokers and voters, by node id.

use std::collections::BTreeSet;

use klamm_api::Group;

use crate::Observed;
use crate::model::{Cluster, NodeId, Pool, Roles};
use crate::volumes::{self, is_bound};

#[derive(Clone, Debug, Default)]
pub struct Roster {
    /// The brokers that the specs ask for.
    pub brokers: BTreeSet<NodeId>,
    /// Those of them that have yet to be given their share.
    pub joining: BTreeSet<NodeId>,
    /// Brokers that run only until they are drained.
    pub leaving: BTreeSet<NodeId>,
    /// Nodes of no pool whose volumes were never given up. Their pool may be about to be applied, so they are left be.
    pub absent: BTreeSet<NodeId>,
}

impl Roster {
    pub fn of(group: &Group, cluster: &Cluster, observed: &Observed) -> Roster {
        let those = |test: fn(&Pool, NodeId) -> bool| -> BTreeSet<NodeId> {
            cluster.nodes().filter(|(pool, node)| test(pool, *node)).map(|(_, node)| node).collect()
        };
        let (all, kept) = (those(|_, _| true), volumes::in_use(group, observed).map(|claim| claim.node));
        Roster {
            brokers: those(Pool::keeps_broker),
            joining: those(|pool, node| pool.keeps_broker(node) && pool.scale.unsettled.contains(&node)),
            leaving: those(|pool, node| pool.roles.is_broker() && !pool.keeps_broker(node)),
            absent: kept.filter(|node| !all.contains(node)).collect(),
        }
    }

    pub fn is_in_motion(&self) -> bool {
        !self.joining.is_empty() || !self.leaving.is_empty()
    }

    /// Whether a broker that the cluster knows has already been let go.
    pub fn is_stray(&self, node: NodeId) -> bool {
        ![&self.brokers, &self.leaving, &self.absent].iter().any(|nodes| nodes.contains(&node))
    }
}

/// The plain brokers that may hold data, and so must be heard before a cluster is founded. One that has never had a
/// volume is left out, or a pod that cannot be scheduled would keep a new cluster from starting.
pub(crate) fn witnesses(cluster: &Cluster, observed: &Observed) -> Vec<NodeId> {
    let has_volume = |pool: &Pool, node| {
        let claims = pool.volumes.iter().map(|volume| cluster.names.claim(&volume.name, &pool.name, node));
        claims.filter_map(|name| observed.whole_claim(&name)).any(is_bound)
    };
    let plain = cluster.nodes().filter(|(pool, _)| pool.roles == Roles::Broker);
    plain.filter(|(pool, node)| observed.has_been_ready() || has_volume(pool, *node)).map(|(_, node)| node).collect()
}
