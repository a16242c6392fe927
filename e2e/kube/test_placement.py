"""Racks, what happens when a pod moves, and templates."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import pytest
import yaml
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from harness import clients
from harness.paths import REPOSITORY
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Namespace, Object, conditions, is_ready, manifest, name_of, run
from kube.cluster import Kafka
from kube.outside import Broker, brokers_at, listener_status
from kube.pools import pool, start
from kube.release import Release
from kube.rolls import edit

ZONE = "topology.kubernetes.io/zone"
HOSTNAME = "kubernetes.io/hostname"
# The one broker of the pool `spare`, which has no claim to tie it to a machine.
SPARE, SPARE_ID = "scaled-spare-1000", 1000


@pytest.fixture(scope="module")
def cluster(module_namespace: Namespace) -> Kafka:
    listeners = [
        {"name": "plain", "port": 9092, "type": "internal", "tls": False},
        {"name": "out", "port": 9094, "type": "nodeport", "tls": True},
    ]
    return start(
        module_namespace, pool("main", 3, "broker", "controller"), listeners=listeners, rack={"topologyKey": ZONE}
    )


def zones(kafka: Kafka) -> dict[int, str]:
    """By node id, where Kubernetes has the pods."""
    machines = {name_of(machine): machine["metadata"]["labels"][ZONE] for machine in kafka.namespace.all("nodes")}
    return {int(name.rsplit("-", 1)[1]): machines[pod["spec"]["nodeName"]] for name, pod in kafka.pods().items()}


def racks(kafka: Kafka) -> dict[int, str | None]:
    return {node: broker.rack for node, broker in brokers_at(kafka.bootstrap).items()}


def test_pods_spread_over_the_zones_and_name_them_as_racks(cluster: Kafka) -> None:
    assert len(set(zones(cluster).values())) == 3
    assert racks(cluster) == zones(cluster)


def test_a_consumer_reads_from_the_follower_in_its_zone(cluster: Kafka, name: str) -> None:
    topic = clients.create_topic(cluster.bootstrap, assignment=[[0, 1, 2]])
    values = clients.numbered(200, size=5000)
    reports: list[str] = []
    clients.produce(cluster.bootstrap, topic, values)
    [partition] = clients.partitions(cluster.bootstrap, topic)
    near = (partition.leader + 1) % 3
    own = {"group.id": "unused", "enable.auto.commit": False, "client.rack": zones(cluster)[near]}
    consumer = Consumer(
        clients.settings(cluster.bootstrap, own | {"statistics.interval.ms": 100, "stats_cb": reports.append})
    )
    read = []

    def has_read_all() -> bool:
        read.extend(clients.values_of(consumer.consume(len(values), 0.2)))
        return len(read) >= len(values)

    with cluster.under_load(name):
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        wait_for("every record", has_read_all)
        reported = len(reports)
        wait_for("later statistics", lambda: consumer.poll(0.1) or len(reports) > reported + 1)
    consumer.close()
    assert read == values
    received = {each["nodeid"]: each["rxbytes"] for each in json.loads(reports[-1])["brokers"].values()}
    assert [node for node, size in received.items() if size > 10 * len(values[0])] == [near]


@contextmanager
def stopped(operator: Release) -> Iterator[None]:
    operator.namespace.kubectl("scale", "deployment/klamm-operator", "--replicas=0")
    try:
        wait_for("the operator to stop", lambda: not operator.namespace.all("pods"), PATIENCE)
        yield
    finally:
        operator.namespace.kubectl("scale", "deployment/klamm-operator", "--replicas=1")
        operator.wait_for_rollout()


def recreate_spare_on(namespace: Namespace, machine: str) -> Object:
    """Returns the new pod once its container runs. Pinning it stands in for a drain, which would disturb others."""
    namespace.patch(
        "statefulset", "scaled-spare", {"spec": {"template": {"spec": {"nodeSelector": {HOSTNAME: machine}}}}}
    )
    namespace.delete("pod", SPARE)

    def check() -> Object:
        pod = namespace.get("pod", SPARE)
        assert any("running" in each["state"] for each in pod["status"].get("containerStatuses", []))
        assert pod["spec"]["nodeName"] == machine
        return pod

    return eventually(check, PATIENCE)


def test_a_broker_joins_restarts_moves_and_leaves(cluster: Kafka, name: str, operator: Release) -> None:
    namespace, before = cluster.namespace, cluster.lives()
    trust = listener_status(cluster, "out")["certificates"][0]

    def check_spare() -> None:
        pod = namespace.get("pod", SPARE)
        assert is_ready(pod)
        port = namespace.get("service", "scaled-spare-out-1000")["spec"]["ports"][0]["nodePort"]
        expected = Broker(pod["status"]["hostIP"], port, zones(cluster)[SPARE_ID])
        assert brokers_at(f"{expected.host}:{port}", trust=trust).get(SPARE_ID) == expected

    with cluster.under_load(name):
        namespace.apply(pool("spare", 1, "broker", storage={"type": "ephemeral"}))
        namespace.settled("kafkanodepool", "spare")
        eventually(check_spare, PATIENCE)
        topic = clients.create_topic(cluster.bootstrap, partition_count=12, replicas=3)
        placed, zone_of = [each.replicas for each in clients.partitions(cluster.bootstrap, topic)], zones(cluster)
        assert {len({zone_of[node] for node in replicas}) for replicas in placed} == {3}
        assert any(SPARE_ID in replicas for replicas in placed)

        home = namespace.get("pod", SPARE)["spec"]["nodeName"]
        elsewhere = next(name_of(machine) for machine in namespace.all("nodes") if name_of(machine) != home)
        with stopped(operator):
            recreate_spare_on(namespace, home)
            eventually(check_spare, PATIENCE)

            pod = recreate_spare_on(namespace, elsewhere)
            waiting = f"waiting for the configuration of machine {elsewhere}/"
            wait_for("the broker to wait", lambda: waiting in namespace.kubectl("logs", SPARE))
            assert not is_ready(namespace.get("pod", SPARE))
            assert SPARE_ID not in racks(cluster)
        eventually(check_spare, PATIENCE)
        assert zones(cluster)[SPARE_ID] != zone_of[SPARE_ID]
        assert cluster.lives()[SPARE] == (pod["metadata"]["uid"], 0)

        namespace.delete("kafkanodepool", "spare")
        wait_for("the broker's Service to go", lambda: not namespace.find("service", "scaled-spare-out-1000"), PATIENCE)
        cluster.settled()
    assert {pod: life for pod, life in cluster.lives().items() if pod != SPARE} == before


@pytest.fixture
def priority_class(module_namespace: Namespace, name: str) -> Iterator[str]:
    """Lower than every other pod's, so that it displaces none."""
    module_namespace.kubectl("create", "priorityclass", name, "--value=-1")
    yield name
    module_namespace.delete("priorityclass", name)


def test_templates_reach_the_pods_and_the_other_objects(cluster: Kafka, name: str, priority_class: str) -> None:
    namespace = cluster.namespace
    namespace.kubectl("create", "secret", "generic", "extra", "--from-literal=word=hello")
    marked = {"metadata": {"labels": {"team": "data"}, "annotations": {"example.com/note": "kept"}}}
    linux = {"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]}
    required = "requiredDuringSchedulingIgnoredDuringExecution"
    passed = {
        "tolerations": [{"key": "dedicated", "operator": "Exists", "effect": "NoSchedule"}],
        "topologySpreadConstraints": [{"maxSkew": 2, "topologyKey": HOSTNAME, "whenUnsatisfiable": "ScheduleAnyway"}],
        "priorityClassName": priority_class,
        "imagePullSecrets": [{"name": "registry"}],
        "terminationGracePeriodSeconds": 45,
        "hostAliases": [{"ip": "127.0.0.1", "hostnames": ["alias.test"]}],
    }
    pod = {
        "affinity": {"nodeAffinity": {required: {"nodeSelectorTerms": [{"matchExpressions": [linux]}]}}},
        # As OpenShift would choose them: a user and a group that the image does not know.
        "securityContext": {"runAsUser": 1000670000, "fsGroup": 1000670000},
        "volumes": [{"name": "extra", "secret": {"secretName": "extra"}}],
        "tmpDirSizeLimit": "5Mi",
    }
    container = {
        "env": [{"name": "WORD", "valueFrom": {"secretKeyRef": {"name": "extra", "key": "word"}}}],
        "securityContext": {"runAsGroup": 65532},
        "volumeMounts": [{"name": "extra", "mountPath": "/mnt/extra", "readOnly": False}],
    }
    objects = {
        "podSet": ("statefulset", "scaled-main"),
        "bootstrapService": ("service", "scaled-kafka-bootstrap"),
        "brokersService": ("service", "scaled-kafka-brokers"),
        "externalBootstrapService": ("service", "scaled-kafka-out-bootstrap"),
        "perPodService": ("service", "scaled-main-out-1"),
        "persistentVolumeClaim": ("pvc", "data-scaled-main-2"),
        "podDisruptionBudget": ("pdb", "scaled-kafka"),
        "serviceAccount": ("serviceaccount", "scaled-kafka"),
        "clusterCaCert": ("secret", "scaled-cluster-ca-cert"),
    }
    displaced = {"env": [{"name": "DISPLACED", "value": "by the pool's part"}]}
    with cluster.under_load(name):
        namespace.patch("kafkanodepool", "main", {"spec": {"template": {"kafkaContainer": container}}})
        edit(
            cluster,
            template=dict.fromkeys(objects, marked) | {"pod": marked | passed | pod, "kafkaContainer": displaced},
        )
        warnings = {each["reason"]: each["message"] for each in conditions(cluster.settled(), "Warning")}
    assert warnings["NoEffect"] == "these have no effect: spec.kafka.template.pod.tmpDirSizeLimit"

    for found in [*cluster.pods().values(), *(namespace.get(*each) for each in objects.values())]:
        assert found["metadata"]["labels"]["team"] == "data", name_of(found)
        assert found["metadata"]["annotations"]["example.com/note"] == "kept", name_of(found)
    for spec in (each["spec"] for each in cluster.pods().values()):
        spec["tolerations"] = [
            each for each in spec["tolerations"] if not each["key"].startswith("node.kubernetes.io/")
        ]
        assert {field: spec[field] for field in passed} == passed
        [term] = spec["affinity"]["nodeAffinity"][required]["nodeSelectorTerms"]
        assert term["matchExpressions"] == [linux, {"key": ZONE, "operator": "Exists"}]
        assert spec["securityContext"].items() >= {"runAsUser": 1000670000, "runAsNonRoot": True}.items()
        [running] = spec["containers"]
        assert running["securityContext"].items() >= {"runAsGroup": 65532, "readOnlyRootFilesystem": True}.items()
        assert running["env"][-1:] == container["env"]
        assert "DISPLACED" not in str(running["env"])
        assert {"name": "extra", "mountPath": "/mnt/extra"} in running["volumeMounts"]


def test_a_template_cannot_reach_the_keys_or_the_operators_labels(namespace: Namespace) -> None:
    kafka, resource = Kafka(namespace, "my-cluster"), manifest("quickstart.yaml")[0]
    key = {"secretKeyRef": {"name": "my-cluster-kafka-node-certs", "key": "0.pem"}}
    for template, cause in (
        ({"pod": {"volumes": [{"name": "ca", "secret": {"secretName": "my-cluster-cluster-ca"}}]}}, "is never used"),
        ({"kafkaContainer": {"env": [{"name": "KEY", "valueFrom": key}]}}, "is never used"),
        ({"pod": {"metadata": {"labels": kafka.label}}}, "cannot set klamm.io/cluster"),
    ):
        resource["spec"]["kafka"]["template"] = template
        namespace.apply(resource)
        [ready] = conditions(namespace.settled("kafka", kafka.name, ready=False, reason="InvalidSpec"), "Ready")
        assert cause in ready["message"]
    assert namespace.all("statefulsets") == []

    # Where OpenShift chooses the ids, the pods ask for none. These are never scheduled.
    namespace.kubectl("annotate", "namespace", namespace.name, "openshift.io/sa.scc.uid-range=1000670000/10000")
    resource["spec"]["kafka"] |= {"storage": {"type": "ephemeral"}, "template": {"pod": {"schedulerName": "nobody"}}}
    namespace.apply(resource)
    made = wait_for("the StatefulSet", lambda: namespace.find("statefulset", "my-cluster-kafka"), PATIENCE)
    assert made["spec"]["template"]["spec"]["securityContext"].keys().isdisjoint({"fsGroup", "runAsUser", "runAsGroup"})


def test_the_chart_takes_pull_secrets_and_can_do_without_a_cluster_role() -> None:
    secrets = [{"name": "one"}, {"name": "two"}]
    confined = {"watchNamespaces": ["a"], "crds.install": False, "readNodes": False, "finalizers.holdRights": False}
    values = {"imagePullSecrets": secrets, **confined}
    settings = [f"--set-json={name}={json.dumps(value)}" for name, value in values.items()]
    rendered = list(yaml.safe_load_all(run("helm", "template", "klamm", REPOSITORY / "helm/klamm", *settings)))
    assert not [each for each in rendered if each["kind"].startswith("Cluster")]
    [spec] = (each["spec"]["template"]["spec"] for each in rendered if each["kind"] == "Deployment")
    assert spec["imagePullSecrets"] == secrets
    assert {"name": "KLAMM_BROKER_IMAGE_PULL_SECRETS", "value": "one,two"} in spec["containers"][0]["env"]
