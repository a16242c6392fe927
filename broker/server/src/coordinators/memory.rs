//! The memory that a node's coordinators of one kind share. One large group lives in one partition, so an equal part
//! for each would refuse it while the others stand empty.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use klamm_coordinator::{Allowance, Usage};
use tokio::sync::Semaphore;

use super::Refusals;

const BYTES_PER_LOAD: usize = 32 << 20;
const MAX_LOADS: usize = 4;

pub struct Memory {
    limit: usize,
    lasting: AtomicUsize,
    passing: AtomicUsize,
    /// Few logs are read at a time. Each takes a buffer, and may pass through a state that once filled the allowance.
    pub loading: Semaphore,
    pub refusals: Refusals,
}

/// What one machine uses, until this is dropped.
pub struct Account {
    memory: Arc<Memory>,
    declared: Usage,
}

impl Memory {
    pub fn new(limit: usize) -> Memory {
        let (lasting, passing, refusals) = Default::default();
        Memory {
            limit,
            lasting,
            passing,
            loading: Semaphore::new((limit / BYTES_PER_LOAD).clamp(1, MAX_LOADS)),
            refusals,
        }
    }
}

impl Account {
    pub fn new(memory: Arc<Memory>) -> Account {
        Account { memory, declared: Usage::default() }
    }

    /// Machines on several threads may count on the same room, and so pass the limit by one request each.
    pub fn allowance(&self) -> Allowance {
        let lasting = self.memory.lasting.load(Relaxed) - self.declared.lasting;
        let passing = self.memory.passing.load(Relaxed) - self.declared.passing;
        Allowance { bytes: self.memory.limit, elsewhere: Usage { lasting, passing } }
    }

    pub fn declare(&mut self, usage: Usage) {
        let old = std::mem::replace(&mut self.declared, usage);
        if old != usage {
            self.memory.lasting.fetch_add(usage.lasting.wrapping_sub(old.lasting), Relaxed);
            self.memory.passing.fetch_add(usage.passing.wrapping_sub(old.passing), Relaxed);
        }
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.declare(Usage::default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_sees_what_the_others_use_for_as_long_as_they_last() {
        let memory = Arc::new(Memory::new(100));
        let [mut one, mut other] = [(); 2].map(|()| Account::new(memory.clone()));
        one.declare(Usage { lasting: 7, passing: 7 });
        for usage in [Usage { lasting: 30, passing: 2 }, Usage { lasting: 10, passing: 5 }] {
            other.declare(usage);
            assert_eq!(one.allowance().elsewhere, usage);
        }
        drop(other);
        assert_eq!(one.allowance().elsewhere, Usage::default());
    }
}
