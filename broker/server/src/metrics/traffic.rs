//! What clients write to and read from each topic on this broker.
//!
//! A topic's replicas share one set of counters. A sum over theirs would fall when one moved away, which Prometheus
//! takes for a restart.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use klamm_types::TopicId;
use klamm_wire::ErrorCode;
use parking_lot::Mutex;

use crate::access::Counter;

/// Answers that clients meet in their normal course, or earn before they reach a log. Kafka counts none as a failure.
const ROUTINE: [ErrorCode; 11] = [
    ErrorCode::NONE,
    ErrorCode::NOT_LEADER_OR_FOLLOWER,
    ErrorCode::FENCED_LEADER_EPOCH,
    ErrorCode::UNKNOWN_LEADER_EPOCH,
    ErrorCode::UNKNOWN_TOPIC_OR_PARTITION,
    ErrorCode::OFFSET_OUT_OF_RANGE,
    ErrorCode::OFFSET_NOT_AVAILABLE,
    ErrorCode::MESSAGE_TOO_LARGE,
    ErrorCode::RECORD_LIST_TOO_LARGE,
    ErrorCode::TOPIC_AUTHORIZATION_FAILED,
    ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
];

/// A request counts once for each of its partitions, as in Kafka.
#[derive(Default)]
pub struct TopicTraffic {
    pub bytes_in: Counter,
    pub records_in: Counter,
    pub writes: Counter,
    pub failed_writes: Counter,
    pub bytes_out: Counter,
    pub reads: Counter,
    pub failed_reads: Counter,
}

/// A topic's counters go with its last replica here.
#[derive(Default)]
pub struct Traffic(Mutex<Topics>);

#[derive(Default)]
struct Topics {
    by_id: BTreeMap<TopicId, Weak<TopicTraffic>>,
    sweep_at: usize,
}

impl Traffic {
    /// For a replica to keep.
    pub fn share(&self, topic: TopicId) -> Arc<TopicTraffic> {
        let topics = &mut *self.0.lock();
        topics.by_id.get(&topic).and_then(Weak::upgrade).unwrap_or_else(|| {
            if topics.by_id.len() >= topics.sweep_at {
                topics.by_id.retain(|_, traffic| traffic.strong_count() > 0);
                topics.sweep_at = 2 * topics.by_id.len();
            }
            let traffic = Arc::default();
            topics.by_id.insert(topic, Arc::downgrade(&traffic));
            traffic
        })
    }

    pub fn get(&self, topic: TopicId) -> Option<Arc<TopicTraffic>> {
        self.0.lock().by_id.get(&topic)?.upgrade()
    }

    pub fn note_write_error(&self, topic: TopicId, code: ErrorCode) {
        if let Some(traffic) = self.failing(topic, code) {
            traffic.failed_writes.add_one();
        }
    }

    pub fn note_read_error(&self, topic: TopicId, code: ErrorCode) {
        if let Some(traffic) = self.failing(topic, code) {
            traffic.reads.add_one();
            traffic.failed_reads.add_one();
        }
    }

    fn failing(&self, topic: TopicId, code: ErrorCode) -> Option<Arc<TopicTraffic>> {
        if ROUTINE.contains(&code) { None } else { self.get(topic) }
    }
}

#[cfg(test)]
mod tests {
    use klamm_types::Uuid;

    use super::*;

    #[test]
    fn counters_last_as_long_as_any_replica_and_no_longer() {
        let (traffic, topic) = (Traffic::default(), TopicId(Uuid(0)));
        let (leaving, staying) = (traffic.share(topic), traffic.share(topic));
        leaving.bytes_in.add(5);
        drop(leaving);
        (1..1000).for_each(|id| drop(traffic.share(TopicId(Uuid(id)))));
        assert_eq!(traffic.get(topic).unwrap().bytes_in.get(), 5);
        assert_eq!(traffic.0.lock().by_id.len(), 2);
        drop(staying);
        assert!(traffic.get(topic).is_none());
    }
}
