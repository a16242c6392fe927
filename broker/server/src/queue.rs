//! Work that many hand in and one task takes, all at once, so that it can be done together.

use parking_lot::Mutex;
use tokio::sync::Notify;

pub struct Queue<T> {
    items: Mutex<Vec<T>>,
    filled: Notify,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Queue { items: Mutex::default(), filled: Notify::new() }
    }
}

impl<T> Queue<T> {
    pub fn push(&self, item: T) {
        let mut items = self.items.lock();
        items.push(item);
        if items.len() == 1 {
            drop(items);
            self.filled.notify_one();
        }
    }

    pub fn drain(&self) -> Vec<T> {
        std::mem::take(&mut self.items.lock())
    }

    /// Waits for at least one item. Safe to cancel.
    pub async fn take(&self) -> Vec<T> {
        loop {
            let items = self.drain();
            if !items.is_empty() {
                return items;
            }
            self.filled.notified().await;
        }
    }
}
