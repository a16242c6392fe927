//! A log's transactions as its checkpoint holds them.

use klamm_types::Offset;
use prost::Message;

use super::{Abort, Ended, Open, Transactions};

#[derive(Message)]
pub struct StoredTransactions {
    #[prost(message, repeated, tag = "1")]
    open: Vec<StoredSpan>,
    #[prost(message, repeated, tag = "2")]
    unsettled: Vec<StoredSpan>,
    #[prost(message, repeated, tag = "3")]
    crossing: Vec<StoredSpan>,
    /// Four numbers for each, as there can be many: the producer, and how far its marker lies from the previous marker,
    /// from its first record and from the stable offset.
    #[prost(sint64, repeated, tag = "4")]
    aborts: Vec<i64>,
    #[prost(int64, tag = "5")]
    forgotten_to: i64,
}

#[derive(Message)]
struct StoredSpan {
    #[prost(int64, tag = "1")]
    producer: i64,
    #[prost(int32, tag = "2")]
    epoch: i32,
    #[prost(int64, tag = "3")]
    first: i64,
    #[prost(int64, tag = "4")]
    marker: i64,
    #[prost(bool, tag = "5")]
    is_crossing: bool,
}

impl StoredSpan {
    fn of_open(producer: i64, open: Open) -> StoredSpan {
        StoredSpan { producer, epoch: open.epoch.into(), first: open.first.0, ..StoredSpan::default() }
    }

    fn of_ended(ended: &Ended) -> StoredSpan {
        let Ended { producer, open, marker, is_crossing } = *ended;
        StoredSpan { marker: marker.0, is_crossing, ..StoredSpan::of_open(producer, open) }
    }

    fn open(&self) -> Open {
        Open { epoch: self.epoch as i16, first: Offset(self.first) }
    }

    fn ended(&self) -> Ended {
        Ended { producer: self.producer, open: self.open(), marker: Offset(self.marker), is_crossing: self.is_crossing }
    }
}

impl From<&Transactions> for StoredTransactions {
    fn from(transactions: &Transactions) -> StoredTransactions {
        let mut previous = Offset(0);
        let numbers = |&Abort { producer, first, marker, stable }: &Abort| {
            [producer, marker - std::mem::replace(&mut previous, marker), marker - first, marker - stable]
        };
        StoredTransactions {
            open: transactions.open.iter().map(|(&producer, &open)| StoredSpan::of_open(producer, open)).collect(),
            unsettled: transactions.unsettled.iter().map(StoredSpan::of_ended).collect(),
            crossing: transactions.crossing.iter().map(StoredSpan::of_ended).collect(),
            aborts: transactions.aborts.iter().flat_map(numbers).collect(),
            forgotten_to: transactions.forgotten_to.0,
        }
    }
}

impl From<StoredTransactions> for Transactions {
    fn from(stored: StoredTransactions) -> Transactions {
        let mut marker = Offset(0);
        let abort = |&[producer, step, length, lead]: &[i64; 4]| {
            marker = marker + step;
            Abort { producer, first: marker + -length, marker, stable: marker + -lead }
        };
        Transactions {
            open: stored.open.iter().map(|span| (span.producer, span.open())).collect(),
            unsettled: stored.unsettled.iter().map(StoredSpan::ended).collect(),
            crossing: stored.crossing.iter().map(StoredSpan::ended).collect(),
            aborts: stored.aborts.as_chunks().0.iter().map(abort).collect(),
            forgotten_to: Offset(stored.forgotten_to),
        }
    }
}
