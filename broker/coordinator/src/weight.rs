//! How much memory state takes. The figures are a little high, which a test checks against the allocator.

use std::collections::BTreeMap;
use std::ops::Deref;

use crate::consumer::stored::MemberKey;
use crate::record::Protocol;
use crate::{CommittedOffset, TopicPartition};

/// A string's or a vector's allocation.
pub(crate) fn heap(bytes: usize) -> usize {
    if bytes == 0 { 0 } else { bytes + 16 }
}

/// A place in a B-tree, whose nodes may be half empty.
pub(crate) const fn entry<T>() -> usize {
    2 * size_of::<T>() + 8
}

/// A B-tree's first node, which even one entry takes whole.
pub(crate) const fn root<T>() -> usize {
    11 * size_of::<T>() + 16
}

pub(crate) fn protocols(protocols: &[Protocol]) -> usize {
    protocols.iter().map(|it| 2 * size_of::<Protocol>() + heap(it.name.len()) + heap(it.metadata.len())).sum()
}

pub(crate) trait Weigh {
    /// With its place in a map.
    fn weight(&self) -> usize;
}

impl Weigh for (&TopicPartition, &CommittedOffset) {
    fn weight(&self) -> usize {
        entry::<(TopicPartition, CommittedOffset)>() + heap(self.0.topic.len()) + heap(self.1.metadata.len())
    }
}

impl Weigh for (&TopicPartition, &Vec<(i64, CommittedOffset)>) {
    fn weight(&self) -> usize {
        self.1.iter().map(|(_, offset)| (self.0, offset).weight()).sum()
    }
}

impl Weigh for (&MemberKey, &()) {
    fn weight(&self) -> usize {
        let (MemberKey::Id(name) | MemberKey::Instance(name)) = self.0;
        entry::<MemberKey>() + heap(name.len())
    }
}

/// A map that is too large to weigh at each change. No entry can change in place, so its sum cannot drift.
pub(crate) struct Weighed<K, V> {
    map: BTreeMap<K, V>,
    bytes: usize,
}

impl<K, V> Default for Weighed<K, V> {
    fn default() -> Self {
        Weighed { map: BTreeMap::new(), bytes: 0 }
    }
}

impl<K, V> Deref for Weighed<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &BTreeMap<K, V> {
        &self.map
    }
}

impl<K: Ord, V> Weighed<K, V>
where
    for<'a> (&'a K, &'a V): Weigh,
{
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn recount(&self) -> usize {
        self.map.iter().map(|entry| entry.weight()).sum()
    }

    /// `None` removes. Returns what was there.
    pub fn set(&mut self, key: K, value: Option<V>) -> Option<V> {
        self.bytes -= self.map.get_key_value(&key).map_or(0, |old| old.weight());
        let Some(value) = value else { return self.map.remove(&key) };
        self.bytes += (&key, &value).weight();
        self.map.insert(key, value)
    }
}
