//! The memory in which batches are decompressed. It belongs to the process and not to its threads, of which there are
//! dozens, and one bound holds for produce requests, searches and compaction together.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use zstd::zstd_safe::DCtx;

use crate::Rejected;

/// Decompressing at most this much never waits, so a network thread may do it.
pub const SMALL_EXPANSION: usize = 1 << 20;
const KEPT_WHEN_SMALL: usize = 2 * SMALL_EXPANSION;
const KEPT_WHEN_LARGE: usize = 16 << 20;

pub(super) static WORKSPACES: Workspaces = Workspaces::new();

/// From now on, only `count` batches at a time are decompressed beyond [`SMALL_EXPANSION`], and the others wait.
pub fn limit_large_expansions(count: usize) {
    WORKSPACES.limit(count);
}

/// Frees the large workspaces, unless one has been borrowed since the last call.
pub fn release_idle_workspaces() {
    WORKSPACES.release_if_idle();
}

#[derive(Default)]
pub(super) struct Workspace {
    pub plain: Vec<u8>,
    /// It fills a window with about as much as it puts into `plain`.
    pub zstd: Option<DCtx<'static>>,
}

pub(super) struct Workspaces {
    spare: Mutex<Vec<Workspace>>,
    large: OnceLock<Vec<Mutex<Workspace>>>,
    waits: AtomicUsize,
    is_in_demand: AtomicBool,
}

impl Workspace {
    fn shrink_to(&mut self, kept: usize) {
        if self.plain.capacity() > kept {
            *self = Workspace::default();
        }
    }
}

impl Workspaces {
    const fn new() -> Workspaces {
        Workspaces {
            spare: Mutex::new(Vec::new()),
            large: OnceLock::new(),
            waits: AtomicUsize::new(0),
            is_in_demand: AtomicBool::new(false),
        }
    }

    fn limit(&self, count: usize) {
        self.large.get_or_init(|| (0..count.max(1)).map(|_| Mutex::default()).collect());
    }

    fn release_if_idle(&self) {
        if !self.is_in_demand.swap(false, Relaxed) {
            let large = self.large.get().into_iter().flatten().filter_map(Mutex::try_lock);
            large.for_each(|mut workspace| *workspace = Workspace::default());
        }
    }

    /// `work` is told how far it may expand. If it runs out of that, it may be called once more, with `max`.
    pub fn lend<T>(
        &self,
        max: usize,
        mut work: impl FnMut(&mut Workspace, usize) -> Result<T, Rejected>,
    ) -> Result<T, Rejected> {
        let large = self.large.get().filter(|_| max > SMALL_EXPANSION);
        let mut small = self.spare.lock().pop().unwrap_or_default();
        let result = work(&mut small, if large.is_some() { SMALL_EXPANSION } else { max });
        small.shrink_to(KEPT_WHEN_SMALL);
        self.spare.lock().push(small);
        let Some(large) = large.filter(|_| matches!(result, Err(Rejected::ExpandsTooFar { .. }))) else {
            return result;
        };
        self.is_in_demand.store(true, Relaxed);
        let wait = || large[self.waits.fetch_add(1, Relaxed) % large.len()].lock();
        let mut workspace = large.iter().find_map(Mutex::try_lock).unwrap_or_else(wait);
        let result = work(&mut workspace, max);
        workspace.shrink_to(KEPT_WHEN_LARGE);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(all: &Workspaces, size: usize, meanwhile: impl Fn()) -> Result<(), Rejected> {
        all.lend(4 * SMALL_EXPANSION, |workspace, max| {
            if size > max {
                return Err(Rejected::ExpandsTooFar { max });
            }
            workspace.plain.reserve_exact(size);
            meanwhile();
            Ok(())
        })
    }

    #[test]
    fn large_expansions_take_turns_and_small_ones_pass_them() {
        let (all, running) = (Workspaces::new(), AtomicUsize::new(0));
        all.limit(1);
        let alone = || {
            assert_eq!(running.fetch_add(1, Relaxed), 0);
            expand(&all, SMALL_EXPANSION, std::thread::yield_now).unwrap();
            running.fetch_sub(1, Relaxed);
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..50).for_each(|_| expand(&all, 3 * SMALL_EXPANSION, alone).unwrap()));
            }
        });
        let too_far = Rejected::ExpandsTooFar { max: 4 * SMALL_EXPANSION };
        assert_eq!(expand(&all, 5 * SMALL_EXPANSION, || ()), Err(too_far));
    }

    #[test]
    fn a_large_workspace_is_freed_once_it_has_been_idle_between_two_calls() {
        let all = Workspaces::new();
        all.limit(1);
        expand(&all, 3 * SMALL_EXPANSION, || ()).unwrap();
        let kept = [(); 2].map(|()| {
            all.release_if_idle();
            all.large.get().unwrap()[0].lock().plain.capacity()
        });
        assert_eq!(kept, [3 * SMALL_EXPANSION, 0]);
    }

    #[test]
    fn threads_that_take_turns_share_one_workspace_which_stays_small() {
        let all = Workspaces::new();
        for _ in 0..3 {
            std::thread::scope(|scope| scope.spawn(|| expand(&all, 3 * SMALL_EXPANSION, || ())).join().unwrap())
                .unwrap();
        }
        assert_eq!(Vec::from_iter(all.spare.lock().iter().map(|it| it.plain.capacity())), [0]);
    }
}
