"""The requests of the data path, for one topic at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from harness.batches import Batch, Sender, split_batches
from harness.clients import Settings
from harness.wait import wait_for
from harness.wire import API_VERSIONS, Connection, Reader, Request, Writer, pack

PRODUCE, FETCH, LIST_OFFSETS, METADATA, INIT_PRODUCER_ID = 0, 1, 2, 3, 22
LATEST, EARLIEST, MAX_TIMESTAMP = -1, -2, -3


class Error(IntEnum):
    NONE = 0
    OFFSET_OUT_OF_RANGE = 1
    CORRUPT_MESSAGE = 2
    UNKNOWN_TOPIC_OR_PARTITION = 3
    NOT_LEADER_OR_FOLLOWER = 6
    REQUEST_TIMED_OUT = 7
    MESSAGE_TOO_LARGE = 10
    NOT_ENOUGH_REPLICAS = 19
    INVALID_REQUIRED_ACKS = 21
    INVALID_TIMESTAMP = 32
    UNSUPPORTED_VERSION = 35
    INVALID_REQUEST = 42
    OUT_OF_ORDER_SEQUENCE_NUMBER = 45
    INVALID_PRODUCER_EPOCH = 47
    FETCH_SESSION_ID_NOT_FOUND = 70
    UNKNOWN_LEADER_EPOCH = 75
    UNSUPPORTED_COMPRESSION_TYPE = 76
    INVALID_RECORD = 87
    UNKNOWN_TOPIC_ID = 100


# A name, or an id for the versions that take one.
Topic = str | bytes


def _topic(write: Writer, topic: Topic) -> bytes:
    return topic if isinstance(topic, bytes) else write.string(topic)


def _skip_topic(read: Reader, topic: Topic) -> None:
    assert (read.take(16) if isinstance(topic, bytes) else read.string()) == topic


def api_versions(version: int = 3, software: str = "klamm-e2e") -> Request[tuple[int, dict[int, range]]]:
    write = Writer(version >= 3)

    def response(read: Reader) -> tuple[int, dict[int, range]]:
        (error,) = read.unpack("h")
        apis = {key: range(low, high + 1) for key, low, high in read.structs(lambda: read.unpack("hhh"))}
        read.take(4 * (version >= 1))
        return error, apis

    body = write.string(software) + write.string("1.0") if version >= 3 else b""
    return Request(API_VERSIONS, version, write.flexible, body, response)


def topic_id(name: str) -> Request[bytes]:
    write = Writer(True)

    def response(read: Reader) -> bytes:
        def topic() -> bytes:
            _, _, found = read.take(2), read.string(), read.take(17)[:16]
            read.structs(lambda: (read.unpack("hiii"), read.integers(), read.integers(), read.integers()))
            read.take(4)
            return found

        read.take(4)
        read.structs(lambda: (read.take(4), read.string(), read.take(4), read.string()))
        _ = read.string(), read.take(4)
        return read.structs(topic)[0]

    return Request(METADATA, 12, True, write.structs([bytes(16) + write.string(name)]) + pack("??", 0, 0), response)


def new_sender(connection: Connection) -> Sender:
    """Asks until a producer id is given, since a broker may first have to get a block of them."""

    def response(read: Reader) -> Sender | None:
        _, error, producer_id, epoch = read.unpack("ihqh")
        return None if error else Sender(producer_id, epoch, 0)

    request = Request(INIT_PRODUCER_ID, 0, False, Writer(False).string(None) + pack("i", 60_000), response)
    return wait_for("a producer id", lambda: connection.call(request))


@dataclass(frozen=True)
class Produced:
    error: int
    base_offset: int
    append_time: int = -1


def produce(
    topic: Topic,
    records: bytes | None,
    *,
    partition: int = 0,
    acks: int = -1,
    timeout_ms: int = 60_000,
    version: int = 9,
) -> Request[Produced]:
    write = Writer(version >= 9)

    def response(read: Reader) -> Produced:
        def one_partition() -> Produced:
            _, error, base_offset, append_time = read.unpack("ihqq")
            read.take(8 * (version >= 5))
            if version >= 8:
                read.structs(lambda: (read.take(4), read.string()))
                read.string()
            return Produced(error, base_offset, append_time)

        def one_topic() -> list[Produced]:
            _skip_topic(read, topic)
            return read.structs(one_partition)

        [[produced]] = read.structs(one_topic)
        read.take(4)
        return produced

    topics = write.structs([_topic(write, topic) + write.structs([pack("i", partition) + write.blob(records)])])
    body = write.string(None) * (version >= 3) + pack("hi", acks, timeout_ms) + topics
    return Request(PRODUCE, version, write.flexible, body, response)


@dataclass(frozen=True)
class Fetched:
    partition: int
    error: int
    high_watermark: int
    records: bytes | None

    @property
    def batches(self) -> list[Batch]:
        return split_batches(self.records or b"")

    @property
    def base_offsets(self) -> list[int]:
        return [batch.base_offset for batch in self.batches]


def fetch(
    topic: Topic,
    offsets: Mapping[int, int],
    *,
    max_wait_ms: int = 0,
    min_bytes: int = 1,
    max_bytes: int = 50 << 20,
    partition_max_bytes: int = 1 << 20,
    leader_epoch: int = -1,
    session: tuple[int, int] = (0, -1),
    version: int = 12,
) -> Request[list[Fetched]]:
    """`offsets` gives the partitions, in the order to ask for them. `session` is an id and an epoch."""
    write = Writer(version >= 12)

    def wanted(partition: int, offset: int) -> bytes:
        epoch, unknown_last_epoch, unknown_start = pack("i", leader_epoch), pack("i", -1), pack("q", -1)
        position = epoch * (version >= 9) + pack("q", offset) + unknown_last_epoch * (version >= 12)
        return pack("i", partition) + position + unknown_start * (version >= 5) + pack("i", partition_max_bytes)

    def response(read: Reader) -> list[Fetched]:
        def one_partition() -> Fetched:
            partition, error, high_watermark, _ = read.unpack("ihqq")
            read.take(8 * (version >= 5))
            read.structs(lambda: read.unpack("qq"))
            read.take(4 * (version >= 11))
            return Fetched(partition, error, high_watermark, read.blob())

        def one_topic() -> list[Fetched]:
            _skip_topic(read, topic)
            return read.structs(one_partition)

        read.take(4)
        error, _ = read.unpack("hi") if version >= 7 else (Error.NONE, 0)
        partitions = [fetched for each in read.structs(one_topic) for fetched in each]
        # An error of the whole request is shown as that of a partition -1.
        return [Fetched(-1, error, -1, b"")] if error else partitions

    body = pack("i", -1) * (version < 15) + pack("iiib", max_wait_ms, min_bytes, max_bytes, 0)
    body += pack("ii", *session) * (version >= 7)
    body += write.structs([_topic(write, topic) + write.structs([wanted(*each) for each in offsets.items()])])
    body += write.structs([]) * (version >= 7) + write.string("") * (version >= 11)
    return Request(FETCH, version, write.flexible, body, response)


@dataclass(frozen=True)
class Listed:
    error: int
    timestamp: int
    offset: int


def list_offset(topic: str, timestamp: int, *, partition: int = 0) -> Request[Listed]:
    write = Writer(True)

    def response(read: Reader) -> Listed:
        read.take(4)
        [(_, [(_, error, found, offset, _)])] = read.structs(
            lambda: (read.string(), read.structs(lambda: read.unpack("ihqqi")))
        )
        return Listed(error, found, offset)

    topics = write.structs([write.string(topic) + write.structs([pack("iiq", partition, -1, timestamp)])])
    return Request(LIST_OFFSETS, 7, True, pack("ib", -1, 0) + topics, response)


def connect_to_leader(address: str, topic: str, partition_count: int = 1) -> Connection:
    """Connects once the broker leads the partitions, which may be a moment after its metadata says so."""
    connection = Connection(address)
    probes = [list_offset(topic, LATEST, partition=index) for index in range(partition_count)]
    wait_for(f"{address} to lead {topic}", lambda: not any(connection.call(probe).error for probe in probes))
    return connection


class OpenTopic(Protocol):
    """The type of the `open_topic` fixture."""

    def __call__(self, config: Settings | None = None, partition_count: int = 1) -> tuple[str, Connection]: ...
