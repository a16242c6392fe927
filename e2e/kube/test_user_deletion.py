"""Taking a user away, which must work on a cluster without `authorization` too."""

import time
from datetime import timedelta
from pathlib import Path

import pytest

from harness.wait import wait_for
from kube.api import Namespace, manifest
from kube.certificates import Pair
from kube.rolls import annotate, edit
from kube.secured import REPLICATION_PORT, SCRAM, SCRAM_PORT, TLS, TLS_PORT, Secured, held, rule


def start(namespace: Namespace, name: str, directory: Path) -> Secured:
    resource = manifest("secured.yaml")[0]
    resource["metadata"]["name"] = name
    resource["spec"]["kafka"] |= {"replicas": 1, "config": {}}
    del resource["spec"]["kafka"]["authorization"]
    namespace.apply(resource)
    started = Secured(namespace, name, directory)
    started.settled()
    return started


@pytest.fixture(scope="module")
def cluster(module_namespace: Namespace, tmp_path_factory: pytest.TempPathFactory) -> Secured:
    return start(module_namespace, "secured", tmp_path_factory.mktemp("clients"))


def test_deleted_user_loses_its_open_connections_even_without_acls(cluster: Secured, name: str) -> None:
    namespace, names = cluster.namespace, [f"{name}-{kind}" for kind in ("scram", "tls", "external")]
    users = [cluster.user(*each) for each in zip(names, (SCRAM, TLS, {"type": "tls-external"}), strict=True)]
    cluster.add(*users)
    issued = int(time.time())
    pairs = [cluster.pair(names[1]), cluster.signer("clients").issue(f"CN={names[2]}")]
    password = cluster.entries(names[0])["password"].decode()
    cluster.wait_for_service(SCRAM_PORT)

    connections = [cluster.log_in(names[0]), *(cluster.connect(TLS_PORT, cluster.context(pair)) for pair in pairs)]
    assert all(each.is_served() for each in connections)
    namespace.kubectl("delete", namespace.qualified("kafkauser"), *names)
    for connection in connections:
        with connection:
            assert connection.is_closed_without_a_response()
    assert not cluster.admits_password(names[0], password)
    assert not any(cluster.admits(cluster.context(pair)) for pair in pairs)
    wait_for("the Secrets to go", lambda: not any(namespace.find("secret", each) for each in names))

    # A certificate tells its start in whole seconds, and that alone sets the new one apart from the old.
    wait_for("the next second", lambda: int(time.time()) > issued)
    cluster.add(*users[1:])
    renewed = [cluster.pair(names[1]), cluster.signer("clients").issue(f"CN={names[2]}", age=timedelta())]
    assert all(cluster.admits(cluster.context(pair)) for pair in renewed)
    assert not any(cluster.admits(cluster.context(pair)) for pair in pairs)


def test_acls_are_kept_current_while_no_broker_enforces_them(cluster: Secured, name: str) -> None:
    namespace, before = cluster.namespace, cluster.lives()
    operator = cluster.entries("secured-cluster-operator-certs")
    context = cluster.context(Pair.load(operator["cluster-operator.key"], operator["cluster-operator.crt"]))
    namespace.apply(cluster.user(name, None, rule("topic", "a", "Read")))
    namespace.settled("kafkauser", name, ready=False, reason="NotSupported")
    annotate(cluster, "kafka", cluster.name, "klamm.io/pause-reconciliation")
    edit(cluster, authorization={"type": "simple"})
    namespace.settled("kafkauser", name)
    with cluster.connect(REPLICATION_PORT, context) as node:
        assert held(node, name)[0] == {("a", 3)}
        edit(cluster, authorization=None)
        namespace.delete("kafkauser", name)
        assert held(node, name)[0] == set()
    annotate(cluster, "kafka", cluster.name, "klamm.io/pause-reconciliation", None)
    cluster.settled()
    assert cluster.lives() == before


def test_users_of_a_deleted_cluster_hold_up_nothing(module_namespace: Namespace, name: str, tmp_path: Path) -> None:
    doomed = start(module_namespace, name, tmp_path)
    [user] = doomed.add(doomed.user(name, SCRAM))
    assert user["metadata"]["finalizers"] == ["klamm.io/user-operator"]
    module_namespace.delete("kafka", name, "--wait=false")
    module_namespace.delete("kafkauser", name)
    assert not module_namespace.find("kafkauser", name)
