//! What can go wrong with a batch, and with a log.

use std::io;
use std::path::{Path, PathBuf};

use klamm_types::{LeaderEpoch, Timestamp};

/// Why one batch is refused. The log is unharmed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejected {
    #[error("the record batch is corrupt: {0}")]
    Corrupt(&'static str),
    #[error("the record batch is invalid: {0}")]
    Invalid(&'static str),
    #[error("record {index} of the batch is invalid: {why}")]
    Record { index: i32, why: &'static str },
    #[error("the record batch takes {size} bytes, and max.message.bytes is {max}")]
    TooLarge { size: usize, max: usize },
    #[error("the record batch decompresses to more than {max} bytes")]
    ExpandsTooFar { max: usize },
    #[error("timestamp {timestamp} is further from the broker's time, {now}, than {setting} allows")]
    Timestamp { index: i32, timestamp: Timestamp, now: Timestamp, setting: &'static str },
    #[error("producer {producer} sent sequence {sent} where {expected} was expected")]
    OutOfOrder { producer: i64, expected: i32, sent: i32 },
    #[error("producer {producer} sent epoch {sent}, and has since used epoch {current}")]
    StaleEpoch { producer: i64, current: i16, sent: i16 },
    #[error("a marker came from coordinator epoch {sent}, and epoch {current} has since written one")]
    StaleCoordinator { current: LeaderEpoch, sent: LeaderEpoch },
    #[error("producer {producer} has a transaction open, and sent a batch that is not transactional")]
    InTransaction { producer: i64 },
    #[error("the partition knows as many producers as klamm.max.producers.per.partition allows, which is {max}")]
    TooManyProducers { max: usize },
    #[error("the broker's partitions know as many producers as klamm.max.producers.per.broker allows, which is {max}")]
    TooManyProducersOnNode { max: usize },
}

impl Rejected {
    /// Kafka's error code.
    pub fn code(&self) -> i16 {
        match self {
            Rejected::Corrupt(_) => 2,
            Rejected::TooLarge { .. } | Rejected::ExpandsTooFar { .. } => 10,
            Rejected::Timestamp { .. } => 32,
            Rejected::OutOfOrder { .. } => 45,
            Rejected::StaleEpoch { .. } => 47,
            Rejected::InTransaction { .. } => 48,
            Rejected::StaleCoordinator { .. } => 52,
            Rejected::Invalid(_) | Rejected::Record { .. } => 87,
            Rejected::TooManyProducers { .. } | Rejected::TooManyProducersOnNode { .. } => 89,
        }
    }

    /// The first record that is at fault, if it is not the batch as a whole.
    pub fn culprit(&self) -> Option<i32> {
        match self {
            Rejected::Record { index, .. } | Rejected::Timestamp { index, .. } => Some(*index),
            _ => None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    /// Nothing was changed. The call may succeed once there is room.
    #[error("no space is left for {}", path.display())]
    Full { path: PathBuf },
    /// The log goes offline.
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    /// These bytes cannot be used. The rest of the log can.
    #[error("{}: {why}", path.display())]
    Corrupt { path: PathBuf, why: String },
}

impl LogError {
    pub(crate) fn corrupt(path: impl Into<PathBuf>, why: impl ToString) -> LogError {
        LogError::Corrupt { path: path.into(), why: why.to_string() }
    }

    pub(crate) fn from_io(path: &Path, source: io::Error) -> LogError {
        match source.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => LogError::Full { path: path.to_owned() },
            io::ErrorKind::UnexpectedEof => LogError::corrupt(path, "the file ends too early"),
            _ => LogError::Io { path: path.to_owned(), source },
        }
    }
}

pub(crate) type Result<T, E = LogError> = std::result::Result<T, E>;

/// Names the file that an I/O error is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| LogError::from_io(path, source))
    }
}

/// For a write that only saves work later: a full disk skips it.
pub(crate) fn unless_full<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(LogError::Full { .. }) => Ok(None),
        other => other.map(Some),
    }
}
