//! What the rest of the node may know about its part in the quorum.

use std::collections::BTreeMap;
use std::time::Instant;

use klamm_metadata::BrokerState;
use klamm_quorum::Quorum;
use klamm_types::{Address, BrokerEpoch, NodeId};

use crate::config::Roles;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// `None` until this node has seen the cluster founded.
    pub cluster_id: Option<String>,
    /// Why the node must stop.
    pub fatal: Option<String>,
    /// Why the node is not ready, as far as the quorum and its registration go.
    pub obstacle: Option<String>,
    pub leader: Option<NodeId>,
    pub is_active_controller: bool,
    pub is_voter: bool,
    /// The image holds everything from before the present term.
    pub is_current: bool,
    pub term: u64,
    pub commit_index: u64,
    pub applied_index: u64,
    /// With their controller listeners. The voter of a cluster of one has none.
    pub voters: BTreeMap<NodeId, Option<Address>>,
    pub broker_epoch: Option<BrokerEpoch>,
    pub(super) is_majority_in_reach: bool,
    /// The partitions have acted on every update.
    pub(super) has_acted: bool,
    /// The node is stopping, and has no lead to pass on or write to finish.
    pub(super) has_retired: bool,
}

/// A broker that loses the quorum stays ready, since its partitions go on working. A controller does not.
pub(super) fn obstacle(quorum: &Quorum, roles: Roles, broker: Option<BrokerState>, now: Instant) -> Option<String> {
    let in_quorum = quorum.obstacle(now);
    let is_seated = quorum.membership().is_some_and(|known| known.seats.contains(&quorum.identity().node));
    if is_seated || !roles.broker {
        if in_quorum.is_some() {
            return in_quorum;
        } else if !is_seated {
            return Some("this controller only observes the quorum until it is added as a voter".to_owned());
        } else if !quorum.is_voter() {
            return Some("waiting to be promoted to a voter".to_owned());
        }
    }
    let as_broker = match broker {
        _ if !roles.broker => return None,
        Some(BrokerState::Active) => return None,
        Some(BrokerState::ShuttingDown) => return Some("shutting down".to_owned()),
        Some(BrokerState::Starting) => "this broker is starting",
        Some(BrokerState::Fenced) => "this broker is fenced",
        None => "registering with the controller",
    };
    in_quorum.or_else(|| Some(as_broker.to_owned()))
}
