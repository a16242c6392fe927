//! Reads of a partition. Clients see only what is committed, and no read waits for a disk on a network thread.

use std::sync::Arc;

use bytes::Bytes;
use klamm_log::{Batch, LogError, Read, Search, Slice};
use klamm_replica::Leader;
use klamm_types::{EpochEnd, LeaderEpoch, Offset, Timestamp};
use klamm_wire::ErrorCode;
use tracing::error;

use super::partition::{Partition, Replica, Role, State};
use super::readers::Bell;
use super::receipt::ProduceError;

const LOAD_CHUNK: usize = 1 << 20;

/// Whether a reader may see records whose transaction is still open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    Uncommitted,
    Committed,
}

#[derive(Clone, Copy)]
pub enum Landmark {
    Earliest,
    Latest,
    Time(Timestamp),
    MaxTimestamp,
    /// A place in remote storage, of which there is none.
    Tiered,
}

pub struct Located {
    pub offset: Offset,
    pub timestamp: Option<Timestamp>,
    pub epoch: Option<LeaderEpoch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadError {
    NotLeader,
    /// The client's metadata is older than this node's.
    FencedEpoch,
    /// This node's metadata is older than the client's.
    UnknownEpoch,
    OutOfRange,
    /// A new leader's high watermark may be lower than one that clients have seen.
    NotYetKnown,
    Corrupt,
    Disk,
}

impl ReadError {
    pub fn code(self) -> ErrorCode {
        match self {
            ReadError::NotLeader => ErrorCode::NOT_LEADER_OR_FOLLOWER,
            ReadError::FencedEpoch => ErrorCode::FENCED_LEADER_EPOCH,
            ReadError::UnknownEpoch => ErrorCode::UNKNOWN_LEADER_EPOCH,
            ReadError::OutOfRange => ErrorCode::OFFSET_OUT_OF_RANGE,
            ReadError::NotYetKnown => ErrorCode::OFFSET_NOT_AVAILABLE,
            // Retriable, since the batch is being fetched again from a replica.
            ReadError::Corrupt | ReadError::Disk => ErrorCode::KAFKA_STORAGE_ERROR,
        }
    }
}

impl Replica {
    pub(super) fn is_recent(&self, offset: Offset) -> bool {
        offset >= self.recent_ends[0]
    }

    pub(super) fn readable_to(&self, isolation: Isolation) -> Offset {
        match isolation {
            Isolation::Uncommitted => self.high_watermark,
            Isolation::Committed => self.log.last_stable_offset(self.high_watermark),
        }
    }

    /// Wakes the readers, if what they can read has changed.
    pub(super) fn announce(&mut self) {
        self.readers.announce(self.log.start_offset(), self.high_watermark);
    }

    /// The present leader epoch, if this replica serves consumers and the client has the same.
    pub(super) fn serving_in(&self, epoch: Option<LeaderEpoch>) -> Result<LeaderEpoch, ReadError> {
        let present = match &self.role {
            Role::Leading(leading) => Some(leading.rules.epoch()),
            Role::Following(following) => following.serving_epoch(),
            Role::Idle => None,
        };
        match (epoch, present.ok_or(ReadError::NotLeader)?) {
            (Some(epoch), present) if epoch < present => Err(ReadError::FencedEpoch),
            (Some(epoch), present) if epoch > present => Err(ReadError::UnknownEpoch),
            (_, present) => Ok(present),
        }
    }

    pub(super) fn leading_in(&self, epoch: Option<LeaderEpoch>) -> Result<&Leader, ReadError> {
        self.serving_in(epoch)?;
        if let Role::Leading(leading) = &self.role { Ok(&leading.rules) } else { Err(ReadError::NotLeader) }
    }

    /// Where `asked` ends. The present epoch counts from the election, though it may hold no batch yet.
    pub(super) fn end_of_epoch(&self, asked: LeaderEpoch, present: LeaderEpoch) -> Option<EpochEnd> {
        if asked >= present {
            return (asked == present).then_some(EpochEnd { epoch: present, end: self.log.end_offset() });
        }
        Some(self.log.end_of_epoch(asked).unwrap_or(EpochEnd { epoch: asked, end: self.log.start_offset() }))
    }
}

impl Partition {
    pub(super) fn reading<T>(&self, read: impl FnOnce(&mut Replica) -> Result<T, ReadError>) -> Result<T, ReadError> {
        match &mut *self.state.lock() {
            State::Open(replica) => read(self.woken(replica)),
            State::Failed(_) => Err(ReadError::Disk),
            State::Lent | State::Closed => Err(ReadError::NotLeader),
        }
    }

    pub(super) async fn find(self: &Arc<Self>, read: Result<Read, LogError>) -> Result<Option<Slice>, ReadError> {
        let found = match read {
            Ok(Read::Empty) => Ok(None),
            Ok(Read::Ready(slice)) => Ok(Some(slice)),
            Ok(Read::Lookup(lookup)) => self.shared.env.blocking(move || lookup.run()).await,
            Err(error) => Err(error),
        };
        found.map_err(|error| self.read_failed(&error))
    }

    fn read_failed(self: &Arc<Self>, error: &LogError) -> ReadError {
        self.report(error);
        if matches!(error, LogError::Corrupt { .. }) {
            self.shared.suspects.push(self.clone());
            return ReadError::Corrupt;
        }
        ReadError::Disk
    }

    fn read_of_slice_failed(&self, error: &std::io::Error) -> ReadError {
        // The log was cut meanwhile, which happens only once this node has stopped leading.
        if error.kind() == std::io::ErrorKind::UnexpectedEof {
            return ReadError::NotLeader;
        }
        self.fail(error);
        ReadError::Disk
    }

    pub async fn read_slice(&self, slice: &Slice, is_recent: bool) -> Result<Bytes, ReadError> {
        let (Slice { file, position, len, .. }, pool) = (slice.clone(), self.shared.pool.clone());
        // A small container's cache holds less than a second of heavy traffic, so recency vouches only for a little.
        let is_small = len < crate::net::buffers::SMALLEST;
        let is_cached = (is_recent && is_small) || file.is_cached(position, len);
        let read = move || {
            if is_small {
                let mut bytes = vec![0; len];
                return file.read_at(&mut bytes, position).map(|()| Bytes::from(bytes));
            }
            let mut buffer = pool.take(len);
            file.read_at(&mut buffer[..len], position).map(|()| buffer.share(len))
        };
        if is_cached { read() } else { self.shared.env.blocking(read).await }
            .map_err(|error| self.read_of_slice_failed(&error))
    }

    pub async fn holds_zstd(&self, slice: Slice) -> Result<bool, ReadError> {
        self.shared.env.blocking(move || slice.holds_zstd()).await.map_err(|error| self.read_of_slice_failed(&error))
    }

    /// Brings a slice into the page cache, from where a network thread can send it without waiting.
    pub async fn warm(&self, slice: &Slice, is_recent: bool) -> Result<(), ReadError> {
        if is_recent && slice.file.is_cached(slice.position, slice.len) {
            return Ok(());
        }
        // An old one even if it seems cached: whoever touches a page that was read ahead has to start the next read.
        let Slice { file, position, len, .. } = slice.clone();
        let preloaded = self.shared.env.blocking(move || file.preload(position, len)).await;
        preloaded.map_err(|error| self.read_of_slice_failed(&error))
    }

    /// The batches that a read from `from` finds, and where they end. `None` if they cannot be read or are corrupt.
    pub(super) async fn read_checked(
        self: &Arc<Self>,
        read: Result<Read, LogError>,
        from: Offset,
        is_recent: bool,
    ) -> Option<(Bytes, Offset)> {
        let slice = self.find(read).await.ok()??;
        let bytes = self.read_slice(&slice, is_recent).await.ok()?;
        if !is_recent && let Err(error) = Batch::split(bytes.clone()) {
            error!(partition = %self, from = from.0, %error, "read a corrupt batch");
            self.with(|replica| replica.log.suspect(from));
            self.shared.suspects.push(self.clone());
            return None;
        }
        Some((bytes, slice.next_offset))
    }

    pub fn count_fetched(&self, bytes: usize) {
        self.traffic.reads.add_one();
        self.traffic.bytes_out.add(bytes as u64);
    }

    pub fn end_of_epoch(
        &self,
        asked: LeaderEpoch,
        current: Option<LeaderEpoch>,
    ) -> Result<Option<EpochEnd>, ReadError> {
        self.reading(|replica| {
            let present = replica.leading_in(current)?.epoch();
            Ok(replica.end_of_epoch(asked, present))
        })
    }

    pub async fn locate(
        self: &Arc<Self>,
        landmark: Landmark,
        isolation: Isolation,
        current: Option<LeaderEpoch>,
    ) -> Result<Option<Located>, ReadError> {
        enum Plan {
            Known(Option<Located>),
            Search(Result<Search, LogError>, bool),
        }
        let plan = self.reading(|replica| {
            let rules = replica.leading_in(current)?;
            let (present, is_settled) = (rules.epoch(), rules.has_committed_its_inheritance());
            let (log, committed) = (&replica.log, replica.readable_to(isolation));
            let at = |offset, epoch| Plan::Known(Some(Located { offset, timestamp: None, epoch: Some(epoch) }));
            Ok(match landmark {
                Landmark::Tiered => Plan::Known(None),
                Landmark::Earliest => at(log.start_offset(), log.epoch_at(log.start_offset()).unwrap_or(present)),
                Landmark::Latest | Landmark::MaxTimestamp if !is_settled => return Err(ReadError::NotYetKnown),
                Landmark::Latest => at(committed, present),
                Landmark::MaxTimestamp => Plan::Search(log.find_max_timestamp(committed), is_settled),
                Landmark::Time(time) => Plan::Search(log.find_timestamp(time, committed), is_settled),
            })
        })?;
        let (search, is_settled) = match plan {
            Plan::Known(located) => return Ok(located),
            Plan::Search(search, is_settled) => (search, is_settled),
        };
        match self.shared.searches.run(move || search?.run()).await.map_err(|error| self.read_failed(&error))? {
            Some(found) => {
                Ok(Some(Located { offset: found.offset, timestamp: Some(found.timestamp), epoch: Some(found.epoch) }))
            }
            None if is_settled => Ok(None),
            None => Err(ReadError::NotYetKnown),
        }
    }

    /// Visits all that is committed, once that includes whatever earlier leaders may have committed.
    pub async fn load(
        self: &Arc<Self>,
        epoch: LeaderEpoch,
        turns: &tokio::sync::Semaphore,
        mut visit: impl FnMut(&Batch),
    ) -> Result<Offset, ProduceError> {
        let bell = Bell::alone();
        let (mut next, end) = loop {
            let bounds = self.reading(|replica| {
                let is_settled = replica.leading_in(Some(epoch))?.has_committed_its_inheritance();
                replica.readers.hang(&bell);
                // After a move between directories, a coordinator of this same epoch may have writes in flight.
                let is_committed = is_settled && replica.high_watermark == replica.log.end_offset();
                Ok(is_committed.then(|| (replica.log.start_offset(), replica.high_watermark)))
            });
            match bounds.map_err(|_| ProduceError::NotLeader)? {
                Some(bounds) => break bounds,
                None => bell.rung().await,
            }
        };
        // Not earlier, or a partition that waits for its followers would hold up the others.
        let _turn = if next < end { Some(turns.acquire().await) } else { None };
        while next < end {
            let read = self.reading(|replica| {
                replica.leading_in(Some(epoch)).map(drop).map(|()| replica.log.read(next, end, LOAD_CHUNK, true))
            });
            let read = read.map_err(|_| ProduceError::NotLeader)?;
            let (bytes, reached) = self.read_checked(read, next, false).await.ok_or(ProduceError::Disk)?;
            Batch::split(bytes)?.iter().for_each(&mut visit);
            next = reached;
            tokio::task::coop::consume_budget().await;
        }
        Ok(end)
    }
}
