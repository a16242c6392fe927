"""Clusters made of node pools, and what their nodes say about replicas and votes."""

import json
from collections.abc import Callable
from datetime import UTC, datetime

from harness import clients, configs
from harness.schemas import ask
from harness.wait import eventually, wait_for
from kube.api import GROUP, PATIENCE, Namespace, Object, conditions, is_ready
from kube.cluster import Kafka
from kube.release import Release
from kube.rolls import address_of, send

CLUSTER = "scaled"
Placement = dict[tuple[str, int], list[int]]


def claim(size: str = "1Gi", **fields: object) -> Object:
    return {"type": "persistent-claim", "size": size, **fields}


def pool(name: str, replicas: int, *roles: str, **fields: object) -> Object:
    metadata = {"name": name, "labels": {"klamm.io/cluster": CLUSTER}}
    spec = {"replicas": replicas, "roles": roles, "storage": claim(), **fields}
    return {"apiVersion": f"{GROUP}/v1", "kind": "KafkaNodePool", "metadata": metadata, "spec": spec}


def resource(**fields: object) -> Object:
    listeners = [{"name": "plain", "port": 9092, "type": "internal", "tls": False}]
    config = {"min.insync.replicas": 2, "offsets.topic.num.partitions": 3}
    spec = {"kafka": {"listeners": listeners, "config": config, **fields}}
    return {"apiVersion": f"{GROUP}/v1", "kind": "Kafka", "metadata": {"name": CLUSTER}, "spec": spec}


def start(namespace: Namespace, *pools: Object, **fields: object) -> Kafka:
    namespace.apply(*pools, resource(**fields))
    kafka = Kafka(namespace, CLUSTER)
    kafka.settled()
    return kafka


def scale(kafka: Kafka, name: str, replicas: int) -> None:
    kafka.namespace.kubectl("scale", kafka.namespace.qualified("kafkanodepool"), name, f"--replicas={replicas}")


def settled_pool(kafka: Kafka, name: str) -> list[int]:
    """A pool's change does not show in the Kafka's generation, so it is the pool that must be waited for."""
    status = kafka.namespace.settled("kafkanodepool", name)["status"]
    kafka.settled()
    return list(status["nodeIds"])


def refusal(kafka: Kafka, kind: str, name: str) -> str:
    refused = kafka.namespace.settled(kind, name, ready=False, reason="UnsafeChange")
    return str(conditions(refused, "Ready")[0]["message"])


def warning(kafka: Kafka, reason: str, words: str) -> None:
    def check() -> None:
        found = conditions(kafka.namespace.get("kafka", kafka.name), "Warning")
        assert any(each["reason"] == reason and words in each["message"] for each in found), found

    eventually(check, PATIENCE)


def progress(kafka: Kafka, holds: Callable[[Object], object]) -> Object:
    """Waits until `holds` for status.scaling."""

    def check() -> Object:
        status = kafka.namespace.get("kafka", kafka.name)["status"]
        assert holds(status.get("scaling", {})), status
        return dict(status["scaling"])

    return eventually(check, PATIENCE)


def placement(kafka: Kafka) -> Placement:
    topics = clients.metadata(kafka.bootstrap).topics.items()
    return {(name, index): each.replicas for name, topic in topics for index, each in topic.partitions.items()}


def replicas_on(placed: Placement, node: int, topic: str | None = None) -> int:
    return sum(node in replicas for (name, _), replicas in placed.items() if topic in (None, name))


def registered(kafka: Kafka, asked: int = 0) -> list[int]:
    """Fenced brokers included."""
    answer = ask(address_of(kafka, asked), "DescribeCluster", IncludeFencedBrokers=True)
    return sorted(broker["BrokerId"] for broker in answer["Brokers"])


def voters(kafka: Kafka, asked: int = 0) -> list[int]:
    topics = [{"TopicName": "__cluster_metadata", "Partitions": [{"PartitionIndex": 0}]}]
    [log] = ask(address_of(kafka, asked), "DescribeQuorum", Topics=topics)["Topics"][0]["Partitions"]
    return sorted(voter["ReplicaId"] for voter in log["CurrentVoters"])


def throttles(kafka: Kafka) -> dict[str, str]:
    """Every throttle setting of the cluster and of its topics."""
    address = address_of(kafka, 0)
    holders = [(configs.BROKER, ""), *((configs.TOPIC, topic) for topic in {topic for topic, _ in placement(kafka)})]
    found = ((holder, configs.describe(address, kind, holder)) for kind, holder in holders)
    values = {f"{holder}:{name}": each["Value"] for holder, settings in found for name, each in settings.items()}
    return {name: value for name, value in values.items() if ".throttled." in name and value}


def wait_for_pods(kafka: Kafka, *names: str) -> None:
    """Until these, by pool and id, are the only ones."""

    def check() -> None:
        pods = kafka.pods()
        assert sorted(pods) == sorted(f"{kafka.name}-{name}" for name in names)
        assert all(map(is_ready, pods.values()))

    eventually(check, PATIENCE)


def kill(operator: Release) -> None:
    """Ends the operator in the middle of whatever it does, and waits until it runs again."""
    pod = operator.leader()
    container = pod["status"]["containerStatuses"][0]["containerID"]
    send(pod, "KILL")

    def is_back() -> bool:
        return any(
            each["status"]["containerStatuses"][0]["containerID"] != container for each in operator.pods().values()
        )

    wait_for("the operator to start again", is_back, PATIENCE)


def report_capacity(namespace: Namespace, name: str, capacity: str, *, needs_restart: bool = False) -> None:
    """Writes a claim's status as a resizer would."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    pending = [{"type": "FileSystemResizePending", "status": "True", "lastTransitionTime": now}]
    status = {"capacity": {"storage": capacity}, "conditions": pending if needs_restart else None}
    namespace.kubectl(
        "patch", "pvc", name, "--subresource=status", "--type=merge", "-p", json.dumps({"status": status})
    )
