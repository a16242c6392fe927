"""Watching a cluster while its pods are replaced, and disturbing them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from harness import clients, configs
from harness.wait import wait_for
from kube.api import PATIENCE, SANDBOX, Object, conditions, is_ready, name_of, run
from kube.cluster import Kafka


@dataclass
class Roll:
    """What was seen while it ran."""

    most_down: int = 0
    reasons: set[str] = field(default_factory=set)
    # The images of the ready pods, at each look.
    images: list[set[str]] = field(default_factory=list)


def image_of(pod: Object) -> str:
    return str(pod["spec"]["containers"][0]["image"])


def message_of(resource: Object) -> str:
    return " ".join(each.get("message", "") for each in conditions(resource, "Ready"))


def roll(
    kafka: Kafka,
    change: Callable[[], object],
    *,
    only: Iterable[str] | None = None,
    meanwhile: Callable[[Object, dict[str, Object]], object] | None = None,
) -> Roll:
    """Makes `change`, which must replace every pod or `only` these, each once, one at a time and without a crash.

    `meanwhile` gets the Kafka and its pods again and again.
    """
    before, seen = kafka.lives(), Roll()
    due = set(before if only is None else only)
    uids = {name: {uid} for name, (uid, _) in before.items()}

    def has_rolled() -> bool:
        resource, pods = kafka.namespace.get("kafka", kafka.name), kafka.pods()
        down = len(before) - sum(map(is_ready, pods.values()))
        seen.most_down = max(seen.most_down, down)
        seen.reasons.update(each["reason"] for each in conditions(resource, "Ready") if "reason" in each)
        seen.images.append({image_of(pod) for pod in pods.values() if is_ready(pod)})
        for name, pod in pods.items():
            uids[name].add(pod["metadata"]["uid"])
        if meanwhile:
            meanwhile(resource, pods)
        return not down and all(len(uids[name]) > 1 for name in due)

    change()
    wait_for(f"{sorted(due)} to be replaced", has_rolled, 2 * PATIENCE)
    kafka.settled()
    has_rolled()
    assert seen.most_down == 1
    assert {name: len(each) - 1 for name, each in uids.items()} == {name: int(name in due) for name in before}
    assert not any(restarts for name, (_, restarts) in kafka.lives().items() if name in due)
    return seen


def edit(kafka: Kafka, **fields: object) -> None:
    """Changes fields of spec.kafka. `None` removes one."""
    kafka.namespace.patch("kafka", kafka.name, {"spec": {"kafka": fields}})


def annotate(kafka: Kafka, kind: str, name: str, annotation: str, value: str | None = "true") -> None:
    kafka.namespace.patch(kind, name, {"metadata": {"annotations": {annotation: value}}})


def claims(kafka: Kafka) -> dict[str, str]:
    return {name_of(claim): claim["metadata"]["uid"] for claim in kafka.namespace.all("pvc")}


def address_of(kafka: Kafka, node: int) -> str:
    [pod] = (pod for name, pod in kafka.pods().items() if name.endswith(f"-{node}"))
    return f"{pod['status']['podIP']}:9092"


def setting_of(kafka: Kafka, node: int, name: str) -> str:
    return str(configs.describe(address_of(kafka, node), configs.BROKER, str(node))[name]["Value"])


def is_led_as_preferred(kafka: Kafka, topic: str) -> bool:
    return all(each.leader == each.replicas[0] for each in clients.partitions(kafka.bootstrap, topic))


def send(pod: Object, signal: str) -> None:
    """Signals the pod's process behind the kubelet's back."""
    node = pod["spec"]["nodeName"].removeprefix("node-")
    container = pod["status"]["containerStatuses"][0]["containerID"].removeprefix("containerd://")
    run(SANDBOX, "on", node, "ctr", "-n", "k8s.io", "task", "kill", f"--signal={signal}", container)
