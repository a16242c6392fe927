"""The limits on connections and on the memory that requests take."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from select import select

from harness import clients
from harness.batches import Sender, encode_batch
from harness.clients import consume, create_topic, numbered, values_of
from harness.cluster import Layout
from harness.klamm import ClusterFactory
from harness.protocol import Error, api_versions, connect_to_leader, fetch, produce
from harness.wait import PATIENCE, wait_for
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
    assert [node.metric("klamm_request_memory_bytes") for node in cluster.brokers] == [0, 0]


def stall(stack: ExitStack, address: str, size: int) -> Connection:
    """A connection that has sent only the start of a request."""
    connection = stack.enter_context(Connection(address))
    connection.call(api_versions())
    connection.socket.sendall(pack("i", size) + bytes(1000))
    return connection


def test_clients_that_stall_inside_requests_do_not_stop_other_writes(start_cluster: ClusterFactory) -> None:
    budget = 1 << 20
    cluster = start_cluster(Layout(brokers=1, overrides={"queued.max.request.bytes": budget}))
    topic, in_use = create_topic(cluster.bootstrap), partial(cluster[1].metric, "klamm_request_memory_bytes")
    with ExitStack() as stack:
        producer = stack.enter_context(connect_to_leader(cluster.bootstrap, topic))
        stalled = [stall(stack, cluster.bootstrap, 100_000_000)]
        wait_for("the huge request to be admitted", lambda: in_use() == budget / 2)
        assert producer.call(produce(topic, encode_batch([b"x" * 10_000]))).error == Error.NONE
        assert in_use() == budget / 2, "the write waited for the other's end"

        stalled += [stall(stack, cluster.bootstrap, budget // 8 - 4) for _ in range(4)]
        wait_for("the whole budget to be taken", lambda: in_use() == budget)
        assert producer.call(produce(topic, encode_batch([b"x" * 10_000]))).error == Error.NONE
        closed, _, _ = select([each.socket for each in stalled], [], [], PATIENCE)
        assert closed


def test_writes_keep_their_order_when_some_are_compressed_on_other_threads(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1))
    topic = create_topic(cluster.bootstrap, config={"compression.type": "gzip"})
    values = numbered(60, size=200)
    with connect_to_leader(cluster.bootstrap, topic) as connection:
        batches = [encode_batch([value], codec="gzip" if at % 3 else "none") for at, value in enumerate(values)]
        answers = [connection.send(produce(topic, batch)) for batch in batches]
        assert [answer().base_offset for answer in answers] == list(range(len(values)))
        [fetched] = connection.call(fetch(topic, {0: 0}))
    assert {batch.codec for batch in fetched.batches} == {"gzip"}
    assert values_of(consume(cluster.bootstrap, topic)) == values


def test_writes_that_are_compressed_anew_do_not_wait_for_the_replicas_of_earlier_ones(
    start_cluster: ClusterFactory,
) -> None:
    cluster = start_cluster(Layout(brokers=2, overrides={"replica.lag.time.max.ms": 600_000}))
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2]], config={"compression.type": "gzip"})
    with connect_to_leader(cluster[1].address, topic) as connection:
        cluster[2].pause()
        answers = [connection.send(produce(topic, encode_batch([b"x"]), timeout_ms=600_000)) for _ in range(3)]
        wait_for("all to be appended", lambda: cluster[1].metric("kafka_log_log_logendoffset", topic=topic) == 3)
        cluster[2].resume()
        assert [answer().base_offset for answer in answers] == [0, 1, 2]


def test_a_node_takes_no_huge_pages(start_cluster: ClusterFactory) -> None:
    node = start_cluster(Layout(brokers=1))[1]
    assert "THP_enabled:\t0" in Path(f"/proc/{node.pid}/status").read_text().splitlines()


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


def test_a_fetch_of_more_partitions_than_descriptors_is_served_in_parts(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(Layout(brokers=1))
    cluster[1].launcher = ["prlimit", "--nofile=400"]
    cluster.start()
    offsets, batch = dict.fromkeys(range(450), 0), encode_batch([b"x"])
    topic = create_topic(cluster.bootstrap, partition_count=len(offsets))
    with connect_to_leader(cluster.bootstrap, topic, len(offsets)) as connection:
        assert {connection.call(produce(topic, batch, partition=index)).error for index in offsets} == {Error.NONE}
        while not all(offsets.values()):
            answers = connection.call(fetch(topic, offsets))
            assert {answer.error for answer in answers} == {Error.NONE}
            served = [answer.partition for answer in answers if answer.records]
            assert served
            offsets |= dict.fromkeys(served, 1)


def test_batches_do_not_overtake_a_first_one_that_was_refused(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1))
    first, second = (encode_batch([b"x"], sender=Sender(7, 0, sequence)) for sequence in (0, 1))
    with Connection(cluster.bootstrap) as early:
        assert early.call(produce("late", first)).error == Error.UNKNOWN_TOPIC_OR_PARTITION
    with connect_to_leader(cluster.bootstrap, create_topic(cluster.bootstrap, name="late")) as writer:
        assert writer.call(produce("late", second)).error == Error.OUT_OF_ORDER_SEQUENCE_NUMBER
        assert [writer.call(produce("late", batch)).base_offset for batch in (first, second)] == [0, 1]
