"""Clients that fill a broker of 128 MiB with all that it will hold. It refuses the rest, and serves a bystander."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness.batches import Sender, encode_batch
from harness.clients import create_topic
from harness.ports import HOST
from harness.protocol import Error, connect_to_leader, fetch, list_offset, produce
from harness.schemas import ask
from harness.small import MIB, POLICY_VIOLATION, THROTTLING_QUOTA_EXCEEDED, Small, small_node
from harness.wait import wait_for
from harness.wire import Connection
from local.greed import take_all_metadata, write_to_each

MOST_PARTITIONS, MOST_PRODUCERS = 2048, 32_768
WIDE = range(MOST_PARTITIONS - 2)
CLOSING = "had stood still the longest"


@dataclass(frozen=True)
class Full:
    small: Small
    compacted: str
    # Has all the partitions that are left, each with a batch that is small enough to be copied into an answer.
    wide: str

    @property
    def address(self) -> str:
        return self.small.node.address


def has_begun(connection: Connection) -> bool:
    return bool(connection.socket.recv(1, socket.MSG_PEEK))


def unsent_bytes(port: int) -> list[int]:
    """What the kernel holds for each of a port's clients."""
    rows = [row.split() for table in Path("/proc/net").glob("tcp*") for row in table.read_text().splitlines()]
    return [int(row[4].split(":")[0], 16) for row in rows if row[1].endswith(f":{port:04X}")]


def more_than_a_socket_holds(connection: Connection, topic: str) -> None:
    batch = encode_batch([bytes(100_000)])
    assert {connection.call(produce(topic, batch)).error for _ in range(80)} == {Error.NONE}


@pytest.fixture(scope="module")
def filled(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Full]:
    overrides = {"log.cleaner.backoff.ms": 100, "auto.create.topics.enable": "true"}
    with small_node(tmp_path_factory.mktemp("memory"), overrides) as small:
        address = small.node.address
        eager = {"cleanup.policy": "compact", "internal.segment.bytes": 1000, "min.cleanable.dirty.ratio": 0}
        compacted, wide = create_topic(address, config=eager), create_topic(address, partition_count=len(WIDE))
        connect_to_leader(address, wide, len(WIDE)).socket.close()
        assert write_to_each(address, wide, WIDE, encode_batch([bytes(10_000)])) == {Error.NONE}
        yield Full(small, compacted, wide)


@pytest.fixture
def crowd(filled: Full) -> Iterator[ExitStack]:
    with filled.small.beside_a_bystander() as stack:
        yield stack


@pytest.mark.usefixtures("crowd")
def test_no_request_adds_a_partition_that_there_is_no_memory_for(filled: Full) -> None:
    for count in (1, 10_000):
        topic = {"Name": "more", "NumPartitions": count, "ReplicationFactor": 1}
        [created] = ask(filled.address, "CreateTopics", 7, Topics=[topic], timeoutMs=60_000)["Topics"]
        assert created["ErrorCode"] == POLICY_VIOLATION
        assert f"has room for {MOST_PARTITIONS}" in created["ErrorMessage"]
    growth = {"Name": filled.compacted, "Count": 2, "Assignments": None}
    [grown] = ask(filled.address, "CreatePartitions", 3, Topics=[growth], TimeoutMs=60_000)["Results"]
    assert grown["ErrorCode"] == POLICY_VIOLATION
    [found] = ask(filled.address, "Metadata", 9, Topics=[{"Name": "more"}], AllowAutoTopicCreation=True)["Topics"]
    assert found["ErrorCode"] == Error.UNKNOWN_TOPIC_OR_PARTITION
    wait_for("the reason", lambda: "cannot create topic more for a client: Broker 1 would" in filled.small.node.log())


@pytest.mark.usefixtures("crowd")
@pytest.mark.parametrize("key_type", [0, 1])
def test_the_internal_topics_are_still_created(filled: Full, key_type: int) -> None:
    wait_for(
        "a coordinator", lambda: not ask(filled.address, "FindCoordinator", 3, Key="a", KeyType=key_type)["ErrorCode"]
    )


@pytest.mark.usefixtures("crowd")
def test_producers_are_limited_for_all_partitions_together(filled: Full) -> None:
    def write(topic: str, partitions: range, sender: Sender) -> set[int]:
        return write_to_each(filled.address, topic, partitions, encode_batch([b"x"], sender=sender))

    fitting = MOST_PRODUCERS // len(WIDE)
    assert [write(filled.wide, WIDE, Sender(it, 0, 0)) for it in range(fitting)] == [{Error.NONE}] * fitting
    assert write(filled.wide, WIDE, Sender(fitting, 0, 0)) == {Error.NONE, THROTTLING_QUOTA_EXCEEDED}
    assert write(filled.wide, WIDE, Sender(0, 0, 1)) == {Error.NONE}
    assert write(filled.small.topic, range(1), Sender(1000, 0, 0)) == {Error.NONE}


@pytest.mark.usefixtures("crowd")
def test_settings_quotas_and_users_are_limited_by_their_bytes(filled: Full) -> None:
    assert take_all_metadata(filled.address) == [POLICY_VIOLATION] * 3


def test_searches_and_compaction_take_turns_at_batches_that_expand_far(filled: Full, crowd: ExitStack) -> None:
    batch = encode_batch([bytes(7 * MIB)], keys=[b"key"], codec="zstd")
    writer = crowd.enter_context(Connection(filled.address))
    assert {writer.call(produce(filled.compacted, batch)).error for _ in range(3)} == {Error.NONE}
    searchers = [crowd.enter_context(Connection(filled.address)) for _ in range(32)]
    answers = [searcher.send(list_offset(filled.compacted, 1)) for searcher in searchers]
    assert all(answer().offset >= 0 for answer in answers)
    wait_for("the first record to go", lambda: writer.call(list_offset(filled.compacted, 1)).offset > 0)


@pytest.mark.parametrize("version", [4, 12])
def test_consumers_of_every_partition_do_not_crowd_each_other_out(filled: Full, crowd: ExitStack, version: int) -> None:
    request = fetch(filled.wide, dict.fromkeys(WIDE, 0), version=version).frame()
    consumers = [crowd.enter_context(Connection(filled.address)) for _ in range(6)]
    for consumer in consumers:
        consumer.socket.sendall(request)
    assert all(map(has_begun, consumers))
    assert all(len(consumer.receive_frame()) > 5 * MIB for consumer in consumers)


def test_the_broker_starts_again_with_all_that_it_took_in(filled: Full) -> None:
    filled.small.node.kill()
    filled.small.node.start()
    with filled.small.beside_a_bystander(), connect_to_leader(filled.address, filled.wide, len(WIDE)) as connection:
        assert connection.call(fetch(filled.wide, {WIDE[-1]: 0}))[0].records


def test_slow_consumers_over_tls_do_not_crowd_each_other_out(tmp_path: Path) -> None:
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with small_node(tmp_path, {}, tls=True) as small, small.beside_a_bystander() as crowd:
        more_than_a_socket_holds(crowd.enter_context(connect_to_leader(small.node.address, small.topic)), small.topic)
        consumers = [crowd.enter_context(Connection(f"{HOST}:{small.node.tls_port}")) for _ in range(100)]
        for consumer in consumers:
            consumer.socket = context.wrap_socket(consumer.socket)
            consumer.socket.sendall(fetch(small.topic, {0: 0}, partition_max_bytes=8 * MIB).frame())
        sizes = [int.from_bytes(consumer.socket.recv(4)) for consumer in consumers]
        assert max(unsent_bytes(small.node.tls_port)) < MIB / 4
        for place in (0, -1):
            with consumers[place].socket.makefile("rb") as answer:
                assert len(answer.read(sizes[place])) == sizes[place] > 7 * MIB
        assert CLOSING not in small.node.log()


def test_readers_that_have_stalled_give_up_their_segments_to_one_that_reads(tmp_path: Path) -> None:
    # That leaves 200 descriptors for segments, and 50 for one fetch.
    with small_node(tmp_path, {}, ["prlimit", "--nofile=400"]) as small, small.beside_a_bystander() as crowd:
        address, count = small.node.address, 250
        topic = create_topic(address, partition_count=count)
        consumer = crowd.enter_context(connect_to_leader(address, topic, count))
        more_than_a_socket_holds(consumer, topic)
        assert write_to_each(address, topic, range(1, count), encode_batch([bytes(20_000)])) == {Error.NONE}
        stalled = [crowd.enter_context(Connection(address)) for _ in range(5)]
        for first, reader in zip(range(1, count, 49), stalled, strict=False):
            # Partition 0 fills the socket, and the segments behind it stay open.
            offsets = dict.fromkeys([0, *range(first, first + 49)], 0)
            reader.socket.sendall(fetch(topic, offsets, partition_max_bytes=8 * MIB).frame())
            assert has_begun(reader)

        wait_for("records", lambda: consumer.call(fetch(topic, {count - 1: 0}))[0].records)
        wait_for("the reason", lambda: CLOSING in small.node.log())
        with pytest.raises(ConnectionResetError):
            stalled[0].receive_frame()
