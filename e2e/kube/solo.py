"""The smallest cluster that has every kind of resource, and an operator that a test may lose."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.wait import wait_for
from kube.api import PATIENCE, Namespace, Object, name_of
from kube.cluster import Kafka
from kube.release import Release

KINDS = "kafka,kafkanodepool,kafkatopic,kafkauser"
STORAGE = {"type": "persistent-claim", "size": "1Gi"}


def bound(kafka: Kafka, kind: str, name: str, spec: Object) -> Object:
    return kafka.topic(name, **spec) | {"kind": kind}


def cluster(kafka: Kafka, **spec: object) -> Object:
    """Port 9092 is open to all, and 9094 takes passwords."""
    listeners = [
        {"name": "plain", "port": 9092, "type": "internal", "tls": False},
        {"name": "scram", "port": 9094, "type": "internal", "tls": False, "authentication": {"type": "scram-sha-512"}},
    ]
    resource = bound(kafka, "Kafka", kafka.name, {"kafka": {"listeners": listeners}, **spec})
    return resource | {"metadata": {"name": kafka.name}}


def pool(kafka: Kafka, name: str = "both", roles: tuple[str, ...] = ("broker", "controller")) -> Object:
    return bound(kafka, "KafkaNodePool", name, {"replicas": 1, "roles": list(roles), "storage": dict(STORAGE)})


def user(kafka: Kafka, name: str, kind: str = "scram-sha-512", **authentication: object) -> Object:
    return bound(kafka, "KafkaUser", name, {"authentication": {"type": kind, **authentication}})


def settle(namespace: Namespace, *resources: Object, ready: bool = True, reason: str | None = None) -> list[Object]:
    return [namespace.settled(each["kind"].lower(), name_of(each), ready=ready, reason=reason) for each in resources]


@contextmanager
def stopped(operator: Release) -> Iterator[None]:
    def scale(replicas: int) -> None:
        operator.namespace.kubectl("scale", "deployment/klamm-operator", f"--replicas={replicas}")

    scale(0)
    try:
        wait_for("the operator to stop", lambda: not operator.namespace.all("pods"), PATIENCE)
        yield
    finally:
        scale(1)
