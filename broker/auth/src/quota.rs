//! Which quota applies to a client, and how long a client that is over it must wait.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use klamm_metadata::access::{Access, QuotaEntity, QuotaKind, Who};

/// The most that a response can ask a client to wait.
const LONGEST_DEBT: Duration = Duration::from_millis(i32::MAX as u64);

/// The clients that draw on one allowance. A default gives each name an allowance of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharers {
    Clients { user: Option<String>, client_id: Option<String> },
    Address(IpAddr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Quota {
    pub rate: f64,
    pub sharers: Sharers,
}

/// The most specific quota of this kind, in Kafka's order: any for the user comes before any for the default user,
/// and those before any for a client id alone.
pub fn of_client(access: &Access, kind: QuotaKind, user: &str, client_id: &str) -> Option<Quota> {
    let choices = |name: &str| [Some(Who::Named(name.to_owned())), Some(Who::Default), None];
    let mut entities = choices(user)
        .into_iter()
        .flat_map(|user| choices(client_id).map(|client_id| QuotaEntity { user: user.clone(), client_id, ip: None }));
    entities.find_map(|entity| {
        let rate = access.quotas_of(&entity)?.get(&kind)?.get();
        let (user, client_id) = (entity.user.map(|_| user.to_owned()), entity.client_id.map(|_| client_id.to_owned()));
        Some(Quota { rate, sharers: Sharers::Clients { user, client_id } })
    })
}

pub fn of_address(access: &Access, address: IpAddr) -> Option<Quota> {
    [Who::Named(address.to_string()), Who::Default].into_iter().find_map(|who| {
        let quotas = access.quotas_of(&QuotaEntity { ip: Some(who), ..QuotaEntity::default() })?;
        Some(Quota { rate: quotas.get(&QuotaKind::Connections)?.get(), sharers: Sharers::Address(address) })
    })
}

/// Fills at the quota's rate, up to one window's worth. It may be overdrawn, and the client then waits off the debt.
#[derive(Clone, Debug)]
pub struct Bucket {
    rate: f64,
    window: Duration,
    level: f64,
    at: Instant,
}

impl Bucket {
    pub fn new(rate: f64, window: Duration, now: Instant) -> Bucket {
        Bucket { rate, window, level: rate * window.as_secs_f64(), at: now }
    }

    pub fn capacity(&self) -> f64 {
        self.rate * self.window.as_secs_f64()
    }

    /// A debt stays, and is paid off at the new rate.
    pub fn set_rate(&mut self, rate: f64, now: Instant) {
        self.take(0.0, now);
        self.rate = rate;
    }

    /// Returns how long the debt takes to pay off. A negative amount gives back what was not used.
    pub fn take(&mut self, amount: f64, now: Instant) -> Duration {
        let earned = self.rate * now.saturating_duration_since(self.at).as_secs_f64();
        self.level = ((self.level + earned).min(self.capacity()) - amount).min(self.capacity());
        self.at = self.at.max(now);
        let debt = (-self.level / self.rate).max(0.0);
        Duration::try_from_secs_f64(debt).map_or(LONGEST_DEBT, |debt| debt.min(LONGEST_DEBT))
    }

    /// A full bucket is the same as a new one, and need not be remembered.
    pub fn is_full(&mut self, now: Instant) -> bool {
        self.take(0.0, now);
        self.level >= self.capacity()
    }
}
