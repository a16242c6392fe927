//! One partition of an internal topic, as its coordinator writes and reads it during one term.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use klamm_coordinator::{Entry, Outcome, Record};
use klamm_log::{Batch, Rejected};
use klamm_types::{LeaderEpoch, Timestamp};
use klamm_wire::ErrorCode;
use tokio::sync::Semaphore;

use super::Machine;
use crate::partitions::{Partition, ProduceError};

const BATCH_HEADER_BYTES: usize = 61;

pub struct Journal {
    pub index: i32,
    pub epoch: LeaderEpoch,
    partition: Arc<Partition>,
    max_batch_bytes: AtomicUsize,
}

pub type Write = BoxFuture<'static, Result<Outcome, Doubt>>;

/// A write failed, and may be committed all the same.
pub struct Doubt(pub ErrorCode);

pub enum LoadError {
    Unavailable(ErrorCode),
    Unreadable(String),
}

impl Journal {
    pub fn new(index: i32, partition: Arc<Partition>, epoch: LeaderEpoch, max_batch_bytes: usize) -> Journal {
        Journal { index, epoch, partition, max_batch_bytes: max_batch_bytes.into() }
    }

    pub fn set_max_batch_bytes(&self, bytes: usize) {
        self.max_batch_bytes.store(bytes, Ordering::Relaxed);
    }

    pub fn max_write_bytes(&self) -> usize {
        self.max_batch_bytes.load(Ordering::Relaxed).saturating_sub(BATCH_HEADER_BYTES)
    }

    /// Takes its place in the log at once. Only deletions and the members of a consumer group can need several batches.
    /// Half a deletion does no harm, and a consumer group mends the rest when it is loaded.
    pub fn write(&self, entry: Entry, now: Timestamp) -> Write {
        let (partition, epoch) = (&self.partition, self.epoch);
        let appends = join_all(match entry {
            Entry::Plain(records) => {
                let batches = split(&records, self.max_write_bytes());
                batches.map(|records| partition.write_internal(batch(records, now), None, epoch)).collect()
            }
            Entry::Transactional(records, producer, permit) => {
                vec![partition.write_internal(batch(&records, now).in_transaction_of(producer), permit, epoch)]
            }
            Entry::Marker(marker) => vec![partition.write_marker(marker, epoch)],
        });
        let outcome = async move {
            let results = appends.await;
            match results.iter().find_map(|result| result.as_ref().err()) {
                None => Ok(Outcome::Committed),
                Some(error) if concerns_producer(error) => Ok(Outcome::Rejected(error.code())),
                Some(_) if results.iter().all(|result| result.as_ref().is_err_and(left_no_trace)) => {
                    Ok(Outcome::Refused)
                }
                Some(error) => Err(Doubt(error.code())),
            }
        };
        outcome.boxed()
    }

    /// True once it is committed, and with it all of the earlier writes that ever will be.
    pub async fn write_barrier(&self, now: Timestamp) -> bool {
        self.partition.write_internal(batch(&[Record::barrier()], now), None, self.epoch).await.is_ok()
    }

    pub async fn load<M: Machine>(&self, turns: &Semaphore) -> Result<M::Loader, LoadError> {
        let mut loader = M::Loader::default();
        let mut replayed = Ok(());
        let visit = |batch: &Batch| {
            if replayed.is_ok() {
                let at = batch.base_offset();
                replayed =
                    M::replay(&mut loader, batch).map_err(|cause| format!("in the batch at offset {at}, {cause}"));
            }
        };
        self.partition.load(self.epoch, turns, visit).await.map_err(|error| LoadError::Unavailable(error.code()))?;
        replayed.map(|()| loader).map_err(LoadError::Unreadable)
    }
}

fn batch(records: &[Record], now: Timestamp) -> Batch {
    Batch::build(now, records.iter().map(|record| (Some(&record.key[..]), record.value.as_deref())))
}

fn concerns_producer(error: &ProduceError) -> bool {
    use Rejected::{StaleCoordinator, StaleEpoch};
    matches!(error, ProduceError::Unverified(_) | ProduceError::Rejected(StaleEpoch { .. } | StaleCoordinator { .. }))
}

fn left_no_trace(error: &ProduceError) -> bool {
    matches!(error, ProduceError::TooFewInSync { .. } | ProduceError::Rejected(_) | ProduceError::Full)
}

/// Runs of records that fit `limit`, or that are alone.
fn split(mut records: &[Record], limit: usize) -> impl Iterator<Item = &[Record]> {
    std::iter::from_fn(move || {
        let mut size = 0;
        let fitting = records.iter().take_while(|record| {
            size += record.size();
            size <= limit
        });
        records.split_off(..fitting.count().max(1))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_write_is_split_in_order_and_nothing_is_dropped() {
        let records = vec![Record::barrier(); 5];
        let size = records[0].size();
        let lengths = |limit| split(&records, limit).map(<[Record]>::len).collect::<Vec<_>>();
        assert_eq!([lengths(5 * size), lengths(3 * size - 1), lengths(0)], [vec![5], vec![2, 2, 1], vec![1; 5]]);
    }
}
