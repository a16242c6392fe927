//! What `__transaction_state` holds: one record for each transactional id, in the envelope of [`crate::record`].

use std::time::Duration;

use klamm_types::{PartitionId, Producer, Timestamp, TopicId, Uuid, Verdict};
use prost::{Enumeration, Message};

use super::{Decision, Phase, Transactor};
use crate::record::{decode_value, encode_value};
use crate::{Record, RecordError};

const TRANSACTOR: u16 = 0x4b40;

#[derive(Message)]
struct Stored {
    #[prost(message, required, tag = "1")]
    producer: StoredProducer,
    #[prost(message, optional, tag = "2")]
    previous: Option<StoredProducer>,
    #[prost(uint64, tag = "3")]
    timeout_ms: u64,
    #[prost(enumeration = "Stage", tag = "4")]
    stage: i32,
    #[prost(bool, tag = "5")]
    commits: bool,
    /// This and the next are for the markers of a prepared transaction.
    #[prost(message, optional, tag = "6")]
    marked: Option<StoredProducer>,
    #[prost(bool, tag = "7")]
    is_bumped: bool,
    #[prost(message, repeated, tag = "8")]
    topics: Vec<StoredTopic>,
    #[prost(int64, optional, tag = "9")]
    started: Option<i64>,
    #[prost(int64, tag = "10")]
    updated: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enumeration)]
enum Stage {
    Empty = 0,
    Ongoing = 1,
    Prepared = 2,
    Complete = 3,
}

#[derive(Message)]
struct StoredProducer {
    #[prost(int64, tag = "1")]
    id: i64,
    #[prost(sint32, tag = "2")]
    epoch: i32,
}

#[derive(Message)]
struct StoredTopic {
    #[prost(bytes = "vec", tag = "1")]
    id: Vec<u8>,
    #[prost(int32, repeated, tag = "2")]
    indexes: Vec<i32>,
}

pub(super) fn encode(id: &str, state: Option<&Transactor>) -> Record {
    let key = [&TRANSACTOR.to_be_bytes(), id.as_bytes()].concat().into();
    Record { key, value: state.map(|state| encode_value(&Stored::from(state))) }
}

/// The id and its state, which is `None` if it has expired. Nothing for a barrier.
pub(super) fn decode(record: &Record) -> Result<Option<(&str, Option<Transactor>)>, RecordError> {
    if *record == Record::barrier() {
        return Ok(None);
    }
    let (kind, id) = record.key.split_first_chunk().ok_or(RecordError::MalformedKey)?;
    if u16::from_be_bytes(*kind) != TRANSACTOR {
        return Err(RecordError::UnknownKind(u16::from_be_bytes(*kind)));
    }
    let id = str::from_utf8(id).map_err(|_| RecordError::MalformedKey)?;
    let state = |value| decode_value::<Stored>(value)?.read().ok_or(RecordError::MalformedValue);
    Ok(Some((id, record.value.as_deref().map(state).transpose()?)))
}

impl From<Producer> for StoredProducer {
    fn from(producer: Producer) -> StoredProducer {
        StoredProducer { id: producer.id, epoch: producer.epoch.into() }
    }
}

impl From<StoredProducer> for Producer {
    fn from(stored: StoredProducer) -> Producer {
        Producer { id: stored.id, epoch: stored.epoch as i16 }
    }
}

impl From<&Transactor> for Stored {
    fn from(state: &Transactor) -> Stored {
        let (stage, decision) = match state.phase {
            Phase::Empty => (Stage::Empty, None),
            Phase::Ongoing => (Stage::Ongoing, None),
            Phase::Prepared(decision) => (Stage::Prepared, Some(decision)),
            Phase::Complete(_) => (Stage::Complete, None),
        };
        let partitions = Vec::from_iter(&state.partitions);
        let topics = partitions.chunk_by(|a, b| a.topic == b.topic).map(|run| StoredTopic {
            id: run[0].topic.0.to_bytes().to_vec(),
            indexes: run.iter().map(|partition| partition.index).collect(),
        });
        Stored {
            producer: state.producer.into(),
            previous: state.previous.map(Into::into),
            timeout_ms: state.timeout.as_millis() as u64,
            stage: stage.into(),
            commits: state.phase.verdict() == Some(Verdict::Commit),
            marked: decision.map(|decision| decision.producer.into()),
            is_bumped: decision.is_some_and(|decision| decision.is_bumped),
            topics: topics.collect(),
            started: state.started.map(|at| at.0),
            updated: state.updated.0,
        }
    }
}

impl Stored {
    fn read(self) -> Option<Transactor> {
        let verdict = Verdict::commit_if(self.commits);
        let phase = match Stage::try_from(self.stage).ok()? {
            Stage::Empty => Phase::Empty,
            Stage::Ongoing => Phase::Ongoing,
            Stage::Prepared => {
                Phase::Prepared(Decision { verdict, producer: self.marked?.into(), is_bumped: self.is_bumped })
            }
            Stage::Complete => Phase::Complete(verdict),
        };
        let mut partitions = std::collections::BTreeSet::new();
        for StoredTopic { id, indexes } in self.topics {
            let topic = TopicId(Uuid::from_slice(&id)?);
            partitions.extend(indexes.into_iter().map(|index| PartitionId { topic, index }));
        }
        Some(Transactor {
            producer: self.producer.into(),
            previous: self.previous.map(Into::into),
            timeout: Duration::from_millis(self.timeout_ms),
            phase,
            partitions,
            started: self.started.map(Timestamp),
            updated: Timestamp(self.updated),
        })
    }
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;

    use super::*;

    fn prepared() -> Transactor {
        let decision = Decision { verdict: Verdict::Commit, producer: Producer { id: 1, epoch: 2 }, is_bumped: true };
        Transactor {
            producer: Producer { id: 3, epoch: 0 },
            previous: Some(Producer { id: 1, epoch: 1 }),
            timeout: Duration::from_millis(9),
            phase: Phase::Prepared(decision),
            partitions: [4, 5].map(|index| PartitionId { topic: TopicId(Uuid(7)), index }).into(),
            started: Some(Timestamp(6)),
            updated: Timestamp(8),
        }
    }

    #[test]
    fn stored_bytes_never_change() {
        let record = encode("t", Some(&prepared()));
        assert_eq!(record.key, &[0x4b, 0x40, b't'][..]);
        let front =
            [1, 10, 2, 8, 3, 18, 4, 8, 1, 16, 2, 24, 9, 32, 2, 40, 1, 50, 4, 8, 1, 16, 4, 56, 1, 66, 22, 10, 16];
        let value = [&front[..], &7u128.to_be_bytes(), &[18, 2, 4, 5, 72, 6, 80, 8]].concat();
        assert_eq!(record.value.as_deref(), Some(&value[..]));
        assert_eq!(decode(&record).unwrap(), Some(("t", Some(prepared()))));
    }

    #[test]
    fn records_of_a_newer_release_are_refused() {
        let with = |value| Record { value: Some(Bytes::from_static(value)), ..encode("t", None) };
        assert!(matches!(decode(&with(&[2])), Err(RecordError::UnknownVersion(2))));
        assert!(matches!(decode(&with(&[1, 32, 9])), Err(RecordError::MalformedValue)));
        let newer = Record { key: Bytes::from_static(&[0x4b, 0x41]), value: None };
        assert!(matches!(decode(&newer), Err(RecordError::UnknownKind(0x4b41))));
    }
}
