"""Retention, recovery, and how records leave the disk."""

import re
from pathlib import Path

import pytest
from confluent_kafka import KafkaError, Message, Producer

from harness import clients
from harness.batches import Sender, encode_batch, now_ms
from harness.clients import consume, create_topic, numbered, settings, values_of
from harness.cluster import Cluster, Layout
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.protocol import EARLIEST, Error, OpenTopic, connect_to_leader, fetch, list_offset, new_sender, produce
from harness.wait import PATIENCE, wait_for

HOUR = 3_600_000

# Each of these batches fills a segment.
ONE_BATCH_SEGMENTS = {"internal.segment.bytes": 1500}
KILOBYTE = [b"x" * 1000]


def test_segments_past_retention_ms_are_deleted(single: Cluster[Node], open_topic: OpenTopic) -> None:
    topic, connection = open_topic({**ONE_BATCH_SEGMENTS, "retention.ms": HOUR})
    for age in (5 * HOUR, 4 * HOUR, 2 * HOUR, HOUR // 2, 0):
        connection.call(produce(topic, encode_batch(KILOBYTE, timestamps=[now_ms() - age])))
    wait_for("the start to move", lambda: connection.call(list_offset(topic, EARLIEST)).offset == 3)
    wait_for("the old files to go", lambda: [int(path.stem) for path in single[1].segments(topic)] == [3, 4])
    assert connection.call(fetch(topic, {0: 2}))[0].error == Error.OFFSET_OUT_OF_RANGE
    assert [message.offset() for message in consume(single.bootstrap, topic)] == [3, 4]


def test_a_partition_that_expires_whole_keeps_its_place(open_topic: OpenTopic) -> None:
    topic, connection = open_topic({"retention.ms": HOUR})
    connection.call(produce(topic, encode_batch([b"x"] * 3, timestamps=[now_ms() - 2 * HOUR] * 3)))
    wait_for("the records to expire", lambda: connection.call(list_offset(topic, EARLIEST)).offset == 3)
    assert connection.call(produce(topic, encode_batch([b"y"]))).base_offset == 3


def test_every_replica_keeps_just_enough_segments_for_retention_bytes(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=2, overrides={"log.retention.check.interval.ms": 100}))
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2]], config={**ONE_BATCH_SEGMENTS, "retention.bytes": 3000})
    with connect_to_leader(cluster[1].address, topic) as connection:
        for _ in range(10):
            connection.call(produce(topic, encode_batch(KILOBYTE)))

    def kept() -> list[list[int]]:
        return [[int(path.stem) for path in node.segments(topic)] for node in cluster.brokers]

    wait_for("the old files to go", lambda: kept() == [[7, 8, 9]] * 2)
    assert [message.offset() for message in consume(cluster.bootstrap, topic)] == [7, 8, 9]


def test_an_idempotent_producer_writes_each_record_once_through_kill_9(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1))
    topic = create_topic(cluster.bootstrap, config={"internal.segment.bytes": 200_000})
    producer = Producer(settings(cluster.bootstrap, {"enable.idempotence": True, "batch.num.messages": 10}))
    producer.list_topics(topic, timeout=PATIENCE)
    values = numbered(15_000, size=100)
    outcomes: list[KafkaError | int | None] = []

    def record(error: KafkaError | None, message: Message) -> None:
        outcomes.append(error or message.offset())
        if len(outcomes) % 5000 == 1:
            cluster.kill()
            cluster.start()

    for value in values:
        producer.produce(topic, value, on_delivery=record)
        producer.poll(0)
    assert producer.flush(2 * PATIENCE) == 0
    assert outcomes == list(range(len(values)))
    assert values_of(consume(cluster.bootstrap, topic)) == values


@pytest.mark.parametrize("damage", ["cut short", "garbled", "followed by zeros"])
def test_recovery_keeps_every_valid_batch_before_a_damaged_tail(start_cluster: ClusterFactory, damage: str) -> None:
    cluster = start_cluster(Layout(brokers=1))
    topic = create_topic(cluster.bootstrap, config={"internal.segment.bytes": 4000})
    with connect_to_leader(cluster.bootstrap, topic) as connection:
        sender = new_sender(connection)
        batches = [encode_batch(KILOBYTE, sender=Sender(sender.id, sender.epoch, index)) for index in range(8)]
        for batch in batches:
            connection.call(produce(topic, batch))
    cluster.kill()

    last = cluster[1].segments(topic)[-1]
    content = last.read_bytes()
    damaged = {"cut short": content[:-9], "garbled": content[:-9] + b"?" * 9, "followed by zeros": content + bytes(99)}
    last.write_bytes(damaged[damage])
    cluster.start()

    assert len(consume(cluster.bootstrap, topic)) == (8 if damage == "followed by zeros" else 7)
    with connect_to_leader(cluster.bootstrap, topic) as connection:
        assert [connection.call(produce(topic, batch)).base_offset for batch in batches[5:]] == [5, 6, 7]
    assert values_of(consume(cluster.bootstrap, topic)) == KILOBYTE * 8


def test_a_log_that_lost_its_checkpoint_is_rebuilt_from_its_segments(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1))
    topic = create_topic(cluster.bootstrap, config={"internal.segment.bytes": 20_000})
    values = numbered(1000, size=100)
    clients.produce(cluster.bootstrap, topic, values, config={"batch.num.messages": 10})
    assert cluster.stop() == [0]
    (cluster[1].segments(topic)[0].parent / "klamm.checkpoint").unlink()
    cluster.start()
    for offset in range(55, 1000, 150):
        assert values_of(consume(cluster.bootstrap, topic, offset=offset)) == values[offset:]


def test_partitions_are_spread_over_log_dirs_and_found_again(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1, log_dirs=2))
    topic = create_topic(cluster.bootstrap, partition_count=4)
    for partition in range(4):
        clients.produce(cluster.bootstrap, topic, [b"%d" % partition], partition=partition)
    assert [len(list(directory.glob(f"{topic}-*"))) for directory in cluster[1].log_dirs] == [2, 2]
    assert cluster.stop() == [0]
    cluster.start()
    for partition in range(4):
        assert values_of(consume(cluster.bootstrap, topic, partition=partition)) == [b"%d" % partition]


def test_a_plaintext_fetch_is_sent_by_sendfile(new_cluster: ClusterFactory, tmp_path: Path) -> None:
    cluster = new_cluster(Layout(brokers=1))
    trace = tmp_path / "trace"
    # With -D the broker stays our own child, and strace ends when it does.
    cluster[1].launcher = ["strace", "-D", "-f", "--seccomp-bpf", "-e", "trace=sendfile", "-o", str(trace)]
    cluster.start()
    topic = create_topic(cluster.bootstrap)
    values = numbered(4000, size=1000)
    clients.produce(cluster.bootstrap, topic, values)
    assert values_of(consume(cluster.bootstrap, topic)) == values

    def sent() -> int:
        return sum(int(count) for count in re.findall(r"sendfile.* = (\d+)$", trace.read_text(), re.MULTILINE))

    wait_for("sendfile to account for the records", lambda: sent() >= 0.9 * 4000 * 1000)
