"""Clients that ask too much of a broker with 128 MiB. After each of them it is alive, and serves a bystander."""

import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from select import POLLRDHUP, poll

import pytest

from bench.growth.cgroup import MemoryGroup
from bench.growth.connections import allow_open_files
from harness.batches import Sender, encode_batch
from harness.clients import create_topic
from harness.cluster import Layout
from harness.klamm import Klamm, KlammNode
from harness.protocol import Error, api_versions, connect_to_leader, fetch, produce
from harness.schemas import ask, encode
from harness.wait import PATIENCE, wait_for
from harness.wire import Connection, pack

MIB = 1 << 20
MOST_CONNECTIONS = 1024
POLICY_VIOLATION, THROTTLING_QUOTA_EXCEEDED = 44, 89
OVERRIDES = {
    "broker.session.timeout.ms": 60_000,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.num.partitions": 1,
    "klamm.max.groups": 2,
    "klamm.max.transactional.ids": 2,
    "klamm.max.producers.per.partition": 2,
}


@dataclass(frozen=True)
class Small:
    node: KlammNode
    group: MemoryGroup
    topic: str


@pytest.fixture(scope="module")
def small(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Small]:
    allow_open_files(4 * MOST_CONNECTIONS)
    cluster = Klamm(tmp_path_factory.mktemp("small"), Layout(brokers=1, overrides=OVERRIDES))
    with MemoryGroup("klamm-bad-clients", 128 * MIB) as group:
        cluster[1].launcher = group.launcher
        with cluster:
            yield Small(cluster[1], group, create_topic(cluster.bootstrap))


@pytest.fixture
def crowd(small: Small) -> Iterator[ExitStack]:
    """Holds a test's connections until the bystander has been served beside them."""
    with connect_to_leader(small.node.address, small.topic) as bystander, ExitStack() as stack:
        yield stack
        assert not small.group.kills(), small.node.log_tail()
        written = bystander.call(produce(small.topic, encode_batch([b"x"])))
        assert bystander.call(fetch(small.topic, {0: written.base_offset}))[0].base_offsets == [written.base_offset]
    connections = "kafka_server_socket_server_metrics_connection_count"
    wait_for("the connections to end", lambda: not small.node.metric(connections))


def some_are_closed(connections: list[Connection]) -> bool:
    """Reads nothing of what they were sent."""
    watched = poll()
    for connection in connections:
        watched.register(connection.socket, POLLRDHUP)
    return bool(watched.poll(PATIENCE * 1000))


def test_a_request_that_the_container_has_no_room_for_is_refused_by_its_size(small: Small, crowd: ExitStack) -> None:
    connection = crowd.enter_context(Connection(small.node.address))
    connection.socket.sendall(pack("i", 16 * MIB + 1))
    assert connection.is_closed_without_a_response()
    wait_for("the reason", lambda: f"over the limit of {16 * MIB}" in small.node.log())


def test_a_request_has_only_so_many_elements_however_small_they_are(small: Small, crowd: ExitStack) -> None:
    def offsets_of(count: int) -> bytes:
        return encode("OffsetFetch", 1, {"GroupId": "g", "Topics": [{"Name": "t", "PartitionIndexes": [0] * count}]})

    connection = crowd.enter_context(Connection(small.node.address))
    connection.socket.sendall(offsets_of(60_000))
    assert len(connection.receive_frame()) > 60_000
    connection.socket.sendall(offsets_of(70_000))
    assert connection.is_closed_without_a_response()


def test_a_batch_expands_only_so_far(small: Small, crowd: ExitStack) -> None:
    connection = crowd.enter_context(Connection(small.node.address))
    fitting, bomb = (encode_batch([bytes(size * MIB)], codec="gzip") for size in (2, 17))
    answers = [connection.send(produce(small.topic, batch)) for batch in (bomb, fitting, bomb)]
    assert [answer().error for answer in answers] == [Error.MESSAGE_TOO_LARGE, Error.NONE, Error.MESSAGE_TOO_LARGE]


def test_readers_that_never_read_cannot_fill_the_memory_with_their_answers(small: Small, crowd: ExitStack) -> None:
    # Batches this small are copied into the answer, which thus takes 3 MB.
    offsets, batch = dict.fromkeys(range(200), 0), encode_batch([bytes(15_000)])
    topic = create_topic(small.node.address, partition_count=len(offsets))
    with connect_to_leader(small.node.address, topic, len(offsets)) as connection:
        assert {connection.call(produce(topic, batch, partition=index)).error for index in offsets} == {Error.NONE}
        readers = [crowd.enter_context(Connection(small.node.address)) for _ in range(60)]
        for reader in readers:
            reader.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            reader.socket.sendall(fetch(topic, offsets).frame() * 4)
        # Eleven answers fit. Until about that many are left, the others could crowd out the one that follows.
        wait_for("most to be closed", lambda: small.node.log().count("had stood still the longest") >= 48)
        assert all(answer.records for answer in connection.call(fetch(topic, offsets)))


def test_fetches_that_wait_for_good_cannot_fill_the_memory(small: Small, crowd: ExitStack) -> None:
    topic = create_topic(small.node.address)
    connect_to_leader(small.node.address, topic).socket.close()
    partitions = [{"Partition": 0, "PartitionMaxBytes": 1}] * 30_000
    wanted = {"MaxWaitMs": 10**9, "MinBytes": 1, "Topics": [{"Topic": topic, "Partitions": partitions}]}
    request = encode("Fetch", 4, wanted)
    waiting = [crowd.enter_context(Connection(small.node.address)) for _ in range(20)]
    for connection in waiting:
        connection.socket.sendall(request)
    assert some_are_closed(waiting)


def test_a_storm_of_half_sent_requests_ends_at_the_limit_on_connections(small: Small, crowd: ExitStack) -> None:
    for _ in range(MOST_CONNECTIONS):
        with suppress(ConnectionError):
            crowd.enter_context(Connection(small.node.address)).socket.sendall(api_versions().frame()[:-1])
    with suppress(ConnectionError), Connection(small.node.address) as last:
        last.socket.sendall(api_versions().frame())
        assert last.is_closed_without_a_response()
    wait_for("a refusal to be counted", lambda: small.node.metric("klamm_connections_refused_total"))


@pytest.mark.usefixtures("crowd")
def test_only_so_many_groups_transactional_ids_and_producers_are_taken_in(small: Small) -> None:
    address, topic = small.node.address, create_topic(small.node.address)

    def commit(group: str) -> int:
        topics = [{"Name": topic, "Partitions": [{"PartitionIndex": 0, "CommittedOffset": 0}]}]
        answer = ask(address, "OffsetCommit", 8, GroupId=group, Topics=topics)
        return int(answer["Topics"][0]["Partitions"][0]["ErrorCode"])

    def begin(name: str) -> int:
        return int(ask(address, "InitProducerId", 4, TransactionalId=name, TransactionTimeoutMs=1000)["ErrorCode"])

    def third_is_refused(key_type: int, attempt: Callable[[str], int]) -> None:
        ask(address, "FindCoordinator", 3, Key="a", KeyType=key_type)
        wait_for("the coordinator", lambda: attempt("a") == Error.NONE)
        assert [attempt(name) for name in "bca"] == [Error.NONE, POLICY_VIOLATION, Error.NONE]

    third_is_refused(0, commit)
    third_is_refused(1, begin)
    with connect_to_leader(address, topic) as connection:
        senders = [Sender(1, 0, 0), Sender(2, 0, 0), Sender(3, 0, 0), Sender(1, 0, 1)]
        errors = [connection.call(produce(topic, encode_batch([b"x"], sender=sender))).error for sender in senders]
    assert errors == [Error.NONE, Error.NONE, THROTTLING_QUOTA_EXCEEDED, Error.NONE]


@pytest.mark.usefixtures("crowd")
def test_one_request_describes_the_settings_of_only_so_many_groups(small: Small) -> None:
    resources = [{"ResourceType": 32, "ResourceName": str(it), "ConfigurationKeys": ["none"]} for it in range(10_001)]
    results = ask(small.node.address, "DescribeConfigs", 1, Resources=resources)["Results"]
    assert [result["ErrorCode"] for result in results[-2:]] == [Error.NONE, Error.INVALID_REQUEST]
