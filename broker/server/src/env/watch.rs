//! A value that tasks can wait on. tokio's own wakes its waiters in a random order, which a replay cannot follow.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

pub struct Watch<T>(Arc<Shared<T>>);

struct Shared<T> {
    current: Mutex<(u64, T)>,
    changed: Notify,
}

/// Follows a [`Watch`], skipping the values that it was too slow to see.
pub struct Watcher<T> {
    watch: Watch<T>,
    seen: u64,
}

impl<T> Clone for Watch<T> {
    fn clone(&self) -> Self {
        Watch(self.0.clone())
    }
}

impl<T: Clone> Watch<T> {
    pub fn new(value: T) -> Self {
        Watch(Arc::new(Shared { current: Mutex::new((1, value)), changed: Notify::new() }))
    }

    pub fn get(&self) -> T {
        self.0.current.lock().1.clone()
    }

    /// The value, with a number that rises at every change.
    pub fn numbered(&self) -> (u64, T) {
        self.0.current.lock().clone()
    }

    pub fn set(&self, value: T) {
        self.update(|current| *current = value);
    }

    pub fn update(&self, change: impl FnOnce(&mut T)) {
        let mut current = self.0.current.lock();
        current.0 += 1;
        change(&mut current.1);
        drop(current);
        self.0.changed.notify_waiters();
    }

    /// The watcher's first value is the present one.
    pub fn watcher(&self) -> Watcher<T> {
        Watcher { watch: self.clone(), seen: 0 }
    }

    pub async fn wait_for(&self, mut wanted: impl FnMut(&T) -> bool) -> T {
        let mut watcher = self.watcher();
        loop {
            let value = watcher.next().await;
            if wanted(&value) {
                return value;
            }
        }
    }
}

impl<T: Clone> Watcher<T> {
    /// Waits for a value that this watcher has not returned yet. Safe to cancel.
    pub async fn next(&mut self) -> T {
        loop {
            let changed = self.watch.0.changed.notified();
            {
                let current = self.watch.0.current.lock();
                if current.0 != self.seen {
                    self.seen = current.0;
                    return current.1.clone();
                }
            }
            changed.await;
        }
    }
}
