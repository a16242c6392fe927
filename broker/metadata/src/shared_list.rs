//! A list whose clones share almost everything.
//!
//! With a `Vec` of partitions, a change to one would copy all the others of its topic, so the n replicas of a returning
//! broker would copy n² between them.

use std::fmt;
use std::iter::FlatMap;
use std::ops::Index;
use std::slice;
use std::sync::Arc;

const CHUNK: usize = 64;

type Chunk<T> = Arc<Vec<T>>;

/// Chunks, each copied when a clone first writes to it. None is empty, and all but the last are full.
#[derive(Clone, PartialEq, Eq)]
pub struct SharedList<T> {
    chunks: Vec<Chunk<T>>,
}

impl<T> SharedList<T> {
    pub fn len(&self) -> usize {
        self.chunks.last().map_or(0, |last| (self.chunks.len() - 1) * CHUNK + last.len())
    }

    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        self.chunks.get(index / CHUNK)?.get(index % CHUNK)
    }

    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }
}

impl<T: Clone> SharedList<T> {
    pub(crate) fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        Arc::make_mut(self.chunks.get_mut(index / CHUNK)?).get_mut(index % CHUNK)
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.chunks.iter_mut().flat_map(Arc::make_mut)
    }
}

impl<T: Clone> Extend<T> for SharedList<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        let mut items = items.into_iter().peekable();
        while items.peek().is_some() {
            if self.len().is_multiple_of(CHUNK) {
                self.chunks.push(Arc::default());
            }
            let last = Arc::make_mut(self.chunks.last_mut().expect("there is a chunk with room"));
            last.extend(items.by_ref().take(CHUNK - last.len()));
            // Most topics have few partitions, and would keep room for several times as many.
            last.shrink_to_fit();
        }
    }
}

impl<T: Clone> FromIterator<T> for SharedList<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = SharedList::default();
        list.extend(items);
        list
    }
}

impl<'a, T> IntoIterator for &'a SharedList<T> {
    type Item = &'a T;
    type IntoIter = FlatMap<slice::Iter<'a, Chunk<T>>, &'a [T], fn(&Chunk<T>) -> &[T]>;

    fn into_iter(self) -> Self::IntoIter {
        self.chunks.iter().flat_map(|chunk| chunk.as_slice())
    }
}

impl<T> Index<usize> for SharedList<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.chunks[index / CHUNK][index % CHUNK]
    }
}

impl<T> Default for SharedList<T> {
    fn default() -> Self {
        SharedList { chunks: Vec::new() }
    }
}

impl<T: fmt::Debug> fmt::Debug for SharedList<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_vec_however_it_was_grown() {
        let (mut list, mut model) = (SharedList::default(), Vec::new());
        for added in [0, 1, 62, 1, 0, 1, 200, 55] {
            let (before, items) = (list.clone(), model.len()..model.len() + added);
            list.extend(items.clone());
            model.extend(items.clone());
            assert_eq!((list.len(), before.len(), list.get(model.len())), (model.len(), items.start, None));
            assert!(list.iter().eq(&model) && model.iter().all(|&index| list[index] == index));
            assert_eq!(list, model.iter().copied().collect());
        }
    }
}
