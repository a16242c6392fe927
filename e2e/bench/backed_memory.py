"""Keeps free memory backed by the host, where the benchmark runs in a virtual machine.

Such a machine may hand each free block of 2 MiB back to its host after two seconds. The next write to the page cache
then waits for the host, at several times the cost of the write itself, and the kernel charges that to the broker.
Whether a round pays it would depend on how long ago the round before it ended.
"""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_BLOCK = 2 << 20
# Python does not name it.
_MADV_COLD = 20


def free_bytes() -> int:
    return os.sysconf("SC_AVPHYS_PAGES") * mmap.PAGESIZE


@contextmanager
def backed(size: int) -> Iterator[None]:
    """Touches `size` bytes and frees all but one page of each block. The kernel hands out the rest before any other."""
    size = min(size, free_bytes() * 3 // 4) // _BLOCK * _BLOCK
    with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS) as memory:
        with suppress(OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
        for offset in range(0, size, mmap.PAGESIZE):
            memory[offset] = 1
        with suppress(OSError):
            # Or the kernel would fill the blocks up again.
            memory.madvise(mmap.MADV_NOHUGEPAGE)
        for block in range(0, size, _BLOCK):
            # Advice on a part of a huge page splits it. Unsplit, none of it would be freed.
            memory.madvise(_MADV_COLD, block, mmap.PAGESIZE)
            memory.madvise(mmap.MADV_DONTNEED, block + mmap.PAGESIZE, _BLOCK - mmap.PAGESIZE)
        yield
