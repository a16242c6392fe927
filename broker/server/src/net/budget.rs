//! The memory that clients' requests share. A connection that cannot get its part stops reading.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A request that stops halfway holds memory that other producers may come to need.
const ARRIVAL_LIMIT: Duration = Duration::from_secs(30);
/// While they do need it, this long without a byte is enough.
const SILENCE_LIMIT: Duration = Duration::from_secs(2);

pub struct Budget {
    total: usize,
    free: Arc<Semaphore>,
    /// Huge requests take at most half together, or a few slow ones would stop every other producer.
    free_for_huge: Arc<Semaphore>,
    /// Each request that waits holds a clone.
    waiting: Arc<()>,
}

/// Goes back to its budget when dropped.
pub struct Share {
    _bytes: OwnedSemaphorePermit,
    _huge: Option<OwnedSemaphorePermit>,
}

impl Budget {
    pub fn new(total: usize) -> Budget {
        let (free, free_for_huge) = (Semaphore::new(total).into(), Semaphore::new(total.div_ceil(2)).into());
        Budget { total, free, free_for_huge, waiting: Arc::default() }
    }

    pub fn in_use(&self) -> usize {
        self.total - self.free.available_permits()
    }

    pub fn is_contended(&self) -> bool {
        Arc::strong_count(&self.waiting) > 1
    }

    /// The share of an ordinary request, if it is there at once.
    pub fn try_take(&self, size: usize) -> Option<Share> {
        let bytes = (!self.is_huge(size)).then(|| self.free.clone().try_acquire_many_owned(size as u32))?.ok()?;
        Some(Share { _bytes: bytes, _huge: None })
    }

    /// A request that is larger than half of the budget counts for half.
    pub fn take(&self, size: usize) -> impl Future<Output = Share> + use<> {
        let (free, waiting) = (self.free.clone(), Arc::downgrade(&self.waiting));
        let gate = self.is_huge(size).then(|| self.free_for_huge.clone());
        let size = size.min(self.total.div_ceil(2)) as u32;
        let acquire =
            async move |from: Arc<Semaphore>| from.acquire_many_owned(size).await.expect("it is never closed");
        async move {
            let _waiting = waiting.upgrade();
            let huge = match gate {
                Some(gate) => Some(acquire(gate).await),
                None => None,
            };
            Share { _bytes: acquire(free).await, _huge: huge }
        }
    }

    fn is_huge(&self, size: usize) -> bool {
        size > self.total / 8
    }
}

/// The progress of a request that has its share and has not arrived whole.
pub struct Arrival {
    admitted: Instant,
    received: usize,
    grew: Instant,
}

impl Arrival {
    pub fn new(now: Instant) -> Arrival {
        Arrival { admitted: now, received: 0, grew: now }
    }

    /// When to look again, or `None` if the request has had its time.
    pub fn review(&mut self, received: usize, is_contended: bool, now: Instant) -> Option<Instant> {
        if std::mem::replace(&mut self.received, received) != received {
            self.grew = now;
        }
        let is_in_the_way = is_contended && now - self.grew >= SILENCE_LIMIT;
        (!is_in_the_way && now - self.admitted < ARRIVAL_LIMIT).then(|| now + SILENCE_LIMIT / 4)
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures::FutureExt;

    use super::*;
    use crate::env;

    #[tokio::test]
    async fn huge_requests_leave_half_of_the_budget_to_the_others() {
        let budget = Budget::new(800);
        let first = budget.take(100_000).await;
        let mut second = pin!(budget.take(101));
        assert!(second.as_mut().now_or_never().is_none() && budget.is_contended());
        let others: Vec<_> = std::iter::from_fn(|| budget.try_take(100)).collect();
        assert_eq!((others.len(), budget.in_use()), (4, 800));
        drop(first);
        let _second = second.await;
        assert_eq!((budget.in_use(), budget.is_contended()), (501, false));
    }

    #[test]
    fn a_request_that_stops_arriving_is_given_up_early_only_for_another() {
        let start = env::now();
        let mut arrival = Arrival::new(start);
        assert!(arrival.review(10, true, start + SILENCE_LIMIT).is_some());
        assert!(arrival.review(10, false, start + SILENCE_LIMIT * 2).is_some());
        assert!(arrival.review(10, true, start + SILENCE_LIMIT * 2).is_none());
        assert!(arrival.review(20, false, start + ARRIVAL_LIMIT).is_none());
    }
}
