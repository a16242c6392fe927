"""Apache Kafka's own admin tools. Each call starts a JVM, so what is not about the tool is checked without one."""

import json
from pathlib import Path

from harness.batches import encode_batch, now_ms
from harness.clients import consume, create_topic, metadata, numbered, partitions, produce, values_of, wait_for_isr
from harness.cluster import Cluster, Layout
from harness.configs import BROKER, TOPIC
from harness.java import kafka_tool
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.protocol import connect_to_leader
from harness.protocol import produce as produce_batch
from harness.schemas import Fields, ask
from harness.wait import wait_for

SET_ON_TOPIC, SET_ON_BROKER = 1, 2
MEGABYTE = 1_000_000


def dynamic_settings(node: Node, kind: int, name: str) -> dict[str, str]:
    resources = [{"ResourceType": kind, "ResourceName": name}]
    configs = ask(node.address, "DescribeConfigs", Resources=resources)["Results"][0]["Configs"]
    return {it["Name"]: it["Value"] for it in configs if it["ConfigSource"] in (SET_ON_TOPIC, SET_ON_BROKER)}


def moves(node: Node) -> list[Fields]:
    return [move for topic in ask(node.address, "ListPartitionReassignments")["Topics"] for move in topic["Partitions"]]


def stored_bytes(node: Node, topic: str) -> int:
    return sum(segment.stat().st_size for segment in node.segments(topic))


def test_kafka_topics_grows_describes_and_deletes(cluster: Cluster[Node]) -> None:
    topic = create_topic(cluster.bootstrap, replicas=3, config={"retention.ms": 60_000})
    cluster.tool("topics", "--alter", "--topic", topic, "--partitions", 3, through=1)
    wait_for("three partitions", lambda: len(partitions(cluster[2].address, topic)) == 3)
    summary, *rows = cluster.tool("topics", "--describe", "--topic", topic, through=2).splitlines()
    assert all(part in summary for part in ("PartitionCount: 3", "ReplicationFactor: 3", "retention.ms=60000"))
    assert sorted(row.split("Leader: ")[1][0] for row in rows) == ["1", "2", "3"]

    cluster.tool("topics", "--delete", "--topic", topic, through=3)
    wait_for("the topic to go", lambda: topic not in metadata(cluster.bootstrap).topics)
    wait_for("its logs to go", lambda: not any(node.segments(topic) for node in cluster.brokers))


def test_kafka_configs_alters_and_describes(cluster: Cluster[Node]) -> None:
    topic = create_topic(cluster.bootstrap, config={"flush.ms": 5})
    changes = ["--add-config", "cleanup.policy=[compact,delete],retention.ms=1000", "--delete-config", "flush.ms"]
    cluster.tool("configs", "--alter", "--topic", topic, *changes)
    wanted = {"cleanup.policy": "compact,delete", "retention.ms": "1000"}
    wait_for("the change", lambda: all(dynamic_settings(node, TOPIC, topic) == wanted for node in cluster.brokers))
    assert "retention.ms=1000 sensitive=false" in cluster.tool("configs", "--describe", "--topic", topic)
    assert "node.id=2 sensitive=false" in cluster.tool("configs", "--describe", "--all", "--broker", 2)


def test_kafka_log_dirs_shows_each_replicas_size(cluster: Cluster[Node]) -> None:
    topic = create_topic(cluster.bootstrap, assignment=[[1, 3]])
    produce(cluster.bootstrap, topic, numbered(100))
    report = json.loads(cluster.tool("log-dirs", "--describe", "--topic-list", topic).splitlines()[-1])
    sizes = {it["broker"]: [replica["size"] for replica in it["logDirs"][0]["partitions"]] for it in report["brokers"]}
    assert sizes == {1: [stored_bytes(cluster[1], topic)], 2: [], 3: [stored_bytes(cluster[3], topic)]}


def test_kafka_delete_records_and_kafka_get_offsets(cluster: Cluster[Node], tmp_path: Path) -> None:
    topic, start = create_topic(cluster.bootstrap, assignment=[[1, 2, 3]]), now_ms()
    with connect_to_leader(cluster[1].address, topic) as leader:
        leader.call(
            produce_batch(topic, encode_batch([b"x"] * 6, timestamps=[start + it for it in (0, 99, 1, 5, 9, 2)]))
        )
    plan = tmp_path / "offsets.json"
    plan.write_text(json.dumps({"version": 1, "partitions": [{"topic": topic, "partition": 0, "offset": 2}]}))
    assert f"{topic}-0\tlow_watermark: 2" in cluster.tool("delete-records", "--offset-json-file", plan)
    for time, offset in {"earliest": 2, "max-timestamp": 4, str(start + 3): 3}.items():
        assert cluster.tool("get-offsets", "--topic", topic, "--time", time).split() == [f"{topic}:0:{offset}"]


def test_kafka_cluster_shows_the_id_and_endpoints_and_unregisters(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=1, racks=["east", "west"]))

    def tool(*arguments: object) -> str:
        return kafka_tool("cluster", *arguments, "--bootstrap-server", cluster[1].address)

    def listed() -> list[Fields]:
        return list(ask(cluster[1].address, "DescribeCluster", IncludeFencedBrokers=True)["Brokers"])

    assert tool("cluster-id").strip() == f"Cluster ID: {metadata(cluster.bootstrap).cluster_id}"
    cluster[2].stop()
    wait_for("it to be fenced", lambda: listed()[1]["IsFenced"])
    rows = [line.split()[2:5] for line in tool("list-endpoints", "--include-fenced-brokers").splitlines()[1:]]
    by_rack = sorted(rows, key=lambda row: row[1])
    assert by_rack == [[str(cluster[1].port), "east", "unfenced"], [str(cluster[2].port), "west", "fenced"]]
    assert "Broker 2 is no longer registered" in tool("unregister", "--id", 2)
    assert [it["BrokerId"] for it in listed()] == [1]


def test_kafka_leader_election_elects_the_preferred_replica(cluster: Cluster[Node]) -> None:
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2]])
    reordered = [{"Name": topic, "Partitions": [{"PartitionIndex": 0, "Replicas": [2, 1]}]}]
    ask(cluster[1].address, "AlterPartitionReassignments", Topics=reordered)
    wait_for(
        "the new order", lambda: all(partitions(it.address, topic)[0].replicas == [2, 1] for it in cluster.brokers)
    )
    assert f"{topic}-0" in cluster.tool("leader-election", "--election-type", "preferred", "--all-topic-partitions")
    wait_for("broker 2 to lead", lambda: partitions(cluster.bootstrap, topic)[0].leader == 2)


def test_kafka_reassign_partitions_throttles_cancels_and_verifies(
    start_cluster: ClusterFactory, tmp_path: Path
) -> None:
    cluster = start_cluster(Layout())
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2]])
    values = numbered(800, size=10_000)
    produce(cluster.bootstrap, topic, values)
    plan = tmp_path / "plan.json"
    plan.write_text(json.dumps({"version": 1, "partitions": [{"topic": topic, "partition": 0, "replicas": [3, 2]}]}))

    def reassign(*arguments: object) -> str:
        return cluster.tool("reassign-partitions", "--reassignment-json-file", plan, *arguments)

    # At this rate the move would take hours.
    reassign("--execute", "--throttle", 1000)
    wait_for("the new replica to start", lambda: cluster[3].segments(topic))
    assert "is still in progress" in reassign("--verify")
    assert [(it["AddingReplicas"], it["RemovingReplicas"]) for it in moves(cluster[1])] == [([3], [1])]
    assert stored_bytes(cluster[3], topic) < 4 * MEGABYTE
    # In-sync replicas are not throttled, or this write would wait with the move.
    more = numbered(200, start=len(values), size=10_000)
    produce(cluster.bootstrap, topic, more)

    assert "Successfully cancelled" in reassign("--cancel")
    wait_for("the new replica to be deleted", lambda: not cluster[3].segments(topic))
    wait_for("the old list", lambda: partitions(cluster[1].address, topic)[0].replicas == [1, 2])

    reassign("--execute", "--throttle", 20 * MEGABYTE)
    wait_for_isr(cluster.bootstrap, topic, [2, 3])
    assert dynamic_settings(cluster[3], BROKER, "3")["follower.replication.throttled.rate"] == str(20 * MEGABYTE)
    assert "is completed" in reassign("--verify")
    wait_for(
        "the throttles to go",
        lambda: not dynamic_settings(cluster[3], BROKER, "3") | dynamic_settings(cluster[3], TOPIC, topic),
    )
    wait_for("the old replica to be deleted", lambda: not cluster[1].segments(topic))
    assert partitions(cluster.bootstrap, topic)[0].leader == 3
    assert values_of(consume(cluster.bootstrap, topic)) == values + more
