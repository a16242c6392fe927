//! Quotas at work. A client that is over one is told how long to wait, and is not read from until then.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use klamm_auth::Principal;
use klamm_auth::quota::{self, Bucket, Quota, Sharers};
use klamm_metadata::access::{Access, QuotaKind};
use parking_lot::Mutex;

use super::Counter;
use crate::config::QuotaWindows;
use crate::env;

const FIRST_SWEEP: usize = 1024;
const OF_CLIENTS: [QuotaKind; 4] = [QuotaKind::Produce, QuotaKind::Fetch, QuotaKind::RequestTime, QuotaKind::Mutations];

type Meter = Arc<Mutex<Bucket>>;

/// The allowances in use on this node.
pub struct Meters {
    windows: QuotaWindows,
    known: Mutex<Known>,
    pub throttled: Arc<Counter>,
}

struct Known {
    meters: BTreeMap<(QuotaKind, Sharers), Meter>,
    sweep_at: usize,
}

/// The quotas of one connection. It costs nothing while there are none.
#[derive(Clone, Default)]
pub struct Throttle(Option<Arc<Metered>>);

struct Metered {
    meters: Vec<(QuotaKind, Meter)>,
    /// A slow request must not shut its client out for long, so a debt of time is paid in pieces of this length.
    longest_for_time: Duration,
    muted_until: Mutex<Option<Instant>>,
    throttled: Arc<Counter>,
}

impl Meters {
    pub fn new(windows: QuotaWindows) -> Meters {
        let known = Mutex::new(Known { meters: BTreeMap::new(), sweep_at: FIRST_SWEEP });
        Meters { windows, known, throttled: Arc::default() }
    }

    pub fn throttle(&self, access: &Access, who: &Principal, client_id: &str) -> Throttle {
        if who.is_node() || access.quotas().next().is_none() {
            return Throttle(None);
        }
        let meter = |kind| Some((kind, self.meter(kind, quota::of_client(access, kind, who.name(), client_id)?)));
        let meters: Vec<_> = OF_CLIENTS.into_iter().filter_map(meter).collect();
        let (longest_for_time, throttled) = (self.windows.sample, self.throttled.clone());
        let metered = |meters| Arc::new(Metered { meters, longest_for_time, muted_until: Mutex::default(), throttled });
        Throttle((!meters.is_empty()).then(|| metered(meters)))
    }

    pub fn of_address(&self, access: &Access, address: IpAddr) -> Option<Meter> {
        access.quotas().next()?;
        Some(self.meter(QuotaKind::Connections, quota::of_address(access, address)?))
    }

    fn meter(&self, kind: QuotaKind, Quota { rate, sharers }: Quota) -> Meter {
        let (mut known, now) = (self.known.lock(), env::now());
        // Clients choose their ids, and must not be able to fill the node with them.
        if known.meters.len() >= known.sweep_at {
            known.meters.retain(|_, meter| Arc::strong_count(meter) > 1 || !meter.lock().is_full(now));
            known.sweep_at = FIRST_SWEEP.max(2 * known.meters.len());
        }
        let window = if kind == QuotaKind::Mutations { self.windows.mutations } else { self.windows.clients };
        let meter =
            known.meters.entry((kind, sharers)).or_insert_with(|| Arc::new(Bucket::new(rate, window, now).into()));
        meter.lock().set_rate(rate, now);
        meter.clone()
    }
}

impl Throttle {
    /// Takes from the allowance, and makes the client wait if that overdraws it. Says whether it must.
    pub fn charge(&self, kind: QuotaKind, amount: usize) -> bool {
        self.hold(self.spend(kind, amount as f64))
    }

    /// Takes from the allowance, or gives back, and makes nobody wait. Returns the debt.
    pub fn spend(&self, kind: QuotaKind, amount: f64) -> Duration {
        self.meter(kind).map_or(Duration::ZERO, |meter| meter.lock().take(amount, env::now()))
    }

    /// The most that the allowance holds.
    pub fn capacity(&self, kind: QuotaKind) -> usize {
        self.meter(kind).map_or(usize::MAX, |meter| meter.lock().capacity() as usize)
    }

    pub fn counts_time(&self) -> bool {
        self.meter(QuotaKind::RequestTime).is_some()
    }

    /// The quota is a percentage of one thread.
    pub fn spend_time(&self, time: Duration) {
        self.spend(QuotaKind::RequestTime, time.as_secs_f64() * 100.0);
    }

    /// What a response says in `throttle_time_ms`. The connection is muted for as long.
    pub fn announce(&self) -> i32 {
        let Some(metered) = &self.0 else { return 0 };
        self.hold(self.spend(QuotaKind::RequestTime, 0.0).min(metered.longest_for_time));
        let wait = self.muted_until().map_or(Duration::ZERO, |until| until.saturating_duration_since(env::now()));
        if !wait.is_zero() {
            metered.throttled.add_one();
        }
        wait.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(i32::MAX)
    }

    pub fn muted_until(&self) -> Option<Instant> {
        *self.0.as_ref()?.muted_until.lock()
    }

    fn hold(&self, wait: Duration) -> bool {
        // Anything shorter would be over before the response could announce it.
        let Some(metered) = self.0.as_ref().filter(|_| wait >= Duration::from_millis(1)) else { return false };
        let mut until = metered.muted_until.lock();
        *until = (*until).max(Some(env::now() + wait));
        true
    }

    fn meter(&self, kind: QuotaKind) -> Option<&Meter> {
        self.0.as_ref()?.meters.iter().find(|(other, _)| *other == kind).map(|(_, meter)| meter)
    }
}
