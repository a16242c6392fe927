"""Pods come and go while a producer writes. `under_load` then reads every acknowledged record back."""

import json

import pytest

from harness import clients
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, SANDBOX, Object, RefusedError, conditions, is_ready, name_of, run
from kube.cluster import Kafka
from kube.release import scrape, total


def active_controller(kafka: Kafka) -> Object:
    def check() -> Object:
        metric = "klamm_controller_active"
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
        node = victim["spec"]["nodeName"].removeprefix("node-")
        container = victim["status"]["containerStatuses"][0]["containerID"].removeprefix("containerd://")
        run(SANDBOX, "on", node, "ctr", "-n", "k8s.io", "task", "kill", "--signal=SIGKILL", container)
        wait_for("the container to restart", lambda: kafka.lives()[pod] != before[pod] and is_ready(kafka.pods()[pod]))
        clients.wait_for_isr(kafka.bootstrap, name, [0, 1, 2])


def test_changed_setting_rolls_one_pod_at_a_time_and_loses_no_write(kafka: Kafka, name: str) -> None:
    before = kafka.lives()
    partitions = int(kafka.broker_setting(0, "num.partitions")) + 1
    fewest_ready, reasons = 3, set[object]()

    def has_rolled() -> bool:
        nonlocal fewest_ready
        pods = kafka.pods()
        ready = [name for name, pod in pods.items() if is_ready(pod)]
        fewest_ready = min(fewest_ready, len(ready))
        reasons.update(each.get("reason") for each in conditions(kafka.namespace.get("kafka", kafka.name), "Ready"))
        return len(ready) == 3 and all(pods[name]["metadata"]["uid"] != before[name][0] for name in ready)

    with kafka.under_load(name):
        kafka.configure({"num.partitions": partitions})
        wait_for("every pod to be replaced", has_rolled, PATIENCE)
        kafka.settled()

    assert fewest_ready == 2
    assert "RollingUpdate" in reasons
    assert [kafka.broker_setting(node, "num.partitions") for node in range(3)] == [str(partitions)] * 3
    assert [restarts for _, restarts in kafka.lives().values()] == [0, 0, 0]
    restarts = " ".join(each["note"] for each in kafka.namespace.events(kafka.name) if each["reason"] == "PodRestart")
    assert all(pod in restarts for pod in before), restarts


@pytest.mark.alone
def test_disruption_budget_lets_one_pod_be_evicted_and_not_a_second(kafka: Kafka) -> None:
    def evict(pod: Object) -> None:
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}}
        path = f"/api/v1/namespaces/{kafka.namespace.name}/pods/{name_of(pod)}/eviction"
        kafka.namespace.kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(eviction))

    wait_for("the budget", lambda: kafka.namespace.get("pdb", "my-cluster-kafka")["status"]["disruptionsAllowed"])
    first, second, _ = kafka.pods().values()
    # As in a drain: the pod's volume is on its node, so it stays down until the node is back.
    kafka.namespace.kubectl("cordon", first["spec"]["nodeName"])
    try:
        evict(first)
        with pytest.raises(RefusedError, match="disruption budget"):
            evict(second)
    finally:
        kafka.namespace.kubectl("uncordon", first["spec"]["nodeName"])
    kafka.wait_for_replacement(first)


def test_bad_setting_stops_one_pod_and_is_undone_by_its_removal(kafka: Kafka, name: str) -> None:
    before = kafka.lives()
    with kafka.under_load(name):
        kafka.configure({"log.retention.ms": "soon"})
        try:
            stuck = kafka.namespace.settled("kafka", kafka.name, ready=False, reason="PodCannotStart")
            assert "log.retention.ms" in conditions(stuck, "Ready")[0]["message"]
        finally:
            kafka.configure({"log.retention.ms": None})
        kafka.settled()
    assert len(before.items() & kafka.lives().items()) == 2
