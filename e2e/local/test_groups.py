"""Consumer groups and committed offsets, through librdkafka, kcat and Kafka's own tools."""

from typing import Any

import pytest
from confluent_kafka import ConsumerGroupState, KafkaError
from confluent_kafka.admin import AdminClient

from harness.clients import create_topic, kcat, metadata, numbered, produce, settings, wait_for_isr
from harness.cluster import Cluster, Layout
from harness.consumers import (
    Join,
    commit,
    committed,
    describe,
    fill,
    new_group,
    wait_for_even_shares,
    wait_until_each_is_read_once,
)
from harness.java import run_tool
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.schemas import ask
from harness.wait import PATIENCE, wait_for

PARTITIONS = 6


def member_ids(servers: str, group: str) -> set[str]:
    return {member.member_id for member in describe(servers, group).members}


def table(output: str) -> list[dict[str, str]]:
    """The rows that a tool printed, by column name."""
    lines = [line.split() for line in output.splitlines() if line.strip()]
    start = next(index for index, line in enumerate(lines) if line[0] in ("GROUP", "TOPIC"))
    return [dict(zip(lines[start], line, strict=False)) for line in lines[start + 1 :]]


@pytest.mark.like_kafka
def test_three_consumers_share_a_topic_and_rebalance_when_one_leaves(cluster: Cluster[Node], join: Join) -> None:
    servers, group = cluster.bootstrap, new_group()
    topic = create_topic(servers, partition_count=PARTITIONS, replicas=3)
    # The session outlasts the test's patience, so only the member's goodbye can start the second rebalance.
    members = [join(servers, group, topic, {"session.timeout.ms": 2000 * PATIENCE}) for _ in range(3)]
    wait_for_even_shares(members, PARTITIONS)
    values = fill(servers, topic, PARTITIONS, start=0)
    wait_until_each_is_read_once(members, values)
    assert [len(member.values) for member in members] == [10, 10, 10]

    members[0].close()
    wait_for_even_shares(members[1:], PARTITIONS)
    values += fill(servers, topic, PARTITIONS, start=100)
    wait_until_each_is_read_once(members, values)
    assert [len(member.values) for member in members] == [10, 25, 25]


@pytest.mark.like_kafka
def test_cooperative_members_give_up_only_what_moves(cluster: Cluster[Node], join: Join) -> None:
    servers, group = cluster.bootstrap, new_group()
    topic = create_topic(servers, partition_count=PARTITIONS)
    cooperative = {"partition.assignment.strategy": "cooperative-sticky"}
    first = join(servers, group, topic, cooperative)
    wait_for_even_shares([first], PARTITIONS)
    second = join(servers, group, topic, cooperative)
    wait_for_even_shares([first, second], PARTITIONS)
    assert sorted(first.revoked) == sorted(second.partitions)
    assert describe(servers, group).partition_assignor == "cooperative-sticky"


@pytest.mark.like_kafka
def test_a_static_member_restarts_without_a_rebalance(cluster: Cluster[Node], join: Join) -> None:
    servers, group = cluster.bootstrap, new_group()
    topic = create_topic(servers, partition_count=PARTITIONS)
    steady, restarting = (join(servers, group, topic, {"group.instance.id": name}) for name in ("a", "b"))
    wait_for_even_shares([steady, restarting], PARTITIONS)
    share, revoked = restarting.partitions, list(steady.revoked)

    restarting.close()
    restarted = join(servers, group, topic, {"group.instance.id": "b"})
    wait_for_even_shares([steady, restarted], PARTITIONS)
    wait_until_each_is_read_once([steady, restarted], fill(servers, topic, PARTITIONS, start=0))
    assert (restarted.partitions, steady.revoked) == (share, revoked)
    assert sorted(member.group_instance_id for member in describe(servers, group).members) == ["a", "b"]


@pytest.mark.like_kafka
def test_kcat_and_the_java_consumer_resume_from_each_others_offsets(cluster: Cluster[Node]) -> None:
    servers, group = cluster.bootstrap, new_group()
    topic, values = create_topic(servers), numbered(9)
    produce(servers, topic, values)
    in_group = ["-G", group, "-X", "auto.offset.reset=earliest", "-q"]
    assert kcat(servers, *in_group, "-c", 3, topic).split() == values[:3]
    read = cluster.tool("console-consumer", "--topic", topic, "--group", group, "--max-messages", 3)
    assert [line for line in read.encode().split() if line.startswith(b"record-")] == values[3:6]
    assert kcat(servers, *in_group, "-e", topic).split() == values[6:]


@pytest.mark.like_kafka
def test_a_recreated_topic_starts_without_offsets(cluster: Cluster[Node]) -> None:
    servers, group = cluster.bootstrap, new_group()
    topic = create_topic(servers)
    commit(servers, group, topic, {0: 7})
    assert committed(servers, group, topic, 1) == {0: 7}

    admin = AdminClient(settings(servers))
    admin.delete_topics([topic], operation_timeout=PATIENCE)[topic].result()
    wait_for("the topic to go", lambda: all(topic not in metadata(each).topics for each in servers.split(",")))
    create_topic(servers, name=topic)
    assert committed(servers, group, topic, 1) == {}


@pytest.mark.like_kafka
def test_kafka_consumer_groups_lists_describes_resets_and_deletes(cluster: Cluster[Node], join: Join) -> None:
    servers, group = cluster.bootstrap, new_group()
    topic = create_topic(servers, partition_count=2)
    produce(servers, topic, numbered(5), partition=0)
    produce(servers, topic, numbered(3), partition=1)
    member = join(servers, group, topic, {"client.id": "reader"})
    wait_for("the member's commits", lambda: committed(servers, group, topic, 2) == {0: 5, 1: 3})

    def tool(*arguments: object) -> str:
        return cluster.tool("consumer-groups", *arguments)

    def positions(output: str, *columns: str) -> list[tuple[str, ...]]:
        return sorted(tuple(row[column] for column in ("PARTITION", *columns)) for row in table(output))

    assert {"GROUP": group, "STATE": "Stable"} in table(tool("--list", "--state", "stable"))
    assert positions(tool("--describe", "--group", group), "CURRENT-OFFSET", "LAG", "CLIENT-ID", "HOST") == [
        ("0", "5", "0", "reader", "/127.0.0.1"),
        ("1", "3", "0", "reader", "/127.0.0.1"),
    ]
    refused = run_tool("consumer-groups", "--bootstrap-server", servers, "--delete", "--group", group)
    assert "GroupNotEmptyException" in refused.stdout + refused.stderr

    member.close()
    tool("--reset-offsets", "--group", group, "--topic", topic, "--to-offset", 1, "--execute")
    assert positions(tool("--describe", "--group", group), "CURRENT-OFFSET", "LAG") == [
        ("0", "1", "4"),
        ("1", "1", "2"),
    ]
    tool("--delete-offsets", "--group", group, "--topic", f"{topic}:0")
    assert committed(servers, group, topic, 2) == {1: 1}
    assert "successful" in tool("--delete", "--group", group)
    assert committed(servers, group, topic, 2) == {}
    assert describe(servers, group).state == ConsumerGroupState.DEAD


def test_a_group_and_its_offsets_survive_kill_9_of_the_coordinator(start_cluster: ClusterFactory, join: Join) -> None:
    cluster = start_cluster(Layout(overrides={"offsets.topic.num.partitions": 3}))
    servers, group, idle_group = cluster.bootstrap, new_group(), new_group()
    topic = create_topic(servers, partition_count=PARTITIONS, replicas=3)
    members = [join(servers, group, topic, {}) for _ in range(2)]
    wait_for_even_shares(members, PARTITIONS)
    values = fill(servers, topic, PARTITIONS, start=0)
    wait_for("commits", lambda: committed(servers, group, topic, PARTITIONS) == dict.fromkeys(range(PARTITIONS), 5))
    before = member_ids(servers, group), [list(member.revoked) for member in members]

    cluster[describe(servers, group).coordinator.id].kill()
    servers = cluster.bootstrap
    assert committed(servers, group, topic, PARTITIONS) == dict.fromkeys(range(PARTITIONS), 5)
    values += fill(servers, topic, PARTITIONS, start=100)
    wait_until_each_is_read_once(members, values)
    wait_for("commits", lambda: committed(servers, group, topic, PARTITIONS) == dict.fromkeys(range(PARTITIONS), 10))
    assert (member_ids(servers, group), [member.revoked for member in members]) == before

    for member in members:
        member.close()
    commit(servers, idle_group, topic, {3: 2})
    for end_all in (cluster.kill, cluster.stop):
        end_all()
        cluster.start()
        assert committed(cluster.bootstrap, group, topic, PARTITIONS) == dict.fromkeys(range(PARTITIONS), 10)
        assert committed(cluster.bootstrap, idle_group, topic, PARTITIONS) == {3: 2}


def test_a_silent_member_loses_its_partitions(start_cluster: ClusterFactory, join: Join) -> None:
    cluster = start_cluster(Layout(brokers=1, overrides={"group.min.session.timeout.ms": 1000}))
    servers, group = cluster.bootstrap, new_group()
    topic = create_topic(servers, partition_count=PARTITIONS)
    survivor = join(servers, group, topic, {})
    # A static member closes without a word.
    silent = join(servers, group, topic, {"group.instance.id": "silent", "session.timeout.ms": 2000})
    wait_for_even_shares([survivor, silent], PARTITIONS)
    silent.close()
    wait_for_even_shares([survivor], PARTITIONS)
    assert "timed out" in cluster[1].log()


def test_a_shrunken_isr_stops_commits_but_not_the_group(start_cluster: ClusterFactory, join: Join) -> None:
    overrides = {"offsets.topic.num.partitions": 1, "min.insync.replicas": 3, "broker.session.timeout.ms": 3000}
    cluster = start_cluster(Layout(overrides=overrides))
    group, topic = new_group(), create_topic(cluster.bootstrap)
    commit(cluster.bootstrap, "idle", topic, {0: 1})
    member = join(cluster.bootstrap, group, topic, {})
    wait_for_even_shares([member], 1)
    wait_for_isr(cluster.bootstrap, "__consumer_offsets", [1, 2, 3])
    coordinator = cluster[describe(cluster.bootstrap, group).coordinator.id]
    follower = next(node for node in cluster.brokers if node not in (coordinator, cluster.active_controller()))

    def try_commit(offset: int) -> Any:
        topics = [{"Name": topic, "Partitions": [{"CommittedOffset": offset}]}]
        answer = ask(coordinator.address, "OffsetCommit", 8, GroupId="idle", Topics=topics)
        return answer["Topics"][0]["Partitions"][0]["ErrorCode"]

    follower.pause()
    # The first is appended and then waits for the follower in vain. The second is never appended.
    assert [try_commit(2), try_commit(3)] == [KafkaError.COORDINATOR_NOT_AVAILABLE] * 2
    assert committed(coordinator.address, "idle", topic, 1) == {0: 1}
    assert describe(coordinator.address, group).state == ConsumerGroupState.STABLE

    follower.resume()
    wait_for("the log's verdict", lambda: committed(coordinator.address, "idle", topic, 1) == {0: 2})
    wait_for("a commit", lambda: try_commit(4) == 0)
    assert (committed(cluster.bootstrap, "idle", topic, 1), member.revoked) == ({0: 4}, [])
