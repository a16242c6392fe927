"""Other ways to install the operator, and its removal."""

from collections.abc import Iterator

import pytest
import yaml

from harness import clients
from harness.paths import REPOSITORY
from kube.api import GROUP, Namespace, RefusedError, conditions, manifest, run
from kube.cluster import Kafka
from kube.laptop import Laptop, Plugin
from kube.release import STRIMZI_GROUP, Release

pytestmark = pytest.mark.alone

FOR_STRIMZI = """
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaNodePool
metadata: {name: both, labels: {strimzi.io/cluster: moved}}
spec:
  replicas: 1
  roles: [controller, broker]
  storage: {type: jbod, volumes: [{id: 0, type: persistent-claim, size: 1Gi, kraftMetadata: shared}]}
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: moved, annotations: {strimzi.io/kraft: enabled, strimzi.io/node-pools: enabled}}
spec:
  kafka:
    version: 4.1.0
    listeners: [{name: plain, port: 9092, type: internal, tls: false}]
    config: {offsets.topic.replication.factor: 1, transaction.state.log.load.buffer.size: 4096}
  entityOperator: {topicOperator: {}, userOperator: {}}
"""


@pytest.fixture
def strimzi_release(namespace: Namespace) -> Iterator[Release]:
    """A second operator beside the demo's, for Strimzi's group and for one namespace."""
    release = Release(namespace)
    release.install(apiGroup=STRIMZI_GROUP, watchNamespaces=[namespace.name])
    yield release
    release.helm("uninstall", "klamm")


def test_strimzis_group_is_served_with_rights_in_one_namespace(strimzi_release: Release, laptop: Laptop) -> None:
    namespace = Namespace(strimzi_release.namespace.name, STRIMZI_GROUP)
    kafka = Kafka(namespace, "moved")
    namespace.apply(*yaml.safe_load_all(FOR_STRIMZI), kafka.topic("orders", partitions=1))
    warnings = {each["reason"]: each["message"] for each in conditions(kafka.settled(), "Warning")}
    assert "spec.kafka.version" in warnings["NoEffect"]
    assert "transaction.state.log.load.buffer.size" in warnings["UnusedConfig"]
    assert namespace.settled("kafkatopic", "orders")["metadata"]["finalizers"] == ["strimzi.io/topic-operator"]
    clients.produce(kafka.bootstrap, "orders", [b"one"])
    assert clients.values_of(clients.consume(kafka.bootstrap, "orders")) == [b"one"]
    assert Plugin(laptop, f"-n {namespace.name}").run("consume orders --from-beginning") == b"one\n"

    assert list(kafka.pods()) == ["moved-both-0"]
    [owner] = namespace.get("statefulset", "moved-both")["metadata"]["ownerReferences"]
    assert owner["apiVersion"] == f"{STRIMZI_GROUP}/v1"
    assert strimzi_release.denied() == []
    with pytest.raises(RefusedError, match=r"^no\b"):
        Namespace("kafka").kubectl("auth", "can-i", "get", "secrets", f"--as={strimzi_release.user}")
    namespace.delete("kafkatopic", "orders")


def test_cluster_outlives_its_operator_and_the_kustomize_base_takes_it_over(
    kafka: Kafka, name: str, changed_operator: Release
) -> None:
    operator, before = changed_operator, kafka.lives()
    # Once its rights are gone, a pod that is still stopping would be denied its last requests.
    operator.namespace.delete("deployment", "klamm-operator", "--cascade=foreground")
    operator.helm("uninstall", "klamm")
    assert operator.namespace.find("crd", f"kafkas.{GROUP}")
    clients.produce(kafka.bootstrap, "my-topic", [b"with no operator"])

    plain = manifest("install.yaml")
    run("kubectl", "apply", "--kustomize", REPOSITORY / "manifests")
    try:
        operator.wait_for_rollout()
        kafka.namespace.apply(kafka.topic(name))
        kafka.namespace.settled("kafkatopic", name)
        assert kafka.lives() == before
    finally:
        operator.namespace.delete("deployment", "klamm-operator", "--cascade=foreground")
        ours = [each for each in plain if each["kind"] not in ("Namespace", "CustomResourceDefinition", "Deployment")]
        operator.namespace.kubectl("delete", "-f", "-", stdin=yaml.safe_dump_all(ours))
