"""Brokers come and go, and a topic's replicas change, while a producer writes."""

import os
from collections.abc import Iterator

import pytest
from confluent_kafka import KafkaException

from harness import clients
from harness.wait import eventually, wait_for
from kube import pools
from kube.api import PATIENCE, Namespace, Object, conditions, name_of
from kube.cluster import Kafka
from kube.pools import placement, progress, registered, replicas_on, scale, settled_pool, throttles, wait_for_pods
from kube.release import Release
from kube.rolls import claims, edit, is_led_as_preferred, send

BULK, PARTITIONS = "bulk", 6
VALUES = [os.urandom(100_000) for _ in range(30)]
# So slow that a move of the bulk topic stands still for as long as a test looks at it.
CRAWL = 2000
THREE = ("controllers-1000", "brokers-0", "brokers-1", "brokers-2")


def brokers(name: str, replicas: int, rack: str, *, delete_claim: bool) -> Object:
    template = {"kafkaContainer": {"env": [{"name": "RACK", "value": rack}]}}
    return pools.pool(name, replicas, "broker", storage=pools.claim(deleteClaim=delete_claim), template=template)


@pytest.fixture(scope="module")
def shared(module_namespace: Namespace) -> Kafka:
    members = pools.pool("controllers", 1, "controller"), brokers("brokers", 3, "a", delete_claim=True)
    kafka = pools.start(module_namespace, *members, rack={"type": "environment-variable", "envVarName": "RACK"})
    clients.create_topic(kafka.bootstrap, name=BULK, partition_count=PARTITIONS, replicas=2)
    for partition in range(PARTITIONS):
        clients.produce(kafka.bootstrap, BULK, VALUES, partition=partition)
    return kafka


@pytest.fixture
def cluster(shared: Kafka) -> Iterator[Kafka]:
    """Three brokers under load. A test leaves them running, unthrottled, and with all of their records."""
    edit(shared, replicationThrottle=None)
    scale(shared, "brokers", 3)
    settled_pool(shared, "brokers")
    wait_for_pods(shared, *THREE)
    before = shared.lives()
    with shared.under_load("load", "-rate", "50"):
        yield shared
    assert before.items() <= shared.lives().items()
    assert throttles(shared) == {}
    for partition in range(PARTITIONS):
        assert clients.values_of(clients.consume(shared.bootstrap, BULK, partition=partition)) == VALUES


def wait_until_throttled(kafka: Kafka) -> None:
    def check() -> None:
        found = throttles(kafka)
        assert found.get(":follower.replication.throttled.rate") == str(CRAWL)
        assert f"{BULK}:follower.replication.throttled.replicas" in found

    eventually(check, PATIENCE)


def test_a_broker_is_filled_and_drained_under_a_throttle_and_can_be_kept_halfway(
    cluster: Kafka, operator: Release
) -> None:
    before = placement(cluster)
    edit(cluster, replicationThrottle=CRAWL)
    scale(cluster, "brokers", 4)
    status = progress(cluster, lambda scaling: scaling.get("bytesLeft", 0) > 1_000_000)
    assert (status["addingBrokers"], status["removingBrokers"]) == ([3], [])
    wait_until_throttled(cluster)
    pools.kill(operator)
    edit(cluster, replicationThrottle="100Mi")
    assert settled_pool(cluster, "brokers") == [0, 1, 2, 3]

    filled = placement(cluster)
    assert [replicas_on(filled, node, BULK) for node in range(4)] == [3] * 4
    assert all(set(filled[name]) - {3} <= set(replicas) for name, replicas in before.items())
    assert replicas_on(filled, 3, "load") in (4, 5)
    leaders = [each.leader for each in clients.partitions(cluster.bootstrap, BULK)]
    assert {leaders.count(node) for node in range(4)} == {1, 2}
    assert is_led_as_preferred(cluster, "load")
    assert throttles(cluster) == {}

    # The drain has begun, and the broker takes nothing new.
    fourth = cluster.lives()["scaled-brokers-3"]
    edit(cluster, replicationThrottle=CRAWL)
    scale(cluster, "brokers", 3)
    assert progress(cluster, lambda scaling: scaling.get("bytesLeft", 0) > 1_000_000)["removingBrokers"] == [3]
    wait_until_throttled(cluster)
    during = clients.create_topic(cluster.bootstrap, partition_count=8, replicas=3)
    assert replicas_on(placement(cluster), 3, during) == 0
    with pytest.raises(KafkaException, match="takes no new replicas"):
        clients.create_topic(cluster.bootstrap, assignment=[[3]])

    # Its large replicas have not left yet, and now they never do.
    scale(cluster, "brokers", 4)
    wait_for("the moves to be cancelled", lambda: len(max(bulk(cluster).values(), key=len)) == 2, PATIENCE)
    edit(cluster, replicationThrottle=None)
    assert settled_pool(cluster, "brokers") == [0, 1, 2, 3]
    assert cluster.lives()["scaled-brokers-3"] == fourth
    assert bulk(cluster) == {name: sorted(filled[name]) for name in bulk(cluster)}
    assert replicas_on(placement(cluster), 3, during) > 0

    scale(cluster, "brokers", 3)
    assert settled_pool(cluster, "brokers") == [0, 1, 2]
    assert replicas_on(placement(cluster), 3) == 0
    assert registered(cluster) == [0, 1, 2]
    wait_for("its claim to go", lambda: "data-scaled-brokers-3" not in claims(cluster), PATIENCE)
    assert "scaling" not in cluster.settled()["status"]


def bulk(kafka: Kafka) -> pools.Placement:
    return {name: sorted(replicas) for name, replicas in placement(kafka).items() if name[0] == BULK}


def test_brokers_stay_if_their_replicas_have_nowhere_to_go(cluster: Kafka) -> None:
    before = placement(cluster)
    scale(cluster, "brokers", 2)
    assert "has 3 replicas, and 2 brokers would remain" in pools.refusal(cluster, "kafkanodepool", "brokers")
    assert placement(cluster) == before
    # A refusal cordons nobody.
    clients.create_topic(cluster.bootstrap, replicas=3)

    scale(cluster, "brokers", 0)
    assert "pool brokers keeps its nodes" in pools.refusal(cluster, "kafkanodepool", "brokers")
    wait_for_pods(cluster, *THREE)
    scale(cluster, "brokers", 3)
    assert settled_pool(cluster, "brokers") == [0, 1, 2]


@pytest.mark.parametrize("removal", ["deleted", pytest.param("scaled to zero", marks=pytest.mark.soak)])
def test_a_pool_in_a_new_rack_is_filled_and_is_drained_before_it_goes(cluster: Kafka, removal: str) -> None:
    """Its only pod is the first of its StatefulSet, as broker 0 is of another, and only its id tells them apart."""
    namespace = cluster.namespace
    namespace.apply(brokers("more", 1, "b", delete_claim=False))
    assert settled_pool(cluster, "more") == [2000]
    assert all(2000 in replicas for replicas in placement(cluster).values() if len(replicas) > 1)
    only = clients.create_topic(cluster.bootstrap, assignment=[[2000]])
    clients.produce(cluster.bootstrap, only, VALUES[:3])

    if removal == "deleted":
        namespace.delete("kafkanodepool", "more")
    else:
        scale(cluster, "more", 0)
    wait_for_pods(cluster, *THREE)
    wait_for("the broker to be unregistered", lambda: registered(cluster) == [0, 1, 2], PATIENCE)
    cluster.settled()
    assert replicas_on(placement(cluster), 2000) == 0
    assert clients.values_of(clients.consume(cluster.bootstrap, only)) == VALUES[:3]

    def leftovers() -> list[str]:
        return [name_of(each) for each in namespace.all("statefulsets,configmaps,secrets") if "more" in name_of(each)]

    wait_for("the pool's objects to go", lambda: not leftovers(), PATIENCE)
    assert "data-scaled-more-2000" in claims(cluster)


@pytest.mark.soak
def test_a_broker_that_hangs_is_drained_from_the_other_replicas(cluster: Kafka) -> None:
    scale(cluster, "brokers", 4)
    settled_pool(cluster, "brokers")
    # Its only replicas would wait for it, as they should.
    alone = {name for name, replicas in placement(cluster).items() if replicas == [3]}
    for future in cluster.admin().delete_topics([topic for topic, _ in alone]).values() if alone else ():
        future.result()
    send(cluster.pods()["scaled-brokers-3"], "STOP")
    scale(cluster, "brokers", 3)
    assert settled_pool(cluster, "brokers") == [0, 1, 2]
    assert (replicas_on(placement(cluster), 3), registered(cluster)) == (0, [0, 1, 2])


def test_a_topic_gains_and_loses_replicas(cluster: Kafka) -> None:
    namespace = cluster.namespace
    edit(cluster, replicationThrottle=CRAWL)
    namespace.apply(cluster.topic(BULK, replicas=3), cluster.topic("load", replicas=2))

    def is_ongoing() -> None:
        change = namespace.get("kafkatopic", BULK).get("status", {}).get("replicasChange", {})
        assert (change.get("targetReplicas"), change.get("state")) == (3, "ongoing")

    eventually(is_ongoing, PATIENCE)
    wait_until_throttled(cluster)
    namespace.settled("kafkatopic", "load")
    assert {len(each.replicas) for each in clients.partitions(cluster.bootstrap, "load")} == {2}

    edit(cluster, replicationThrottle=None)
    namespace.apply(cluster.topic("load", replicas=3))
    for topic in (BULK, "load"):
        assert "replicasChange" not in namespace.settled("kafkatopic", topic)["status"]
        clients.wait_for_isr(cluster.bootstrap, topic, [0, 1, 2])

    namespace.apply(cluster.topic(BULK, replicas=4))
    refused = namespace.settled("kafkatopic", BULK, ready=False, reason="NotSupported")
    assert "only 3 brokers" in conditions(refused, "Ready")[0]["message"]
    namespace.apply(cluster.topic(BULK, replicas=2))
    namespace.settled("kafkatopic", BULK)
    assert {len(replicas) for replicas in bulk(cluster).values()} == {2}
