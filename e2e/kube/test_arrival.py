"""A Kafka that arrives before its pools, and has fields that are left from the time before them."""

import pytest

from harness import clients
from kube import solo
from kube.api import Namespace
from kube.cluster import Kafka
from kube.pools import voters, wait_for_pods


@pytest.mark.soak
@pytest.mark.parametrize("is_ready_first", [False, True])
def test_pools_take_the_place_of_leftover_replicas(namespace: Namespace, is_ready_first: bool) -> None:
    kafka, values = Kafka(namespace, "late"), clients.numbered(10)
    resource = solo.cluster(kafka)
    resource["spec"]["kafka"] |= {"replicas": 1, "storage": solo.STORAGE}
    namespace.apply(resource, kafka.topic("orders", partitions=1, replicas=1))
    namespace.settled("kafka", kafka.name, ready=False, reason="Creating")
    if is_ready_first:
        namespace.settled("kafkatopic", "orders")
        kafka.settled()
        clients.produce(kafka.bootstrap, "orders", values)
    for role in ("broker", "controller"):
        namespace.apply(solo.pool(kafka, role, (role,)))

    wait_for_pods(kafka, "broker-1000", "controller-2000")
    kafka.settled()
    namespace.settled("kafkatopic", "orders")
    assert voters(kafka, 1000) == [2000]
    if not is_ready_first:
        clients.produce(kafka.bootstrap, "orders", values)
    assert clients.values_of(clients.consume(kafka.bootstrap, "orders")) == values
