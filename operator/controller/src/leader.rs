//! Leader election by a Lease. Every write carries the `resourceVersion` that was read, so only one candidate wins.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::Client;
use kube::api::{Api, ObjectMeta, PostParams};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::warn;

use crate::context::{ApiError, Doing};
use crate::options::Options;

const LEASE_SECONDS: u16 = 15;
/// Less than the Lease's length, so that a leader which is cut off stops before another starts.
const GIVE_UP_AFTER: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(3);
const RETRY_EVERY: Duration = Duration::from_secs(1);
const CALL_LIMIT: Duration = Duration::from_secs(4);

pub struct Election {
    api: Api<Lease>,
    name: String,
    identity: String,
    contact: Arc<AtomicBool>,
}

#[derive(Debug, thiserror::Error)]
pub enum Lost {
    #[error("{0} has taken the Lease")]
    Taken(String),
    #[error("the Lease could not be renewed for {GIVE_UP_AFTER:?}")]
    Expired,
}

enum Attempt {
    Held,
    HeldBy(String),
    Failed,
}

/// A Lease's age is measured by this machine's clock, since the holder's may differ.
#[derive(Default)]
struct Sighting(Option<(LeaseSpec, Instant)>);

impl Election {
    pub fn new(client: Client, options: &Options) -> Election {
        Election {
            api: Api::namespaced(client, &options.namespace),
            name: options.lease_name.clone(),
            identity: options.identity.clone(),
            contact: Arc::default(),
        }
    }

    /// Whether the API server answered the last attempt. A replica that stands by is ready too, or a rolling update
    /// of the operator could never go on.
    pub fn contact(&self) -> Arc<AtomicBool> {
        self.contact.clone()
    }

    /// Waits for the Lease, and runs `work` for as long as it is held.
    pub async fn lead(&self, work: impl Future<Output = ()>) -> Lost {
        let mut sighting = Sighting::default();
        let since = loop {
            let asked = Instant::now();
            if let Attempt::Held = self.attempt(&mut sighting).await {
                break asked;
            }
            sleep(RETRY_EVERY).await;
        };
        let work = async {
            work.await;
            std::future::pending::<Infallible>().await
        };
        tokio::select! {
            // After a pause of the whole process, the deadline is looked at before any work goes on.
            biased;
            lost = self.hold(since) => lost,
            never = work => match never {},
        }
    }

    async fn hold(&self, mut renewed: Instant) -> Lost {
        let mut delay = RENEW_EVERY;
        loop {
            let renewal = async {
                sleep(delay).await;
                (Instant::now(), self.attempt(&mut Sighting::default()).await)
            };
            match timeout_at(renewed + GIVE_UP_AFTER, renewal).await {
                Ok((asked, Attempt::Held)) => (renewed, delay) = (asked, RENEW_EVERY),
                Ok((_, Attempt::Failed)) => delay = RETRY_EVERY,
                Ok((_, Attempt::HeldBy(other))) => return Lost::Taken(other),
                Err(_) => return Lost::Expired,
            }
        }
    }

    /// Spares the next leader the wait for the Lease to run out.
    pub async fn resign(&self) {
        let release = async {
            let mut lease = self.api.get(&self.name).await.ok()?;
            let spec = lease.spec.as_mut()?;
            spec.holder_identity.take_if(|holder| *holder == self.identity)?;
            self.api.replace(&self.name, &PostParams::default(), &lease).await.ok()
        };
        let _ = timeout(CALL_LIMIT, release).await;
    }

    async fn attempt(&self, sighting: &mut Sighting) -> Attempt {
        let outcome = match timeout(CALL_LIMIT, self.claim(sighting)).await {
            Ok(Ok(attempt)) => Ok(attempt),
            Ok(Err(error)) if error.is_outdated() => Ok(Attempt::Failed),
            Ok(Err(error)) => Err(error.to_string()),
            Err(_) => Err(format!("no answer within {CALL_LIMIT:?}")),
        };
        self.contact.store(outcome.is_ok(), Ordering::Relaxed);
        outcome.inspect_err(|error| warn!("Lease {}: {error}", self.name)).unwrap_or(Attempt::Failed)
    }

    async fn claim(&self, sighting: &mut Sighting) -> Result<Attempt, ApiError> {
        let params = PostParams::default();
        let Some(mut lease) = self.api.get_opt(&self.name).await.doing("read it")? else {
            let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
            let lease = Lease { metadata, spec: Some(taken(LeaseSpec::default(), &self.identity)) };
            return self.api.create(&params, &lease).await.map(|_| Attempt::Held).doing("create it");
        };
        let spec = lease.spec.take().unwrap_or_default();
        if let Some(holder) = sighting.rival(&spec, &self.identity, Instant::now()) {
            return Ok(Attempt::HeldBy(holder));
        }
        lease.spec = Some(taken(spec, &self.identity));
        self.api.replace(&self.name, &params, &lease).await.map(|_| Attempt::Held).doing("renew it")
    }
}

impl Sighting {
    /// The other replica that holds the Lease, unless it has stopped renewing it.
    fn rival(&mut self, spec: &LeaseSpec, identity: &str, now: Instant) -> Option<String> {
        self.0.take_if(|(seen, _)| seen != spec);
        let (_, since) = self.0.get_or_insert_with(|| (spec.clone(), now));
        let length = Duration::from_secs(spec.lease_duration_seconds.unwrap_or(0).try_into().unwrap_or(0));
        spec.holder_identity.clone().filter(|holder| !holder.is_empty() && holder != identity && now < *since + length)
    }
}

fn taken(mut spec: LeaseSpec, identity: &str) -> LeaseSpec {
    let now = MicroTime(Timestamp::now());
    if spec.holder_identity.as_deref() != Some(identity) {
        spec.holder_identity = Some(identity.to_owned());
        spec.acquire_time = Some(now.clone());
        spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
    }
    LeaseSpec { renew_time: Some(now), lease_duration_seconds: Some(LEASE_SECONDS.into()), ..spec }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renewed_at(second: i64) -> LeaseSpec {
        let renew_time = Some(MicroTime(Timestamp::from_second(second).unwrap()));
        LeaseSpec { renew_time, ..taken(LeaseSpec { acquire_time: None, ..LeaseSpec::default() }, "other") }
    }

    #[test]
    fn a_lease_is_taken_only_after_it_was_seen_unchanged_for_its_length() {
        let (mut sighting, start) = (Sighting::default(), Instant::now());
        let mut rival = |spec: &LeaseSpec, seconds| sighting.rival(spec, "me", start + Duration::from_secs(seconds));
        // By the holder's clock, both ran out long ago.
        let (first, second) = (renewed_at(1), renewed_at(2));
        assert_eq!(rival(&first, 0).as_deref(), Some("other"));
        assert!(rival(&second, 14).is_some());
        assert!(rival(&second, 28).is_some());
        assert_eq!(rival(&second, 29), None);
    }

    #[test]
    fn a_released_lease_or_ones_own_is_taken_at_once() {
        let released = LeaseSpec { holder_identity: None, ..renewed_at(1) };
        assert_eq!(Sighting::default().rival(&released, "me", Instant::now()), None);
        assert_eq!(Sighting::default().rival(&renewed_at(1), "other", Instant::now()), None);
    }
}
