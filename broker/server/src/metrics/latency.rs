//! How long requests take, as one histogram for each API.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use klamm_wire::ApiKey;

/// The buckets' upper bounds. They are label values, so recording rules rely on them as on a name.
pub const BOUNDS_MICROS: [u64; 16] = [
    100, 250, 500, 1_000, 2_500, 5_000, 10_000, 25_000, 50_000, 100_000, 250_000, 500_000, 1_000_000, 2_500_000,
    10_000_000, 30_000_000,
];

/// Searched in order, which finds Produce and Fetch at once.
pub struct Latencies(Vec<(ApiKey, Box<Histogram>)>);

#[derive(Default)]
struct Histogram {
    nanos: AtomicU64,
    /// The last is for what exceeds every bound.
    buckets: [AtomicU64; BOUNDS_MICROS.len() + 1],
}

pub struct Distribution {
    pub api: ApiKey,
    pub sum: Duration,
    /// How many took no longer than each bound, and then how many there were in all.
    pub at_most: [u64; BOUNDS_MICROS.len() + 1],
}

impl Latencies {
    pub fn new(apis: impl Iterator<Item = ApiKey>) -> Latencies {
        Latencies(apis.map(|api| (api, Box::default())).collect())
    }

    pub fn record(&self, api: ApiKey, took: Duration) {
        if let Some((_, histogram)) = self.0.iter().find(|(key, _)| *key == api) {
            let nanos = took.as_nanos() as u64;
            histogram.buckets[BOUNDS_MICROS.partition_point(|bound| bound * 1000 < nanos)].fetch_add(1, Relaxed);
            histogram.nanos.fetch_add(nanos, Relaxed);
        }
    }

    pub fn read(&self) -> impl Iterator<Item = Distribution> {
        self.0.iter().map(|(api, histogram)| {
            let mut count = 0;
            let at_most = histogram.buckets.each_ref().map(|bucket| {
                count += bucket.load(Relaxed);
                count
            });
            Distribution { api: *api, sum: Duration::from_nanos(histogram.nanos.load(Relaxed)), at_most }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_includes_its_bound_and_all_below() {
        let latencies = Latencies::new([ApiKey::PRODUCE, ApiKey::FETCH].into_iter());
        let times = [0, 100_000, 100_001, 31_000_000_000].map(Duration::from_nanos);
        times.iter().for_each(|&took| latencies.record(ApiKey::FETCH, took));
        let [produce, fetch] = &latencies.read().collect::<Vec<_>>()[..] else { panic!("there are two APIs") };
        assert_eq!(produce.at_most, [0; 17]);
        assert_eq!(fetch.at_most, [2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 4]);
        assert_eq!(fetch.sum, times.iter().sum::<Duration>());
    }
}
