"""The AMQ Streams training lab, with Apache Kafka's own tools. Other clients only tell when a step is complete."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pytest

from harness.clients import wait_for_isr
from harness.cluster import Cluster, Layout, RunCluster
from harness.java import kafka_tool
from harness.node import Node

EVERYONE = [1, 2, 3]


@dataclass(frozen=True)
class Partition:
    leader: int
    replicas: list[int]
    isr: list[int]


@dataclass(frozen=True, order=True)
class Message:
    partition: int
    offset: int
    text: str


@pytest.fixture
def lab(run_cluster: RunCluster) -> Iterator[Cluster[Node]]:
    # The short interval would move leadership back at once if the switch were ignored.
    overrides = {"auto.leader.rebalance.enable": False, "leader.imbalance.check.interval.seconds": 1}
    with run_cluster(Layout(overrides=overrides)) as cluster:
        yield cluster


def describe(lab: Cluster[Node], through: int) -> tuple[str, list[Partition]]:
    def ids(text: str) -> list[int]:
        return [int(each) for each in text.split(",")]

    text = lab.tool("topics", "--describe", "--topic", "demo", through=through)
    [topic_id] = re.findall(r"Topic: demo\tTopicId: (\S{22})\tPartitionCount: 3\tReplicationFactor: 3", text)
    rows = re.findall(r"Partition: \d\tLeader: (\d+)\tReplicas: ([\d,]+)\tIsr: ([\d,]+)", text)
    assert len(rows) == 3, text
    return topic_id, [Partition(int(leader), ids(replicas), sorted(ids(isr))) for leader, replicas, isr in rows]


def broker_list(lab: Cluster[Node]) -> list[int]:
    text = kafka_tool("cluster", "list-endpoints", "--bootstrap-server", lab.bootstrap)
    return sorted(int(each) for each in re.findall(r"^(\d+)\s+127\.0\.0\.1", text, re.MULTILINE))


def produce(lab: Cluster[Node], label: str) -> list[str]:
    """Each message has a key of its own, or all would stick to one partition."""
    texts = [f"{label}-{index:02}" for index in range(12)]
    lines = "".join(f"{index}\t{text}\n" for index, text in enumerate(texts))
    lab.tool("console-producer", "--topic", "demo", "--reader-property", "parse.key=true", stdin=lines)
    return texts


def consume(lab: Cluster[Node], count: int, *options: object) -> list[Message]:
    shown = ["--formatter-property", "print.partition=true", "--formatter-property", "print.offset=true"]
    limits = ["--max-messages", count, "--timeout-ms", 60_000]
    text = lab.tool("console-consumer", "--topic", "demo", *shown, *limits, *options)
    rows = re.findall(r"^Partition:(\d)\tOffset:(\d+)\t(.*)$", text, re.MULTILINE)
    return [Message(int(partition), int(offset), value) for partition, offset, value in rows]


def lose_and_regain(lab: Cluster[Node], victim: Node, end: Callable[[], object], known: list[Message]) -> list[Message]:
    """Returns all the messages that the topic then holds."""
    survivors = [node for node in EVERYONE if node != victim.id]
    _, before = describe(lab, through=victim.id)
    end()
    wait_for_isr(lab.bootstrap, "demo", survivors)

    assert broker_list(lab) == survivors
    _, without = describe(lab, through=survivors[0])
    for old, new in zip(before, without, strict=True):
        next_replica = next(node for node in old.replicas if node != victim.id)
        assert new == Partition(next_replica if old.leader == victim.id else old.leader, old.replicas, survivors)

    added = produce(lab, f"after-{len(known)}")
    messages = consume(lab, len(known) + len(added), "--from-beginning")
    assert set(known) <= set(messages)
    assert sorted(message.text for message in set(messages) - set(known)) == added

    victim.start()
    wait_for_isr(lab.bootstrap, "demo", EVERYONE)
    assert broker_list(lab) == EVERYONE
    _, after = describe(lab, through=victim.id)
    assert after == [Partition(each.leader, each.replicas, EVERYONE) for each in without]
    return messages


@pytest.mark.like_kafka
@pytest.mark.timeout(600)
def test_the_amq_streams_lab(lab: Cluster[Node]) -> None:
    creation = ["--create", "--topic", "demo", "--partitions", 3, "--replication-factor", 3]
    assert "Created topic demo." in lab.tool("topics", *creation, through=1)
    wait_for_isr(lab.bootstrap, "demo", EVERYONE)
    assert lab.tool("topics", "--list", through=2).split() == ["demo"]
    topic_id, partitions = describe(lab, through=3)
    assert topic_id != "A" * 22
    assert sorted(partition.leader for partition in partitions) == EVERYONE
    assert [(sorted(each.replicas), each.isr) for each in partitions] == [(EVERYONE, EVERYONE)] * 3
    assert describe(lab, through=1) == (topic_id, partitions)

    texts = produce(lab, "message")
    messages = consume(lab, len(texts), "--from-beginning")
    assert sorted(message.text for message in messages) == texts

    in_order_sent = sorted(message.text for message in messages if message.partition == 0)
    first = [Message(0, offset, text) for offset, text in enumerate(in_order_sent)]
    assert len(first) >= 2
    assert consume(lab, len(first), "--partition", 0, "--from-beginning") == first
    assert consume(lab, len(first) - 1, "--partition", 0, "--offset", 1) == first[1:]

    messages = lose_and_regain(lab, lab[2], lab[2].stop, messages)

    [controller] = re.findall(r"LeaderId:\s+(\d+)", lab.tool("metadata-quorum", "describe", "--status"))
    lose_and_regain(lab, lab[int(controller)], lab[int(controller)].kill, messages)
