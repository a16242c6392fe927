//! Watches the process's memory in a container, whose limit the kernel enforces by ending it.

use std::convert::Infallible;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::now;

/// About as fast as a burst of requests touches fresh pages.
const BYTES_PER_MILLISECOND: usize = 2 << 20;
const WHEN_SHORT: usize = 4;
const IDLE_AFTER: Duration = Duration::from_secs(1);

static IS_SHORT: AtomicBool = AtomicBool::new(false);

/// How many times over a request or an answer counts against its allowance: once, unless 5/8 of the limit is in use.
pub fn scarcity() -> usize {
    if IS_SHORT.load(Relaxed) { WHEN_SHORT } else { 1 }
}

pub fn watch_memory(limit: usize) {
    let give_up = |error: io::Error| {
        IS_SHORT.store(false, Relaxed);
        tracing::warn!(%error, "cannot watch the memory in use, so a burst of requests may exhaust it");
    };
    let thread = std::thread::Builder::new().name("memory".to_owned());
    _ = thread.spawn(move || watch(limit).map_err(give_up)).map_err(give_up);
}

fn watch(limit: usize) -> io::Result<Infallible> {
    // The text is on the heap, since the allocator ignores a thread that has never allocated.
    let (status, mut text) = (File::open("/proc/self/status")?, vec![0; 16 << 10]);
    let mut tidied = now();
    loop {
        if now() - tidied >= IDLE_AFTER {
            klamm_log::release_idle_workspaces();
            tidied = now();
        }
        let mut used = anonymous_bytes(&status, &mut text)?;
        if used > limit / 2 {
            release_freed_pages();
            used = anonymous_bytes(&status, &mut text)?;
        }
        IS_SHORT.store(used > limit / 8 * 5, Relaxed);
        let millis = (limit / 4 * 3).saturating_sub(used) / BYTES_PER_MILLISECOND;
        std::thread::sleep(Duration::from_millis(millis.clamp(2, 1000) as u64));
    }
}

fn anonymous_bytes(status: &File, text: &mut [u8]) -> io::Result<usize> {
    let len = status.read_at(text, 0)?;
    let text = String::from_utf8_lossy(&text[..len]);
    let kib = text.split_once("RssAnon:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
    kib.map(|kib: usize| kib << 10).ok_or_else(|| io::Error::other("the process's status has no RssAnon"))
}

/// The allocator keeps them for a second to save page faults. After a burst they can be more than all that is in use.
#[allow(unsafe_code, reason = "the allocator's safe crate does not offer this")]
fn release_freed_pages() {
    // SAFETY: it takes no pointer, and any thread may call it at any time.
    unsafe { libmimalloc_sys::mi_collect(true) }
}
