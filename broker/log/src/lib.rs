//! Record batches, and the segmented log that stores them.
//!
//! A [`Log`] lives under its partition's lock, and its methods are quick. Whatever may wait for the device is handed
//! out as a value ([`Job`], [`Lookup`], [`Search`]) that runs without the lock.

mod batch;
mod census;
mod checkpoint;
mod cleaner;
mod config;
mod dir;
mod epochs;
mod error;
mod file_cache;
mod folder;
mod format;
mod log;
mod producers;
mod segment;
mod transactions;

pub use batch::{
    Batch, Codec, Levels, Record, RecordHeader, SMALL_EXPANSION, Stamp, holds_zstd, limit_large_expansions,
    release_idle_workspaces,
};
pub use census::ProducerCensus;
pub use config::LogConfig;
pub use dir::{DirError, LogDir, StoredPartition};
pub use error::{LogError, Rejected};
pub use file_cache::FileCache;
pub use log::{Appended, Damage, Done, Found, Job, Log, Lookup, Mirror, Outline, ProducerReport, Read, Search, Slice};
pub use transactions::Aborted;
