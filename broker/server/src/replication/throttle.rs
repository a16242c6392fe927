//! Kafka's replication throttles. The leader enforces the follower's too, since it knows all that they depend on.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use klamm_metadata::{Configs, Image, TopicSettings};
use klamm_types::NodeId;
use parking_lot::Mutex;

use crate::env;

/// Spaces out transfers so that they average a rate.
#[derive(Default)]
pub struct Pace(Mutex<Option<Instant>>);

impl Pace {
    /// Counts `bytes` as sent, and tells when the next transfer may start.
    pub fn charge(&self, bytes: usize, per_second: u64) -> Instant {
        let mut free_at = self.0.lock();
        let start = free_at.map_or_else(env::now, |free_at| free_at.max(env::now()));
        *free_at.insert(start + Duration::from_secs_f64(bytes as f64 / per_second.max(1) as f64))
    }

    /// Drops the debt, which was reckoned at a rate that no longer holds.
    pub fn reset(&self) {
        *self.0.lock() = None;
    }
}

/// How many leaders share `follower`'s throttled rate.
pub fn leaders_throttled_by(image: &Image, follower: NodeId) -> u64 {
    let mut leaders = BTreeSet::new();
    for topic in image.topics() {
        let mut throttled = None;
        for (id, partition) in topic.partitions_with_ids() {
            if partition.replicas.contains(&follower) && !partition.isr.contains(&follower) {
                let resolve = || TopicSettings::of(image, topic, follower, &Configs::new()).follower_throttled();
                if throttled.get_or_insert_with(resolve).contains(id.index, follower) {
                    leaders.extend(partition.leader);
                }
            }
        }
    }
    leaders.len().max(1) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn transfers_average_the_rate_and_idle_time_earns_no_burst() {
        let (pace, start) = (Pace::default(), env::now());
        assert_eq!(pace.charge(500, 1_000) - start, Duration::from_millis(500));
        assert_eq!(pace.charge(1_000, 1_000) - start, Duration::from_millis(1_500));
        tokio::time::advance(Duration::from_secs(10)).await;
        assert_eq!(pace.charge(1_000, 1_000) - start, Duration::from_secs(11));
    }
}
