"""Quotas and connection limits. Where time matters, only the least that something can take is asserted."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack

import pytest

from harness.access import add_listeners, sasl_address, set_quota, with_password
from harness.batches import encode_batch
from harness.clients import consume, create_topic, numbered, produce, values_of, wait_for_isr
from harness.cluster import Layout
from harness.klamm import ClusterFactory, Klamm, KlammNode
from harness.protocol import api_versions, connect_to_leader, fetch
from harness.protocol import produce as write
from harness.sasl import Session
from harness.schemas import Fields
from harness.wait import wait_for
from harness.wire import Connection

USERS = ["writer", "reader", "busy", "builder", "real", "free"]
THROTTLED = 89


@pytest.fixture(scope="module")
def metered(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Klamm]:
    """An allowance can be saved up for one second."""
    overrides = {"quota.window.num": 1, "controller.quota.window.num": 1}
    cluster = Klamm(tmp_path_factory.mktemp("metered"), Layout(brokers=1, overrides=overrides))
    add_listeners(cluster, dict.fromkeys(USERS, "pw"))
    with cluster:
        yield cluster


def as_user(cluster: Klamm, user: str) -> Session:
    return Session(sasl_address(cluster[1])).as_user("PLAIN", user, "pw")


def send(session: Session, topic: str, size: int) -> int:
    data = [{"Name": topic, "PartitionData": [{"Records": encode_batch([bytes(size)])}]}]
    response = session.ask("Produce", 9, Acks=1, TimeoutMs=60_000, TopicData=data)
    assert response["Responses"][0]["PartitionResponses"][0]["ErrorCode"] == 0
    return int(response["ThrottleTimeMs"])


def new_topic(cluster: Klamm) -> str:
    topic = create_topic(cluster.bootstrap)
    with connect_to_leader(cluster.bootstrap, topic):
        return topic


def test_a_writer_over_its_quota_is_told_to_wait_and_made_to(metered: Klamm) -> None:
    topic = new_topic(metered)
    set_quota(metered.bootstrap, {"user": "writer"}, producer_byte_rate=10_000)
    with as_user(metered, "writer") as first, as_user(metered, "free") as free:
        began = time.monotonic()
        assert 0 < send(first, topic, 25_000) <= 1600
        assert send(free, topic, 25_000) == 0
        first.ask("Metadata", Topics=[])
        assert time.monotonic() - began >= 1.5
        assert send(first, topic, 900_000) > 60_000
    with as_user(metered, "writer") as second:
        assert send(second, topic, 1) > 0, "the connections of a user share its quota"
    set_quota(metered.bootstrap, {"user": "writer"}, producer_byte_rate=None)
    with as_user(metered, "writer") as freed:
        assert send(freed, topic, 900_000) == 0
    assert metered[1].metric("klamm_throttled_responses_total") >= 3


def test_a_reader_in_debt_gets_no_records_on_any_connection(metered: Klamm) -> None:
    topic = new_topic(metered)
    produce(metered.bootstrap, topic, [bytes(500_000)])
    set_quota(metered.bootstrap, {"user": "reader", "client-id": None}, consumer_byte_rate=1000)
    wanted = [{"Topic": topic, "Partitions": [{"PartitionMaxBytes": 1 << 20}]}]
    with as_user(metered, "reader") as first, as_user(metered, "reader") as second:
        served, empty = (each.ask("Fetch", 12, Topics=wanted, SessionEpoch=-1) for each in (first, second))
    assert len(served["Responses"][0]["Partitions"][0]["Records"]) > 500_000
    assert (empty["ErrorCode"], empty["Responses"]) == (0, [])
    assert 500_000 > served["ThrottleTimeMs"] >= empty["ThrottleTimeMs"] > 0


def test_real_clients_are_slowed_to_their_quota_and_lose_nothing(metered: Klamm) -> None:
    topic, values, address = new_topic(metered), numbered(300, size=1000), sasl_address(metered[1])
    set_quota(metered.bootstrap, {"user": "real"}, producer_byte_rate=100_000, consumer_byte_rate=100_000)
    login = with_password("PLAIN", "real", "pw")
    began = time.monotonic()
    produce(address, topic, values, config={**login, "batch.size": 20_000})
    written = time.monotonic()
    assert values_of(consume(address, topic, config=login)) == values
    assert min(written - began, time.monotonic() - written) >= 1.5


def test_a_client_that_takes_too_much_time_waits_a_second_at_most(metered: Klamm) -> None:
    set_quota(metered.bootstrap, {"user": "busy"}, request_percentage=0.001)
    with as_user(metered, "busy") as busy:
        assert wait_for("a throttle", lambda: busy.ask("Metadata", Topics=None)["ThrottleTimeMs"]) <= 1000


def test_creating_and_deleting_partitions_is_rationed(metered: Klamm) -> None:
    def create(version: int, *names: str, **more: object) -> Fields:
        topics = [{"Name": name, "NumPartitions": 5, "ReplicationFactor": 1} for name in names]
        with as_user(metered, "builder") as builder:
            return builder.ask("CreateTopics", version, Topics=topics, timeoutMs=60_000, **more)

    def codes(results: list[Fields]) -> list[int]:
        return [result["ErrorCode"] for result in results]

    set_quota(metered.bootstrap, {"user": "builder"}, controller_mutation_rate=0.01)
    assert codes(create(7, "tried", "again", validateOnly=True)["Topics"]) == [0, 0]
    assert THROTTLED not in [codes(create(7, "not valid")["Topics"])[0] for _ in range(2)]
    response = create(7, "first", "second")
    assert codes(response["Topics"]) == [0, THROTTLED]
    assert 400_000 < response["ThrottleTimeMs"] < 500_000
    topic_already_exists = 36
    assert codes(create(7, "first")["Topics"]) == [topic_already_exists]
    with as_user(metered, "builder") as growing, as_user(metered, "builder") as deleting:
        assert codes(
            growing.ask("CreatePartitions", Topics=[{"Name": "first", "Count": 6, "Assignments": None}])["Results"]
        ) == [THROTTLED]
        assert codes(deleting.ask("DeleteTopics", Topics=[{"Name": "first"}])["Responses"]) == [THROTTLED]
    # A client that is too old to know the error is served, and waits afterwards.
    response = create(5, "second")
    assert (codes(response["Topics"]), response["ThrottleTimeMs"] > 500_000) == ([0], True)


def attempt(address: str, stack: ExitStack, source: str = "127.0.0.1") -> str:
    """An orderly close would make franz-go give up for good."""
    host, port = address.split(":")
    try:
        client = stack.enter_context(socket.create_connection((host, int(port)), 60, (source, 0)))
        client.sendall(api_versions().frame())
        return "served" if client.recv(1000) else "closed"
    except (ConnectionResetError, BrokenPipeError):
        return "reset"


def wait_for_connections(node: KlammNode, count: int) -> None:
    wait_for(
        f"{count} connections", lambda: node.metric("kafka_server_socket_server_metrics_connection_count") == count
    )


def test_a_client_over_a_limit_is_reset_and_nodes_still_link(new_cluster: ClusterFactory) -> None:
    limits = {"max.connections.per.ip": 3, "max.connections.per.ip.overrides": "127.0.0.1:100", "max.connections": 12}
    cluster = new_cluster(Layout(brokers=2, controllers=1, overrides=limits))
    add_listeners(cluster, {"ann": "pw"})
    node = cluster[1]
    node.properties["listener.name.sasl.max.connections"] = "2"
    cluster.start()
    topic = create_topic(cluster[2].address, assignment=[[1, 2]])
    cluster[2].stop()
    wait_for_connections(node, 0)
    with ExitStack() as crowd:
        assert [attempt(sasl_address(node), crowd) for _ in range(3)] == ["served"] * 2 + ["reset"]
        assert [attempt(node.address, crowd, "127.0.0.2") for _ in range(4)] == ["served"] * 3 + ["reset"]
        assert [attempt(node.address, crowd) for _ in range(7)] == ["served"] * 7
        wait_for("the node to be full", lambda: attempt(node.address, crowd) == "reset")
        cluster[2].start()
        wait_for_isr(cluster[2].address, topic, [1, 2])
        assert node.metric("klamm_connections_refused_total") >= 3
    wait_for_connections(node, 0)
    with ExitStack() as later:
        assert attempt(node.address, later, "127.0.0.2") == "served"


def test_a_client_over_the_descriptors_that_clients_may_take_is_reset(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(Layout(brokers=1))
    cluster[1].launcher = ["prlimit", "--nofile=400"]
    cluster.start()
    with ExitStack() as crowd:
        assert {attempt(cluster.bootstrap, crowd) for _ in range(300)} == {"served", "reset"}


def test_new_connections_are_slowed_to_their_rate(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(Layout(brokers=1, overrides={"quota.window.num": 1}))
    add_listeners(cluster, {"ann": "pw"})
    cluster[1].properties["listener.name.sasl.max.connection.creation.rate"] = "10"
    cluster.start()
    set_quota(cluster.bootstrap, {"ip": "127.0.0.2"}, connection_creation_rate=10)
    for address, source in ((sasl_address(cluster[1]), "127.0.0.1"), (cluster.bootstrap, "127.0.0.2")):
        with ExitStack() as crowd:
            began = time.monotonic()
            assert {attempt(address, crowd, source) for _ in range(21)} == {"served"}
            assert time.monotonic() - began >= 1


def test_a_parked_fetch_ends_when_its_client_has_gone(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1))
    topic = new_topic(cluster)
    for requests_behind in (0, 3):
        with Connection(cluster.bootstrap) as leaving:
            leaving.call(api_versions())
            leaving.send(fetch(topic, {0: 0}, max_wait_ms=2**31 - 1))
            for _ in range(requests_behind):
                leaving.send(api_versions())
        wait_for_connections(cluster[1], 0)
    # What a client wrote before it left is still stored.
    with Connection(cluster.bootstrap) as leaving:
        leaving.send(fetch(topic, {0: 0}, max_wait_ms=500))
        leaving.send(write(topic, encode_batch([b"last words"]), acks=0))
        leaving.socket.shutdown(socket.SHUT_WR)
        leaving.receive_frame()
    assert values_of(wait_for("the write", lambda: consume(cluster.bootstrap, topic))) == [b"last words"]
