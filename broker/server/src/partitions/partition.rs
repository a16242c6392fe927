//! One replica: its log and its role, under one lock that is never held while waiting for a disk to sync.

use std::sync::Arc;
use std::time::Instant;

use klamm_log::{Log, LogConfig, LogError, StoredPartition};
use klamm_types::{Offset, PartitionId};
use parking_lot::Mutex;
use tracing::error;

use super::agenda::Listing;
use super::errands::Errand;
use super::following::Following;
use super::leading::Leading;
use super::produce::Write;
use super::readers::Readers;
use super::tuning::{Throttled, Tuning};
use super::{Dir, Shared};
use crate::metrics::TopicTraffic;

pub struct Partition {
    pub id: PartitionId,
    pub topic: String,
    pub(super) shared: Arc<Shared>,
    /// Changes only while the state is [`State::Lent`].
    pub(super) dir: Mutex<Arc<Dir>>,
    pub(super) inbox: Mutex<Inbox>,
    pub(super) state: Mutex<State>,
    /// Held for as long as the state is [`State::Lent`].
    pub(super) loan: tokio::sync::Mutex<()>,
    pub traffic: Arc<TopicTraffic>,
}

/// Apart from the state, so that producers can check and queue batches while earlier ones are being written.
pub(super) struct Inbox {
    pub config: Arc<LogConfig>,
    pub writes: Vec<Write>,
}

pub(super) enum State {
    Open(Box<Replica>),
    /// The log is being cut, or moved to another directory, on another thread.
    Lent,
    /// The log failed. It stays offline until the node restarts.
    Failed(Box<Log>),
    Closed,
}

pub(super) struct Replica {
    pub log: Log,
    pub throttled: Arc<Throttled>,
    pub role: Role,
    pub readers: Readers,
    pub listing: Listing,
    pub high_watermark: Offset,
    /// Compaction keeps every tombstone from here on.
    pub tombstone_floor: Offset,
    /// When the sync that is under way began. There is one at a time.
    pub flushing_since: Option<Instant>,
    /// The log's end at the last two ticks. What lies beyond the older was written just now, and is surely cached.
    pub recent_ends: [Offset; 2],
}

pub(super) enum Role {
    /// The partition has no leader.
    Idle,
    Leading(Leading),
    Following(Following),
}

#[derive(Clone, Debug)]
pub struct PartitionStats {
    pub topic: String,
    pub index: i32,
    pub is_leader: bool,
    pub start: Offset,
    pub end: Offset,
    pub high_watermark: Offset,
    pub last_stable: Offset,
    pub size_bytes: u64,
    /// This and the next two are known only to the leader, and are 0 elsewhere.
    pub replicas: usize,
    pub in_sync: usize,
    pub min_isr: usize,
}

impl Replica {
    /// Whether a record counts as stored only once it is synced.
    pub fn syncs_every_write(&self) -> bool {
        self.log.config().flush_messages.is_some_and(|messages| messages <= 1)
    }

    /// How much of its log this replica vouches for.
    pub fn stored(&self) -> Offset {
        if self.syncs_every_write() { self.log.synced_offset() } else { self.log.end_offset() }
    }
}

impl Partition {
    pub(super) fn new(
        shared: Arc<Shared>,
        dir: Arc<Dir>,
        StoredPartition { topic, id }: StoredPartition,
        mut log: Log,
        high_watermark: Offset,
        Tuning { config, throttled }: Tuning,
    ) -> Arc<Partition> {
        log.set_config(config.clone());
        let replica = Replica {
            throttled,
            role: Role::Idle,
            readers: Readers::default(),
            listing: Listing::default(),
            high_watermark: high_watermark.clamp(log.start_offset(), log.end_offset()),
            tombstone_floor: Offset(0),
            flushing_since: None,
            recent_ends: [log.end_offset(); 2],
            log,
        };
        Arc::new(Partition {
            traffic: shared.traffic.share(id.topic),
            id,
            topic,
            shared,
            dir: Mutex::new(dir),
            inbox: Mutex::new(Inbox { config, writes: Vec::new() }),
            state: Mutex::new(State::Open(Box::new(replica))),
            loan: tokio::sync::Mutex::default(),
        })
    }

    /// `None` if the log is not at hand.
    pub(super) fn with<T>(&self, act: impl FnOnce(&mut Replica) -> T) -> Option<T> {
        match &mut *self.state.lock() {
            State::Open(replica) => Some(act(self.woken(replica))),
            _ => None,
        }
    }

    /// Like [`Partition::with`], but lets a replica rest. Not for anything that touches the disk.
    pub(super) fn peek<T>(&self, look: impl FnOnce(&Replica) -> T) -> Option<T> {
        match &*self.state.lock() {
            State::Open(replica) => Some(look(replica)),
            _ => None,
        }
    }

    /// Before the replica is used, so that the tick waits for a disk that then hangs, and the node is fenced.
    pub(super) fn woken<'a>(&self, replica: &'a mut Replica) -> &'a mut Replica {
        self.shared.agenda.wake(self.id, &mut replica.listing);
        replica
    }

    /// Like [`Partition::with`], but waits for a lent log to return.
    pub(super) async fn when_at_hand<T>(&self, act: impl FnOnce(&mut Replica) -> T) -> Option<T> {
        let _at_hand = self.loan.lock().await;
        self.with(act)
    }

    /// Takes the replica out, if `consents`. The caller holds `loan` until it has put it back.
    pub(super) fn lend(&self, consents: impl FnOnce(&mut Replica) -> bool) -> Option<Box<Replica>> {
        let mut state = self.state.lock();
        let State::Open(replica) = &mut *state else { return None };
        match consents(self.woken(replica)).then(|| std::mem::replace(&mut *state, State::Lent))? {
            State::Open(replica) => Some(replica),
            _ => None,
        }
    }

    pub(super) fn dir(&self) -> Arc<Dir> {
        self.dir.lock().clone()
    }

    /// Takes the log offline for good: after a failed write or sync, the kernel may have dropped what it had taken.
    pub(super) fn fail(&self, cause: &dyn std::fmt::Display) {
        let mut state = self.state.lock();
        *state = match std::mem::replace(&mut *state, State::Closed) {
            State::Open(replica) => State::Failed(Box::new(replica.log)),
            other => return *state = other,
        };
        drop(state);
        error!(partition = %self, %cause, "the log failed, and is offline until this node restarts");
        self.dir().suspect();
        self.shared.errands.push(Errand::Offline(self.id));
    }

    /// Only a failing device is a reason to give the log up.
    pub(super) fn report(&self, error: &LogError) {
        match error {
            LogError::Io { .. } => self.fail(error),
            LogError::Full { .. } => self.dir().note_full(self.shared.env.wall_clock()),
            LogError::Corrupt { .. } => error!(partition = %self, %error, "a log cannot be used as it is"),
        }
    }

    /// Ends the role, and with it every wait on the partition. Returns the log and its high watermark.
    pub(super) async fn close(&self) -> Option<(Log, Option<Offset>)> {
        let _at_hand = self.loan.lock().await;
        match std::mem::replace(&mut *self.state.lock(), State::Closed) {
            State::Open(replica) => Some((replica.log, Some(replica.high_watermark))),
            State::Failed(log) => Some((*log, None)),
            State::Lent | State::Closed => None,
        }
    }

    pub(super) fn name(&self) -> StoredPartition {
        StoredPartition { topic: self.topic.clone(), id: self.id }
    }

    pub fn stats(&self) -> Option<PartitionStats> {
        self.peek(|replica| {
            let rules = match &replica.role {
                Role::Leading(leading) => Some(&leading.rules),
                _ => None,
            };
            PartitionStats {
                topic: self.topic.clone(),
                index: self.id.index,
                is_leader: rules.is_some(),
                start: replica.log.start_offset(),
                end: replica.log.end_offset(),
                high_watermark: replica.high_watermark,
                last_stable: replica.log.last_stable_offset(replica.high_watermark),
                size_bytes: replica.log.size_bytes(),
                replicas: rules.map_or(0, |rules| rules.replica_count()),
                in_sync: rules.map_or(0, |rules| rules.in_sync().len()),
                min_isr: rules.map_or(0, |rules| rules.min_isr()),
            }
        })
    }
}

impl std::fmt::Display for Partition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}-{}", self.topic, self.id.index)
    }
}
