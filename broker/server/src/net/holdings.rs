//! What connections hold while they wait: answers that their clients have not read, parked requests, and the starts of
//! new ones. When that is too much for the node, those that have stood still the longest are closed.
//!
//! Their memory is free only once they have had a turn. Until then the others pause, or all that come before them in
//! the queue would add to it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::env;

/// The limit on connections leaves each of them this much, so that most never come here.
pub const FREE_BYTES: usize = 16 << 10;
/// A reader that is only slow gets some bytes within this time.
const STALLED_AFTER: Duration = Duration::from_secs(2);

pub struct Holdings {
    max_bytes: usize,
    ledger: Mutex<Ledger>,
    /// Both are written under the ledger's lock.
    is_filling: AtomicBool,
    is_overrun: AtomicBool,
}

#[derive(Default)]
struct Ledger {
    /// In the order in which they last moved.
    entries: BTreeMap<u64, Entry>,
    last_place: u64,
    bytes: usize,
    /// The bytes of those that have been evicted and are still there, by their places, and their sum.
    leaving: BTreeMap<u64, usize>,
    leaving_bytes: usize,
    paused: Vec<Waker>,
}

struct Entry {
    load: Load,
    since: Instant,
    owner: Waker,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    pub bytes: usize,
    /// It keeps segments open.
    pub has_files: bool,
    /// Any number that changes whenever bytes move.
    pub progress: usize,
}

/// One connection's entry, which ends when this is dropped.
pub struct Holding {
    holdings: Arc<Holdings>,
    place: Option<u64>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Evicted;

impl Ledger {
    fn remove(&mut self, place: u64) -> Option<Entry> {
        self.entries.remove(&place).inspect(|entry| self.bytes -= entry.load.bytes)
    }

    fn evict(&mut self, place: u64) {
        let Some(Entry { load, owner, .. }) = self.remove(place) else { return };
        self.leaving.insert(place, load.bytes);
        self.leaving_bytes += load.bytes;
        owner.wake();
    }

    fn forget(&mut self, place: u64) {
        self.remove(place);
        self.leaving_bytes -= self.leaving.remove(&place).unwrap_or(0);
    }
}

impl Holdings {
    pub fn new(max_bytes: usize) -> Arc<Holdings> {
        Arc::new(Holdings { max_bytes, ledger: Mutex::default(), is_filling: false.into(), is_overrun: false.into() })
    }

    pub fn enter(self: &Arc<Self>) -> Holding {
        Holding { holdings: self.clone(), place: None }
    }

    /// Connections should stop reading ahead, or busy producers would come to evict each other.
    pub fn is_filling(&self) -> bool {
        self.is_filling.load(Relaxed)
    }

    /// Closes the connections that keep segments open and read nothing.
    pub fn reclaim_files(&self, now: Instant) {
        let mut ledger = self.ledger.lock();
        let stalled = ledger.entries.iter().take_while(|(_, entry)| now - entry.since >= STALLED_AFTER);
        let places: Vec<_> = stalled.filter(|(_, entry)| entry.load.has_files).map(|(&place, _)| place).collect();
        places.into_iter().for_each(|place| ledger.evict(place));
    }

    fn review(&self, ledger: &mut Ledger) {
        self.is_filling.store(ledger.bytes > self.max_bytes / 8 / env::scarcity(), Relaxed);
        let is_overrun = ledger.leaving_bytes > self.max_bytes / 8;
        self.is_overrun.store(is_overrun, Relaxed);
        if !is_overrun {
            ledger.paused.drain(..).for_each(Waker::wake);
        }
    }
}

impl Holding {
    /// While this is pending, the connection must do nothing but [`Holding::declare`].
    pub fn poll_room(&self, owner: &Waker) -> Poll<()> {
        if self.holdings.is_overrun.load(Relaxed) {
            let mut ledger = self.holdings.ledger.lock();
            // Again under the lock, or the last of the evicted could have left without waking this one.
            if self.holdings.is_overrun.load(Relaxed) {
                ledger.paused.push(owner.clone());
                return Poll::Pending;
            }
        }
        Poll::Ready(())
    }

    /// Call it whenever the connection is about to wait. `owner` is woken if the connection has to go.
    pub fn declare(&mut self, load: Load, owner: &Waker, now: Instant) -> Result<(), Evicted> {
        let counts = load.bytes > FREE_BYTES || load.has_files;
        if self.place.is_none() && !counts {
            return Ok(());
        }
        let mut ledger = self.holdings.ledger.lock();
        if let Some(place) = self.place {
            if counts && ledger.entries.get(&place).ok_or(Evicted)?.load == load {
                return Ok(());
            }
            ledger.forget(place);
            self.place = None;
        }
        if counts {
            // Alone it may be over the limit, or a large answer could never be sent.
            while let Some(&oldest) = ledger.entries.keys().next()
                && ledger.bytes + load.bytes > self.holdings.max_bytes / env::scarcity()
            {
                ledger.evict(oldest);
            }
            let place = ledger.last_place + 1;
            ledger.entries.insert(place, Entry { load, since: now, owner: owner.clone() });
            (ledger.last_place, ledger.bytes, self.place) = (place, ledger.bytes + load.bytes, Some(place));
        }
        self.holdings.review(&mut ledger);
        Ok(())
    }

    /// Call it before the connection waits anywhere that it would not notice an eviction.
    pub fn release(&mut self) {
        if let Some(place) = self.place.take() {
            let mut ledger = self.holdings.ledger.lock();
            ledger.forget(place);
            self.holdings.review(&mut ledger);
        }
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        self.release();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::task::Wake;

    use super::*;

    const LARGE: Load = Load { bytes: 1 << 20, has_files: false, progress: 0 };

    #[derive(Default)]
    struct Wakes(AtomicUsize);

    impl Wake for Wakes {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Relaxed);
        }
    }

    #[test]
    fn the_connection_that_has_stood_still_the_longest_makes_room() {
        let (holdings, now) = (Holdings::new(2 * LARGE.bytes), env::now());
        let [mut reading, mut stalled, mut new] = [(); 3].map(|()| holdings.enter());
        let declare = |holding: &mut Holding, progress| holding.declare(Load { progress, ..LARGE }, Waker::noop(), now);
        for progress in [0, 1] {
            assert_eq!([declare(&mut reading, progress), declare(&mut stalled, 0)], [Ok(()), Ok(())]);
        }
        assert_eq!(declare(&mut new, 0), Ok(()));
        assert_eq!([declare(&mut reading, 1), declare(&mut stalled, 0)], [Ok(()), Err(Evicted)]);
        drop((reading, stalled, new));
        assert_eq!(holdings.ledger.lock().bytes, 0);
    }

    #[test]
    fn all_pause_until_the_evicted_have_gone() {
        let (holdings, now) = (Holdings::new(LARGE.bytes), env::now());
        let (waker, wakes) = (Arc::new(Wakes::default()), |it: &Wakes| it.0.load(Relaxed));
        let [mut first, mut second, mut third, bystander] = [(); 4].map(|()| holdings.enter());
        let has_room = || bystander.poll_room(&waker.clone().into()).is_ready();
        first.declare(LARGE, Waker::noop(), now).unwrap();
        assert!(has_room());
        [&mut second, &mut third].into_iter().for_each(|it| it.declare(LARGE, Waker::noop(), now).unwrap());
        assert!(!has_room());
        drop(first);
        assert_eq!(wakes(&waker), 0);
        second.declare(Load::default(), Waker::noop(), now).unwrap();
        assert_eq!((wakes(&waker), has_room()), (1, true));
    }

    #[test]
    fn files_are_taken_only_from_readers_that_have_stalled() {
        let (holdings, start) = (Holdings::new(usize::MAX), env::now());
        let files = Load { has_files: true, ..Load::default() };
        let mut all = [(files, start), (LARGE, start), (files, start + STALLED_AFTER)].map(|it| (holdings.enter(), it));
        let mut stay =
            || all.each_mut().map(|(holding, (load, at))| holding.declare(*load, Waker::noop(), *at).is_ok());
        assert_eq!(stay(), [true; 3]);
        holdings.reclaim_files(start + STALLED_AFTER);
        assert_eq!(stay(), [false, true, true]);
    }
}
