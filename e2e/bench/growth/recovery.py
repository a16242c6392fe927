"""One node with a large log, started with none of its files in the page cache."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bench.growth.meters import Figures, read_mib, wait_until_ready
from harness.batches import encode_batch
from harness.clients import create_topic
from harness.cluster import Layout
from harness.klamm import Klamm, KlammNode
from harness.protocol import LATEST, Produced, connect_to_leader, list_offset, produce
from harness.wait import PATIENCE, wait_for

TOPIC = "recovery"
TAILS_MIB = (16, 256)
BATCHES_PER_MIB = 4
IN_FLIGHT = 16


class Writer:
    def __init__(self, node: KlammNode) -> None:
        self._node = node
        self._request = produce(TOPIC, encode_batch([os.urandom(2**20 // BATCHES_PER_MIB - 128)]))
        self.records = 0

    def write(self, mib: int) -> None:
        replies: deque[Callable[[], Produced]] = deque()
        with connect_to_leader(self._node.address, TOPIC) as connection:
            for left in reversed(range(mib * BATCHES_PER_MIB)):
                replies.append(connection.send(self._request))
                while len(replies) > min(left, IN_FLIGHT):
                    assert replies.popleft()() == Produced(0, self.records)
                    self.records += 1

    def fill_segments(self, count: int) -> None:
        """Ends just after a roll, once the checkpoint that a roll brings on has been saved."""
        while len(segments := self._node.segments(TOPIC)) <= count:
            self.write(1 if segments[-1].stat().st_size > 1000 << 20 else 16)
        wait_for("the checkpoint", lambda: is_checkpointed(segments[-1]), 5 * PATIENCE)


def is_checkpointed(segment: Path) -> bool:
    """A checkpoint saves its segments' indexes first.

    That the checkpoint has changed is not enough: on a disk slower than the writer, the one for the roll before may
    still be under way.
    """
    index, checkpoint = segment.with_suffix(".klamm-index"), segment.with_name("klamm.checkpoint")
    return index.exists() and checkpoint.exists() and checkpoint.stat().st_mtime_ns >= index.stat().st_mtime_ns


def drop_pages(directory: Path) -> None:
    for path in filter(Path.is_file, directory.rglob("*")):
        with path.open("rb") as file:
            # The kernel drops only pages that are clean.
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def start_cold(node: KlammNode, records: int, name: str) -> Figures:
    drop_pages(node.log_dirs[0])
    began = time.monotonic()
    node.start(wait=False)
    wait_until_ready(node)
    figures = {f"{name}_s": time.monotonic() - began, f"{name}_read_mib": read_mib(node)}
    with connect_to_leader(node.address, TOPIC) as connection:
        assert (end := connection.call(list_offset(TOPIC, LATEST)).offset) == records, f"{end} of {records} are left"
    return figures


def measure(directory: Path, sizes_gib: Sequence[int]) -> Iterator[Figures]:
    """Grows one log, of the default 1 GiB segments, to each size in turn."""
    with Klamm(directory, Layout(brokers=1)) as cluster:
        node, writer = cluster[1], Writer(cluster[1])
        create_topic(cluster.bootstrap, name=TOPIC)
        for size in sizes_gib:
            writer.fill_segments(size)
            figures: Figures = {}
            written = 0
            # Recovery saves no checkpoint at once, so the first tail is still part of the second.
            for tail in TAILS_MIB:
                writer.write(tail - written)
                written = tail
                node.kill()
                figures |= start_cold(node, writer.records, f"tail_{tail}")
            assert node.stop() == 0
            yield figures | start_cold(node, writer.records, "clean")
