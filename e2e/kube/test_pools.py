"""manifests/node-pools.yaml: controllers and brokers in pools of their own."""

import pytest

from harness import clients
from harness.wait import wait_for
from kube.api import PATIENCE, Namespace, manifest, name_of
from kube.cluster import Kafka


@pytest.mark.alone
def test_pools_with_separate_roles_serve_and_keep_their_data(namespace: Namespace) -> None:
    resources = manifest("node-pools.yaml")
    # The example's requests are for real machines, and the sandbox's nodes share one.
    for resource in resources:
        resource["spec"].pop("resources", None)
    namespace.apply(*resources)
    kafka = Kafka(namespace, "pooled")

    status = kafka.settled()["status"]
    assert sorted(each["name"] for each in status["kafkaNodePools"]) == ["brokers", "controllers"]
    for pool, role, ids in (("brokers", "broker", [0, 1, 2]), ("controllers", "controller", [1000, 1001, 1002])):
        seen = namespace.settled("kafkanodepool", pool)["status"]
        assert (seen["roles"], seen["nodeIds"], seen["clusterId"]) == ([role], ids, status["clusterId"])
        pods = namespace.all("pods", seen["labelSelector"])
        assert [name_of(pod) for pod in pods] == [f"pooled-{pool}-{node}" for node in ids]
    assert sorted(clients.metadata(kafka.bootstrap).brokers) == [0, 1, 2]

    namespace.apply(kafka.topic("kept", partitions=1))
    namespace.settled("kafkatopic", "kept")
    values = clients.numbered(20)
    clients.produce(kafka.bootstrap, "kept", values)

    # The volumes outlive the Kafka, and one made again over them is the same cluster.
    namespace.delete("kafka", "pooled")
    wait_for("the pods to go", lambda: not kafka.pods(), PATIENCE)
    assert len(namespace.all("pvc")) == 6
    namespace.apply(*(each for each in resources if each["kind"] == "Kafka"))
    assert kafka.settled()["status"]["clusterId"] == status["clusterId"]
    assert clients.values_of(clients.consume(kafka.bootstrap, "kept")) == values

    # The topic's finalizer must not hold the namespace once the brokers are gone.
    namespace.delete("namespace", namespace.name, "--wait=false")
    wait_for("the KafkaTopic to go", lambda: not namespace.all("kafkatopic"), PATIENCE)
