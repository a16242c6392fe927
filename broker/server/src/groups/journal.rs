//! One partition of `__consumer_offsets`, as its coordinator writes and reads it during one term.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use klamm_coordinator::{Loader, Outcome, Record};
use klamm_log::Batch;
use klamm_types::{LeaderEpoch, Timestamp};
use klamm_wire::ErrorCode;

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

    /// Takes its place in the log at once. Only deletions can need several batches, and half of one does no harm.
    pub fn write(&self, records: Vec<Record>, now: Timestamp) -> Write {
        let batches = split(&records, self.max_write_bytes());
        let appends = join_all(batches.map(|records| self.partition.write_internal(batch(records, now), self.epoch)));
        let outcome = async move {
            let results = appends.await;
            match results.iter().find_map(|result| result.as_ref().err()) {
                None => Ok(Outcome::Committed),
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
        self.partition.write_internal(batch(&[Record::barrier()], now), self.epoch).await.is_ok()
    }

    pub async fn load(&self) -> Result<Loader, LoadError> {
        let mut loader = Loader::default();
        let mut replayed = Ok(());
        let visit = |batch: &Batch| {
            if replayed.is_ok() {
                let at = batch.base_offset();
                replayed = replay(&mut loader, batch).map_err(|cause| format!("in the batch at offset {at}, {cause}"));
            }
        };
        self.partition.load(self.epoch, visit).await.map_err(|error| LoadError::Unavailable(error.code()))?;
        replayed.map(|()| loader).map_err(LoadError::Unreadable)
    }
}

fn batch(records: &[Record], now: Timestamp) -> Batch {
    Batch::build(now, records.iter().map(|record| (Some(&record.key[..]), record.value.as_deref())))
}

fn replay(loader: &mut Loader, batch: &Batch) -> Result<(), Box<dyn Error>> {
    for record in batch.records()? {
        loader.replay(&Record { key: record.key.unwrap_or_default(), value: record.value })?;
    }
    Ok(())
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
