"""Strimzi's examples, and an operator that serves Strimzi's API group."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

from harness import clients
from harness.paths import REPOSITORY
from harness.wait import wait_for
from kube.api import PATIENCE, Namespace, Object, conditions, name_of, run
from kube.release import STRIMZI_GROUP, Release, install_crds
from kube.secured import Secured
from kube.sites import finalizers

EXAMPLES = Path(os.environ.get("KLAMM_STRIMZI_EXAMPLES", REPOSITORY.parent / "shared/data/strimzi-examples"))
KINDS = ("Kafka", "KafkaNodePool", "KafkaTopic", "KafkaUser")

needs_examples = pytest.mark.skipif(
    not EXAMPLES.is_dir(), reason=f"STRIMZI'S EXAMPLES ARE NOT TESTED: set KLAMM_STRIMZI_EXAMPLES, now {EXAMPLES}"
)


def documents(path: Path) -> list[Object]:
    """As they stand in the file, but for Strimzi's kinds that Klamm does not serve."""
    found = filter(None, yaml.safe_load_all(path.read_text()))
    return [each for each in found if each["kind"] in KINDS or not each["apiVersion"].startswith(STRIMZI_GROUP)]


def cluster_files() -> list[Path]:
    return [path for path in sorted(EXAMPLES.rglob("*.yaml")) if any(it["kind"] == "Kafka" for it in documents(path))]


def warnings_of(resource: Object) -> dict[str, str]:
    return {each["reason"]: each["message"] for each in conditions(resource, "Warning")}


@contextmanager
def served(count: int, image_tag: str) -> Iterator[list[Namespace]]:
    """New namespaces, and one operator for them all."""
    install_crds(STRIMZI_GROUP)
    stem = f"strimzi-{uuid.uuid4().hex[:8]}"
    names = [f"{stem}-{index}" for index in range(count)]
    values = {"apiGroup": STRIMZI_GROUP, "crds.install": False, "image.tag": image_tag, "watchNamespaces": names}
    operator, namespaces = Release(Namespace(stem), values), [Namespace(name, STRIMZI_GROUP) for name in names]
    operator.namespace.apply(
        *({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": it}} for it in [stem, *names])
    )
    try:
        operator.install()
        yield namespaces
        assert operator.denied() == []
    finally:
        try:
            for namespace in namespaces:
                empty(namespace)
        finally:
            operator.helm("uninstall", "klamm", "--no-hooks", "--ignore-not-found")
            run("kubectl", "delete", "namespace", stem, *names, "--wait=false")


def empty(namespace: Namespace) -> None:
    if namespace.all("kafkas"):
        namespace.kubectl("delete", f"{namespace.qualified('kafka')},statefulsets", "--all", "--wait=false")
        namespace.kubectl("delete", "pods", "--all", "--grace-period=1", "--wait=false")
    wait_for("the finalizers to go", lambda: not finalizers(namespace), PATIENCE)


def try_example(namespace: Namespace, path: Path, directory: Path) -> Secured | None:
    """Applies a cluster with its release's topic and user, and sends a record through it. `None` if it is refused."""
    resources = documents(path)
    [kafka] = (each for each in resources if each["kind"] == "Kafka")
    nodes, release = kafka["spec"]["kafka"], EXAMPLES / path.relative_to(EXAMPLES).parts[0]
    if (authorizer := nodes.get("authorization", {}).get("type")) not in (None, "simple"):
        namespace.apply(*resources)
        [ready] = conditions(namespace.settled("kafka", name_of(kafka), ready=False, reason="NotSupported"), "Ready")
        assert f"spec.kafka.authorization.type: {authorizer}" in ready["message"]
        assert namespace.all("statefulsets,pods,services") == []
        return None

    secured = [path.with_name("topic.yaml"), path.with_name("user.yaml")]
    others = [each for file in (secured if authorizer else release.glob("topic/*.yaml")) for each in documents(file)]
    namespace.apply(*resources, *others)
    cluster = Secured(namespace, name_of(kafka), directory)
    without_effect = warnings_of(cluster.settled())["NoEffect"]
    for field in ("zookeeper", "cruiseControl"):
        assert (f"spec.{field}" in without_effect) == (field in kafka["spec"])
    for each in others:
        namespace.settled(each["kind"].lower(), name_of(each))
    pools = [each["spec"] for each in resources if each["kind"] == "KafkaNodePool"] or [nodes]
    assert len(cluster.pods()) == sum(pool["replicas"] for pool in pools)

    listener = nodes["listeners"][0]
    match listener.get("authentication", {}).get("type"):
        case "tls":
            settings = cluster.with_certificate("my-user")
        case "scram-sha-512":
            settings = cluster.with_password("my-user")
        case _:
            settings = {}
    address = settings["bootstrap.servers"] = f"{cluster.host}:{listener['port']}"
    settings.pop("group.id", None)
    clients.produce(address, "my-topic", [b"carried"], config=settings)
    read = clients.consume(address, "my-topic", config=settings | {"group.id": "my-group"})
    assert clients.values_of(read) == [b"carried"]
    return cluster
