//! Reads of a partition. Clients see only what is committed, and no read waits for a disk on a network thread.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bytes::Bytes;
use klamm_log::{Batch, LogError, Read, Search, Slice};
use klamm_types::{EpochEnd, LeaderEpoch, Offset, Timestamp};
use klamm_wire::ErrorCode;
use tokio::sync::Notify;
use tracing::error;

use super::leading::Leading;
use super::partition::{Partition, Replica, Role, State};
use super::produce::ProduceError;

const LOAD_CHUNK: usize = 1 << 20;
const WARMING_CHUNK: usize = 256 << 10;

pub struct Wanted {
    pub offset: Offset,
    pub current_epoch: Option<LeaderEpoch>,
    /// The epoch of the record before `offset`, as the client saw it.
    pub last_fetched_epoch: Option<LeaderEpoch>,
    pub max_bytes: usize,
    pub at_least_one: bool,
}

pub struct Fetched {
    pub log_start: Offset,
    pub high_watermark: Offset,
    /// Where the client's view parts from the log.
    pub diverged: Option<EpochEnd>,
    pub slice: Option<Slice>,
    pub is_recent: bool,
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

impl Fetched {
    /// Whether a limit or a segment's end cut the answer short.
    pub fn has_more(&self) -> bool {
        self.slice.as_ref().is_some_and(|slice| slice.next_offset < self.high_watermark)
    }
}

impl Replica {
    pub(super) fn is_recent(&self, offset: Offset) -> bool {
        offset >= self.recent_ends[0]
    }

    fn leading_in(&mut self, epoch: Option<LeaderEpoch>) -> Result<&mut Leading, ReadError> {
        let Role::Leading(leading) = &mut self.role else { return Err(ReadError::NotLeader) };
        match epoch {
            Some(epoch) if epoch < leading.rules.epoch() => Err(ReadError::FencedEpoch),
            Some(epoch) if epoch > leading.rules.epoch() => Err(ReadError::UnknownEpoch),
            _ => Ok(leading),
        }
    }

    /// Where `asked` ends. The present epoch counts from the election, though it may hold no batch yet.
    fn end_of_epoch(&self, asked: LeaderEpoch, present: LeaderEpoch) -> Option<EpochEnd> {
        if asked >= present {
            return (asked == present).then_some(EpochEnd { epoch: present, end: self.log.end_offset() });
        }
        Some(self.log.end_of_epoch(asked).unwrap_or(EpochEnd { epoch: asked, end: self.log.start_offset() }))
    }
}

impl Partition {
    fn reading<T>(&self, read: impl FnOnce(&mut Replica) -> Result<T, ReadError>) -> Result<T, ReadError> {
        match &mut *self.state.lock() {
            State::Open(replica) => read(replica),
            State::Failed(_) => Err(ReadError::Disk),
            State::Lent | State::Closed => Err(ReadError::NotLeader),
        }
    }

    /// `waker` is notified when there may be more to fetch.
    pub async fn fetch(self: &Arc<Self>, wanted: &Wanted, waker: Option<&Arc<Notify>>) -> Result<Fetched, ReadError> {
        let (mut fetched, read) = self.reading(|replica| {
            let leading = replica.leading_in(wanted.current_epoch)?;
            let epoch = leading.rules.epoch();
            waker.into_iter().for_each(|waker| leading.wake_on_commit(waker));
            let (log_start, high_watermark) = (replica.log.start_offset(), replica.high_watermark);
            let is_recent = replica.is_recent(wanted.offset);
            let mut fetched = Fetched { log_start, high_watermark, diverged: None, slice: None, is_recent };
            if let Some(last) = wanted.last_fetched_epoch.filter(|_| wanted.offset >= log_start) {
                let shared = replica.end_of_epoch(last, epoch).ok_or(ReadError::OutOfRange)?;
                if shared.epoch < last || shared.end < wanted.offset {
                    fetched.diverged = Some(shared);
                    return Ok((fetched, Ok(Read::Empty)));
                }
            }
            if !(log_start..=replica.log.end_offset()).contains(&wanted.offset) {
                return Err(ReadError::OutOfRange);
            }
            Ok((fetched, replica.log.read(wanted.offset, high_watermark, wanted.max_bytes, wanted.at_least_one)))
        })?;
        fetched.slice = self.find(read).await?;
        Ok(fetched)
    }

    async fn find(self: &Arc<Self>, read: Result<Read, LogError>) -> Result<Option<Slice>, ReadError> {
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
        let is_cached = is_recent || file.is_cached(position, len);
        let read = move || {
            if len < crate::net::buffers::SMALLEST {
                let mut bytes = vec![0; len];
                return file.read_at(&mut bytes, position).map(|()| Bytes::from(bytes));
            }
            let mut buffer = pool.take(len);
            file.read_at(&mut buffer[..len], position).map(|()| buffer.share(len))
        };
        if is_cached { read() } else { self.shared.env.blocking(read).await }
            .map_err(|error| self.read_of_slice_failed(&error))
    }

    /// Brings a slice into the page cache, from where a network thread can send it without waiting.
    pub async fn warm(&self, slice: &Slice, is_recent: bool) -> Result<(), ReadError> {
        if is_recent || slice.file.is_cached(slice.position, slice.len) {
            return Ok(());
        }
        let (Slice { file, position, len, .. }, pool) = (slice.clone(), self.shared.pool.clone());
        let warm = move || {
            let mut scratch = pool.take(WARMING_CHUNK);
            let mut pieces = (0..len).step_by(WARMING_CHUNK);
            pieces.try_for_each(|at| file.read_at(&mut scratch[..WARMING_CHUNK.min(len - at)], position + at as u64))
        };
        self.shared.env.blocking(warm).await.map_err(|error| self.read_of_slice_failed(&error))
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
            error!(partition = %self, %from, %error, "read a corrupt batch");
            self.with(|replica| replica.log.suspect(from));
            self.shared.suspects.push(self.clone());
            return None;
        }
        Some((bytes, slice.next_offset))
    }

    pub fn count_fetched(&self, bytes: usize) {
        self.bytes_out.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    pub fn end_of_epoch(
        &self,
        asked: LeaderEpoch,
        current: Option<LeaderEpoch>,
    ) -> Result<Option<EpochEnd>, ReadError> {
        self.reading(|replica| {
            let present = replica.leading_in(current)?.rules.epoch();
            Ok(replica.end_of_epoch(asked, present))
        })
    }

    pub async fn locate(
        self: &Arc<Self>,
        landmark: Landmark,
        current: Option<LeaderEpoch>,
    ) -> Result<Option<Located>, ReadError> {
        enum Plan {
            Known(Option<Located>),
            Search(Result<Search, LogError>, bool),
        }
        let plan = self.reading(|replica| {
            let rules = &replica.leading_in(current)?.rules;
            let (present, is_settled) = (rules.epoch(), rules.has_committed_its_inheritance());
            let (log, committed) = (&replica.log, replica.high_watermark);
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
        match self.shared.env.blocking(move || search?.run()).await.map_err(|error| self.read_failed(&error))? {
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
        mut visit: impl FnMut(&Batch),
    ) -> Result<Offset, ProduceError> {
        let waker = Arc::new(Notify::new());
        let (mut next, end) = loop {
            let bounds = self.reading(|replica| {
                let leading = replica.leading_in(Some(epoch))?;
                leading.wake_on_commit(&waker);
                Ok(leading
                    .rules
                    .has_committed_its_inheritance()
                    .then(|| (replica.log.start_offset(), replica.high_watermark)))
            });
            match bounds.map_err(|_| ProduceError::NotLeader)? {
                Some(bounds) => break bounds,
                None => waker.notified().await,
            }
        };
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
