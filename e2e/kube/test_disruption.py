"""Pods come and go while a producer writes. `under_load` then reads every acknowledged record back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from harness import clients, configs
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Object, RefusedError, conditions, is_ready, name_of
from kube.cluster import Kafka
from kube.release import Release, scrape, total
from kube.rolls import address_of, annotate, message_of, send

RESTART = "klamm.io/manual-rolling-update"


def active_controller(kafka: Kafka) -> Object:
    def check() -> Object:
        metric = "kafka_controller_kafkacontroller_activecontrollercount"
        active = [pod for pod in kafka.pods().values() if total(scrape(pod, "tcp-prometheus"), metric)]
        assert len(active) == 1
        return active[0]

    return eventually(check)


def test_deleting_a_pod_loses_no_acknowledged_record(kafka: Kafka, name: str) -> None:
    with kafka.under_load(name):
        victim = kafka.pods()["my-cluster-kafka-1"]
        kafka.namespace.delete("pod", name_of(victim), "--wait=false")
        kafka.wait_for_replacement(victim)
        clients.wait_for_isr(kafka.bootstrap, name, [0, 1, 2])


def test_killing_the_active_controller_loses_no_acknowledged_record(kafka: Kafka, name: str) -> None:
    with kafka.under_load(name):
        victim = active_controller(kafka)
        pod, before = name_of(victim), kafka.lives()
        send(victim, "SIGKILL")
        wait_for("the container to restart", lambda: kafka.lives()[pod] != before[pod] and is_ready(kafka.pods()[pod]))
        clients.wait_for_isr(kafka.bootstrap, name, [0, 1, 2])


def disruptions_allowed(kafka: Kafka) -> int:
    return int(kafka.namespace.get("pdb", "my-cluster-kafka")["status"]["disruptionsAllowed"])


def evict(kafka: Kafka, pod: str) -> None:
    """Asks what `kubectl drain` asks, as a dry run."""
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
    path = f"/api/v1/namespaces/{kafka.namespace.name}/pods/{pod}/eviction?dryRun=All"
    kafka.namespace.kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(eviction))


@contextmanager
def last_broker_lagging(kafka: Kafka) -> Iterator[str]:
    """Keeps broker 2 out of a new topic's ISR while its pod is ready: it misses the first records, and is throttled."""

    pods = kafka.pods()
    leader = address_of(kafka, 0)
    config = {"leader.replication.throttled.replicas": "*"}
    configs.alter(leader, configs.BROKER, "0", {"leader.replication.throttled.rate": 1})
    try:
        send(pods["my-cluster-kafka-2"], "SIGSTOP")
        try:
            wait_for("broker 2 to be fenced", lambda: 2 not in clients.metadata(leader).brokers)
            topic = clients.create_topic(leader, assignment=[[0, 1, 2]], config=config)
            # The first batch passes the throttle, and uses up hours of it.
            clients.produce(leader, topic, clients.numbered(3, size=10_000), config={"batch.num.messages": 1})
        finally:
            send(pods["my-cluster-kafka-2"], "SIGCONT")
        yield topic
    finally:
        configs.alter(leader, configs.BROKER, "0", {"leader.replication.throttled.rate": None})


def test_ready_broker_that_is_out_of_sync_holds_drains_and_restarts_of_the_others(kafka: Kafka, name: str) -> None:
    """Every pod is ready throughout, so an operator that went by pods, or by what it knew earlier, would go ahead."""
    needed, lagging = "my-cluster-kafka-1", "my-cluster-kafka-2"
    before, old = kafka.pods(), kafka.lives()[lagging]

    def warnings() -> dict[str, str]:
        found = conditions(kafka.namespace.get("kafka", kafka.name), "Warning")
        return {each["reason"]: each["message"] for each in found}

    def is_closed() -> None:
        assert all(map(is_ready, kafka.pods().values()))
        assert topic in warnings().get("DisruptionBudgetClosed", "")
        assert disruptions_allowed(kafka) == 0

    def is_held() -> None:
        message = message_of(kafka.namespace.get("kafka", kafka.name))
        assert message.startswith(f"waiting to restart pod {needed}")
        assert f"partition {topic}-0 has in-sync replicas" in message

    with kafka.under_load(name):
        with last_broker_lagging(kafka) as topic:
            eventually(is_closed)
            with pytest.raises(RefusedError, match="disruption budget"):
                evict(kafka, needed)
            annotate(kafka, "pod", needed, RESTART)
            eventually(is_held)

            # The lagging broker itself can be spared, and the closed budget must not keep it from a cure.
            annotate(kafka, "pod", lagging, RESTART)
            wait_for("its replacement", lambda: kafka.lives().get(lagging, old)[0] != old[0], PATIENCE)
            assert "deletionTimestamp" not in kafka.pods()[needed]["metadata"]
            assert kafka.lives()[needed][0] == before[needed]["metadata"]["uid"]

        kafka.wait_for_replacement(before[needed])
        kafka.settled()
        wait_for("the budget to open", lambda: disruptions_allowed(kafka))
        assert "DisruptionBudgetClosed" not in warnings()


@pytest.mark.alone
def test_drain_takes_one_pod_and_not_a_second_even_with_no_operator(kafka: Kafka, name: str, operator: Release) -> None:
    def drain(pod: Object, seconds: float) -> None:
        labels = pod["metadata"]["labels"]
        only = ",".join(f"{key}={labels[key]}" for key in ("controller-revision-hash", "apps.kubernetes.io/pod-index"))
        kafka.namespace.kubectl("drain", pod["spec"]["nodeName"], f"--pod-selector={only}", f"--timeout={seconds}s")

    def scale_operator(replicas: int) -> None:
        operator.namespace.kubectl("scale", "deployment/klamm-operator", f"--replicas={replicas}")

    wait_for("the budget", lambda: disruptions_allowed(kafka))
    first, second, _ = kafka.pods().values()
    nodes = [pod["spec"]["nodeName"] for pod in (first, second)]
    with kafka.under_load(name):
        scale_operator(0)
        try:
            wait_for("the operator to go", lambda: not operator.namespace.all("pods"))
            # The pod's volume is on its node, so it stays down until the node is back.
            drain(first, PATIENCE)
            with pytest.raises(RefusedError, match="disruption budget"):
                drain(second, 3)
            kafka.namespace.kubectl("uncordon", nodes[0])
            drain(second, PATIENCE)
            assert is_ready(kafka.pods()[name_of(first)])
        finally:
            kafka.namespace.kubectl("uncordon", *nodes)
            scale_operator(1)
        kafka.wait_for_replacement(second)
    operator.wait_for_rollout()
