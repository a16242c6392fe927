"""Storage that is ephemeral, or full."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import clients
from harness.wait import eventually, wait_for
from kube import pools
from kube.api import PATIENCE, SANDBOX, Namespace, Object, is_ready, run, sandbox_state
from kube.pools import claim, pool, report_capacity, wait_for_pods
from kube.release import scrape, total
from kube.rolls import edit

EPHEMERAL = {"type": "ephemeral"}


def test_ephemeral_replicas_are_copied_again_and_an_only_one_returns_empty(namespace: Namespace) -> None:
    members = pool("brokers", 3, "broker", storage=EPHEMERAL), pool("controllers", 1, "controller", storage=EPHEMERAL)
    kafka = pools.start(namespace, *members)
    assert not namespace.all("pvc")
    alone = clients.create_topic(kafka.bootstrap, assignment=[[1]])
    clients.produce(kafka.bootstrap, alone, [b"lost"])
    with kafka.under_load("load", "-rate", "50"):
        pod = kafka.pods()["scaled-brokers-1"]
        namespace.delete("pod", "scaled-brokers-1")
        kafka.wait_for_replacement(pod)
        clients.wait_for_isr(kafka.bootstrap, "load", [0, 1, 2])
    assert clients.produce(kafka.bootstrap, alone, [b"new"]) == [0]
    controller = kafka.pods()["scaled-controllers-1000"]
    assert (
        total(scrape(controller, "tcp-prometheus"), "kafka_controller_controllerstats_uncleanleaderelections_total")
        == 1
    )
    assert f"partition {alone}-0; its disk was replaced" in namespace.kubectl("logs", "scaled-controllers-1000")


def test_a_single_ephemeral_node_returns_empty_with_its_topics(namespace: Namespace) -> None:
    kafka = pools.start(namespace, replicas=1, storage=EPHEMERAL)
    namespace.apply(kafka.topic("managed", partitions=2))
    before = namespace.settled("kafkatopic", "managed")["status"]["topicId"]
    clients.produce(kafka.bootstrap, "managed", [b"lost"])
    pod = kafka.pods()["scaled-kafka-0"]
    namespace.delete("pod", "scaled-kafka-0")
    kafka.wait_for_replacement(pod)
    kafka.settled()
    wait_for("the topic", lambda: namespace.get("kafkatopic", "managed")["status"]["topicId"] != before, PATIENCE)
    assert len(clients.partitions(kafka.bootstrap, "managed")) == 2
    assert clients.produce(kafka.bootstrap, "managed", [b"new"]) == [0]


def on_node(*command: object) -> None:
    run(SANDBOX, "on", 1, *command)


@pytest.fixture
def small_disk(namespace: Namespace) -> Iterator[Path]:
    """A file system of 8 MiB, in a PersistentVolume that only the claim of node 0 can have."""
    path = sandbox_state() / "volumes" / namespace.name
    path.mkdir()
    on_node("mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", path)
    machine = {"key": "kubernetes.io/hostname", "operator": "In", "values": ["node-1"]}
    spec: Object = {
        "capacity": {"storage": "8Mi"},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": "standard",
        "claimRef": {"namespace": namespace.name, "name": "data-scaled-kafka-0"},
        "local": {"path": str(path)},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [machine]}]}},
    }
    namespace.apply({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": path.name}, "spec": spec})
    yield path
    namespace.delete("pv", path.name, "--wait=false")
    on_node("umount", "--lazy", path)


def test_a_full_disk_does_not_stall_the_resize_that_cures_it(namespace: Namespace, small_disk: Path) -> None:
    kafka = pools.start(namespace, replicas=3, storage=claim("8Mi"))
    values = [os.urandom(100_000) for _ in range(120)]
    with kafka.under_load("load", "-rate", "50"):
        topic = clients.create_topic(kafka.bootstrap, assignment=[[1, 2, 0]])
        clients.produce(kafka.bootstrap, topic, values)
        clients.wait_for_isr(kafka.bootstrap, topic, [1, 2])
        # Once it has restarted, it cannot catch up, and so the cluster is not ready either.
        full = kafka.pods()["scaled-kafka-0"]
        namespace.delete("pod", "scaled-kafka-0")

        def is_stuck() -> None:
            pod = kafka.pods().get("scaled-kafka-0", full)
            assert pod["metadata"]["uid"] != full["metadata"]["uid"]
            assert pod["status"]["phase"] == "Running"

        eventually(is_stuck, PATIENCE)
        stuck = kafka.pods()["scaled-kafka-0"]
        assert not is_ready(stuck)

        edit(kafka, storage={"size": "64Mi"})

        def is_requested() -> None:
            assert namespace.get("pvc", "data-scaled-kafka-0")["spec"]["resources"]["requests"]["storage"] == "64Mi"

        eventually(is_requested, PATIENCE)
        # This volume grows only when it is mounted again, which takes a restart of a node that is not ready.
        report_capacity(namespace, "data-scaled-kafka-0", "8Mi", needs_restart=True)

        def is_replaced() -> bool:
            return bool(kafka.pods().get("scaled-kafka-0", stuck)["metadata"]["uid"] != stuck["metadata"]["uid"])

        wait_for("the full node to be restarted", is_replaced, PATIENCE)
        on_node("mount", "-o", "remount,size=64m", small_disk)
        report_capacity(namespace, "data-scaled-kafka-0", "64Mi")
        wait_for_pods(kafka, "kafka-0", "kafka-1", "kafka-2")
        kafka.settled()
        clients.wait_for_isr(kafka.bootstrap, topic, [0, 1, 2])
    assert clients.values_of(clients.consume(kafka.bootstrap, topic)) == values
