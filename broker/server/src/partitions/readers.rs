//! How a reader learns which of its partitions have changed, without looking at those that have not.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use klamm_types::Offset;

use crate::queue::Queue;

/// One reader's interest in one partition. Dropping it ends the interest.
pub struct Bell {
    rung: Arc<Queue<usize>>,
    number: usize,
    is_hung: AtomicBool,
}

impl Bell {
    /// Ringing it puts `number` into `rung`.
    pub fn new(rung: Arc<Queue<usize>>, number: usize) -> Arc<Bell> {
        Arc::new(Bell { rung, number, is_hung: AtomicBool::new(false) })
    }

    /// For a reader of one partition.
    pub fn alone() -> Arc<Bell> {
        Bell::new(Arc::default(), 0)
    }

    /// Waits until any bell that shares this one's queue has rung.
    pub async fn rung(&self) {
        self.rung.take().await;
    }
}

/// The bells that hang on one replica. Dropping this rings them, since the replica is gone.
#[derive(Default)]
pub(super) struct Readers {
    bells: Vec<Weak<Bell>>,
    /// The log's start and the high watermark, when the bells last rang for them.
    announced: (Offset, Offset),
}

impl Readers {
    /// Has `bell` rung once, when there may be more to read or the replica's role changes.
    pub fn hang(&mut self, bell: &Arc<Bell>) {
        if bell.is_hung.swap(true, Ordering::AcqRel) {
            return;
        }
        // An idle partition never rings, and would collect a bell from every fetch that gave up on it.
        if self.bells.len() == self.bells.capacity() {
            self.bells.retain(|bell| bell.strong_count() > 0);
            self.bells.reserve(self.bells.len());
        }
        self.bells.push(Arc::downgrade(bell));
    }

    pub fn announce(&mut self, log_start: Offset, high_watermark: Offset) {
        if std::mem::replace(&mut self.announced, (log_start, high_watermark)) != (log_start, high_watermark) {
            self.ring();
        }
    }

    pub fn ring(&mut self) {
        for bell in self.bells.drain(..).filter_map(|bell| bell.upgrade()) {
            bell.is_hung.store(false, Ordering::Release);
            bell.rung.push(bell.number);
        }
    }
}

impl Drop for Readers {
    fn drop(&mut self) {
        self.ring();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bell_rings_once_for_a_change_however_often_it_was_hung() {
        let (rung, mut readers) = (Arc::new(Queue::default()), Readers::default());
        let bell = Bell::new(rung.clone(), 7);
        readers.hang(&bell);
        readers.hang(&bell);
        readers.announce(Offset(0), Offset(0));
        assert!(rung.drain().is_empty());
        readers.announce(Offset(0), Offset(1));
        readers.announce(Offset(0), Offset(2));
        assert_eq!(rung.drain(), [7]);
        readers.hang(&bell);
        drop(readers);
        assert_eq!(rung.drain(), [7]);
    }

    #[test]
    fn an_idle_partition_does_not_collect_the_bells_of_finished_fetches() {
        let mut readers = Readers::default();
        (0..1000).for_each(|_| readers.hang(&Bell::alone()));
        assert!(readers.bells.len() <= 4);
    }
}
