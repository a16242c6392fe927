//! Counts the producers that all the logs of a node remember.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Clones share one count. A producer counts once for each log that knows it.
#[derive(Clone, Debug)]
pub struct ProducerCensus {
    max: usize,
    count: Arc<AtomicUsize>,
}

/// One log's part of the count, which ends when this is dropped.
#[derive(Debug)]
pub(crate) struct Counted {
    census: ProducerCensus,
    count: usize,
}

impl ProducerCensus {
    pub fn new(max: usize) -> ProducerCensus {
        ProducerCensus { max, count: Arc::default() }
    }

    pub fn count(&self) -> usize {
        self.count.load(Relaxed)
    }

    pub(crate) fn max(&self) -> usize {
        self.max
    }

    pub(crate) fn enter(&self, count: usize) -> Counted {
        self.count.fetch_add(count, Relaxed);
        Counted { census: self.clone(), count }
    }
}

impl PartialEq for ProducerCensus {
    fn eq(&self, other: &ProducerCensus) -> bool {
        self.max == other.max
    }
}

impl Counted {
    pub fn set(&mut self, count: usize) {
        // Most appends change nothing, and must not meet those of other threads here.
        if count != self.count {
            self.census.count.fetch_add(count.wrapping_sub(self.count), Relaxed);
            self.count = count;
        }
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.set(0);
    }
}
