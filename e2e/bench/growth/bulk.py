"""Requests about thousands of partitions at once.

They use the last versions with fixed-size fields, which Python reads fast enough not to be what is measured.
"""

import struct
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count

from harness.batches import Sender, encode_batch
from harness.klamm import Klamm
from harness.protocol import FETCH, METADATA, PRODUCE
from harness.wait import PATIENCE
from harness.wire import Connection, Request, Writer, pack

Partition = tuple[str, int]

_WRITE = Writer(False)
_producer_ids = count(1)


class _Cursor:
    """Unlike the harness's reader, it does not copy the rest of a response for each field."""

    def __init__(self, frame: bytes) -> None:
        self._frame, self._at = frame, 4

    def numbers(self, layout: str) -> tuple[int, ...]:
        values = struct.unpack_from(layout, self._frame, self._at)
        self._at += struct.calcsize(layout)
        return values

    def count(self) -> range:
        return range(self.numbers(">i")[0])

    def skip(self, size: int) -> None:
        self._at += size

    def string(self) -> str:
        size = max(self.numbers(">h")[0], 0)
        self._at += size
        return self._frame[self._at - size : self._at].decode()


def _send(connection: Connection, key: int, version: int, body: bytes) -> Callable[[], _Cursor]:
    connection.socket.sendall(Request(key, version, False, body, lambda _: None).frame())
    return lambda: _Cursor(connection.receive_frame())


def _by_topic(partitions: Iterable[Partition], rest: bytes) -> bytes:
    indexes = defaultdict(list)
    for topic, index in partitions:
        indexes[topic].append(pack("i", index) + rest)
    return _WRITE.structs([_WRITE.string(topic) + _WRITE.structs(each) for topic, each in indexes.items()])


def leaders(address: str, topics: Sequence[str] | None = None) -> dict[Partition, int]:
    """Of all topics, unless some are named. A partition without a leader has -1."""
    wanted = pack("i", -1) if topics is None else _WRITE.structs([_WRITE.string(topic) for topic in topics])
    with Connection(address) as connection:
        read = _send(connection, METADATA, 4, wanted + pack("?", False))()
    read.skip(4)
    for _ in read.count():
        _ = read.numbers(">i"), read.string(), read.numbers(">i"), read.string()
    _ = read.string(), read.numbers(">i")
    found = {}
    for _ in read.count():
        _, topic, _ = read.numbers(">h"), read.string(), read.numbers(">b")
        for _ in read.count():
            _, index, leader, replicas = read.numbers(">hiii")
            read.skip(4 * replicas)
            read.skip(4 * len(read.count()))
            found[topic, index] = leader
    return found


def led_by(cluster: Klamm, partitions: Iterable[Partition]) -> dict[int, list[Partition]]:
    """Leaves out the partitions whose leader is not running."""
    running = [node for node in cluster.brokers if node.is_running]
    known = leaders(running[0].address)
    shares = defaultdict(list)
    for partition in partitions:
        shares[known.get(partition, -1)].append(partition)
    return {node.id: shares[node.id] for node in running if shares[node.id]}


def _accepted(read: _Cursor) -> Iterator[Partition]:
    for _ in read.count():
        topic = read.string()
        for _ in read.count():
            index, error, _, _ = read.numbers(">ihqq")
            if not error:
                yield topic, index


def write_to_each(cluster: Klamm, partitions: Iterable[Partition]) -> None:
    """Returns once every partition has acknowledged 100 bytes from a new idempotent producer, with acks=all."""
    pending = set(partitions)
    records = _WRITE.blob(encode_batch([bytes(100)], sender=Sender(next(_producer_ids), 0, 0)))
    deadline = time.monotonic() + 2 * PATIENCE
    while True:
        with ExitStack() as connections:
            replies = []
            for leader, share in led_by(cluster, sorted(pending)).items():
                body = _WRITE.string(None) + pack("hi", -1, 30_000) + _by_topic(share, records)
                replies.append(_send(connections.enter_context(Connection(cluster[leader].address)), PRODUCE, 3, body))
            for reply in replies:
                pending.difference_update(_accepted(reply()))
        if not pending:
            return
        assert time.monotonic() < deadline, f"{len(pending)} partitions take no writes, such as {min(pending)}"
        time.sleep(0.02)


class Session:
    """A consumer's fetch session over partitions with one record each, with the clients' default wait of 500 ms."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._id, self._epoch = connection, 0, 0
        # The partitions whose new offset the broker has yet to hear.
        self._moved: list[Partition] = []

    def read_from_start(self, partitions: Sequence[Partition]) -> None:
        unread, offset, self._moved = set(partitions), 0, list(partitions)
        while unread:
            self._fetch(offset)
            assert self._id, "the broker opened no fetch session"
            assert self._moved, f"{len(unread)} partitions gave no records"
            unread.difference_update(self._moved)
            offset = 1

    def poll(self) -> None:
        self._fetch(1)
        assert not self._moved, "an idle session had news"

    def _fetch(self, offset: int) -> None:
        topics, self._moved = _by_topic(self._moved, pack("qqi", offset, -1, 1 << 20)), []
        body = pack("iiiibii", -1, 500, 1, 50 << 20, 0, self._id, self._epoch) + topics + _WRITE.structs([])
        read = _send(self._connection, FETCH, 7, body)()
        _, error, self._id = read.numbers(">ihi")
        assert not error, f"the fetch failed with error {error}"
        self._epoch += 1
        for _ in read.count():
            topic = read.string()
            for _ in read.count():
                index, error, *_, aborted = read.numbers(">ihqqqi")
                assert not error, f"fetching {topic}-{index} failed with error {error}"
                read.skip(16 * max(aborted, 0))
                if size := len(read.count()):
                    read.skip(size)
                    self._moved.append((topic, index))
