"""Where the operator depends on just what the API server, the garbage collector and the other controllers do."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from harness.wait import wait_for
from kube.api import PATIENCE, Namespace, Object, RefusedError, name_of
from kube.release import delete_crds, install_crds
from kube.rig import EPHEMERAL, Rig, one_node, started
from kube.rolls import annotate, edit, message_of
from kube.solo import STORAGE

SET, POD = "my-cluster-kafka", "my-cluster-kafka-0"
# For how long the controller's word that a node may stop is good.
ANSWER_LASTS = 10


@pytest.fixture(scope="module")
def running(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rig]:
    with started(pytestconfig, tmp_path_factory.mktemp("operator"), STORAGE) as rig:
        yield rig


@pytest.fixture
def rig(running: Rig) -> Iterator[Rig]:
    yield from running.lend()


def test_resource_that_is_made_again_does_not_get_its_predecessors_status(rig: Rig, name: str) -> None:
    namespace, statuses = rig.kafka.namespace, list[Object]()

    def replace_before_the_first_status(method: str, path: str) -> None:
        if method == "PATCH" and f"/{name}/status" in path:
            statuses.append(namespace.get("kafkatopic", name)["status"])
            if len(statuses) == 1:
                namespace.delete("kafkatopic", name)
                rig.add_topic(name)

    rig.relay.fault = replace_before_the_first_status
    namespace.apply(rig.kafka.topic(name, topicName="__consumer_offsets"))
    wait_for("the successor's own status", lambda: len(statuses) > 1, PATIENCE)
    assert statuses[1] == {"observedGeneration": -1}
    namespace.settled("kafkatopic", name)
    assert "cannot write the status" not in rig.log.read_text()


def test_objects_that_are_orphaned_during_a_pass_stay_and_are_adopted(rig: Rig) -> None:
    namespace, before, steps = rig.kafka.namespace, rig.kafka.lives(), list[str]()
    made = namespace.get("statefulset", SET)["metadata"]["uid"]

    def orphan_during_a_pass(_method: str, path: str) -> None:
        if "watch=true" in path:
            return
        if "/statefulsets?" in path and not steps:
            steps.append("deleted")
            namespace.delete("kafka", rig.kafka.name, "--cascade=orphan")
        elif "/kafkanodepools?" in path and steps:
            steps.append("another pass")

    rig.relay.fault = orphan_during_a_pass
    annotate(rig.kafka, "kafka", rig.kafka.name, "example.com/touched")
    wait_for("the pass to end", lambda: "another pass" in steps, PATIENCE)
    assert "ownerReferences" not in namespace.get("statefulset", SET)["metadata"]

    namespace.apply(one_node(namespace, rig.kafka.name, STORAGE))
    owner, adopted = rig.kafka.settled()["metadata"]["uid"], namespace.get("statefulset", SET)["metadata"]
    assert (adopted["uid"], adopted["ownerReferences"][0]["uid"], rig.kafka.lives()) == (made, owner, before)


def test_policies_that_would_delete_the_claims_or_roll_the_pods_are_put_back(rig: Rig) -> None:
    namespace = rig.kafka.namespace
    before = namespace.get("statefulset", SET)["spec"]
    change = {
        "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"},
        "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"partition": 0}},
    }
    namespace.patch("statefulset", SET, {"spec": change})
    wait_for("the spec to be put back", lambda: namespace.get("statefulset", SET)["spec"] == before, PATIENCE)


def test_stateful_set_is_made_anew_only_if_its_successor_would_be_taken(rig: Rig) -> None:
    namespace, before = rig.kafka.namespace, rig.kafka.lives()
    made = namespace.get("statefulset", SET)["metadata"]["uid"]
    edit(rig.kafka, storage={"class": "No_Name"})
    refused = namespace.settled("kafka", rig.kafka.name, ready=False, reason="KubernetesError")
    assert "storageClassName" in message_of(refused)
    assert namespace.get("statefulset", SET)["metadata"]["uid"] == made

    for storage_class in ("other", None):
        edit(rig.kafka, storage={"class": storage_class})
        rig.kafka.settled()
        [template] = namespace.get("statefulset", SET)["spec"]["volumeClaimTemplates"]
        assert template["spec"].get("storageClassName") == storage_class
    assert rig.kafka.lives() == before


def test_certificates_are_renewed_while_the_kafka_is_refused(rig: Rig) -> None:
    kafka, before = rig.kafka, rig.kafka.lives()
    holders = [f"{kafka.name}-{it}" for it in ("cluster-ca-cert", "cluster-operator-certs", "kafka-node-certs")]
    old, key = list(map(kafka.entries, holders)), kafka.entries(f"{kafka.name}-cluster-ca")
    due = {"validityDays": 800, "renewalDays": 400}
    kafka.namespace.patch(
        "kafka", kafka.name, {"spec": {"clusterCa": due, "kafka": {"authorization": {"type": "opa"}}}}
    )
    status = kafka.namespace.settled("kafka", kafka.name, ready=False, reason="NotSupported")["status"]
    new = list(map(kafka.entries, holders))
    assert all(one["ca.crt"] != other["ca.crt"] for one, other in zip(old, new, strict=True))
    assert old[2]["0.pem"] != new[2]["0.pem"]
    ends = {each["kind"]: each["notAfter"] for each in status["certificateExpirations"]}
    assert ends["nodes"] > ends["clients-ca"] < ends["cluster-ca"]

    edit(kafka, authorization=None)
    kafka.settled()
    assert (list(map(kafka.entries, holders)), kafka.entries(f"{kafka.name}-cluster-ca")) == (new, key)
    assert kafka.lives() == before


def test_no_eviction_follows_an_answer_that_has_gone_stale(rig: Rig) -> None:
    """A wipe is tried before it is made, so its trials show each time that the controller was asked."""
    old, evictions = rig.kafka.pods()[POD], list[str]()

    def stall_then_throttle(_method: str, path: str) -> int | None:
        if "/eviction" not in path:
            return None
        query = parse_qs(urlsplit(path).query)
        evictions.append(f"{'trial' if 'dryRun' in query else 'real'} within {query['timeout'][0]}")
        if len(evictions) == 1:
            time.sleep(ANSWER_LASTS + 0.5)
        return 429 if "dryRun" not in query and evictions.count(evictions[-1]) == 1 else None

    rig.relay.fault = stall_then_throttle
    annotate(rig.kafka, "pod", POD, "klamm.io/delete-pod-and-pvc")
    rig.kafka.wait_for_replacement(old)
    rig.kafka.settled()
    trial, real = "trial within 10s", "real within 10s"
    assert evictions[:2] == [trial, trial]
    assert evictions.count(real) >= 2
    assert (real, real) not in pairwise(evictions)


@contextmanager
def only_topics_deleted(namespace: Namespace) -> Iterator[None]:
    """Holds a namespace's deletion at its worst order, in which the cluster still serves when its topics go."""
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["DELETE"], "resources": ["*"]}
    match = {
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace.name}},
        "resourceRules": [rule | {"scope": "Namespaced"}],
        "excludeResourceRules": [rule | {"resources": ["kafkatopics"]}],
    }
    specs = {
        "ValidatingAdmissionPolicy": {"matchConstraints": match, "validations": [{"expression": "false"}]},
        "ValidatingAdmissionPolicyBinding": {"policyName": namespace.name, "validationActions": ["Deny"]},
    }
    shared = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": namespace.name}}
    objects = [shared | {"kind": kind, "spec": spec} for kind, spec in specs.items()]

    def is_in_force() -> bool:
        try:
            namespace.delete("pod", POD, "--dry-run=server")
        except RefusedError:
            return True
        return False

    namespace.apply(*objects)
    try:
        wait_for("the policy to be in force", is_in_force, PATIENCE)
        yield
    finally:
        namespace.kubectl("delete", "-f", "-", stdin=yaml.safe_dump_all(objects))


@pytest.mark.soak
def test_no_topic_is_deleted_with_its_kafkas_namespace(pytestconfig: pytest.Config, tmp_path: Path) -> None:
    with started(pytestconfig, tmp_path, EPHEMERAL) as rig, only_topics_deleted(namespace := rig.kafka.namespace):
        rig.add_topic("orders")
        namespace.settled("kafkatopic", "orders")
        namespace.delete("namespace", namespace.name, "--wait=false")
        wait_for("the KafkaTopic to go", lambda: not namespace.all("kafkatopics"), PATIENCE)
        assert "deletionTimestamp" not in namespace.get("kafka", rig.kafka.name)["metadata"]
        assert rig.has_topic("orders")


@pytest.mark.soak
@pytest.mark.alone
def test_no_topic_is_deleted_with_the_crd(pytestconfig: pytest.Config, tmp_path: Path, name: str) -> None:
    group = f"kafka.{name}.test"
    install_crds(group)
    try:
        with started(pytestconfig, tmp_path, EPHEMERAL, group) as rig:
            rig.add_topic("orders")
            topic = rig.kafka.namespace.settled("kafkatopic", "orders")
            rig.kafka.namespace.kubectl("delete", "crd", f"kafkatopics.{group}", f"--timeout={PATIENCE}s")
            assert rig.has_topic(name_of(topic))
    finally:
        delete_crds(group)
