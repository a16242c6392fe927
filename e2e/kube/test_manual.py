"""The docs' manifests and commands, as they are written there."""

import re

import pytest
import yaml

from harness import clients, docs
from kube.api import Namespace, Object, manifest, run
from kube.cluster import Kafka


def as_resources(example: Object | list[Object]) -> list[Object]:
    """Puts an example that shows only a part of a Kafka in its place in the quickstart's."""
    kafka, _topic = manifest("quickstart.yaml")
    nodes = kafka["spec"]["kafka"]
    if isinstance(example, list):
        nodes["listeners"] += example
        return [kafka]
    match example:
        case {"kind": _, "metadata": metadata}:
            return [example | {"metadata": metadata | {"namespace": "default"}}]
        case {"spec": spec}:
            kafka["spec"] |= spec | {"kafka": nodes | spec.get("kafka", {})}
        case {"template": _} | {"storage": _}:
            nodes.update(example)
        case {"configuration": _}:
            nodes["listeners"][-1] |= example
        # What the operator reports, and a kustomization.
        case {"status": _} | {"resources": _, "images": _}:
            return []
        case _:
            pytest.fail(f"no place is known for {example}")
    return [kafka]


def test_the_api_server_takes_every_manifest() -> None:
    blocks = [block for page in docs.PAGES for block in docs.code_blocks(page, "yaml")]
    resources = [each for block in blocks for example in yaml.safe_load_all(block) for each in as_resources(example)]
    assert {each["kind"] for each in resources} == {"Kafka", "KafkaNodePool", "KafkaTopic", "KafkaUser"}
    Namespace("default").apply(*resources, dry_run=True)


def follow(namespace: Namespace, *blocks: str) -> str:
    script = re.sub(r"\bkafka(?=[ /]my-cluster)", namespace.qualified("kafka"), "".join(blocks))
    in_namespace = f'kubectl() {{ command kubectl --namespace {namespace.name} "$@"; }}\n'
    return run("bash", "-euo", "pipefail", "-c", in_namespace + script)


@pytest.mark.soak
def test_the_runbook_recovers_a_quorum_that_lost_two_of_three_volumes(namespace: Namespace) -> None:
    namespace.apply(*manifest("quickstart.yaml"))
    namespace.settled("kafkatopic", "my-topic")
    kafka = Kafka(namespace, "my-cluster")
    cluster_id = kafka.settled()["status"]["clusterId"]
    values = clients.numbered(10)
    clients.produce(kafka.bootstrap, "my-topic", values, partition=0)

    lost = ["my-cluster-kafka-1", "my-cluster-kafka-2"]
    namespace.kubectl("delete", "pvc", *(f"data-{pod}" for pod in lost), "--wait=false")
    namespace.kubectl("delete", "pod", *lost)
    namespace.settled("kafka", "my-cluster", ready=False)
    function, steps = docs.commands("operations.md", "on_disk() {"), docs.commands("operations.md", "--execute")
    assert "Recovered." in follow(namespace, function, steps)

    assert kafka.settled()["status"]["clusterId"] == cluster_id
    assert clients.values_of(clients.consume(kafka.bootstrap, "my-topic", partition=0)) == values
