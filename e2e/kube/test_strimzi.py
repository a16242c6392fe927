"""Manifests that were written for Strimzi, under its own API group, and the objects that Strimzi made."""

import copy
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import yaml

from harness import clients
from harness.paths import REPOSITORY
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Namespace, Object, RefusedError, conditions, name_of
from kube.certificates import authority, new_rsa_key
from kube.outside import set_statuses
from kube.release import STRIMZI_GROUP, scrape, total
from kube.rolls import message_of
from kube.secured import Secured, secret
from kube.strimzi import EXAMPLES, KINDS, documents, empty, needs_examples, served, try_example, warnings_of

VERSIONS = ("v1", "v1beta2")
PLAIN = {"name": "plain", "port": 9092, "type": "internal", "tls": False}
SAMPLES = {"string": "1", "integer": 1, "number": 0.5, "boolean": True, "map": {"cpu": 0.5}, "any": "1Gi"}
BOUNDED = {"port": 9092, "validityDays": 2}

AS_PEOPLE_WRITE_IT = """
kafka:
  version: 2.8
  image: quay.io/strimzi/kafka:0.32.0-kafka-3.3.1
  replicas: 3
  storage: {type: persistent-claim}
  jvmOptions: {-Xmx: 2g, -XX: {UseG1GC: true, MaxGCPauseMillis: 20}}
  resources: {requests: {cpu: 0.01, memory: 16Mi}}
  rack: null
  listeners:
    - {name: tls, port: 9093, type: internal, tls: true, authentication: {type: tls}, configuration: null}
  logging: {type: external, valueFrom: {configMapKeyRef: {name: logs, key: log4j.properties}}}
  metricsConfig: {type: strimziMetricsReporter}
  template: {pod: {metadata: {annotations: {prometheus.io/port: 9404, prometheus.io/scrape: true}}}}
  config:
    auto.create.topics.enable: "false"
    delete.topic.enable: true
    num.partitions: "2"
    log.retention.ms: 6.048e+8
    log.roll.hours: null
    inter.broker.protocol.version: 2.8
    log.message.format.version: "2.8"
    log.message.downconversion.enable: false
    log.message.timestamp.difference.max.ms: 86400000
    leader.imbalance.per.broker.percentage: 10
    ssl.enabled.protocols: TLSv1.2,TLSv1.1,TLSv1
    sasl.server.max.receive.size: 524288
    zookeeper.connection.timeout.ms: 6000
    config.providers: env
kafkaExporter: {topicRegex: '^my-\\w+$'}
entityOperator: {topicOperator: null, userOperator: {}}
"""


@pytest.fixture(scope="module")
def namespaces(pytestconfig: pytest.Config) -> Iterator[Iterator[Namespace]]:
    with served(5, pytestconfig.getoption("--image-tag")) as all_of_them:
        yield iter(all_of_them)


@pytest.fixture(scope="module")
def trial(namespaces: Iterator[Namespace]) -> Namespace:
    """For dry runs."""
    return next(namespaces)


@pytest.fixture
def own(namespaces: Iterator[Namespace]) -> Iterator[Namespace]:
    namespace = next(namespaces)
    yield namespace
    empty(namespace)


def resource(kind: str, name: str, spec: Object, version: str = "v1beta2", **metadata: object) -> Object:
    labels = {} if kind == "Kafka" else {"labels": {"strimzi.io/cluster": "my-cluster"}}
    named = {"name": name, **labels, **metadata}
    return {"apiVersion": f"{STRIMZI_GROUP}/{version}", "kind": kind, "metadata": named, "spec": spec}


def submit(namespace: Namespace, *resources: Object) -> list[str]:
    options = ("--dry-run=server", "--validate=strict", "--output=name")
    return namespace.kubectl("create", *options, "-f", "-", stdin=yaml.safe_dump_all(resources)).split()


def filled(shape: Any) -> Any:
    """A value with every field of a shape in operator/api/strimzi.yaml."""
    if isinstance(shape, str):
        return copy.deepcopy(SAMPLES.get(shape, shape.split("|")[0]))
    fields = {name: BOUNDED.get(name) or filled(each) for name, each in shape.items()}
    return {name.removesuffix("[]"): [each] if name.endswith("[]") else each for name, each in fields.items()}


def with_every_field(version: str) -> list[Object]:
    shapes = yaml.safe_load((REPOSITORY / "operator/api/strimzi.yaml").read_text())
    found = [resource(kind, "full", {}, version) | filled(shapes[kind]) for kind in KINDS]
    # No user can have both a password and a certificate.
    other = copy.deepcopy(found[-1]) | {"metadata": {"name": "other"}}
    other["spec"]["authentication"] |= {"type": "tls", "password": None}
    found[-1]["spec"]["authentication"] |= {"validityDays": None, "renewalDays": None}
    return [*found, other]


@needs_examples
def test_every_example_passes_strict_validation_in_both_versions(trial: Namespace) -> None:
    found = [each for path in EXAMPLES.rglob("*.yaml") for each in documents(path) if each["kind"] in KINDS]
    both = [each | {"apiVersion": f"{STRIMZI_GROUP}/{version}"} for each in found for version in VERSIONS]
    assert {each["kind"] for each in found} == set(KINDS)
    assert len(submit(trial, *both)) == len(both)


@pytest.mark.parametrize("version", VERSIONS)
def test_every_field_of_strimzis_is_accepted_and_a_misspelt_one_is_not(trial: Namespace, version: str) -> None:
    resources = with_every_field(version)
    assert len(submit(trial, *resources)) == len(resources)
    misspelt = {
        "Kafka": [
            "zookeeper.replicaz",
            "zookeeper.template.pod.securityContext.runAsUsr",
            "entityOperator.topicOperator.watchedNamspace",
            "cruiseControl.brokerCapacity.cpus",
            "jmxTrans.logLevl",
            "kafkaExporter.topicRegexp",
            "kafka.jvmOptions.Xmx",
            "kafka.logging.logger",
            "kafka.template.pod.affinity.nodeAfinity",
        ],
        "KafkaNodePool": ["jvmOptions.gcLogging", "storage.volumes[0].overrides[0].klass", "template.pod.toleration"],
        "KafkaTopic": ["partition"],
        "KafkaUser": ["quotas.producerBytesRate"],
    }
    for each in resources:
        for path in misspelt[each["kind"]]:
            *steps, name = path.replace("[0]", ".0").split(".")
            parent = each["spec"]
            for step in steps:
                parent = parent[0 if step == "0" else step]
            parent[name] = 1
    with pytest.raises(RefusedError) as refusal:
        submit(trial, *resources)
    unknown = set(re.findall(r'unknown field "spec\.([^"]+)"', str(refusal.value)))
    assert unknown == {path for paths in misspelt.values() for path in paths}


@needs_examples
def test_a_zookeeper_era_example_carries_a_record_and_exports_its_offsets(own: Namespace, tmp_path: Path) -> None:
    [path] = EXAMPLES.glob("*zookeeper/metrics/kafka-metrics.yaml")
    cluster = try_example(own, path, tmp_path)
    assert cluster
    assert list(cluster.pods()) == [f"my-cluster-kafka-{node}" for node in range(3)]

    def check() -> None:
        samples = [sample for pod in cluster.pods().values() for sample in scrape(pod, "tcp-prometheus")]
        assert total(samples, "kafka_topic_partition_current_offset", topic="my-topic") == 1

    eventually(check, PATIENCE)


def test_a_cluster_as_people_write_it_runs_with_the_credentials_that_it_had(own: Namespace, tmp_path: Path) -> None:
    # As the manual's first step of a migration leaves them.
    signers = {role: authority(f"CN={role}-ca v0,O=io.strimzi", key=new_rsa_key()) for role in ("cluster", "clients")}
    user = signers["clients"].issue("CN=my-user", key=new_rsa_key())
    for role, signer in signers.items():
        name = f"my-cluster-{role}-ca"
        own.apply(secret(name, {"ca.key": signer.key_pem}), secret(f"{name}-cert", {"ca.crt": signer.pem}))
    file = "log4j.rootLogger=${level}, CONSOLE\nlevel=WARN\n"
    pool = {"replicas": 1, "roles": ["broker", "controller"], "storage": {"type": "ephemeral"}}
    own.apply(
        secret("my-user", {"user.key": user.key_pem, "user.crt": user.pem, "ca.crt": signers["clients"].pem}),
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "logs"}, "data": {"log4j.properties": file}},
        resource("Kafka", "my-cluster", yaml.safe_load(AS_PEOPLE_WRITE_IT)),
        resource("KafkaNodePool", "all", pool),
        resource("KafkaTopic", "my-topic", {"config": {"retention.ms": "7200000", "message.format.version": 2.8}}),
        resource("KafkaUser", "my-user", {"authentication": {"type": "tls"}}),
    )
    cluster = Secured(own, "my-cluster", tmp_path)
    warnings = warnings_of(cluster.settled())
    named = {reason: set(message.partition(": ")[2].split(", ")) for reason, message in warnings.items()}
    assert named == {
        "NoEffect": {f"spec.kafka.{field}" for field in ("version", "image", "replicas", "storage", "jvmOptions")},
        "ForbiddenConfig": {"config.providers", "zookeeper.connection.timeout.ms"},
        "UnusedConfig": {
            "inter.broker.protocol.version",
            "log.message.format.version",
            "log.message.downconversion.enable",
            "log.message.timestamp.difference.max.ms",
            "leader.imbalance.per.broker.percentage",
        },
    }
    own.settled("kafkatopic", "my-topic")
    own.settled("kafkauser", "my-user")
    assert cluster.pair("my-user").certificate == user.certificate
    settings = {
        "security.protocol": "SSL",
        "ssl.ca.location": cluster.file(signers["cluster"].pem),
        "ssl.certificate.location": cluster.file(user.pem),
        "ssl.key.location": cluster.file(user.key_pem),
    }
    clients.produce(cluster.bootstrap, "my-topic", [b"carried"], partition=1, config=settings)

    [(name, pod)] = cluster.pods().items()
    assert name == "my-cluster-all-0"
    assert pod["metadata"]["annotations"]["prometheus.io/port"] == "9404"
    assert set(re.findall(r"\b(?:INFO|WARN)\b", own.kubectl("logs", name))) == {"WARN"}
    samples = scrape(pod, "tcp-prometheus")
    assert total(samples, "kafka_server_brokertopicmetrics_messagesinpersec_total", topic="my-topic") == 1
    assert total(samples, "kafka_topic_partitions", topic="my-topic") == 2


def strimzis(kind: str, name: str, owner: Object | None = None, **content: object) -> Object:
    """An object with the labels, and the owner, that Strimzi gives it."""
    manager = "strimzi-user-operator" if owner and owner["kind"] == "KafkaUser" else "strimzi-cluster-operator"
    labels = {"app.kubernetes.io/managed-by": manager, "app.kubernetes.io/instance": "my-cluster"}
    labels |= {"strimzi.io/cluster": "my-cluster", "strimzi.io/kind": "Kafka", "strimzi.io/name": "my-cluster-kafka"}
    metadata: Object = {"name": name, "labels": labels}
    if owner:
        reference = {"apiVersion": f"{STRIMZI_GROUP}/v1beta2", "kind": owner["kind"], "name": name_of(owner)}
        metadata["ownerReferences"] = [reference | {"uid": owner["metadata"]["uid"], "controller": False}]
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **content}


def claim(name: str) -> Object:
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "100Gi"}}}
    return strimzis("PersistentVolumeClaim", name, spec=spec)


def service(owner: Object | None = None) -> Object:
    spec = {"selector": {"strimzi.io/name": "my-cluster-kafka"}, "ports": [{"name": "tcp-clients", "port": 9092}]}
    return strimzis("Service", "my-cluster-kafka-bootstrap", owner, spec=spec)


def zookeeper_era() -> Object:
    storage = {"type": "persistent-claim", "size": "100Gi", "deleteClaim": True}
    nodes = {"replicas": 1, "storage": storage}
    return resource("Kafka", "my-cluster", {"kafka": nodes | {"listeners": [PLAIN]}, "zookeeper": nodes})


def written_by_klamm(namespace: Namespace, kinds: str) -> list[str]:
    """Kubernetes notes who wrote each field."""
    writers = {
        f"{each['kind']} {name_of(each)}": {entry["manager"] for entry in each["metadata"].get("managedFields", [])}
        for each in namespace.all(kinds)
    }
    return [name for name, managers in writers.items() if any("klamm" in it or it == "unknown" for it in managers)]


MADE = "pods,services,secrets,configmaps,persistentvolumeclaims,statefulsets,serviceaccounts,networkpolicies"


def test_a_cluster_that_strimzi_runs_is_left_alone_with_its_topics_and_users(own: Namespace) -> None:
    # No scheduler takes the pod, since Strimzi's image is not here.
    pod = {"schedulerName": "nobody", "containers": [{"name": "kafka", "image": "localhost/strimzi"}]}
    own.apply(strimzis("Pod", "my-cluster-kafka-0", spec=pod), claim("data-my-cluster-kafka-0"))
    own.apply(zookeeper_era())
    kafka = own.settled("kafka", "my-cluster", ready=False, reason="ResourceConflict")
    assert message_of(kafka).startswith("Strimzi made Pod my-cluster-kafka-0, and Klamm never takes over")

    ready = {"conditions": [{"type": "Ready", "status": "True"}], "observedGeneration": 1}
    theirs = ready | {"clusterId": "theirs", "kafkaVersion": "3.9.0", "kafkaMetadataState": "ZooKeeper"}
    own.kubectl(
        "patch",
        own.qualified("kafka"),
        "my-cluster",
        "--subresource=status",
        "--type=merge",
        "-p",
        json.dumps({"status": theirs}),
    )
    guard = ["strimzi.io/topic-operator"]
    topics = [resource("KafkaTopic", name, {"partitions": 1}, finalizers=guard) for name in ("kept", "deleted")]
    user = resource("KafkaUser", "my-user", {"authentication": {"type": "scram-sha-512"}})
    own.apply(
        *topics,
        user,
        resource("KafkaNodePool", "kafka", {"replicas": 1, "roles": ["broker"], "storage": {"type": "ephemeral"}}),
    )
    signer = authority("CN=cluster-ca v0,O=io.strimzi")
    own.apply(
        service(kafka),
        strimzis("Secret", "my-cluster-cluster-ca", kafka, stringData={"ca.key": signer.key_pem.decode()}),
        strimzis("Secret", "my-cluster-cluster-ca-cert", kafka, stringData={"ca.crt": signer.pem.decode()}),
        strimzis("Secret", "my-user", own.get("kafkauser", "my-user"), stringData={"password": "theirs"}),
    )
    set_statuses(own, [(topics[0], ready | {"topicName": "kept", "topicId": "a"}), (user, ready)])
    own.delete("kafkatopic", "deleted", "--wait=false")

    def is_told(start: str) -> bool:
        return warnings_of(own.get("kafka", "my-cluster")).get("ManagedByStrimzi", "").startswith(start)

    # Strimzi has overwritten the notice. Were it put back at once, the two operators would never rest.
    assert not is_told("Strimzi")
    own.patch("kafka", "my-cluster", {"spec": {"kafka": {"version": "3.9.0"}}})
    wait_for("the notice for the new generation", lambda: is_told("Strimzi made Pod"), PATIENCE)
    # Even with the pods gone, an empty cluster must not come up in the place of Strimzi's.
    own.delete("pod", "my-cluster-kafka-0")
    wait_for("the notice about the CA", lambda: is_told("Strimzi made Secret"), PATIENCE)

    kafka = own.get("kafka", "my-cluster")
    assert [each["status"] for each in conditions(kafka, "Ready")] == ["True"]
    assert kafka["status"].items() >= {"clusterId": "theirs", "kafkaVersion": "3.9.0"}.items()
    assert any("never takes over" in each["note"] for each in own.events("my-cluster"))
    assert written_by_klamm(own, f"{MADE},kafkas,kafkanodepools,kafkatopics,kafkausers") == ["Kafka my-cluster"]
    assert [each["metadata"]["finalizers"] for each in own.all("kafkatopics")] == [guard, guard]


def test_what_strimzi_left_behind_is_in_the_way_until_it_is_removed(own: Namespace) -> None:
    def refusal(start: str) -> None:
        def check() -> None:
            assert message_of(own.get("kafka", "my-cluster")).startswith(start)

        eventually(check, PATIENCE)
        assert written_by_klamm(own, MADE) == []

    own.apply(claim("data-my-cluster-kafka-0"), claim("data-my-cluster-zookeeper-0"), service(), zookeeper_era())
    refusal("Strimzi made PersistentVolumeClaim data-my-cluster-kafka-0, and Klamm never takes over")
    own.delete("pvc", "data-my-cluster-kafka-0")
    refusal("Strimzi made Service my-cluster-kafka-bootstrap, and Klamm never takes over")
    own.delete("service", "my-cluster-kafka-bootstrap")
    assert warnings_of(own.settled("kafka", "my-cluster"))["StrimziVolumes"].endswith(": data-my-cluster-zookeeper-0")
    assert "PersistentVolumeClaim data-my-cluster-zookeeper-0" not in written_by_klamm(own, MADE)
