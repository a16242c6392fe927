//! How many clients may be connected, and how fast they may come.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use klamm_auth::quota::Bucket;
use parking_lot::Mutex;

use crate::access::Counter;
use crate::config::{Config, ConnectionLimit, ListenerConfig};
use crate::env;
use crate::node::Node;

/// A client that would have to wait longer is sent away, to try again or elsewhere.
const LONGEST_DELAY: Duration = Duration::from_secs(1);

pub struct Census {
    all: Arc<Group>,
    listeners: BTreeMap<String, ListenerCensus>,
    addresses: Arc<Mutex<BTreeMap<IpAddr, usize>>>,
}

pub struct ListenerCensus {
    group: Arc<Group>,
    pub turned_away: Counter,
    pub failed_logins: Counter,
}

struct Group {
    most: usize,
    open: Mutex<usize>,
    rate: Option<Mutex<Bucket>>,
}

/// A client's place in every count, which it gives up when this is dropped.
#[derive(Default)]
pub struct Seat {
    pub delay: Duration,
    groups: Vec<Arc<Group>>,
    address: Option<AddressSeat>,
}

struct AddressSeat(Arc<Mutex<BTreeMap<IpAddr, usize>>>, IpAddr);

impl Census {
    pub fn new(config: &Config) -> Census {
        let group = |limit: ConnectionLimit| {
            let rate = limit.rate.map(|rate| Bucket::new(rate.into(), config.quota_windows.clients, env::now()).into());
            Arc::new(Group { most: limit.count, open: Mutex::default(), rate })
        };
        let listener = |listener: &ListenerConfig| {
            let (turned_away, failed_logins) = Default::default();
            (listener.name.clone(), ListenerCensus { group: group(listener.limit), turned_away, failed_logins })
        };
        let listeners = config.listeners.iter().map(listener).collect();
        Census { all: group(config.connections.all), listeners, addresses: Arc::default() }
    }

    pub fn of(&self, listener: &ListenerConfig) -> &ListenerCensus {
        &self.listeners[&listener.name]
    }

    /// Fails with the name of the limit that is reached.
    pub fn seat(&self, node: &Node, listener: &ListenerConfig, peer: IpAddr) -> Result<Seat, &'static str> {
        // The operator and the quorum's tools must get in however many clients there are.
        let is_for_clients = !listener.is_controller && !listener.is_for_nodes;
        let mut seat = Seat::default();
        seat.join(&self.of(listener).group).ok_or("the listener's max.connections")?;
        if is_for_clients {
            seat.join(&self.all).ok_or("max.connections")?;
            let limits = &node.config.connections;
            let (mut open, most) =
                (self.addresses.lock(), *limits.by_address.get(&peer).unwrap_or(&limits.per_address));
            if open.get(&peer).copied().unwrap_or(0) >= most {
                return Err("max.connections.per.ip");
            }
            *open.entry(peer).or_default() += 1;
            seat.address = Some(AddressSeat(self.addresses.clone(), peer));
        }
        let own = is_for_clients.then(|| node.guard.meters.of_address(node.image().access(), peer)).flatten();
        let rates = own.as_deref().into_iter().chain(seat.groups.iter().filter_map(|group| group.rate.as_ref()));
        let delay = rates.clone().map(|rate| rate.lock().take(1.0, env::now())).max().unwrap_or_default();
        if delay > LONGEST_DELAY {
            // Or one address that is over its own quota would use up the rate of all the others.
            rates.for_each(|rate| _ = rate.lock().take(-1.0, env::now()));
            return Err("the rate of new connections");
        }
        seat.delay = delay;
        Ok(seat)
    }
}

impl ListenerCensus {
    pub fn open(&self) -> usize {
        *self.group.open.lock()
    }
}

impl Seat {
    fn join(&mut self, group: &Arc<Group>) -> Option<()> {
        let mut open = group.open.lock();
        (*open < group.most).then(|| {
            *open += 1;
            self.groups.push(group.clone());
        })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.groups.iter().for_each(|group| *group.open.lock() -= 1);
    }
}

impl Drop for AddressSeat {
    fn drop(&mut self) {
        let mut open = self.0.lock();
        match open.get_mut(&self.1) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = open.remove(&self.1),
        }
    }
}
