//! Memory that makes a connection quicker, and that it can do without. Nobody waits for it, or is closed over it.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::env;

/// Clones share one amount.
#[derive(Clone)]
pub struct Loans {
    total: usize,
    free: Arc<Semaphore>,
}

/// Is paid back when dropped.
pub struct Loan {
    _bytes: OwnedSemaphorePermit,
}

impl Loans {
    pub fn new(total: usize) -> Loans {
        Loans { total, free: Semaphore::new(total).into() }
    }

    pub fn take(&self, bytes: usize) -> Option<Loan> {
        if self.total - self.free.available_permits() + bytes > self.total / env::scarcity() {
            return None;
        }
        let bytes = self.free.clone().try_acquire_many_owned(bytes.try_into().ok()?).ok()?;
        Some(Loan { _bytes: bytes })
    }

    pub fn are_scarce(&self) -> bool {
        self.free.available_permits() < self.total / 2 || env::scarcity() > 1
    }
}
