"""Clients that ask too much of a broker with 128 MiB. After each of them it is alive, and serves a bystander."""

import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from select import POLLRDHUP, poll

import pytest

from bench.growth.connections import allow_open_files
from harness.batches import Sender, encode_batch
from harness.clients import create_topic
from harness.protocol import Error, api_versions, connect_to_leader, produce
from harness.schemas import ask, encode
from harness.small import MIB, THROTTLING_QUOTA_EXCEEDED, Small, small_cluster, small_node
from harness.wait import PATIENCE, wait_for
from harness.wire import Connection, pack

MOST_CONNECTIONS = 1024
OVERRIDES = {
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.num.partitions": 1,
    "klamm.max.producers.per.partition": 2,
}


@pytest.fixture(scope="module")
def small(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Small]:
    allow_open_files(4 * MOST_CONNECTIONS)
    with small_node(tmp_path_factory.mktemp("bad-clients"), OVERRIDES) as started:
        yield started


@pytest.fixture
def crowd(small: Small) -> Iterator[ExitStack]:
    with small.beside_a_bystander() as stack:
        yield stack


def some_are_closed(connections: list[Connection]) -> bool:
    """Reads nothing of what they were sent."""
    watched = poll()
    for connection in connections:
        watched.register(connection.socket, POLLRDHUP)
    return bool(watched.poll(PATIENCE * 1000))


def empty_writes(topic: str) -> bytes:
    data = [{"Name": topic, "PartitionData": [{"Index": 0, "Records": None}] * 30_000}]
    return encode("Produce", 9, {"Acks": 1, "TopicData": data})


def is_answered(connection: Connection) -> bool:
    with suppress(ConnectionResetError):
        return bool(connection.receive_frame())
    return False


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
    fitting, bomb = (encode_batch([bytes(size * MIB)], codec="gzip") for size in (2, 9))
    answers = [connection.send(produce(small.topic, batch)) for batch in (bomb, fitting, bomb)]
    assert [answer().error for answer in answers] == [Error.MESSAGE_TOO_LARGE, Error.NONE, Error.MESSAGE_TOO_LARGE]


def test_readers_that_never_read_cannot_fill_the_memory_with_their_answers(small: Small, crowd: ExitStack) -> None:
    resources = [{"ResourceType": 32, "ResourceName": str(it), "ConfigurationKeys": None} for it in range(10_000)]
    request = encode("DescribeConfigs", 3, {"Resources": resources, "IncludeDocumentation": True})
    reading = crowd.enter_context(Connection(small.node.address))
    readers = [crowd.enter_context(Connection(small.node.address)) for _ in range(16)]
    before = small.node.log().count("had stood still the longest")
    for reader in readers:
        reader.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        reader.socket.sendall(request)
    # Six answers fit. Until about that many are left, the others could crowd out the one that follows.
    wait_for("most to be closed", lambda: small.node.log().count("had stood still the longest") >= before + 10)
    reading.socket.sendall(request)
    assert len(reading.receive_frame()) > 2 * MIB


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


@pytest.mark.parametrize("api", ["Metadata", "Produce"])
def test_requests_of_many_elements_that_arrive_together_take_turns(small: Small, crowd: ExitStack, api: str) -> None:
    topics = {"Topics": [{"Name": f"{it:x}"} for it in range(20_000)], "AllowAutoTopicCreation": False}
    request = empty_writes(small.topic) if api == "Produce" else encode(api, 9, topics)
    clients = [crowd.enter_context(Connection(small.node.address)) for _ in range(300)]
    assert all(client.call(api_versions()) for client in clients)
    small.node.pause()
    try:
        for client in clients:
            client.socket.sendall(request)
    finally:
        small.node.resume()
    assert any(map(is_answered, clients))


def test_writes_of_many_elements_do_not_pile_up_behind_one_that_waits(tmp_path: Path) -> None:
    with small_cluster(tmp_path, {"broker.session.timeout.ms": 60_000}) as (cluster, limits):
        topic = create_topic(cluster.bootstrap, assignment=[[1, 2]])
        with connect_to_leader(cluster[1].address, topic) as producer, ThreadPoolExecutor() as pool:
            cluster[2].pause()
            waiting = producer.send(produce(topic, encode_batch([b"x"]), timeout_ms=1000))
            sending = pool.submit(producer.socket.sendall, empty_writes(topic) * 60)
            assert waiting().error == Error.REQUEST_TIMED_OUT
            assert all(producer.receive_frame() for _ in range(60))
            sending.result()
        assert not limits[0].kills()


def test_many_producers_of_large_batches_wait_and_none_is_closed(small: Small, crowd: ExitStack) -> None:
    request = produce(
        create_topic(small.node.address, config={"retention.bytes": MIB}), encode_batch([bytes(1_000_000)])
    )

    def write(producer: Connection) -> set[int]:
        return {answer().error for answer in [producer.send(request) for _ in range(5)]}

    producers = [crowd.enter_context(Connection(small.node.address)) for _ in range(60)]
    wait_for("the leader", lambda: not producers[0].call(request).error)
    with ThreadPoolExecutor(len(producers)) as pool:
        assert list(pool.map(write, producers)) == [{Error.NONE}] * len(producers)


def test_a_storm_of_half_sent_requests_ends_at_the_limit_on_connections(small: Small, crowd: ExitStack) -> None:
    for _ in range(MOST_CONNECTIONS):
        with suppress(ConnectionError):
            crowd.enter_context(Connection(small.node.address)).socket.sendall(api_versions().frame()[:-1])
    with suppress(ConnectionError), Connection(small.node.address) as last:
        last.socket.sendall(api_versions().frame())
        assert last.is_closed_without_a_response()
    wait_for("a refusal to be counted", lambda: small.node.metric("klamm_connections_refused_total"))


@pytest.mark.usefixtures("crowd")
def test_only_so_many_producers_are_taken_in(small: Small) -> None:
    address, topic = small.node.address, create_topic(small.node.address)
    with connect_to_leader(address, topic) as connection:
        senders = [Sender(1, 0, 0), Sender(2, 0, 0), Sender(3, 0, 0), Sender(1, 0, 1)]
        errors = [connection.call(produce(topic, encode_batch([b"x"], sender=sender))).error for sender in senders]
    assert errors == [Error.NONE, Error.NONE, THROTTLING_QUOTA_EXCEEDED, Error.NONE]


@pytest.mark.usefixtures("crowd")
def test_one_request_describes_the_settings_of_only_so_many_groups(small: Small) -> None:
    resources = [{"ResourceType": 32, "ResourceName": str(it), "ConfigurationKeys": ["none"]} for it in range(10_001)]
    results = ask(small.node.address, "DescribeConfigs", 1, Resources=resources)["Results"]
    assert [result["ErrorCode"] for result in results[-2:]] == [Error.NONE, Error.INVALID_REQUEST]
