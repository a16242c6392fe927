"""What the API server itself refuses, from the CRDs' schemas, their CEL rules and their admission policies."""

import re
from collections import Counter

import pytest
import yaml

from kube.api import GROUP, Namespace, Object, RefusedError

PLAIN = {"name": "plain", "port": 9092, "type": "internal", "tls": False}
CLAIM = {"id": 0, "type": "persistent-claim", "size": "1Gi"}


def resource(kind: str, spec: Object, version: str = "v1") -> Object:
    return {"apiVersion": f"{GROUP}/{version}", "kind": kind, "metadata": {"name": "tried"}, "spec": spec}


def submit(kind: str, spec: Object, version: str = "v1") -> None:
    Namespace("default").apply(resource(kind, spec, version), dry_run=True)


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


RULE = {"resource": {"type": "topic", "name": "a"}, "operations": ["All"]}
MISSPELT = {
    "kafka.listeners[].authentcation": kafka({**PLAIN, "authentcation": {"type": "tls"}}),
    "kafka.listeners[].authentication.checkAudiance": kafka(
        {**PLAIN, "authentication": {"type": "oauth", "checkAudiance": True}}
    ),
    "kafka.listeners[].configuration.loadBalancerSourceRange": kafka(
        {**PLAIN, "configuration": {"loadBalancerSourceRange": ["10.0.0.0/8"]}}
    ),
    "kafka.listeners[].networkPolicyPeers[].podSelector.matchLabel": kafka(
        {**PLAIN, "networkPolicyPeers": [{"podSelector": {"matchLabel": {"a": "b"}}}]}
    ),
    "kafka.authorization.superUser": (
        "Kafka",
        {"kafka": {"listeners": [PLAIN], "authorization": {"type": "simple", "superUser": ["a"]}}},
    ),
    "clusterCa.validityDay": kafka(PLAIN, clusterCa={"validityDay": 1}),
    "allowedNamespaces[].userQuota": kafka(PLAIN, allowedNamespaces=[{"name": "a", "userQuota": {}}]),
    "authorization.acls[].typ": ("KafkaUser", {"authorization": {"type": "simple", "acls": [RULE | {"typ": "deny"}]}}),
    "quota": ("KafkaUser", {"quota": {"producerByteRate": 1}}),
}


@pytest.mark.parametrize("client", ["--validate=false", "--validate=strict", "--server-side"])
def test_misspelt_security_field_is_refused_by_name_whatever_the_client(client: str) -> None:
    resources = [resource(*each, version) for each in MISSPELT.values() for version in ("v1", "v1beta2")]
    refusals = []
    # A server-side apply stops at its first refusal.
    for batch in [[each] for each in resources[::2]] if client == "--server-side" else [resources]:
        with pytest.raises(RefusedError) as refusal:
            Namespace("default").kubectl("apply", "--dry-run=server", client, "-f-", stdin=yaml.safe_dump_all(batch))
        refusals += re.findall(r'unknown field "spec\.([^"]+)"', str(refusal.value))
    assert Counter(refusals) == dict.fromkeys(MISSPELT, 1 if client == "--server-side" else 2)


def test_server_side_apply_still_refuses_a_misspelling_elsewhere() -> None:
    given = resource("Kafka", {"kafka": {"listeners": [PLAIN], "storage": {"type": "ephemeral", "sizeLimt": "1Gi"}}})
    with pytest.raises(RefusedError, match="sizeLimt: field not declared"):
        Namespace("default").kubectl("apply", "--dry-run=server", "--server-side", "-f-", stdin=yaml.safe_dump(given))


@pytest.mark.parametrize("version", ["v1", "v1beta2"])
def test_good_resources_are_accepted_in_both_versions(version: str) -> None:
    submit(*kafka(PLAIN, clusterCa={"validityDays": 31}), version)
    submit(*pool({"type": "jbod", "volumes": [CLAIM, {**CLAIM, "id": 1}]}), version)
    submit(*topic(topicName="A_b.c-1", config={"a": 1, "b": "1", "c": True, "d": 0.5}), version)
