//! What classic consumers put into the bytes of JoinGroup and SyncGroup. Later versions only add fields at the end.

use std::collections::BTreeSet;

use bytes::{Buf, BufMut};
use klamm_types::PartitionId;

use crate::Catalog;
use crate::catalog::by_topic;

pub(crate) const PROTOCOL_TYPE: &str = "consumer";
const NEWEST_VERSION: i16 = 3;

/// Partition indexes under their topics' names.
type Named<'a> = Vec<(&'a str, Vec<i32>)>;

pub(crate) struct Subscription<'a> {
    pub version: i16,
    pub topics: BTreeSet<&'a str>,
    /// Empty from an eager consumer, which gives up everything before it joins.
    pub owned: Named<'a>,
    pub rack: Option<&'a str>,
}

#[derive(Default)]
pub(crate) struct Assignment<'a> {
    pub partitions: Named<'a>,
    pub has_user_data: bool,
}

impl Subscription<'_> {
    /// Some clients claim a version whose last fields they leave out, so only the topics are required.
    pub fn parse(mut bytes: &[u8]) -> Option<Subscription<'_>> {
        let rest = &mut bytes;
        let version = rest.try_get_i16().ok()?;
        // Not by way of a list, which a name that is repeated could make eight times as large as the bytes.
        let mut topics = BTreeSet::new();
        for _ in 0..rest.try_get_u32().ok()? {
            topics.insert(string(rest)?);
        }
        let owned = user_data(rest).filter(|_| version >= 1).and_then(|_| named(rest));
        let has_rack = owned.is_some() && version >= 3 && rest.try_get_i32().is_ok();
        let rack = if has_rack { string(rest) } else { None };
        Some(Subscription { version, topics, owned: owned.unwrap_or_default(), rack })
    }
}

impl Assignment<'_> {
    pub fn parse(mut bytes: &[u8]) -> Option<Assignment<'_>> {
        let rest = &mut bytes;
        rest.try_get_i16().ok()?;
        let partitions = named(rest)?;
        Some(Assignment { partitions, has_user_data: user_data(rest).is_some_and(|data| !data.is_empty()) })
    }

    /// For a member whose subscription has `version`. `partitions` are sorted.
    pub fn encode<'a>(
        version: i16,
        partitions: impl IntoIterator<Item = &'a PartitionId>,
        catalog: &dyn Catalog,
    ) -> Vec<u8> {
        let topics = by_topic(partitions).into_iter().filter_map(|(id, indexes)| Some((catalog.name_of(id)?, indexes)));
        let topics: Named<'_> = topics.collect();
        let mut bytes = Vec::new();
        bytes.put_i16(version.clamp(0, NEWEST_VERSION));
        bytes.put_u32(topics.len() as u32);
        for (name, indexes) in topics {
            bytes.put_u16(name.len() as u16);
            bytes.put_slice(name.as_bytes());
            bytes.put_u32(indexes.len() as u32);
            indexes.into_iter().for_each(|index| bytes.put_i32(index));
        }
        bytes.put_i32(-1);
        bytes
    }
}

/// The partitions that a classic consumer's assignment holds, under their topics' names.
pub fn assigned_partitions(assignment: &[u8]) -> Option<Vec<(&str, Vec<i32>)>> {
    Some(Assignment::parse(assignment)?.partitions)
}

/// Those of the partitions that exist.
pub(crate) fn identify(named: &Named<'_>, catalog: &dyn Catalog) -> BTreeSet<PartitionId> {
    let known = named.iter().filter_map(|(name, indexes)| Some((catalog.topic(name)?, indexes)));
    let ids = known.flat_map(|(topic, indexes)| {
        let existing = indexes.iter().filter(move |index| (0..topic.partitions).contains(index));
        existing.map(move |&index| PartitionId { topic: topic.id, index })
    });
    ids.collect()
}

fn named<'a>(rest: &mut &'a [u8]) -> Option<Named<'a>> {
    array(rest, |rest| Some((string(rest)?, array(rest, |rest| rest.try_get_i32().ok())?)))
}

fn array<'a, T>(rest: &mut &'a [u8], item: impl Fn(&mut &'a [u8]) -> Option<T>) -> Option<Vec<T>> {
    let count = rest.try_get_u32().ok()?;
    (0..count).map(|_| item(rest)).collect()
}

fn string<'a>(rest: &mut &'a [u8]) -> Option<&'a str> {
    let len = usize::try_from(rest.try_get_i16().ok()?).ok()?;
    str::from_utf8(rest.split_off(..len)?).ok()
}

fn user_data<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = usize::try_from(rest.try_get_i32().ok()?).unwrap_or(0);
    rest.split_off(..len)
}
