//! The broker's side of its session: what it tells the controller, and when.

use std::time::{Duration, Instant};

use klamm_metadata::{BrokerState, Image};
use klamm_types::{BrokerEpoch, NodeId, Uuid};
use tracing::info;

use super::calls::Target;
use super::frame::Heartbeat;

pub struct Pulse {
    node: NodeId,
    incarnation: Uuid,
    interval: Duration,
    registered: Option<Registered>,
    /// The last update that the partitions have acted on.
    pub acted: u64,
    sent: Option<(Target, Heartbeat, Instant)>,
}

#[derive(Clone, Copy)]
struct Registered {
    epoch: BrokerEpoch,
    state: BrokerState,
    /// The update that first showed this epoch and state.
    since: u64,
}

impl Pulse {
    pub fn new(node: NodeId, incarnation: Uuid, interval: Duration) -> Pulse {
        Pulse { node, incarnation, interval, registered: None, acted: 0, sent: None }
    }

    pub fn epoch(&self) -> Option<BrokerEpoch> {
        self.registered.map(|registered| registered.epoch)
    }

    pub fn state(&self) -> Option<BrokerState> {
        self.registered.map(|registered| registered.state)
    }

    pub fn observe(&mut self, image: &Image, index: u64) {
        let own = image.broker(self.node).filter(|broker| broker.incarnation == self.incarnation);
        let own = own.map(|broker| (broker.epoch, broker.state));
        if own != self.epoch().zip(self.state()) {
            self.registered = own.map(|(epoch, state)| Registered { epoch, state, since: index });
            match own {
                Some((epoch, BrokerState::Starting)) => info!(epoch = epoch.0, "this broker is registered"),
                Some((epoch, BrokerState::Fenced)) => info!(epoch = epoch.0, "this broker is fenced"),
                Some((epoch, BrokerState::Active)) => info!(epoch = epoch.0, "this broker is active"),
                Some((epoch, BrokerState::ShuttingDown)) => {
                    info!(epoch = epoch.0, "this broker has handed over its partitions")
                }
                None => info!("this broker is no longer registered"),
            }
        }
    }

    /// A heartbeat leaves at once when it has news or a new controller to go to.
    pub fn take_due(&mut self, target: Option<Target>, is_stopping: bool, now: Instant) -> Option<Heartbeat> {
        let sent = self.sent.take();
        let (target, Registered { epoch, state, since }) = target.zip(self.registered)?;
        let wants_unfencing =
            matches!(state, BrokerState::Starting | BrokerState::Fenced) && self.acted >= since && !is_stopping;
        let beat = Heartbeat { epoch: epoch.0, wants_unfencing };
        let recent = sent.filter(|&(to, last, at)| to == target && last == beat && now - at < self.interval);
        self.sent = recent.or(Some((target, beat, now)));
        recent.is_none().then_some(beat)
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.sent.map(|(_, _, at)| at + self.interval)
    }
}
