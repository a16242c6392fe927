//! How clients reach the brokers, and in which racks those are.

mod address;
mod entrance;
mod formula;
mod placement;
mod resolve;
mod surroundings;
pub(crate) mod writes;

use std::collections::{BTreeMap, BTreeSet};

pub use address::Address;
pub(crate) use address::is_host;
pub(crate) use entrance::{Entrance, brokers};
use placement::{Placement, Told};
pub(crate) use resolve::resolve;
pub use surroundings::{Machine, Surroundings};

use crate::model::{Listener, NodeId};
use crate::{Progress, Warning};

#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// New listeners, whose Services are made but which no broker has yet.
    pub(crate) staged: Vec<Listener>,
    pub(crate) progress: Vec<Progress>,
    pub(crate) warning: Option<Warning>,
    brokers: BTreeMap<NodeId, Broker>,
    /// By listener.
    bootstrap: BTreeMap<String, Vec<Address>>,
}

#[derive(Clone, Debug)]
struct Broker {
    placement: Placement,
    /// None if no process has read a placement.
    started_with: Option<Told>,
    hosts: BTreeSet<String>,
}

impl Reach {
    /// The DNS names and IP addresses that a node's certificate needs besides those of its pod and the shared Services.
    pub(crate) fn hosts(&self, node: NodeId) -> Vec<String> {
        self.brokers.get(&node).into_iter().flat_map(|broker| broker.hosts.iter().cloned()).collect()
    }

    /// Empty while the listener has no address.
    pub(crate) fn bootstrap(&self, listener: &Listener) -> &[Address] {
        self.bootstrap.get(&listener.name).map_or(&[], Vec::as_slice)
    }

    /// The settings that are this node's alone.
    pub(crate) fn properties(&self, node: NodeId) -> impl Iterator<Item = (String, String)> {
        self.brokers.get(&node).into_iter().flat_map(|broker| broker.placement.properties())
    }

    /// Whether the node runs with an address or a rack that it should no longer have.
    pub(crate) fn is_outdated(&self, node: NodeId) -> bool {
        let differs = |broker: &Broker| broker.started_with.as_ref().is_some_and(|told| *told != broker.placement.told);
        self.brokers.get(&node).is_some_and(differs)
    }
}
