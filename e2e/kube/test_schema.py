"""What the API server itself refuses, from the CRDs' schemas and CEL rules."""

import re

import pytest

from kube.api import GROUP, Namespace, Object, RefusedError

PLAIN = {"name": "plain", "port": 9092, "type": "internal", "tls": False}
CLAIM = {"id": 0, "type": "persistent-claim", "size": "1Gi"}


def submit(kind: str, spec: Object, version: str = "v1") -> None:
    resource = {"apiVersion": f"{GROUP}/{version}", "kind": kind, "metadata": {"name": "tried"}, "spec": spec}
    Namespace("default").apply(resource, dry_run=True)


def kafka(*listeners: Object, **rest: object) -> tuple[str, Object]:
    return "Kafka", {"kafka": {"listeners": list(listeners)}, **rest}


def pool(storage: Object, role: str = "broker") -> tuple[str, Object]:
    return "KafkaNodePool", {"replicas": 1, "roles": [role], "storage": storage}


def topic(**spec: object) -> tuple[str, Object]:
    return "KafkaTopic", spec


REFUSED = {
    "listener names must be unique": kafka(PLAIN, {**PLAIN, "port": 9093}),
    "listener ports must be unique": kafka(PLAIN, {**PLAIN, "name": "other"}),
    "ports 9404 and 9999 are reserved": kafka({**PLAIN, "port": 9404}),
    "listeners[0].port in body should be greater than or equal to 9092": kafka({**PLAIN, "port": 9091}),
    "must be less than validityDays": kafka(PLAIN, clusterCa={"validityDays": 20}),
    'unknown field "spec.kafak"': kafka(PLAIN, kafak={}),
    "a persistent-claim needs a size": pool({"type": "persistent-claim"}),
    "jbod needs volumes": pool({"type": "jbod"}),
    "each volume needs an id of its own": pool({"type": "jbod", "volumes": [CLAIM, CLAIM]}),
    "a jbod volume is ephemeral or persistent-claim": pool({"type": "jbod", "volumes": [{"id": 0, "type": "jbod"}]}),
    'Unsupported value: "zookeeper"': pool({"type": "ephemeral"}, role="zookeeper"),
    "a topic's name is made of": topic(topicName="no spaces"),
    "spec.partitions in body should be greater than or equal to 1": topic(partitions=0),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_resource_is_refused_with_its_cause(message: str) -> None:
    with pytest.raises(RefusedError, match=re.escape(message)):
        submit(*REFUSED[message])


@pytest.mark.parametrize("version", ["v1", "v1beta2"])
def test_good_resources_are_accepted_in_both_versions(version: str) -> None:
    submit(*kafka(PLAIN, clusterCa={"validityDays": 31}), version)
    submit(*pool({"type": "jbod", "volumes": [CLAIM, {**CLAIM, "id": 1}]}), version)
    submit(*topic(topicName="A_b.c-1", config={"a": 1, "b": "1", "c": True, "d": 0.5}), version)
