"""The quorum grows and shrinks, and roles move between pools, while a producer writes."""

import pytest

from harness import clients
from harness.wait import eventually, wait_for
from kube import pools
from kube.api import PATIENCE, Namespace
from kube.cluster import Kafka
from kube.pools import placement, pool, registered, scale, settled_pool, voters, wait_for_pods
from kube.rolls import edit

TWO_REPLICAS = ("-rate", "50", "-replicas", "2", "-config", "min.insync.replicas=1")
ONE_REPLICA = ("-rate", "50", "-replicas", "1")


def wipe(kafka: Kafka, pod: str) -> None:
    """Takes a pod and its volume away, with no warning to the operator."""
    kafka.namespace.delete("pvc", f"data-{pod}", "--wait=false")
    kafka.namespace.delete("pod", pod)


def test_controllers_scale_to_five_and_back_and_nobody_founds_a_second_cluster(namespace: Namespace) -> None:
    kafka = pools.start(namespace, pool("brokers", 2, "broker"), pool("controllers", 1, "controller"))
    cluster_id, lives = kafka.settled()["status"]["clusterId"], kafka.lives()

    def resize(count: int) -> None:
        before = kafka.lives()
        scale(kafka, "controllers", count)
        ids = list(range(1000, 1000 + count))
        assert (settled_pool(kafka, "controllers"), voters(kafka)) == (ids, ids)
        wait_for_pods(kafka, "brokers-0", "brokers-1", *(f"controllers-{node}" for node in ids))
        after = kafka.lives()
        assert all(before[pod] == after[pod] for pod in before.keys() & after.keys())
        clients.create_topic(kafka.bootstrap)

    with kafka.under_load("load", *TWO_REPLICAS):
        resize(3)
        # The founder, which once was the only voter, comes back empty.
        founder = kafka.pods()["scaled-controllers-1000"]
        wipe(kafka, "scaled-controllers-1000")
        kafka.wait_for_replacement(founder)
        for count in (5, 3, 1):
            resize(count)
    assert kafka.settled()["status"]["clusterId"] == cluster_id
    assert all(kafka.lives()[pod] == life for pod, life in lives.items() if "brokers" in pod)

    # Now it is the only voter again, and the brokers that hold the data are not there to say so.
    namespace.patch("kafka", kafka.name, {"metadata": {"annotations": {"klamm.io/pause-reconciliation": "true"}}})
    eventually(lambda: assert_paused(kafka), PATIENCE)
    namespace.kubectl("scale", "statefulset", "scaled-brokers", "--replicas=0")
    wait_for_pods(kafka, "controllers-1000")
    wipe(kafka, "scaled-controllers-1000")

    def has_said(words: str) -> bool:
        pod = kafka.pods().get("scaled-controllers-1000", {})
        is_running = any(each.get("started") for each in pod.get("status", {}).get("containerStatuses", []))
        return is_running and words in namespace.kubectl("logs", "scaled-controllers-1000")

    wait_for("the controller to hold back", lambda: has_said("until these brokers answer: 0, 1"), PATIENCE)
    namespace.kubectl("scale", "statefulset", "scaled-brokers", "--replicas=2")
    wait_for("it to hear of the cluster", lambda: has_said("waiting for a leader to admit this node"), PATIENCE)
    assert not has_said("founding cluster")


def assert_paused(kafka: Kafka) -> None:
    status = kafka.namespace.get("kafka", kafka.name)["status"]
    assert status["conditions"][0]["type"] == "ReconciliationPaused"


def test_a_cluster_without_pools_grows_from_one_node_and_shrinks_to_it(namespace: Namespace) -> None:
    kafka = pools.start(namespace, replicas=1, storage=pools.claim())
    first = kafka.lives()
    with kafka.under_load("load", *ONE_REPLICA):
        edit(kafka, replicas=3)
        kafka.settled()
        assert (voters(kafka), registered(kafka)) == ([0, 1, 2], [0, 1, 2])
        assert sorted(replicas[0] for replicas in placement(kafka).values()) == [0, 0, 1, 1, 2, 2]
        edit(kafka, replicas=1)
        kafka.settled()
        assert (voters(kafka), registered(kafka)) == ([0], [0])
    wait_for_pods(kafka, "kafka-0")
    assert kafka.lives() == first


@pytest.mark.soak
def test_roles_move_between_pools(namespace: Namespace) -> None:
    kafka = pools.start(namespace, pool("first", 3, "broker", "controller"))
    cluster_id = kafka.settled()["status"]["clusterId"]

    def set_roles(name: str, *roles: str) -> None:
        namespace.patch("kafkanodepool", name, {"spec": {"roles": roles}})
        settled_pool(kafka, name)

    with kafka.under_load("load", "-rate", "50"):
        namespace.apply(pool("second", 3, "broker"))
        set_roles("first", "controller")
        second = settled_pool(kafka, "second")
        assert (voters(kafka, second[0]), registered(kafka, second[0])) == ([0, 1, 2], second)

        set_roles("second", "broker", "controller")
        assert voters(kafka, second[0]) == [0, 1, 2, *second]
        namespace.delete("kafkanodepool", "first")
        wait_for_pods(kafka, *(f"second-{node}" for node in second))
        assert voters(kafka, second[0]) == second
    assert kafka.settled()["status"]["clusterId"] == cluster_id


@pytest.mark.soak
def test_a_new_cluster_with_more_controllers_than_fit_starts_once_they_are_fewer(namespace: Namespace) -> None:
    kafka = Kafka(namespace, pools.CLUSTER)
    unfit = pool("more", 2, "controller", storage=pools.claim(**{"class": "none-such"}))
    namespace.apply(pool("first", 1, "broker", "controller"), unfit, pools.resource())

    def is_waiting() -> None:
        pods = kafka.pods()
        assert [pods[name]["status"]["phase"] for name in sorted(pods)] == ["Running", "Pending", "Pending"]

    eventually(is_waiting, PATIENCE)
    scale(kafka, "more", 0)
    wait_for_pods(kafka, "first-0")
    kafka.settled()
    assert voters(kafka) == [0]
