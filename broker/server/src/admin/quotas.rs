//! Quotas in Kafka's terms, and the quota on changes to topics.

use std::net::IpAddr;
use std::time::Duration;

use klamm_metadata::access::{QuotaEntity, QuotaKind, Who};
use klamm_metadata::{MAX_PARTITIONS_PER_REQUEST, Request};
use klamm_wire::ErrorCode;

use super::{Answer, Failure, Verdict, ask_each};
use crate::api::Call;

pub const IP: &str = "ip";
pub const ENTITY_TYPES: [&str; 3] = ["user", "client-id", IP];

/// In the order of [`ENTITY_TYPES`].
pub fn parts(entity: &QuotaEntity) -> [&Option<Who>; 3] {
    [&entity.user, &entity.client_id, &entity.ip]
}

/// An address is kept in one spelling, the one in which a connection's is looked up.
pub fn who(entity_type: &str, name: Option<&str>) -> Verdict<Who> {
    match name {
        None => Ok(Who::Default),
        Some(name) if entity_type == IP => match name.parse::<IpAddr>() {
            Ok(address) => Ok(Who::Named(address.to_canonical().to_string())),
            Err(_) => Err(Failure::invalid_request(format!("`{name}` is not an IP address."))),
        },
        Some(name) => Ok(Who::Named(name.to_owned())),
    }
}

/// Like [`ask_each`], for entries that each create or delete `cost` partitions. While the quota is overdrawn, a client
/// whose version `can_retry` is refused. An older one is served, and then made to wait.
pub async fn ask_metered<E, T: Answer>(
    call: &Call,
    (can_retry, cost): (bool, impl Fn(&E) -> usize),
    entries: Vec<Verdict<E>>,
    patience: Duration,
    request: impl FnOnce(Vec<E>) -> Request,
) -> Vec<Verdict<T>> {
    let pay = |entry: Verdict<E>| {
        let cost = entry.as_ref().map_or(0, &cost).min(MAX_PARTITIONS_PER_REQUEST) as f64;
        if cost > 0.0 && can_retry && call.throttle.charge(QuotaKind::Mutations, 0) {
            let message = "The quota on creating and deleting partitions is used up for now.";
            return (Err(Failure::new(ErrorCode::THROTTLING_QUOTA_EXCEEDED, message)), 0.0);
        }
        call.throttle.spend(QuotaKind::Mutations, cost);
        (entry, cost)
    };
    let (entries, costs): (Vec<_>, Vec<_>) = entries.into_iter().map(pay).unzip();
    let verdicts = ask_each(&call.node, entries, patience, request).await;
    // A change that timed out may have been made.
    let is_void = |verdict: &Verdict<T>| verdict.as_ref().is_err_and(|it| it.code != ErrorCode::REQUEST_TIMED_OUT);
    let unused: f64 = verdicts.iter().zip(&costs).filter(|(verdict, _)| is_void(verdict)).map(|(_, cost)| cost).sum();
    call.throttle.spend(QuotaKind::Mutations, -unused);
    if !can_retry && costs.iter().sum::<f64>() > unused {
        call.throttle.charge(QuotaKind::Mutations, 0);
    }
    verdicts
}
