//! A sorted map whose clones share almost everything.
//!
//! Every committed change publishes a clone of the image. With a `BTreeMap` of topics, creating n of them one by one
//! would copy n² entries.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

const MAX_CHUNK: usize = 128;

/// Sorted, non-empty chunks, each copied when a clone first writes to it.
#[derive(Clone)]
pub struct SharedMap<K, V> {
    chunks: Vec<Arc<Vec<(K, V)>>>,
}

impl<K, V> SharedMap<K, V> {
    pub fn len(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(K, V)> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }

    /// The last entry whose key `is_before`, and all that follow it. `is_before` must agree with the keys' order.
    pub fn split<F>(&self, is_before: F) -> (Option<&(K, V)>, Rest<'_, K, V>)
    where
        F: Fn(&K) -> bool,
    {
        let (before, after) = self.chunks.split_at(self.chunks.partition_point(|chunk| is_before(&chunk[0].0)));
        let entries = before.last().map_or(&[][..], |chunk| &chunk[..]);
        let (earlier, later) = entries.split_at(entries.partition_point(|(key, _)| is_before(key)));
        (earlier.last(), Rest { entries: later.iter(), chunks: after.iter() })
    }
}

pub struct Rest<'a, K, V> {
    entries: std::slice::Iter<'a, (K, V)>,
    chunks: std::slice::Iter<'a, Arc<Vec<(K, V)>>>,
}

impl<'a, K, V> Iterator for Rest<'a, K, V> {
    type Item = &'a (K, V);

    fn next(&mut self) -> Option<&'a (K, V)> {
        self.entries.next().or_else(|| {
            self.entries = self.chunks.next()?.iter();
            self.entries.next()
        })
    }
}

impl<K: Ord + Clone, V: Clone> SharedMap<K, V> {
    /// The chunk where `key` belongs, and its place there. `None` if the map is empty.
    fn locate<Q: Ord + ?Sized>(&self, key: &Q) -> Option<(usize, Result<usize, usize>)>
    where
        K: Borrow<Q>,
    {
        let chunk = self.chunks.partition_point(|chunk| chunk[0].0.borrow() <= key).saturating_sub(1);
        Some((chunk, self.chunks.get(chunk)?.binary_search_by(|(other, _)| other.borrow().cmp(key))))
    }

    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        let (chunk, place) = self.locate(key)?;
        Some(&self.chunks[chunk][place.ok()?].1)
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let (chunk, place) = self.locate(key)?;
        let place = place.ok()?;
        Some(&mut Arc::make_mut(&mut self.chunks[chunk])[place].1)
    }

    pub fn insert(&mut self, key: K, value: V) {
        let Some((chunk, place)) = self.locate(&key) else {
            self.chunks.push(Arc::new(vec![(key, value)]));
            return;
        };
        let entries = Arc::make_mut(&mut self.chunks[chunk]);
        match place {
            Ok(place) => entries[place].1 = value,
            Err(place) => entries.insert(place, (key, value)),
        }
        if entries.len() > MAX_CHUNK {
            let upper = entries.split_off(MAX_CHUNK / 2);
            self.chunks.insert(chunk + 1, Arc::new(upper));
        }
    }

    pub fn remove<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let (chunk, place) = self.locate(key)?;
        let place = place.ok()?;
        let (_, value) = Arc::make_mut(&mut self.chunks[chunk]).remove(place);
        if self.chunks[chunk].is_empty() {
            self.chunks.remove(chunk);
        }
        Some(value)
    }
}

impl<K, V> Default for SharedMap<K, V> {
    fn default() -> Self {
        SharedMap { chunks: Vec::new() }
    }
}

impl<K: PartialEq, V: PartialEq> PartialEq for SharedMap<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for SharedMap<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().map(|(key, value)| (key, value))).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn agrees_with_a_btree_map_while_growing_and_emptying() {
        let (mut map, mut model) = (SharedMap::default(), BTreeMap::new());
        for step in 0..3000u32 {
            let key = step * 7919 % 1009;
            if step % 5 == 4 {
                assert_eq!(map.remove(&key), model.remove(&key));
            } else {
                map.insert(key, step);
                model.insert(key, step);
            }
        }
        assert!(map.iter().copied().eq(model.clone()));
        for key in 0..1009 {
            assert_eq!(map.get(&key), model.get(&key));
            assert_eq!(map.remove(&key), model.remove(&key));
        }
        assert_eq!(map.len(), 0);
    }

    #[test]
    fn a_write_copies_one_chunk_and_leaves_clones_alone() {
        let mut map = SharedMap::default();
        (0..10_000).for_each(|key| map.insert(key, 0));
        let before = map.clone();
        *map.get_mut(&5000).unwrap() = 1;
        assert_eq!(before.get(&5000), Some(&0));
        assert_eq!(map.chunks.iter().zip(&before.chunks).filter(|(a, b)| !Arc::ptr_eq(a, b)).count(), 1);
    }
}
