"""What an owner asks for by annotation, while a producer writes."""

from functools import partial

import pytest

from harness import clients
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Namespace, conditions
from kube.cluster import Kafka
from kube.pools import pool, start
from kube.rolls import annotate, claims, edit, roll, setting_of

RESTART = "klamm.io/manual-rolling-update"


@pytest.fixture(scope="module")
def pooled(module_namespace: Namespace) -> Kafka:
    """Two pools, so that a request for one can be seen to spare the other."""
    return start(module_namespace, pool("main", 3, "broker", "controller"), pool("spare", 1, "broker"))


def pods_of(kafka: Kafka, pool: str) -> list[str]:
    return [name for name in kafka.pods() if name.startswith(f"{kafka.name}-{pool}-")]


def test_restart_is_asked_of_a_pod_a_stateful_set_or_a_pool(pooled: Kafka, name: str) -> None:
    first, spare = pods_of(pooled, "main")[0], pods_of(pooled, "spare")
    with pooled.under_load(name):
        for kind, target, annotation, pods in [
            ("pod", first, RESTART, [first]),
            ("statefulset", f"{pooled.name}-spare", RESTART, spare),
            ("kafkanodepool", "spare", "strimzi.io/manual-rolling-update", spare),
        ]:
            roll(pooled, partial(annotate, pooled, kind, target, annotation), only=pods)
            assert annotation not in pooled.namespace.get(kind, target)["metadata"].get("annotations", {})


def test_pod_is_rebuilt_on_a_new_volume(pooled: Kafka, name: str) -> None:
    victim, before = pods_of(pooled, "main")[1], claims(pooled)
    node = int(victim.rpartition("-")[2])
    values = clients.numbered(50)
    led = clients.create_topic(pooled.bootstrap, assignment=[[node, node - 1, node + 1]])
    clients.produce(pooled.bootstrap, led, values)

    with pooled.under_load(name):
        roll(pooled, partial(annotate, pooled, "pod", victim, "klamm.io/delete-pod-and-pvc"), only=[victim])

    assert [claim for claim, uid in claims(pooled).items() if before[claim] != uid] == [f"data-{victim}"]
    wait_for("the rebuilt node to lead", lambda: clients.partitions(pooled.bootstrap, led)[0].leader == node)
    assert clients.values_of(clients.consume(pooled.bootstrap, led)) == values


def test_paused_cluster_is_left_alone_until_it_is_resumed(pooled: Kafka, name: str) -> None:
    pause = partial(annotate, pooled, "kafka", pooled.name, "strimzi.io/pause-reconciliation")
    spare, before = pods_of(pooled, "spare"), pooled.lives()

    def is_seen_paused() -> None:
        resource = pooled.namespace.get("kafka", pooled.name)
        assert resource["status"]["observedGeneration"] == resource["metadata"]["generation"]
        assert conditions(resource, "ReconciliationPaused")

    with pooled.under_load(name):
        pause("true")
        eventually(is_seen_paused)
        annotate(pooled, "pod", spare[0], RESTART)
        edit(pooled, config={"log.retention.ms": 123456789})
        # This pass has seen both changes.
        eventually(is_seen_paused)
        assert pooled.lives() == before
        assert not any("deletionTimestamp" in pod["metadata"] for pod in pooled.pods().values())
        assert setting_of(pooled, 0, "log.retention.ms") != "123456789"
        roll(pooled, partial(pause, None), only=spare)
    assert setting_of(pooled, 0, "log.retention.ms") == "123456789"


def test_cluster_hibernates_to_no_pods_and_wakes_with_its_data(pooled: Kafka, name: str) -> None:
    """The producer's writes wait meanwhile. None may fail, and none that was acknowledged may be lost."""
    hibernate = partial(annotate, pooled, "kafka", pooled.name, "klamm.io/hibernation")
    identity, pods, volumes = pooled.settled()["status"]["clusterId"], pooled.pods().keys(), claims(pooled)
    with pooled.under_load(name):
        hibernate("on")
        asleep = pooled.namespace.settled("kafka", pooled.name, ready=False, reason="Hibernated")
        assert conditions(asleep, "Hibernated")
        assert not pooled.pods()

        hibernate("off")
        wait_for("the pods", lambda: pooled.pods().keys() == pods, PATIENCE)
        assert pooled.settled()["status"]["clusterId"] == identity
    assert claims(pooled) == volumes
