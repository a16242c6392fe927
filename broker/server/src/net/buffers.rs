//! A pool of large buffers. Fresh memory costs a page fault for every 4 KiB, which is more than filling it does.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;

pub const SMALLEST: usize = 64 << 10;
pub const LARGEST: usize = 2 << 20;
const CLASSES: usize = (LARGEST / SMALLEST).ilog2() as usize + 1;

/// The default one keeps nothing.
#[derive(Clone, Default)]
pub struct BufferPool(Arc<Mutex<Free>>);

#[derive(Default)]
struct Free {
    by_class: [Vec<Vec<u8>>; CLASSES],
    bytes: usize,
    max_bytes: usize,
}

/// Goes back to its pool when dropped. It is always initialised, with whatever its last user left in it.
pub struct Buffer {
    bytes: Vec<u8>,
    pool: BufferPool,
}

fn class_of(size: usize) -> Option<usize> {
    (size <= LARGEST).then(|| (size.max(SMALLEST).next_power_of_two() / SMALLEST).ilog2() as usize)
}

/// The size of the buffer that is taken for `size` bytes.
pub fn rounded(size: usize) -> usize {
    class_of(size).map_or(size, |class| SMALLEST << class)
}

impl BufferPool {
    pub fn new(max_kept_bytes: usize) -> BufferPool {
        BufferPool(Arc::new(Mutex::new(Free { max_bytes: max_kept_bytes, ..Free::default() })))
    }

    /// Holds just `bytes`, and never joins the pool.
    pub fn tight(&self, bytes: &[u8]) -> Buffer {
        Buffer { bytes: bytes.to_vec(), pool: self.clone() }
    }

    /// A buffer of at least `size` bytes.
    pub fn take(&self, size: usize) -> Buffer {
        let kept = class_of(size).and_then(|class| {
            let mut free = self.0.lock();
            let bytes = free.by_class[class].pop()?;
            free.bytes -= bytes.len();
            Some(bytes)
        });
        let bytes = kept.unwrap_or_else(|| vec![0; rounded(size)]);
        Buffer { bytes, pool: self.clone() }
    }
}

impl Buffer {
    /// Shares the first `len` bytes. The buffer returns to the pool when the last slice of them drops.
    pub fn share(self, len: usize) -> Bytes {
        let mut shared = Bytes::from_owner(self);
        shared.truncate(len);
        shared
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let Some(class) = class_of(self.bytes.len()).filter(|class| SMALLEST << class == self.bytes.len()) else {
            return;
        };
        let mut free = self.pool.0.lock();
        if free.bytes + self.bytes.len() <= free.max_bytes {
            free.bytes += self.bytes.len();
            free.by_class[class].push(std::mem::take(&mut self.bytes));
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEPT_BYTES: usize = 8 << 20;

    #[test]
    fn a_buffer_is_reused_only_after_its_last_slice_drops() {
        let pool = BufferPool::new(KEPT_BYTES);
        let slice = pool.take(100).share(10).slice(..5);
        let address = slice.as_ptr();
        let other = pool.take(100);
        assert_ne!(other.as_ptr(), address);
        drop(slice);
        assert_eq!(pool.take(100).as_ptr(), address);
    }

    #[test]
    fn the_pool_keeps_a_bounded_amount() {
        let pool = BufferPool::new(KEPT_BYTES);
        drop((0..20).map(|_| pool.take(LARGEST)).chain([pool.take(LARGEST + 1)]).collect::<Vec<_>>());
        assert_eq!(pool.0.lock().bytes, KEPT_BYTES);
    }
}
