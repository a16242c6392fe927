"""Kafka Connect in distributed mode, and MirrorMaker 2 from Apache Kafka into Klamm."""

import json
from collections.abc import Iterator
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import pytest
from confluent_kafka import Producer

from clients.programs import LONG_PATIENCE, Launch, Program, installed, jvm, write_properties
from harness import configs, paths
from harness.apache import ApacheKafka
from harness.clients import consume, create_topic, numbered, partitions, produce, settings, values_of
from harness.cluster import Layout
from harness.consumers import Member, commit, committed, wait_until_each_is_read_once
from harness.klamm import ClusterFactory
from harness.ports import HOST, Ports
from harness.schemas import ask
from harness.wait import PATIENCE, wait_for

pytestmark = [pytest.mark.soak, pytest.mark.timeout(1800)]

SMALL = {"offsets.topic.num.partitions": 3, "transaction.state.log.num.partitions": 3}


@pytest.fixture
def ports() -> Iterator[Ports]:
    taken = Ports()
    yield taken
    taken.release()


def rest(port: int, method: str, path: str, body: object = None) -> Any:
    """The answer, or None while the worker is starting or rebalancing."""
    connection = HTTPConnection(HOST, port, timeout=PATIENCE)
    try:
        connection.request(method, path, json.dumps(body) if body else None, {"Content-Type": "application/json"})
        response = connection.getresponse()
        text = response.read().decode()
    except OSError:
        return None
    finally:
        connection.close()
    assert response.status != 400, text
    return json.loads(text) if response.status < 300 else None


def test_a_source_and_a_sink_go_on_when_workers_are_killed(
    start_cluster: ClusterFactory, launch: Launch, ports: Ports, tmp_path: Path
) -> None:
    servers = start_cluster(Layout(overrides={**SMALL, "min.insync.replicas": 2})).bootstrap
    topic, source, sink = create_topic(servers, replicas=3), tmp_path / "source.txt", tmp_path / "sink.txt"
    source.touch()
    sink.touch()

    def start_worker(port: int) -> Program:
        properties = {
            "bootstrap.servers": servers,
            "group.id": "connect",
            "listeners": f"http://{HOST}:{port}",
            "plugin.discovery": "service_load",
            "exactly.once.source.support": "enabled",
            "scheduled.rebalance.max.delay.ms": 0,
            "offset.flush.interval.ms": 500,
            "consumer.session.timeout.ms": 10_000,
            **{f"{part}.converter": "org.apache.kafka.connect.storage.StringConverter" for part in ("key", "value")},
            **{f"{store}.storage.topic": f"connect-{store}" for store in ("config", "offset", "status")},
        }
        command = jvm(installed("jars/connect"), "org.apache.kafka.connect.cli.ConnectDistributed")
        return launch(f"worker-{port}", [*command, write_properties(tmp_path / f"{port}.properties", properties)])

    first, second = ports.take(), ports.take()
    workers = {port: start_worker(port) for port in (first, second)}
    connectors = {
        "source": {"connector.class": "FileStreamSource", "file": str(source), "topic": topic},
        "sink": {
            "connector.class": "FileStreamSink",
            "file": str(sink),
            "topics": topic,
            "consumer.override.isolation.level": "read_committed",
        },
    }
    for name, config in connectors.items():
        wait_for(f"the {name}", partial(rest, first, "PUT", f"/connectors/{name}/config", config), LONG_PATIENCE)

    def members() -> int:
        answers = [ask(server, "DescribeGroups", Groups=["connect"]) for server in servers.split(",")]
        return sum(len(answer["Groups"][0]["Members"]) for answer in answers)

    wait_for("both workers", lambda: members() == 2, LONG_PATIENCE)
    lines: list[bytes] = []

    def pass_more_lines() -> None:
        more = numbered(100, start=len(lines))
        lines.extend(more)
        with source.open("ab") as file:
            file.write(b"".join(line + b"\n" for line in more))
        wait_for("the sink to have every line", lambda: set(sink.read_bytes().split()) == set(lines), LONG_PATIENCE)

    pass_more_lines()
    # First the survivor takes over. Then a worker starts alone, with nothing but what the three topics hold.
    workers[first].kill()
    pass_more_lines()
    workers[second].kill()
    workers[first].start()
    pass_more_lines()

    # The source is exactly once. A file sink may repeat what it had not committed.
    assert values_of(consume(servers, topic)) == list(lines)
    for name in connectors:
        status = wait_for(f"the status of the {name}", partial(rest, first, "GET", f"/connectors/{name}/status"))
        assert [(task["state"], task["worker_id"]) for task in status["tasks"]] == [("RUNNING", f"{HOST}:{first}")]


def test_mirror_maker_copies_topics_and_group_offsets_from_apache_kafka(
    start_cluster: ClusterFactory, launch: Launch, tmp_path: Path
) -> None:
    target = start_cluster(Layout(overrides=SMALL))
    with ApacheKafka(tmp_path / "kafka", Layout(brokers=1, overrides=SMALL)) as source:
        create_topic(source.bootstrap, name="orders", partition_count=2, config={"retention.ms": 86_400_000})
        values = numbered(100)
        produce(source.bootstrap, "orders", values, partition=0)
        producer = Producer(settings(source.bootstrap))
        producer.produce("orders", b"value", b"key", 1, headers={"name": b"header"})
        assert producer.flush(PATIENCE) == 0
        [original] = consume(source.bootstrap, "orders", partition=1)
        commit(source.bootstrap, "billing", "orders", {0: 100, 1: 1})

        # The recipe is the one in the manual, so that the manual is known to work.
        manual = (paths.REPOSITORY / "docs/clients.md").read_text()
        recipe = manual.split("```properties\n")[1].split("```")[0]
        properties = dict(line.split("=", 1) for line in recipe.splitlines() if line and not line.startswith("#"))
        properties |= {"kafka.bootstrap.servers": source.bootstrap, "klamm.bootstrap.servers": target.bootstrap}
        command = jvm(installed("jars/mirror-maker"), "org.apache.kafka.connect.mirror.MirrorMaker")
        mirror = launch(
            "mirror-maker", [*command, write_properties(tmp_path / "mm2.properties", properties), "--clusters", "klamm"]
        )

        def has_offsets() -> bool:
            mirror.check()
            return bool(partitions(target.bootstrap, "orders")) and committed(
                target.bootstrap, "billing", "orders", 2
            ) == {0: 100, 1: 1}

        wait_for("the group's offsets", has_offsets, LONG_PATIENCE)
        later = numbered(10, start=100)
        produce(source.bootstrap, "orders", later, partition=0)
        with Member(target.bootstrap, "billing", "orders") as member:
            wait_until_each_is_read_once([member], later)

    assert values_of(consume(target.bootstrap, "orders", partition=0)) == [*values, *later]
    [copy] = consume(target.bootstrap, "orders", partition=1)
    assert (copy.key(), copy.headers(), copy.timestamp()) == (original.key(), original.headers(), original.timestamp())
    assert configs.describe(target[1].address, configs.TOPIC, "orders")["retention.ms"]["Value"] == "86400000"
