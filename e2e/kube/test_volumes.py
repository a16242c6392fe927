"""Volumes are added, grown, lost and kept, while a producer writes.

The sandbox has no volume resizer, so the tests write the claims' status as one would.
"""

from functools import partial

import pytest

from harness import clients
from harness.schemas import ask
from harness.wait import eventually, wait_for
from kube import pools
from kube.api import PATIENCE, Namespace, Object, conditions, name_of
from kube.cluster import Kafka
from kube.pools import claim, pool, refusal, report_capacity, settled_pool, voters, wait_for_pods, warning
from kube.rolls import address_of, claims, roll

LOAD = ("load", "-rate", "50")
NODES = ("main-0", "main-1", "main-2")


def jbod(*volumes: Object) -> Object:
    return {"type": "jbod", "volumes": [{"id": index, **volume} for index, volume in enumerate(volumes)]}


def set_storage(kafka: Kafka, storage: Object) -> None:
    kafka.namespace.patch("kafkanodepool", "main", {"spec": {"storage": storage}})


def volumes(kafka: Kafka) -> list[Object]:
    return list(kafka.namespace.get("kafkanodepool", "main")["spec"]["storage"]["volumes"])


def sizes(kafka: Kafka, volume: str) -> list[str]:
    found = (each for each in kafka.namespace.all("pvc") if name_of(each).startswith(volume))
    return [each["spec"]["resources"]["requests"]["storage"] for each in found]


def log_dirs(kafka: Kafka, node: int) -> list[Object]:
    return list(ask(address_of(kafka, node), "DescribeLogDirs", Topics=None)["Results"])


@pytest.fixture(scope="module")
def cluster(module_namespace: Namespace) -> Kafka:
    storage = jbod(claim(**{"class": "standard"}))
    return pools.start(module_namespace, pool("main", 3, "broker", "controller", storage=storage))


def test_a_volume_grows_and_never_shrinks(cluster: Kafka) -> None:
    namespace, before = cluster.namespace, cluster.lives()
    names = [f"data-0-scaled-{node}" for node in NODES]
    first, *others = volumes(cluster)
    assert {namespace.get("pvc", name)["spec"]["storageClassName"] for name in names} == {"standard"}
    with cluster.under_load(*LOAD):
        for name in names:
            report_capacity(namespace, name, "1Gi")
        set_storage(cluster, {"volumes": [first | {"size": "2Gi"}, *others]})
        settled_pool(cluster, "main")
        assert sizes(cluster, "data-0") == ["2Gi"] * 3
        warning(cluster, "PvcResizingWarning", names[2])
        [template, *_] = namespace.get("statefulset", "scaled-main")["spec"]["volumeClaimTemplates"]
        assert template["spec"]["resources"]["requests"]["storage"] == "2Gi"
        assert cluster.lives() == before

        # Two grow while they are mounted, and one only when it is mounted again.
        roll(cluster, partial(report_capacity, namespace, names[0], "1Gi", needs_restart=True), only=["scaled-main-0"])
        for name in names:
            report_capacity(namespace, name, "2Gi")
        wait_for("the warning to go", lambda: not conditions(cluster.settled(), "Warning"), PATIENCE)

        set_storage(cluster, {"volumes": [first, *others]})
        warning(cluster, "KafkaStorage", "a volume cannot shrink")
        assert sizes(cluster, "data-0") == ["2Gi"] * 3
        set_storage(cluster, {"volumes": [first | {"size": "2Gi"}, *others]})
        settled_pool(cluster, "main")


def test_a_volume_is_added_and_cannot_be_taken_away(cluster: Kafka) -> None:
    [first] = volumes(cluster)
    both = {"volumes": [first, {"id": 1, **claim()}]}
    with cluster.under_load(*LOAD):
        roll(cluster, partial(set_storage, cluster, both))
        topic = clients.create_topic(cluster.bootstrap, partition_count=2, replicas=3)
        for node in range(3):
            _, added = log_dirs(cluster, node)
            assert (added["LogDir"], added["ErrorCode"]) == (f"/var/lib/kafka/data-1/kafka-log{node}", 0)
            eventually(partial(assert_holds, cluster, node, topic))

        before = cluster.lives()
        set_storage(cluster, {"volumes": [first]})
        assert "persistent volume data-1, which holds data" in refusal(cluster, "kafkanodepool", "main")
        set_storage(cluster, both)
        settled_pool(cluster, "main")
        assert cluster.lives() == before


def assert_holds(kafka: Kafka, node: int, topic: str) -> None:
    assert topic in [each["Name"] for each in log_dirs(kafka, node)[-1]["Topics"]]


def test_a_lost_volume_is_rebuilt_from_the_replicas(cluster: Kafka) -> None:
    namespace, values = cluster.namespace, clients.numbered(100)
    topic = clients.create_topic(cluster.bootstrap, assignment=[[1, 0, 2]])
    clients.produce(cluster.bootstrap, topic, values)
    before, pod = claims(cluster), cluster.pods()["scaled-main-1"]
    lost = [name for name in before if name.endswith("main-1")]
    with cluster.under_load(*LOAD):
        namespace.kubectl("delete", "pvc", *lost, "--wait=false")
        namespace.delete("pod", "scaled-main-1", "--grace-period=1")
        cluster.wait_for_replacement(pod)
        cluster.settled()
        clients.wait_for_isr(cluster.bootstrap, topic, [0, 1, 2])
    assert [name for name, uid in claims(cluster).items() if before[name] != uid] == lost
    assert voters(cluster) == [0, 1, 2]
    ask(address_of(cluster, 1), "ElectLeaders", ElectionType=0, TopicPartitions=None, TimeoutMs=10_000)
    wait_for("the rebuilt node to lead", lambda: clients.partitions(cluster.bootstrap, topic)[0].leader == 1)
    assert clients.values_of(clients.consume(cluster.bootstrap, topic)) == values


def test_a_kafka_made_again_over_kept_volumes_has_its_data_and_delete_claim_removes_them(cluster: Kafka) -> None:
    namespace, before = cluster.namespace, claims(cluster)
    cluster_id = cluster.settled()["status"]["clusterId"]
    # The producer waits out the gap, and everything from either side of it is read back.
    with cluster.under_load(*LOAD, "-timeout", "3m"):
        namespace.delete("kafka", cluster.name)
        wait_for_pods(cluster)
        namespace.apply(pools.resource())
        assert cluster.settled()["status"]["clusterId"] == cluster_id
    assert claims(cluster) == before

    set_storage(cluster, {"volumes": [volume | {"deleteClaim": True} for volume in volumes(cluster)]})
    settled_pool(cluster, "main")
    namespace.delete("kafka", cluster.name)
    wait_for("the claims to go", lambda: not claims(cluster), PATIENCE)
