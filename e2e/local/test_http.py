"""Health and metrics."""

import re

from harness.batches import encode_batch
from harness.clients import create_topic
from harness.cluster import Layout
from harness.klamm import ClusterFactory
from harness.paths import REPOSITORY
from harness.protocol import connect_to_leader, fetch, produce
from harness.wait import wait_for


def test_a_node_without_a_quorum_is_alive_and_says_why_it_is_not_ready(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(Layout())
    alone = cluster[1]
    alone.start(wait=False)
    wait_for("the node to start", lambda: "started" in alone.log())
    assert alone.get("/healthz")[0] == 200
    status, reason = alone.get("/readyz")
    assert (status, bool(re.search("quorum|voter", reason))) == (503, True), reason
    assert alone.metric("klamm_ready") == 0
    assert alone.get("/other")[0] == 404

    cluster.start()
    assert (alone.get("/readyz"), alone.metric("klamm_ready")) == ((200, "ready\n"), 1)


def test_metrics_follow_traffic_and_failures_and_are_the_manuals(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=1))
    leader, follower, controller = cluster[1], cluster[2], cluster.active_controller()
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2]])
    create_topic(cluster.bootstrap, assignment=[[1]])
    batch = encode_batch([b"x" * 100] * 5)
    with connect_to_leader(leader.address, topic) as connection:
        connection.call(produce(topic, batch))
        connection.call(fetch(topic, {0: 0}))

    for name, expected in {
        "leader": (1, 0),
        "produced_records_total": (5, 0),
        "produced_bytes_total": (len(batch), 0),
        "fetched_bytes_total": (len(batch), 0),
        "size_bytes": (len(batch), len(batch)),
        "end_offset": (5, 5),
        "high_watermark": (5, 0),
        "in_sync_replicas": (2, 0),
    }.items():
        found = tuple(node.metric(f"klamm_partition_{name}", topic=topic, partition=0) for node in (leader, follower))
        assert found == expected, name
    wait_for(
        "both topics to be led", lambda: [node.metric("klamm_broker_leaders") for node in cluster.brokers] == [2, 0]
    )
    assert controller.metric("klamm_node_info", node_id=101, roles="controller") == 1

    manual = (REPOSITORY / "docs/configuration.md").read_text().split("\n## Metrics")[1]
    served = {sample.name for node in (leader, controller) for sample in node.samples()}
    assert served == set(re.findall(r"`((?:klamm|process)_\w+)`", manual))

    leader.kill()
    wait_for("node 1 to be fenced", lambda: controller.metric("klamm_cluster_brokers", state="fenced") == 1)
    names = ["partitions", "offline_partitions", "imbalanced_partitions"]
    assert [controller.metric(f"klamm_cluster_{name}") for name in names] == [2, 1, 1]
