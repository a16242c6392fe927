//! What `__consumer_offsets` holds.
//!
//! Offsets have Kafka's layout. Any other key is a big-endian 16-bit kind and fixed fields, then the group id.
//! Compaction compares keys byte by byte, so they avoid protobuf, which allows one message several encodings. A value
//! is a version byte and a protobuf message; a missing value deletes.

use bytes::{BufMut, Bytes};
use prost::Message;

use crate::consumer::stored::{MemberKey, StoredConsumer};
use crate::{CommittedOffset, TopicPartition, offset_record};

// Far from Kafka's own kinds, so that tools that parse its format skip these records instead of misreading them.
const BARRIER: u16 = 0x4b00;
const GROUP: u16 = 0x4b02;
/// A member of a consumer group: a 32-bit length and its id, or its instance id.
const MEMBER: u16 = 0x4b03;
const STATIC_MEMBER: u16 = 0x4b04;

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
    #[error("a record has version {0}, which this release does not read; did a newer one write it?")]
    UnknownVersion(u16),
    #[error("a record has a malformed key")]
    MalformedKey,
    #[error("a record has a malformed value")]
    MalformedValue,
}

/// What one record does to its group. `None` deletes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Change {
    Offset(TopicPartition, Option<CommittedOffset>),
    Membership(Option<StoredGroup>),
    /// Counts only while the membership is a consumer group's.
    Member(MemberKey, Option<Box<StoredConsumer>>),
}

/// A classic group that is stable or empty, or a consumer group without its members.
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
    #[prost(bool, tag = "7")]
    pub is_consumer_group: bool,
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
        let mut key = Vec::new();
        let value = match change {
            Change::Offset(partition, offset) => {
                let value = offset.as_ref().map(offset_record::encode_value);
                return Record { key: offset_record::encode_key(group, partition), value };
            }
            Change::Membership(stored) => {
                key.put_u16(GROUP);
                stored.as_ref().map(encode_value)
            }
            Change::Member(member, stored) => {
                let (kind, name) = match member {
                    MemberKey::Id(id) => (MEMBER, id),
                    MemberKey::Instance(instance) => (STATIC_MEMBER, instance),
                };
                key.put_u16(kind);
                key.put_u32(name.len() as u32);
                key.put_slice(name.as_bytes());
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
            offset_record::KIND => {
                let (group, partition) = offset_record::decode_key(rest).ok_or(RecordError::MalformedKey)?;
                let offset = value.map(offset_record::decode_value).transpose()?;
                return Ok(Some((group, Change::Offset(partition, offset))));
            }
            GROUP => (rest, Change::Membership(value.map(decode_value).transpose()?)),
            kind @ (MEMBER | STATIC_MEMBER) => {
                let (len, rest) = rest.split_first_chunk().ok_or(RecordError::MalformedKey)?;
                let split = rest.split_at_checked(u32::from_be_bytes(*len) as usize);
                let (name, group) = split.ok_or(RecordError::MalformedKey)?;
                let name = String::from_utf8(name.to_vec()).map_err(|_| RecordError::MalformedKey)?;
                let member = if kind == MEMBER { MemberKey::Id(name) } else { MemberKey::Instance(name) };
                (group, Change::Member(member, value.map(decode_value).transpose()?))
            }
            kind => return Err(RecordError::UnknownKind(kind)),
        };
        Ok(Some((str::from_utf8(group).map_err(|_| RecordError::MalformedKey)?, change)))
    }
}

pub(crate) fn encode_value(message: &impl Message) -> Bytes {
    let mut value = Vec::with_capacity(1 + message.encoded_len());
    value.push(VALUE_VERSION);
    message.encode(&mut value).expect("a Vec grows as needed");
    value.into()
}

pub(crate) fn decode_value<M: Message + Default>(value: &[u8]) -> Result<M, RecordError> {
    match value.split_first() {
        Some((&VALUE_VERSION, message)) => M::decode(message).map_err(|_| RecordError::MalformedValue),
        Some((&version, _)) => Err(RecordError::UnknownVersion(version.into())),
        None => Err(RecordError::MalformedValue),
    }
}

#[cfg(test)]
mod tests {
    use klamm_types::{LeaderEpoch, Offset, Timestamp, TopicId, Uuid};

    use super::*;

    fn commit_until(expires_at: Option<Timestamp>) -> Change {
        let committed = CommittedOffset {
            topic_id: TopicId(Uuid(7)),
            offset: Offset(5),
            leader_epoch: Some(LeaderEpoch(0)),
            metadata: "m".into(),
            committed_at: Timestamp(9),
            expires_at,
        };
        Change::Offset(TopicPartition { topic: "t".into(), index: 3 }, Some(committed))
    }

    fn commit() -> Change {
        commit_until(None)
    }

    #[test]
    fn stored_bytes_never_change() {
        let record = Record::encode("g", &commit());
        assert_eq!(record.key, &[0, 1, 0, 1, b'g', 0, 1, b't', 0, 0, 0, 3][..]);
        let fields = [&[0, 4][..], &5i64.to_be_bytes(), &[0, 0, 0, 0, 2, b'm'], &9i64.to_be_bytes()].concat();
        assert_eq!(record.value.as_deref(), Some(&[&fields[..], &[1, 0, 16], &7u128.to_be_bytes()].concat()[..]));
        assert_eq!(record.decode().unwrap(), Some(("g", commit())));
        assert_eq!(Record::encode("g", &Change::Membership(None)).key, &[0x4b, 2, b'g'][..]);
    }

    #[test]
    fn an_offset_keeps_its_own_expiry_and_is_refused_if_cut_off() {
        let change = commit_until(Some(Timestamp(11)));
        let record = Record::encode("g", &change);
        assert_eq!(record.decode().unwrap(), Some(("g", change)));
        let value = record.value.clone().unwrap();
        for len in 0..value.len() {
            let cut = Record { value: Some(value.slice(..len)), ..record.clone() };
            assert!(matches!(cut.decode(), Err(RecordError::MalformedValue)), "{len}");
        }
    }

    #[test]
    fn records_of_a_newer_release_are_refused() {
        let newer = Record { value: Some(Bytes::from_static(&[0, 5, 0])), ..Record::encode("g", &commit()) };
        assert!(matches!(newer.decode(), Err(RecordError::UnknownVersion(5))));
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
