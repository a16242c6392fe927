"""Fetch sessions, and reading from a follower."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.batches import encode_batch, split_batches
from harness.clients import consume, create_topic, numbered, partitions, values_of, wait_for_isr
from harness.clients import produce as produce_values
from harness.cluster import Cluster, Layout
from harness.klamm import ClusterFactory, Klamm
from harness.node import Node
from harness.protocol import Error, OpenTopic, produce
from harness.schemas import Fields, ask
from harness.wait import wait_for

FOREVER = 600_000
RACK_AWARE = "org.apache.kafka.common.replica.RackAwareReplicaSelector"


class Session:
    """Sends each request with the next epoch."""

    def __init__(self, node: Node, topic: str, **fixed: object) -> None:
        self.node, self.topic, self.fixed = node, topic, fixed
        self.id = self.epoch = 0

    def fetch(self, offsets: Mapping[int, int] = {}, forget: Sequence[int] = (), **fields: object) -> list[Fields]:
        wanted = [{"Partition": it, "FetchOffset": at, "PartitionMaxBytes": 1 << 20} for it, at in offsets.items()]
        request = {
            "SessionId": self.id,
            "SessionEpoch": self.epoch,
            "MinBytes": 1,
            "Topics": [{"Topic": self.topic, "Partitions": wanted}],
            "ForgottenTopicsData": [{"Topic": self.topic, "Partitions": forget}],
        }
        response = ask(self.node.address, "Fetch", 12, **{**request, **self.fixed, **fields})
        assert response["ErrorCode"] == Error.NONE
        self.id, self.epoch = response["SessionId"], self.epoch + 1 if response["SessionId"] else 0
        return [partition for topic in response["Responses"] for partition in topic["Partitions"]]


def offsets_in(answers: list[Fields]) -> list[tuple[int, list[int]]]:
    return [(it["PartitionIndex"], [batch.base_offset for batch in split_batches(it["Records"])]) for it in answers]


@pytest.fixture
def pool() -> Iterator[ThreadPoolExecutor]:
    with ThreadPoolExecutor() as executor:
        yield executor


@pytest.mark.like_kafka
def test_a_session_tells_only_what_changed(
    single: Cluster[Node], open_topic: OpenTopic, pool: ThreadPoolExecutor
) -> None:
    topic, writer = open_topic(partition_count=50)
    session = Session(single[1], topic)
    assert len(session.fetch(dict.fromkeys(range(50), 0))) == 50
    assert session.fetch() == []

    waiting = pool.submit(session.fetch, MaxWaitMs=FOREVER)
    writer.call(produce(topic, encode_batch([b"x"]), partition=7))
    assert offsets_in(waiting.result()) == [(7, [0])]
    assert offsets_in(session.fetch()) == [(7, [0])], "the client has not moved on"
    assert session.fetch({7: 1}) == []

    deletion = [{"Name": topic, "Partitions": [{"PartitionIndex": 7, "Offset": 1}]}]
    ask(single.bootstrap, "DeleteRecords", Topics=deletion, TimeoutMs=FOREVER)
    assert [(it["PartitionIndex"], it["LogStartOffset"]) for it in session.fetch()] == [(7, 1)]

    for partition in (8, 9):
        writer.call(produce(topic, encode_batch([b"x"]), partition=partition))
    assert offsets_in(session.fetch(forget=[8])) == [(9, [0])]
    assert offsets_in(session.fetch({8: 0, 9: 1})) == [(8, [0])]


@pytest.mark.like_kafka
def test_a_busy_partition_does_not_starve_the_others(single: Cluster[Node], open_topic: OpenTopic) -> None:
    topic, writer = open_topic(partition_count=3)
    session = Session(single[1], topic, MaxBytes=1)
    session.fetch(dict.fromkeys(range(3), 0))
    for partition in range(3):
        writer.call(produce(topic, encode_batch([b"x"]), partition=partition))
    served = [index for _ in range(6) for index, batches in offsets_in(session.fetch()) if batches]
    assert served == [0, 1, 2, 0, 1, 2]


def test_a_quiet_session_hears_that_its_topic_is_gone(
    single: Cluster[Node], open_topic: OpenTopic, pool: ThreadPoolExecutor
) -> None:
    topic, _ = open_topic()
    session = Session(single[1], topic)
    session.fetch({0: 0})
    waiting = pool.submit(session.fetch, MaxWaitMs=FOREVER)
    ask(single.bootstrap, "DeleteTopics", 5, TopicNames=[topic], TimeoutMs=FOREVER)
    assert [it["ErrorCode"] for it in waiting.result()] == [Error.UNKNOWN_TOPIC_OR_PARTITION]


def test_a_consumer_that_finds_the_cache_full_is_served_without_a_session(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1, overrides={"max.incremental.fetch.session.cache.slots": 2}))
    topic = create_topic(cluster.bootstrap)
    produce_values(cluster.bootstrap, topic, [b"x"])
    sessions = [Session(cluster[1], topic) for _ in range(3)]
    assert [offsets_in(session.fetch({0: 0})) for session in sessions] == [[(0, [0])]] * 3
    assert [bool(session.id) for session in sessions] == [True, True, False]
    assert cluster[1].metric("kafka_server_fetchsessioncache_numincrementalfetchsessions") == 2
    sessions[0].fetch(SessionEpoch=-1)
    sessions[2].fetch({0: 0})
    assert sessions[2].id


def brokers_that_served(cluster: Klamm, topic: str) -> list[int]:
    return [
        node.id
        for node in cluster.brokers
        if node.metric("kafka_server_brokertopicmetrics_bytesout_total", topic=topic)
    ]


def test_a_consumer_reads_from_the_replica_in_its_rack_while_that_is_in_sync(
    start_cluster: ClusterFactory, pool: ThreadPoolExecutor
) -> None:
    cluster = start_cluster(Layout(racks=["a", "b", "c"], overrides={"replica.selector.class": RACK_AWARE}))
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2, 3]])
    values = numbered(100)
    produce_values(cluster.bootstrap, topic, values)

    def referral(rack: str) -> int:
        return int(Session(cluster[1], topic, RackId=rack).fetch({0: 100})[0]["PreferredReadReplica"])

    wait_for("the follower's watermark", lambda: Session(cluster[3], topic).fetch({0: 100})[0]["HighWatermark"] == 100)
    assert [referral(rack) for rack in ("a", "b", "c", "elsewhere", "")] == [-1, 2, 3, -1, -1]
    assert values_of(consume(cluster.bootstrap, topic, config={"client.rack": "c"})) == values
    assert brokers_that_served(cluster, topic) == [3]
    java = ["--topic", topic, "--partition", 0, "--offset", 0, "--max-messages", len(values)]
    assert cluster.tool("console-consumer", *java, "--command-property", "client.rack=b").encode().split() == values
    assert brokers_that_served(cluster, topic) == [2, 3]

    session = Session(cluster[3], topic)
    session.fetch({0: 100})
    waiting = pool.submit(session.fetch, MaxWaitMs=FOREVER)
    produce_values(cluster.bootstrap, topic, [b"last"])
    assert offsets_in(waiting.result()) == [(0, [100])]

    cluster[3].stop()
    wait_for_isr(cluster.bootstrap, topic, [1, 2])
    wait_for("the leader to stop referring to it", lambda: referral("c") == -1)
    assert values_of(consume(cluster.bootstrap, topic, config={"client.rack": "c"})) == [*values, b"last"]


def test_a_follower_outside_the_isr_sends_its_consumers_away(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout())
    topic = create_topic(cluster.bootstrap, assignment=[[1]])
    produce_values(cluster.bootstrap, topic, numbered(800, size=10_000))
    rate = [{"Name": "leader.replication.throttled.rate", "Value": "1000"}]
    replicas = [{"Name": "leader.replication.throttled.replicas", "Value": "*"}]
    resources = [
        {"ResourceType": 4, "ResourceName": "1", "Configs": rate},
        {"ResourceType": 2, "ResourceName": topic, "Configs": replicas},
    ]
    ask(cluster[1].address, "IncrementalAlterConfigs", Resources=resources)
    move = [{"Name": topic, "Partitions": [{"PartitionIndex": 0, "Replicas": [1, 2]}]}]
    ask(cluster[1].address, "AlterPartitionReassignments", Topics=move)
    wait_for("it to start catching up", lambda: any(path.stat().st_size for path in cluster[2].segments(topic)))
    assert partitions(cluster[1].address, topic)[0].isrs == [1]
    [answer] = Session(cluster[2], topic).fetch({0: 0}, MaxWaitMs=FOREVER)
    assert answer["ErrorCode"] == Error.NOT_LEADER_OR_FOLLOWER
