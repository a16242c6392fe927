"""The limits on connections and on the memory that requests take."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from harness import clients
from harness.batches import Sender, encode_batch
from harness.clients import consume, create_topic, numbered, values_of
from harness.cluster import Layout
from harness.klamm import ClusterFactory
from harness.protocol import Error, api_versions, connect_to_leader, fetch, produce
from harness.wait import wait_for
from harness.wire import Connection, pack


def test_producers_that_exceed_the_request_memory_wait_and_replication_goes_on(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=2, overrides={"queued.max.request.bytes": 50_000}))
    topic = create_topic(cluster.bootstrap, partition_count=4, replicas=2)
    values = numbered(1000, size=1000)

    def write(partition: int) -> None:
        # Half of the producers send requests that are larger than the whole budget.
        batches = {"batch.num.messages": 200 if partition < 2 else 10}
        clients.produce(cluster.bootstrap, topic, values, partition=partition, config=batches)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert values_of(consume(cluster.bootstrap, topic, partition=3)) == values
    assert [node.metric("klamm_broker_request_memory_bytes") for node in cluster.brokers] == [0, 0]


def test_a_client_that_stalls_inside_a_huge_request_does_not_stop_other_writes(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1))
    topic = create_topic(cluster.bootstrap)
    with Connection(cluster.bootstrap) as stalled, connect_to_leader(cluster.bootstrap, topic) as other:
        stalled.call(api_versions())
        stalled.socket.sendall(pack("i", 100_000_000) + bytes(1000))
        wait_for("the request to be admitted", lambda: cluster[1].metric("klamm_broker_request_memory_bytes"))
        assert other.call(produce(topic, encode_batch([b"x" * 10_000]))).error == Error.NONE
        assert cluster[1].metric("klamm_broker_request_memory_bytes") > 1 << 20, "the write waited for the other's end"


def test_an_idle_connection_is_closed_but_not_one_that_waits_for_records(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1))
    topic = create_topic(cluster.bootstrap)
    cluster.stop()
    cluster[1].properties["connections.max.idle.ms"] = "2000"
    cluster.start()
    with connect_to_leader(cluster.bootstrap, topic) as waiting:
        response = waiting.send(fetch(topic, {0: 0}, max_wait_ms=600_000))
        with Connection(cluster.bootstrap) as silent, Connection(cluster.bootstrap) as idle:
            idle.call(api_versions())
            assert silent.is_closed_without_a_response()
            assert idle.is_closed_without_a_response()
        with Connection(cluster.bootstrap) as writer:
            writer.call(produce(topic, encode_batch([b"x"])))
        assert response()[0].base_offsets == [0]


def test_a_connection_may_open_with_a_large_write(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1))
    topic = create_topic(cluster.bootstrap, config={"max.message.bytes": 5_000_000})
    with connect_to_leader(cluster.bootstrap, topic), Connection(cluster.bootstrap) as fresh:
        assert fresh.call(produce(topic, encode_batch([bytes(2_200_000)]))).error == Error.NONE


def test_clients_cannot_take_the_descriptors_that_the_logs_need(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(Layout(brokers=1))
    cluster[1].launcher = ["prlimit", "--nofile=400"]
    cluster.start()
    topic = create_topic(cluster.bootstrap, config={"internal.segment.bytes": 200})
    with connect_to_leader(cluster.bootstrap, topic) as writer, ExitStack() as crowd:
        for _ in range(450):
            with suppress(ConnectionResetError):
                crowd.enter_context(Connection(cluster.bootstrap))
        with suppress(ConnectionResetError), Connection(cluster.bootstrap) as last:
            assert last.is_closed_without_a_response()
        assert {writer.call(produce(topic, encode_batch([bytes(100)]))).error for _ in range(50)} == {Error.NONE}
    assert len(cluster[1].segments(topic)) == 50


def test_batches_do_not_overtake_a_first_one_that_was_refused(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1))
    first, second = (encode_batch([b"x"], sender=Sender(7, 0, sequence)) for sequence in (0, 1))
    with Connection(cluster.bootstrap) as early:
        assert early.call(produce("late", first)).error == Error.UNKNOWN_TOPIC_OR_PARTITION
    with connect_to_leader(cluster.bootstrap, create_topic(cluster.bootstrap, name="late")) as writer:
        assert writer.call(produce("late", second)).error == Error.OUT_OF_ORDER_SEQUENCE_NUMBER
        assert [writer.call(produce("late", batch)).base_offset for batch in (first, second)] == [0, 1]
