//! The topic settings that a log acts on.

use std::time::Duration;

use crate::segment::RECENT_BATCHES;
use crate::{Codec, Levels, ProducerCensus};

#[derive(Clone, Debug, PartialEq)]
pub struct LogConfig {
    /// Whether the retention limits apply.
    pub delete: bool,
    pub compact: bool,
    /// `None` keeps each batch as its producer compressed it.
    pub compression: Option<Codec>,
    pub levels: Levels,
    pub max_message_bytes: usize,
    /// For each record of a compressed batch.
    pub max_decompressed_record_bytes: usize,
    /// For all of them together. A batch is also held to a multiple of its own size.
    pub max_expanded_bytes: usize,
    pub segment_bytes: u64,
    pub segment_age: Duration,
    pub retention_bytes: Option<u64>,
    pub retention_age: Option<Duration>,
    pub log_append_time: bool,
    pub timestamp_before_max: Option<Duration>,
    pub timestamp_after_max: Option<Duration>,
    pub flush_messages: Option<u64>,
    pub flush_age: Option<Duration>,
    pub delete_retention: Duration,
    pub min_compaction_lag: Duration,
    pub max_compaction_lag: Option<Duration>,
    pub min_cleanable_ratio: f64,
    /// A pass of compaction stops reading new keys here, and leaves the rest to the next.
    pub key_bytes: usize,
    pub producer_expiry: Duration,
    /// A leader takes in no further producer from here on.
    pub max_producers: usize,
    /// Nor once this is full, unless it has only a few.
    pub census: ProducerCensus,
    /// How many of a segment's latest batches can be found without reading the file.
    pub recent_batches: usize,
}

/// Kafka's defaults.
impl Default for LogConfig {
    fn default() -> LogConfig {
        LogConfig {
            delete: true,
            compact: false,
            compression: None,
            levels: Levels::default(),
            max_message_bytes: (1 << 20) + 12,
            max_decompressed_record_bytes: usize::MAX,
            max_expanded_bytes: usize::MAX,
            segment_bytes: 1 << 30,
            segment_age: Duration::from_hours(7 * 24),
            retention_bytes: None,
            retention_age: Some(Duration::from_hours(7 * 24)),
            log_append_time: false,
            timestamp_before_max: None,
            timestamp_after_max: Some(Duration::from_hours(1)),
            flush_messages: None,
            flush_age: None,
            delete_retention: Duration::from_hours(24),
            min_compaction_lag: Duration::ZERO,
            max_compaction_lag: None,
            min_cleanable_ratio: 0.5,
            key_bytes: 32 << 20,
            producer_expiry: Duration::from_hours(24),
            max_producers: usize::MAX,
            census: ProducerCensus::new(usize::MAX),
            recent_batches: RECENT_BATCHES,
        }
    }
}
