"""Kafka Streams with exactly_once_v2, while brokers and the application are killed."""

import random
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from confluent_kafka import Consumer, TopicPartition

from clients.programs import LONG_PATIENCE, Launch, Program, Toolbox, installed, jvm, write_properties
from harness.clients import consume, create_topic, produce, settings, wait_for_isr
from harness.cluster import Layout
from harness.klamm import ClusterFactory
from harness.wait import wait_for

PARTITIONS = 3
WORDS = [f"word{index}" for index in range(20)]
OVERRIDES = {"offsets.topic.num.partitions": 3, "transaction.state.log.num.partitions": 3, "min.insync.replicas": 2}


@pytest.mark.soak
@pytest.mark.timeout(1800)
def test_counts_are_exact(start_cluster: ClusterFactory, toolbox: Toolbox, launch: Launch, tmp_path: Path) -> None:
    cluster = start_cluster(Layout(overrides=OVERRIDES))
    servers, chance = cluster.bootstrap, random.Random(1)
    for name in ("lines", "counts"):
        create_topic(servers, name=name, partition_count=PARTITIONS, replicas=3)

    def start_application(name: str) -> Program:
        properties = {
            "application.id": "count",
            "bootstrap.servers": servers,
            "processing.guarantee": "exactly_once_v2",
            "state.dir": tmp_path / name,
            # Every record then yields a count, so a record that counts twice or never shows in the sequence.
            "statestore.cache.max.bytes": 0,
            "replication.factor": 3,
            "commit.interval.ms": 500,
            "repartition.purge.interval.ms": 1000,
            "consumer.session.timeout.ms": 10_000,
            "consumer.heartbeat.interval.ms": 500,
        }
        command = jvm(installed("jars/streams"), "WordCount", classes=toolbox.word_count)
        return launch(name, [*command, write_properties(tmp_path / f"{name}.properties", properties)])

    applications = [start_application(name) for name in ("first", "second")]
    written: Counter[str] = Counter()
    counts: dict[str, list[int]] = {word: [] for word in WORDS}
    reading = {"group.id": "unused", "enable.auto.commit": False, "log_level": 0}
    committed = Consumer(settings(servers, {**reading, "isolation.level": "read_committed"}))
    uncommitted = Consumer(
        settings(servers, {**reading, "isolation.level": "read_uncommitted", "fetch.wait.max.ms": 10})
    )
    for reader in (committed, uncommitted):
        reader.assign([TopicPartition("counts", index, 0) for index in range(PARTITIONS)])

    def write() -> None:
        for partition in range(PARTITIONS):
            lines = [chance.choices(WORDS, k=5) for _ in range(100)]
            written.update(word for line in lines for word in line)
            produce(cluster.bootstrap, "lines", [" ".join(line).encode() for line in lines], partition=partition)

    def has_caught_up() -> bool:
        for application in applications:
            application.check()
        for message in committed.consume(10_000, 0.2):
            if message.error() is None:
                counts[(message.key() or b"").decode()].append(int(message.value() or b""))
        return all(len(counts[word]) >= written[word] for word in WORDS)

    def get_into_a_transaction() -> None:
        wait_for("the counts to catch up", has_caught_up, LONG_PATIENCE)
        while uncommitted.consume(10_000, 0.2):
            pass
        write()
        wait_for("uncommitted counts", lambda: uncommitted.poll(0.2) is not None, LONG_PATIENCE)

    def has_aborted_counts() -> bool:
        wait_for("the counts to catch up", has_caught_up, LONG_PATIENCE)
        everything = {"isolation.level": "read_uncommitted"}
        stored = [consume(servers, "counts", partition=index, config=everything) for index in range(PARTITIONS)]
        return sum(map(len, stored)) > written.total()

    with closing(committed), closing(uncommitted):
        write()
        # Each broker in turn, so that every coordinator and every leader dies once.
        for round_number, node in enumerate(cluster.brokers):
            get_into_a_transaction()
            node.kill()
            write()
            get_into_a_transaction()
            application = applications[round_number % len(applications)]
            application.kill()
            node.start()
            application.start()
            for topic in ("lines", "counts", "count-totals-changelog", "__consumer_offsets", "__transaction_state"):
                wait_for_isr(servers, topic, cluster.nodes)
        # Kills that all fell between transactions would prove little.
        while not has_aborted_counts():
            get_into_a_transaction()
            for application in applications:
                application.kill()
                application.start()

    assert counts == {word: list(range(1, written[word] + 1)) for word in WORDS}

    with closing(Consumer(settings(servers, reading))) as reader:
        repartition = TopicPartition("count-totals-repartition", 0)
        wait_for("Streams to purge its repartition topic", lambda: reader.get_watermark_offsets(repartition)[0] > 0)
