"""Transactions with real clients and Kafka's own tool, on three nodes."""

import subprocess
from collections.abc import Iterator

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition

from harness import paths
from harness.clients import Settings, consume, create_topic, numbered, produce, settings, values_of, wait_for_isr
from harness.cluster import Cluster, Layout, RunCluster
from harness.consumers import committed, new_group
from harness.java import QUICK_START, java, kafka_tool
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.schemas import ask
from harness.transactions import RawProducer, coordinator, leader, list_offset, new_id
from harness.wait import PATIENCE, eventually, wait_for

SMALL = {"transaction.state.log.num.partitions": 3, "offsets.topic.num.partitions": 3, "min.insync.replicas": 2}


@pytest.fixture(scope="module")
def three(run_cluster: RunCluster) -> Iterator[Cluster[Node]]:
    with run_cluster(Layout(overrides=SMALL)) as started:
        yield started


def transactional(servers: str, name: str, extra: Settings | None = None) -> Producer:
    producer = Producer(settings(servers, {"transactional.id": name, "log_level": 0, **(extra or {})}))
    producer.init_transactions(PATIENCE)
    return producer


def send(producer: Producer, topic: str, values: list[bytes], partition: int = 0) -> None:
    for value in values:
        producer.produce(topic, value, key=value[:1], partition=partition)
    assert producer.flush(PATIENCE) == 0


def read(servers: str, topic: str, partition: int = 0, level: str = "read_committed") -> list[bytes | None]:
    return values_of(consume(servers, topic, partition=partition, config={"isolation.level": level}))


def expect(servers: str, topic: str, values: list[bytes], partition: int = 0) -> None:
    def check() -> None:
        assert read(servers, topic, partition) == values

    eventually(check)


def test_librdkafka_commits_aborts_and_is_fenced(three: Cluster[Node]) -> None:
    servers, name = three.bootstrap, new_id()
    topic = create_topic(servers, partition_count=3, replicas=3)
    producer = transactional(servers, name)
    for value, end in [(b"kept", producer.commit_transaction), (b"dropped", producer.abort_transaction)] * 2:
        producer.begin_transaction()
        for partition in range(3):
            send(producer, topic, [value], partition)
        end(PATIENCE)
    producer.begin_transaction()
    send(producer, topic, [b"fenced"])
    produce(servers, topic, [b"plain"])
    assert read(servers, topic) == [b"kept"] * 2

    transactional(servers, name)
    with pytest.raises(KafkaException) as raised:
        producer.commit_transaction(PATIENCE)
    assert raised.value.args[0].code() == KafkaError._FENCED
    assert [read(servers, topic, each) for each in range(3)] == [[b"kept", b"kept", b"plain"], *[[b"kept"] * 2] * 2]
    assert read(servers, topic, level="read_uncommitted") == [b"kept", b"dropped"] * 2 + [b"fenced", b"plain"]


def test_a_copy_loop_writes_each_record_once_though_it_aborts(three: Cluster[Node]) -> None:
    servers, group, values = three.bootstrap, new_group(), numbered(12)
    source, sink = create_topic(servers, replicas=3), create_topic(servers, replicas=3)
    produce(servers, source, values)
    producer = transactional(servers, new_id())
    for commits in (True, False, True, False, True):
        own = {"group.id": group, "auto.offset.reset": "earliest", "enable.auto.commit": False}
        consumer = Consumer(settings(servers, own))
        consumer.subscribe([source])
        taken = consumer.consume(4, PATIENCE)
        producer.begin_transaction()
        send(producer, sink, [message.value() or b"" for message in taken])
        position = [TopicPartition(source, 0, (taken[-1].offset() or 0) + 1)]
        producer.send_offsets_to_transaction(position, consumer.consumer_group_metadata(), PATIENCE)
        (producer.commit_transaction if commits else producer.abort_transaction)(PATIENCE)
        consumer.close()
    expect(servers, sink, values)
    assert committed(servers, group, source, 1) == {0: 12}


def test_the_java_client_uses_version_2(three: Cluster[Node]) -> None:
    source, sink = create_topic(three.bootstrap, replicas=3), create_topic(three.bootstrap, replicas=3)
    program = paths.REPOSITORY / "e2e/clients/java/Transactions.java"
    command = [*java(str(program), QUICK_START), three.bootstrap, source, sink]
    result = subprocess.run(command, capture_output=True, text=True, timeout=4 * PATIENCE, check=False)
    assert result.stdout.splitlines() == [
        "epoch after 4 transactions: 4",
        "committed: [0, 2]",
        "copied by classic: [0]",
        "copied by consumer: [0, 2]",
        "the zombie is fenced",
        "a commit after the timeout is fenced",
    ], result.stderr


def test_kafka_transactions_finds_and_ends_what_is_open(three: Cluster[Node]) -> None:
    topic = create_topic(three.bootstrap, replicas=3)
    first, second = RawProducer(three).started(), RawProducer(three, bumps=True).started()
    first.write(topic)
    second.write(topic)

    def tool(*arguments: object) -> list[list[str]]:
        return [line.split() for line in three.tool("transactions", *arguments).splitlines()[1:]]

    where = ("--topic", topic, "--partition", 0)
    assert [first.id, str(coordinator(three, first.id).id), str(first.producer), "Ongoing"] in tool("list")
    [row] = tool("describe", "--transactional-id", second.id)
    assert (row[2], row[4], row[-1]) == (str(second.producer), "Ongoing", f"{topic}-0")
    assert {(row[0], row[-1]) for row in tool("describe-producers", *where)} == {
        (str(first.producer), "0"),
        (str(second.producer), "1"),
    }
    # With no minimum age it checks both against their coordinators, which know them.
    assert tool("find-hanging", *where, "--max-transaction-timeout", 0) == []
    tool("abort", *where, "--start-offset", 0)
    assert list_offset(leader(three, topic).address, topic) == 1
    tool("forceTerminateTransaction", "--transactionalId", second.id)
    assert list_offset(leader(three, topic).address, topic) == 4
    assert read(three.bootstrap, topic) == []
    dump = kafka_tool("dump-log", "--deep-iteration", "--files", leader(three, topic).segments(topic)[0])
    assert dump.count("endTxnMarker: ABORT") == 2


def test_a_transaction_outlives_its_coordinator_its_leader_and_a_restart_of_all(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(overrides=SMALL))
    servers, name = cluster.bootstrap, new_id()
    topic = create_topic(servers, replicas=3)
    producer = transactional(servers, name, {"transaction.timeout.ms": 600_000})
    kept = []
    for round_number in range(4):
        values = numbered(4, start=4 * round_number)
        producer.begin_transaction()
        send(producer, topic, values[:2])
        node = leader(cluster, topic) if round_number % 2 else coordinator(cluster, name)
        node.kill()
        send(producer, topic, values[2:])
        commits = round_number in (0, 3)
        (producer.commit_transaction if commits else producer.abort_transaction)(PATIENCE)
        kept += values * commits
        node.start()
        wait_for_isr(servers, topic, cluster.nodes)
    producer.begin_transaction()
    send(producer, topic, [b"open"])
    cluster.kill()
    cluster.start()
    expect(servers, topic, kept)
    producer.commit_transaction(PATIENCE)
    expect(servers, topic, [*kept, b"open"])


def test_compaction_drops_what_was_aborted_and_then_the_markers(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1, overrides={**SMALL, "log.cleaner.backoff.ms": 100}))
    config = {"cleanup.policy": "compact", "segment.ms": 100, "delete.retention.ms": 0, "min.cleanable.dirty.ratio": 0}
    servers = cluster.bootstrap
    topic = create_topic(servers, config=config)
    producer = transactional(servers, new_id())
    for values, commits in [([b"a1", b"b1"], True), ([b"a2", b"c2"], False), ([b"b3"], True), ([b"b4"], False)]:
        producer.begin_transaction()
        send(producer, topic, values)
        (producer.commit_transaction if commits else producer.abort_transaction)(PATIENCE)
    wait_for("compaction", lambda: read(servers, topic, level="read_uncommitted") == [b"a1", b"b3"])
    assert read(servers, topic) == [b"a1", b"b3"]
    cluster.kill()
    cluster.start()
    assert read(servers, topic) == [b"a1", b"b3"]


@pytest.mark.like_kafka
def test_the_state_of_transactions_takes_no_unclean_leader_from_the_clusters_default(run_cluster: RunCluster) -> None:
    setting, single = "unclean.leader.election.enable", {"transaction.state.log.replication.factor": 1}
    with run_cluster(Layout(brokers=1, overrides={setting: True, **single})) as cluster:
        coordinator(cluster, new_id())
        names = ["__transaction_state", create_topic(cluster.bootstrap)]
        asked = [{"ResourceType": 2, "ResourceName": name, "ConfigurationKeys": [setting]} for name in names]
        results = ask(cluster.bootstrap, "DescribeConfigs", Resources=asked)["Results"]
        values = {it["ResourceName"]: it["Configs"][0]["Value"] for it in results}
        assert [values[name] for name in names] == ["false", "true"]


def test_the_log_says_once_which_partition_keeps_a_transaction_from_ending(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(overrides=SMALL))
    producer = RawProducer(cluster).started()
    staying = coordinator(cluster, producer.id)
    leaving = next(node for node in cluster.brokers if node is not staying)
    topic = create_topic(cluster.bootstrap, assignment=[[leaving.id]])
    producer.write(topic)
    leaving.stop()
    assert producer.end(commit=True) == 0

    def complaints() -> list[str]:
        return [line for line in staying.log().splitlines() if "a transaction cannot end" in line]

    wait_for("the warning", complaints)
    leaving.start()
    producer.await_state("CompleteCommit")
    [line] = complaints()
    assert all(part in line for part in ("WARN", f"{topic}-0", "LEADER_NOT_AVAILABLE")), line
