//! What `__consumer_offsets` holds.
//!
//! A key is a big-endian 16-bit kind and fixed fields, then the group id. Compaction compares keys byte by byte, so
//! they avoid protobuf, which allows one message several encodings. A value is a version byte and a protobuf
//! message; a missing value deletes. Other group protocols and transactional commits take new kinds.

use bytes::{BufMut, Bytes};
use klamm_types::{LeaderEpoch, PartitionId, Timestamp, TopicId, Uuid};
use prost::Message;

use crate::CommittedOffset;

// Far from Kafka's own kinds, so that tools that parse its format skip these records instead of misreading them.
const BARRIER: u16 = 0x4b00;
const OFFSET: u16 = 0x4b01;
const CLASSIC_GROUP: u16 = 0x4b02;

const VALUE_VERSION: u8 = 1;

/// The most that a batch adds to each record's key and value.
const FRAMING_BYTES: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub key: Bytes,
    pub value: Option<Bytes>,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("a record is of kind {0:#06x}, which this release does not know; did a newer one write it?")]
    UnknownKind(u16),
    #[error("a record has version {0}, and this release reads only version {VALUE_VERSION}; did a newer one write it?")]
    UnknownVersion(u8),
    #[error("a record has a malformed key")]
    MalformedKey,
    #[error("a record has a malformed value")]
    MalformedValue,
}

/// What one record does to its group. `None` deletes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Change {
    /// Keyed by topic id, so that a re-created topic starts without offsets.
    Offset(PartitionId, Option<CommittedOffset>),
    Membership(Option<StoredGroup>),
}

#[derive(Clone, PartialEq, Message)]
struct StoredOffset {
    #[prost(int64, tag = "1")]
    offset: i64,
    #[prost(int32, optional, tag = "2")]
    leader_epoch: Option<i32>,
    #[prost(string, tag = "3")]
    metadata: String,
    #[prost(int64, tag = "4")]
    committed_at: i64,
    #[prost(int64, optional, tag = "5")]
    expires_at: Option<i64>,
}

/// A classic group that is stable, or empty.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct StoredGroup {
    #[prost(string, tag = "1")]
    pub protocol_type: String,
    #[prost(int32, tag = "2")]
    pub generation: i32,
    #[prost(string, tag = "3")]
    pub protocol: String,
    #[prost(string, optional, tag = "4")]
    pub leader: Option<String>,
    #[prost(int64, optional, tag = "5")]
    pub empty_since: Option<i64>,
    #[prost(message, repeated, tag = "6")]
    pub members: Vec<StoredMember>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct StoredMember {
    #[prost(string, tag = "1")]
    pub id: String,
    #[prost(string, optional, tag = "2")]
    pub instance: Option<String>,
    #[prost(string, tag = "3")]
    pub client_id: String,
    #[prost(string, tag = "4")]
    pub client_host: String,
    #[prost(uint32, tag = "5")]
    pub session_timeout_ms: u32,
    #[prost(uint32, tag = "6")]
    pub rebalance_timeout_ms: u32,
    /// All that the member offers, or a new coordinator would turn away a client that shares only a second choice.
    #[prost(message, repeated, tag = "7")]
    pub protocols: Vec<Protocol>,
    #[prost(bytes = "vec", tag = "8")]
    pub assignment: Vec<u8>,
}

/// A way of assigning work, with what the member wants the group's leader to know.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Protocol {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bytes = "vec", tag = "2")]
    pub metadata: Vec<u8>,
}

impl Record {
    /// Changes nothing. Once it is committed, the fate of every earlier write is settled.
    pub fn barrier() -> Record {
        Record { key: Bytes::copy_from_slice(&BARRIER.to_be_bytes()), value: None }
    }

    /// An upper bound on the room that it takes in a batch.
    pub fn size(&self) -> usize {
        FRAMING_BYTES + self.key.len() + self.value.as_ref().map_or(0, Bytes::len)
    }

    pub(crate) fn encode(group: &str, change: &Change) -> Record {
        let mut key = Vec::with_capacity(22 + group.len());
        let value = match change {
            Change::Offset(partition, offset) => {
                key.put_u16(OFFSET);
                key.put_slice(&partition.topic.0.to_bytes());
                key.put_i32(partition.index);
                offset.as_ref().map(|offset| encode_value(&StoredOffset::from(offset)))
            }
            Change::Membership(stored) => {
                key.put_u16(CLASSIC_GROUP);
                stored.as_ref().map(encode_value)
            }
        };
        key.put_slice(group.as_bytes());
        Record { key: key.into(), value }
    }

    /// The group and what happens to it, or `None` for a barrier.
    pub(crate) fn decode(&self) -> Result<Option<(&str, Change)>, RecordError> {
        let (kind, rest) = self.key.split_first_chunk().ok_or(RecordError::MalformedKey)?;
        let value = self.value.as_deref();
        let (group, change) = match u16::from_be_bytes(*kind) {
            BARRIER => return Ok(None),
            OFFSET => {
                let (topic, rest) = rest.split_first_chunk().ok_or(RecordError::MalformedKey)?;
                let (index, group) = rest.split_first_chunk().ok_or(RecordError::MalformedKey)?;
                let partition =
                    PartitionId { topic: TopicId(Uuid::from_bytes(*topic)), index: i32::from_be_bytes(*index) };
                let stored = value.map(decode_value::<StoredOffset>).transpose()?;
                (group, Change::Offset(partition, stored.map(CommittedOffset::from)))
            }
            CLASSIC_GROUP => (rest, Change::Membership(value.map(decode_value).transpose()?)),
            kind => return Err(RecordError::UnknownKind(kind)),
        };
        Ok(Some((str::from_utf8(group).map_err(|_| RecordError::MalformedKey)?, change)))
    }
}

fn encode_value(message: &impl Message) -> Bytes {
    let mut value = Vec::with_capacity(1 + message.encoded_len());
    value.push(VALUE_VERSION);
    message.encode(&mut value).expect("a Vec grows as needed");
    value.into()
}

fn decode_value<M: Message + Default>(value: &[u8]) -> Result<M, RecordError> {
    match value.split_first() {
        Some((&VALUE_VERSION, message)) => M::decode(message).map_err(|_| RecordError::MalformedValue),
        Some((&version, _)) => Err(RecordError::UnknownVersion(version)),
        None => Err(RecordError::MalformedValue),
    }
}

impl From<&CommittedOffset> for StoredOffset {
    fn from(committed: &CommittedOffset) -> StoredOffset {
        StoredOffset {
            offset: committed.offset.0,
            leader_epoch: committed.leader_epoch.map(|epoch| epoch.0),
            metadata: committed.metadata.clone(),
            committed_at: committed.committed_at.0,
            expires_at: committed.expires_at.map(|at| at.0),
        }
    }
}

impl From<StoredOffset> for CommittedOffset {
    fn from(stored: StoredOffset) -> CommittedOffset {
        CommittedOffset {
            offset: klamm_types::Offset(stored.offset),
            leader_epoch: stored.leader_epoch.map(LeaderEpoch),
            metadata: stored.metadata,
            committed_at: Timestamp(stored.committed_at),
            expires_at: stored.expires_at.map(Timestamp),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit() -> Change {
        let stored =
            StoredOffset { offset: 5, leader_epoch: Some(0), metadata: "m".into(), committed_at: 9, expires_at: None };
        Change::Offset(PartitionId { topic: TopicId(Uuid(7)), index: 3 }, Some(stored.into()))
    }

    #[test]
    fn stored_bytes_never_change() {
        let record = Record::encode("g", &commit());
        assert_eq!(record.key, [&[0x4b, 1][..], &[0; 15], &[7, 0, 0, 0, 3, b'g']].concat());
        assert_eq!(record.value.as_deref(), Some(&[1, 8, 5, 16, 0, 26, 1, b'm', 32, 9][..]));
        assert_eq!(record.decode().unwrap(), Some(("g", commit())));
        assert_eq!(Record::encode("g", &Change::Membership(None)).key, &[0x4b, 2, b'g'][..]);
    }

    #[test]
    fn records_of_a_newer_release_are_refused() {
        let newer = Record { value: Some(Bytes::from_static(&[2, 8, 5])), ..Record::encode("g", &commit()) };
        assert!(matches!(newer.decode(), Err(RecordError::UnknownVersion(2))));
        let newer = Record { key: Bytes::from_static(&[0x4b, 9]), value: None };
        assert!(matches!(newer.decode(), Err(RecordError::UnknownKind(0x4b09))));
    }

    #[test]
    fn cut_off_keys_are_refused() {
        let record = Record::encode("", &commit());
        for len in 0..record.key.len() {
            let cut = Record { key: record.key.slice(..len), ..record.clone() };
            assert!(matches!(cut.decode(), Err(RecordError::MalformedKey)), "{len}");
        }
    }
}
