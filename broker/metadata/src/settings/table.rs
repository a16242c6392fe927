//! Every topic setting of Apache Kafka, with Kafka's types, bounds and defaults.

use super::Kind::{self, Boolean, GzipLevel, Int, ListOf, Long, OneOf, Ratio, Replicas, Text};
use super::{BrokerName, CORDONED, FOLLOWER_RATE, LEADER_RATE, MIN_ISR, Setting, Support, UNCLEAN_ELECTION};
use super::{CLEANER_BACKOFF, CLEANER_KEY_BYTES, LOG_DIRS_RATE, PRODUCER_EXPIRY};

const NEVER: &str = "9223372036854775807";
const WEEK: &str = "604800000";
const MINUTES: i64 = 60_000;
const HOURS: i64 = 60 * MINUTES;

const THREADS: &str = "Klamm sizes its own threads and buffers";
const INDEXES: &str = "Klamm sizes its own indexes";
const TIERED: &str = "Klamm has no tiered storage";
const REMOVED: &str = "Kafka 4.0 removed it";

const fn at_least(min: i32) -> Kind {
    Int { min, max: i32::MAX }
}

const fn optional(name: &'static str, kind: Kind) -> Setting {
    Setting { name, kind, default: None, broker_names: &[], support: Support::Honoured, purpose: "" }
}

const fn setting(name: &'static str, kind: Kind, default: &'static str) -> Setting {
    Setting { default: Some(default), ..optional(name, kind) }
}

impl Setting {
    const fn after(self, broker_names: &'static [BrokerName]) -> Setting {
        Setting { broker_names, ..self }
    }

    const fn does(self, purpose: &'static str) -> Setting {
        Setting { purpose, ..self }
    }

    const fn ignored(self, why: &'static str) -> Setting {
        Setting { support: Support::NoEffect(why), ..self }
    }

    const fn refused(self, why: &'static str) -> Setting {
        Setting { support: Support::Refused(why), ..self }
    }
}

macro_rules! broker {
    ($($name:literal $(in $scale:ident)?),*) => { &[$(BrokerName { name: $name, scale: 1 $(* $scale)? }),*] };
}

/// By name.
pub static TOPIC_SETTINGS: &[Setting] = &[
    setting("cleanup.policy", ListOf(&["compact", "delete"]), "delete")
        .after(broker!["log.cleanup.policy"])
        .does("Whether old segments are deleted, compacted to the last record of each key, or both."),
    setting("compression.gzip.level", GzipLevel, "-1")
        .after(broker!["compression.gzip.level"])
        .does("The level at which the broker compresses a batch for compression.type=gzip."),
    setting("compression.lz4.level", Int { min: 1, max: 17 }, "9")
        .after(broker!["compression.lz4.level"])
        .ignored("Klamm has only the fast LZ4 compressor"),
    setting("compression.type", OneOf(&["uncompressed", "zstd", "lz4", "snappy", "gzip", "producer"]), "producer")
        .after(broker!["compression.type"])
        .does("The codec of stored batches. `producer` keeps each batch as it was sent."),
    setting("compression.zstd.level", Int { min: -131_072, max: 22 }, "3")
        .after(broker!["compression.zstd.level"])
        .does("The level at which the broker compresses a batch for compression.type=zstd."),
    setting("delete.retention.ms", Long { min: 0 }, "86400000")
        .after(broker!["log.cleaner.delete.retention.ms"])
        .does("How long compaction keeps a tombstone."),
    setting("errors.deadletterqueue.group.enable", Boolean, "false").ignored("Klamm has no share groups"),
    setting("file.delete.delay.ms", Long { min: 0 }, "60000")
        .after(broker!["log.segment.delete.delay.ms"])
        .ignored("a segment is deleted at once, and reads in progress keep its file open"),
    setting("flush.messages", Long { min: 1 }, NEVER)
        .after(broker!["log.flush.interval.messages"])
        .does("Syncs the log after this many records. With 1, a write is synced before it is acknowledged."),
    setting("flush.ms", Long { min: 0 }, NEVER)
        .after(broker!["log.flush.interval.ms"])
        .does("Syncs the log once a record has been unsynced for this long."),
    setting("follower.replication.throttled.replicas", Replicas, "")
        .does("The followers, as partition:broker or *, that catch up no faster than their broker's follower rate."),
    setting("index.interval.bytes", at_least(0), "4096").after(broker!["log.index.interval.bytes"]).ignored(INDEXES),
    optional("internal.segment.bytes", at_least(1))
        .does("Overrides segment.bytes, without its lower bound. For tests."),
    setting("leader.replication.throttled.replicas", Replicas, "")
        .does("The leaders, as partition:broker or *, that feed lagging followers no faster than the leader rate."),
    setting("local.retention.bytes", Long { min: -2 }, "-2")
        .after(broker!["log.local.retention.bytes"])
        .ignored(TIERED),
    setting("local.retention.ms", Long { min: -2 }, "-2").after(broker!["log.local.retention.ms"]).ignored(TIERED),
    setting("max.compaction.lag.ms", Long { min: 1 }, NEVER)
        .after(broker!["log.cleaner.max.compaction.lag.ms"])
        .does("Compacts a log once a record has waited this long, however little of the log is dirty."),
    setting("max.decompressed.message.bytes", Int { min: 1, max: 2_147_483_639 }, "2147483639")
        .after(broker!["max.decompressed.message.bytes"])
        .does("The largest record that is accepted in a compressed batch, before compression."),
    setting("max.message.bytes", at_least(0), "1048588")
        .after(broker!["message.max.bytes"])
        .does("The largest batch that is accepted, after compression."),
    optional("message.downconversion.enable", Boolean).ignored(REMOVED),
    optional("message.format.version", Text).ignored(REMOVED),
    setting("message.timestamp.after.max.ms", Long { min: 0 }, "3600000")
        .after(broker!["log.message.timestamp.after.max.ms"])
        .does("How far ahead of the broker's clock a record's CreateTime may be."),
    setting("message.timestamp.before.max.ms", Long { min: 0 }, NEVER)
        .after(broker!["log.message.timestamp.before.max.ms"])
        .does("How far behind the broker's clock a record's CreateTime may be."),
    optional("message.timestamp.difference.max.ms", Long { min: 0 }).ignored(REMOVED),
    setting("message.timestamp.type", OneOf(&["CreateTime", "LogAppendTime"]), "CreateTime")
        .after(broker!["log.message.timestamp.type"])
        .does("Whether a record carries the producer's time or the broker's."),
    setting("min.cleanable.dirty.ratio", Ratio, "0.5")
        .after(broker!["log.cleaner.min.cleanable.ratio"])
        .does("The share of a log that must be new since the last compaction before the next one starts."),
    setting("min.compaction.lag.ms", Long { min: 0 }, "0")
        .after(broker!["log.cleaner.min.compaction.lag.ms"])
        .does("How long a record is safe from compaction."),
    setting(MIN_ISR, at_least(1), "1")
        .after(broker!["min.insync.replicas"])
        .does("With fewer replicas in sync, acks=all writes are refused and no new record becomes readable."),
    setting("preallocate", Boolean, "false").after(broker!["log.preallocate"]).ignored("segments grow as they fill"),
    setting("remote.copy.lag.bytes", Long { min: -1 }, "-1")
        .after(broker!["log.remote.copy.lag.bytes"])
        .ignored(TIERED),
    setting("remote.copy.lag.ms", Long { min: -1 }, "0").after(broker!["log.remote.copy.lag.ms"]).ignored(TIERED),
    setting("remote.log.copy.disable", Boolean, "false").ignored(TIERED),
    setting("remote.log.delete.on.disable", Boolean, "false").ignored(TIERED),
    setting("remote.storage.enable", Boolean, "false").refused(TIERED),
    setting("retention.bytes", Long { min: i64::MIN }, "-1")
        .after(broker!["log.retention.bytes"])
        .does("The size above which a partition's oldest segments are deleted. -1 is no limit."),
    setting("retention.ms", Long { min: -1 }, WEEK)
        .after(broker!["log.retention.ms", "log.retention.minutes" in MINUTES, "log.retention.hours" in HOURS])
        .does("The age of its newest record at which a segment is deleted. -1 is no limit."),
    setting("segment.bytes", at_least(1024 * 1024), "1073741824")
        .after(broker!["log.segment.bytes"])
        .does("The size at which a new segment starts."),
    setting("segment.index.bytes", at_least(4), "10485760").after(broker!["log.index.size.max.bytes"]).ignored(INDEXES),
    setting("segment.jitter.ms", Long { min: 0 }, "0")
        .after(broker!["log.roll.jitter.ms", "log.roll.jitter.hours" in HOURS])
        .ignored("a segment ends at segment.ms exactly"),
    setting("segment.ms", Long { min: 1 }, WEEK)
        .after(broker!["log.roll.ms", "log.roll.hours" in HOURS])
        .does("The age at which a new segment starts."),
    setting(UNCLEAN_ELECTION, Boolean, "false")
        .after(broker!["unclean.leader.election.enable"])
        .does("Whether a partition with no complete replica elects an incomplete one, losing records."),
];

/// A broker setting that is not the default of any topic's.
macro_rules! own {
    ($name:expr, $kind:expr, $default:literal) => {
        setting($name, $kind, $default).after(&[BrokerName { name: $name, scale: 1 }])
    };
}

/// Broker settings that can be given in the properties file, and changed while the broker runs.
pub static BROKER_TUNING: &[Setting] = &[
    own!("background.threads", at_least(1), "10").ignored(THREADS),
    own!(CLEANER_BACKOFF, Long { min: 0 }, "15000").does("The pause when no log is due for compaction."),
    own!(CLEANER_KEY_BYTES, Long { min: 1 }, "33554432").does("The memory for keys in one pass of compaction."),
    own!("log.cleaner.io.buffer.load.factor", Ratio, "0.9").ignored(THREADS),
    own!("log.cleaner.io.buffer.size", at_least(0), "524288").ignored(THREADS),
    own!("log.cleaner.threads", at_least(0), "1").ignored(THREADS),
    own!("num.io.threads", at_least(1), "8").ignored(THREADS),
    own!("num.recovery.threads.per.data.dir", at_least(1), "2").ignored(THREADS),
    own!("num.replica.fetchers", at_least(1), "1").ignored("each pair of brokers shares one replication stream"),
    own!(PRODUCER_EXPIRY, at_least(1), "86400000").does("How long a partition remembers a silent producer."),
];

/// Broker settings that exist only as dynamic ones.
pub static BROKER_RATES: &[Setting] = &[
    optional(CORDONED, ListOf(&["*"])).does("With `*`, this broker is given no new replicas."),
    optional(FOLLOWER_RATE, Long { min: 0 }).does("Bytes per second that this broker's throttled followers receive."),
    optional(LEADER_RATE, Long { min: 0 }).does("Bytes per second that this broker's throttled leaders send."),
    optional(LOG_DIRS_RATE, Long { min: 0 }).does("Bytes per second that are moved between this broker's directories."),
];
