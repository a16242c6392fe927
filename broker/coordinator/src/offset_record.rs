//! A committed offset in Apache Kafka's layout, which tools that read `__consumer_offsets` parse: key 1, value 4.

use bytes::{Buf, BufMut, Bytes};
use klamm_types::{LeaderEpoch, Offset, Timestamp, TopicId, Uuid};
use prost::encoding::{decode_varint, encode_varint};

use crate::{CommittedOffset, RecordError, TopicPartition};

pub(crate) const KIND: u16 = 1;
const VALUE_VERSION: u16 = 4;
const TOPIC_ID_TAG: u64 = 0;
/// Kafka's version 4 has no place for it, and its readers skip tags that they do not know.
const EXPIRY_TAG: u64 = 0x4b00;

pub(crate) fn encode_key(group: &str, partition: &TopicPartition) -> Bytes {
    let mut key = Vec::with_capacity(10 + group.len() + partition.topic.len());
    key.put_u16(KIND);
    for text in [group, &partition.topic] {
        key.put_u16(text.len().try_into().expect("the protocol's strings are shorter"));
        key.put_slice(text.as_bytes());
    }
    key.put_i32(partition.index);
    key.into()
}

/// `key` starts after the kind.
pub(crate) fn decode_key(mut key: &[u8]) -> Option<(&str, TopicPartition)> {
    let mut string = || {
        let len = key.try_get_u16().ok()?;
        str::from_utf8(key.split_off(..usize::from(len))?).ok()
    };
    let (group, topic) = (string()?, string()?.to_owned());
    Some((group, TopicPartition { topic, index: i32::from_be_bytes(key.try_into().ok()?) }))
}

pub(crate) fn encode_value(committed: &CommittedOffset) -> Bytes {
    let mut value = Vec::with_capacity(64 + committed.metadata.len());
    value.put_u16(VALUE_VERSION);
    value.put_i64(committed.offset.0);
    value.put_i32(committed.leader_epoch.map_or(-1, |epoch| epoch.0));
    encode_varint(committed.metadata.len() as u64 + 1, &mut value);
    value.put_slice(committed.metadata.as_bytes());
    value.put_i64(committed.committed_at.0);
    value.put_u8(1 + u8::from(committed.expires_at.is_some()));
    let mut tagged = |tag, field: &[u8]| {
        encode_varint(tag, &mut value);
        encode_varint(field.len() as u64, &mut value);
        value.put_slice(field);
    };
    tagged(TOPIC_ID_TAG, &committed.topic_id.0.to_bytes());
    if let Some(at) = committed.expires_at {
        tagged(EXPIRY_TAG, &at.0.to_be_bytes());
    }
    value.into()
}

pub(crate) fn decode_value(mut value: &[u8]) -> Result<CommittedOffset, RecordError> {
    match value.try_get_u16() {
        Ok(VALUE_VERSION) => decode_fields(value).ok_or(RecordError::MalformedValue),
        Ok(version) => Err(RecordError::UnknownVersion(version)),
        Err(_) => Err(RecordError::MalformedValue),
    }
}

fn decode_fields(mut value: &[u8]) -> Option<CommittedOffset> {
    let length = |value: &mut &[u8]| usize::try_from(decode_varint(value).ok()?).ok();
    let offset = Offset(value.try_get_i64().ok()?);
    let leader_epoch = Some(value.try_get_i32().ok()?).filter(|epoch| *epoch >= 0).map(LeaderEpoch);
    let len = length(&mut value)?.checked_sub(1)?;
    let metadata = str::from_utf8(value.split_off(..len)?).ok()?.to_owned();
    let committed_at = Timestamp(value.try_get_i64().ok()?);
    let (mut topic_id, mut expires_at) = (None, None);
    for _ in 0..length(&mut value)? {
        let (tag, len) = (decode_varint(&mut value).ok()?, length(&mut value)?);
        let field = value.split_off(..len)?;
        match tag {
            TOPIC_ID_TAG => topic_id = Some(TopicId(Uuid::from_bytes(field.try_into().ok()?))),
            EXPIRY_TAG => expires_at = Some(Timestamp(i64::from_be_bytes(field.try_into().ok()?))),
            _ => {}
        }
    }
    Some(CommittedOffset { topic_id: topic_id?, offset, leader_epoch, metadata, committed_at, expires_at })
}
