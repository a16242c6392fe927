"""Groups with `group.protocol=consumer` (KIP-848), through librdkafka, Java and Kafka's own tools."""

import json
from collections.abc import Iterator
from typing import Any

import pytest
from confluent_kafka import ConsumerGroupState, ConsumerGroupType, KafkaError
from confluent_kafka.admin import AdminClient

from harness import configs
from harness.access import AUTHORIZER, acl, add_listeners, grant, sasl_address, with_password
from harness.clients import consume, create_topic, numbered, produce, settings
from harness.cluster import Cluster, Layout, RunCluster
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
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.sasl import Session
from harness.schemas import Fields, ask
from harness.wait import PATIENCE, wait_for

PARTITIONS = 6
GROUP_RESOURCE = 32
NEW = {"group.protocol": "consumer"}
QUICK = {
    "group.consumer.heartbeat.interval.ms": 200,
    "group.consumer.min.heartbeat.interval.ms": 100,
    "group.consumer.min.session.timeout.ms": 1000,
    "offsets.topic.num.partitions": 3,
}


@pytest.fixture(scope="module")
def quick(run_cluster: RunCluster) -> Iterator[Cluster[Node]]:
    with run_cluster(Layout(brokers=1, overrides=QUICK)) as started:
        committed(started.bootstrap, new_group(), "none", 1)
        yield started


def beat(servers: str, group: str, **fields: object) -> Fields:
    joining = {"MemberId": "raw", "RebalanceTimeoutMs": 60_000, "SubscribedTopicNames": [], "TopicPartitions": []}

    def once() -> Fields | None:
        answer = ask(servers, "ConsumerGroupHeartbeat", **{"GroupId": group, **joining, **fields})
        is_early = answer["ErrorCode"] in (KafkaError.COORDINATOR_LOAD_IN_PROGRESS, KafkaError.NOT_COORDINATOR)
        return None if is_early else answer

    return wait_for("the coordinator", once)


@pytest.mark.like_kafka
@pytest.mark.parametrize("assignor", ["uniform", "range"])
def test_members_share_a_topic_and_give_up_only_what_moves(quick: Cluster[Node], join: Join, assignor: str) -> None:
    servers, group = quick.bootstrap, new_group()
    topic, config = create_topic(servers, partition_count=PARTITIONS), {**NEW, "group.remote.assignor": assignor}
    first = join(servers, group, topic, config)
    wait_for_even_shares([first], PARTITIONS)
    second = join(servers, group, topic, config)
    wait_for_even_shares([first, second], PARTITIONS)
    assert sorted(first.revoked) == sorted(second.partitions)
    values = fill(servers, topic, PARTITIONS, start=0)
    wait_until_each_is_read_once([first, second], values)

    wait_for("a stable group", lambda: describe(servers, group).state == ConsumerGroupState.STABLE)
    described = describe(servers, group)
    assert (described.type, described.partition_assignor) == (ConsumerGroupType.CONSUMER, assignor)
    shares = {frozenset(each.partition for each in member.assignment.topic_partitions) for member in described.members}
    assert shares == {first.partitions, second.partitions}

    first.close()
    wait_for_even_shares([second], PARTITIONS)
    wait_until_each_is_read_once([first, second], values + fill(servers, topic, PARTITIONS, start=100))
    assert second.revoked == []


@pytest.mark.like_kafka
def test_a_pattern_picks_up_a_topic_that_is_created_later(quick: Cluster[Node], join: Join) -> None:
    servers, group = quick.bootstrap, new_group()
    for name in (f"{group}-1", f"not-{group}-1", f"{group}-1x"):
        produce(servers, create_topic(servers, name=name), [name.encode()])
    member = join(servers, group, rf"^{group}-\d+", NEW)
    wait_until_each_is_read_once([member], [f"{group}-1".encode()])
    produce(servers, create_topic(servers, name=f"{group}-22"), [b"late"])
    wait_until_each_is_read_once([member], [f"{group}-1".encode(), b"late"])


@pytest.mark.like_kafka
def test_a_static_member_restarts_without_a_rebalance(quick: Cluster[Node], join: Join) -> None:
    servers, group = quick.bootstrap, new_group()
    topic = create_topic(servers, partition_count=PARTITIONS)
    steady, restarting = (join(servers, group, topic, {**NEW, "group.instance.id": name}) for name in "ab")
    wait_for_even_shares([steady, restarting], PARTITIONS)
    share, revoked = restarting.partitions, list(steady.revoked)
    assert beat(servers, group, InstanceId="b")["ErrorCode"] == KafkaError.UNRELEASED_INSTANCE_ID

    restarting.close()
    restarted = join(servers, group, topic, {**NEW, "group.instance.id": "b"})
    wait_for_even_shares([steady, restarted], PARTITIONS)
    assert (restarted.partitions, steady.revoked) == (share, revoked)


@pytest.mark.like_kafka
def test_a_group_has_its_own_timing_within_the_brokers_bounds(quick: Cluster[Node], join: Join) -> None:
    servers, group = quick.bootstrap, new_group()
    session, heartbeat = "consumer.session.timeout.ms", "consumer.heartbeat.interval.ms"
    for wrong in ({session: 999}, {session: 60_001}, {heartbeat: 99}, {session: 1000, heartbeat: 1000}, {"no.such": 1}):
        refusal = configs.try_to_alter(servers, GROUP_RESOURCE, group, wrong)
        assert refusal["ErrorCode"] == KafkaError.INVALID_CONFIG, wrong
    configs.alter(servers, GROUP_RESOURCE, group, {session: 4000, heartbeat: 150})
    wait_for("the setting", lambda: configs.describe(servers, GROUP_RESOURCE, group)[session]["Value"] == "4000")
    listed = ask(servers, "ListConfigResources", ResourceTypes=[GROUP_RESOURCE])["ConfigResources"]
    assert group in [each["ResourceName"] for each in listed]

    topic = create_topic(servers, partition_count=PARTITIONS)
    assert beat(servers, group, SubscribedTopicNames=[topic])["HeartbeatIntervalMs"] == 150
    member = join(servers, group, topic, NEW)
    # With the brokers' 45 s, the member that went silent would keep its partitions for longer than this.
    wait_for("the silent member to go", lambda: len(member.partitions) == PARTITIONS, timeout=40)


# Apache Kafka refuses to convert a group whose assignor keeps user data, as librdkafka's sticky one does.
@pytest.mark.parametrize("strategy", [pytest.param("range", marks=pytest.mark.like_kafka), "cooperative-sticky"])
def test_a_live_group_changes_its_protocol_and_back(quick: Cluster[Node], join: Join, strategy: str) -> None:
    servers, group = quick.bootstrap, new_group()
    topic, classic = create_topic(servers, partition_count=PARTITIONS), {"partition.assignment.strategy": strategy}
    everyone = [join(servers, group, topic, classic) for _ in range(2)]
    values: list[bytes] = []

    def check(kind: ConsumerGroupType) -> None:
        wait_for_even_shares(everyone[-2:], PARTITIONS)
        wait_for(
            f"a stable {kind}",
            lambda: ((it := describe(servers, group)).type, it.state) == (kind, ConsumerGroupState.STABLE),
        )
        values.extend(fill(servers, topic, PARTITIONS, start=len(values)))
        wait_until_each_is_read_once(everyone, values)

    check(ConsumerGroupType.CLASSIC)
    for config, kind in [(NEW, "CONSUMER"), (NEW, "CONSUMER"), (classic, "CONSUMER"), (classic, "CLASSIC")]:
        everyone[-2].close()
        everyone.append(join(servers, group, topic, config))
        check(ConsumerGroupType[kind])


@pytest.mark.like_kafka
def test_bad_heartbeats_and_stale_epochs_get_kafkas_codes(quick: Cluster[Node]) -> None:
    servers, group = quick.bootstrap, new_group()
    topic = create_topic(servers)
    invalid_pattern = 128
    cases: list[tuple[Fields, int]] = [
        ({"MemberEpoch": 3}, KafkaError.GROUP_ID_NOT_FOUND),
        ({"RebalanceTimeoutMs": -1}, KafkaError.INVALID_REQUEST),
        ({"MemberEpoch": -2}, KafkaError.INVALID_REQUEST),
        ({"ServerAssignor": "sticky"}, KafkaError.UNSUPPORTED_ASSIGNOR),
        ({"SubscribedTopicRegex": "(?!internal).*"}, invalid_pattern),
    ]
    for fields, code in cases:
        assert beat(servers, group, **fields)["ErrorCode"] == code, fields
    epoch = beat(servers, group, SubscribedTopicNames=[topic])["MemberEpoch"]
    assert beat(servers, group, MemberEpoch=epoch + 9)["ErrorCode"] == KafkaError.FENCED_MEMBER_EPOCH
    assert beat(servers, group, MemberEpoch=epoch, MemberId="other")["ErrorCode"] == KafkaError.UNKNOWN_MEMBER_ID

    def commit_code(version: int, member: str, at: int) -> Any:
        topics = [{"Name": topic, "Partitions": [{"CommittedOffset": 1}]}]
        answer = ask(
            servers,
            "OffsetCommit",
            version,
            GroupId=group,
            MemberId=member,
            GenerationIdOrMemberEpoch=at,
            Topics=topics,
        )
        return answer["Topics"][0]["Partitions"][0]["ErrorCode"]

    def fetch_code(member: str, at: int) -> Any:
        groups = [{"GroupId": group, "MemberId": member, "MemberEpoch": at, "Topics": None}]
        return ask(servers, "OffsetFetch", 9, Groups=groups)["Groups"][0]["ErrorCode"]

    for member, at, code in [
        ("raw", epoch, 0),
        ("raw", epoch + 9, KafkaError.STALE_MEMBER_EPOCH),
        ("other", epoch, KafkaError.UNKNOWN_MEMBER_ID),
    ]:
        assert (commit_code(9, member, at), fetch_code(member, at)) == (code, code)
    assert commit_code(8, "raw", epoch) == KafkaError.UNSUPPORTED_VERSION
    assert ask(servers, "DescribeGroups", Groups=[group])["Groups"][0]["ErrorCode"] == KafkaError.GROUP_ID_NOT_FOUND


@pytest.mark.like_kafka
def test_kafkas_tools_describe_the_group_and_parse_its_offsets(quick: Cluster[Node], join: Join) -> None:
    servers, group = quick.bootstrap, new_group()
    topic = create_topic(servers)
    produce(servers, topic, numbered(5))
    member = join(servers, group, topic, {**NEW, "client.id": "reader"})
    wait_for("the member's commit", lambda: committed(servers, group, topic, 1) == {0: 5})
    members = quick.tool("consumer-groups", "--describe", "--group", group, "--members", "--verbose")
    [row] = [line.split() for line in members.splitlines() if line.startswith(group)]
    assert {"reader", "/127.0.0.1", f"{topic}:0"} <= set(row)

    member.close()
    formatter = "org.apache.kafka.tools.consumer.OffsetsMessageFormatter"
    # Only the group's own partition, since the others grow meanwhile and would use up the count.
    logs = [consume(servers, "__consumer_offsets", partition=index) for index in range(3)]
    [log] = [log for log in logs if any(group.encode() in (record.key() or b"") for record in log)]
    reading = ["--topic", "__consumer_offsets", "--partition", log[0].partition(), "--offset", "earliest"]
    printed = quick.tool("console-consumer", *reading, "--max-messages", len(log), "--formatter", formatter)
    records = json.loads("[" + printed[printed.index("{") :].replace("}\n", "}").replace("}{", "},{") + "]")
    [*_, last] = [each for each in records if each["key"]["data"]["group"] == group]
    assert (last["key"]["data"]["topic"], last["value"]["data"]["offset"]) == (topic, 5)


def test_a_group_goes_on_undisturbed_when_its_coordinator_is_killed(start_cluster: ClusterFactory, join: Join) -> None:
    cluster = start_cluster(Layout(overrides=QUICK))
    servers, group = cluster.bootstrap, new_group()
    topic = create_topic(servers, partition_count=PARTITIONS, replicas=3)
    configs.alter(cluster[1].address, GROUP_RESOURCE, group, {"consumer.session.timeout.ms": 30_000})
    members = [join(servers, group, wanted, NEW) for wanted in (topic, f"^{topic}")]
    wait_for_even_shares(members, PARTITIONS)
    revoked = [list(member.revoked) for member in members]

    cluster[describe(servers, group).coordinator.id].kill()
    servers = cluster.bootstrap
    wait_until_each_is_read_once(members, fill(servers, topic, PARTITIONS, start=0))
    wait_for("commits", lambda: committed(servers, group, topic, PARTITIONS) == dict.fromkeys(range(PARTITIONS), 5))
    assert [member.revoked for member in members] == revoked
    members.append(join(servers, group, topic, NEW))
    wait_for_even_shares(members, PARTITIONS)

    cluster.kill()
    cluster.start()
    assert (
        configs.describe(cluster[2].address, GROUP_RESOURCE, group)["consumer.session.timeout.ms"]["Value"] == "30000"
    )
    # Once it has committed it knows its coordinator again, so its goodbye arrives.
    servers = cluster.bootstrap
    fill(servers, topic, PARTITIONS, start=100)
    wait_for("commits", lambda: committed(servers, group, topic, PARTITIONS) == dict.fromkeys(range(PARTITIONS), 10))
    members.pop().close()
    wait_for_even_shares(members, PARTITIONS)


def test_a_pattern_yields_only_topics_that_its_member_may_describe(new_cluster: ClusterFactory, join: Join) -> None:
    cluster = new_cluster(Layout(brokers=1, overrides={**QUICK, **AUTHORIZER}))
    add_listeners(cluster, {"ann": "pw", "bob": "pw"})
    cluster.start()
    servers, address = cluster.bootstrap, sasl_address(cluster[1])
    for name in ("log-open", "log-secret"):
        produce(servers, create_topic(servers, name=name), [name.encode()])
    grant(servers, acl("ann", "Read", "Group"), acl("bob", "Read", "Group"), acl("ann", "Read", "Topic", "log-open"))
    member = join(address, "logs", "^log-.*", {**NEW, **with_password("PLAIN", "ann", "pw")})
    wait_until_each_is_read_once([member], [b"log-open"])
    [described] = describe(servers, "logs").members
    assert [each.topic for each in described.assignment.topic_partitions] == ["log-open"]
    grant(servers, acl("ann", "Read", "Topic", "log-secret"))
    wait_until_each_is_read_once([member], [b"log-open", b"log-secret"])

    with Session(address).as_user("PLAIN", "bob", "pw") as bob:
        [group] = bob.ask("ConsumerGroupDescribe", GroupIds=["logs"])["Groups"]
        assert (group["ErrorCode"], group["Members"]) == (KafkaError.TOPIC_AUTHORIZATION_FAILED, [])
        joining = {"GroupId": "logs", "MemberId": "bob", "RebalanceTimeoutMs": 60_000, "TopicPartitions": []}
        by_name = bob.ask("ConsumerGroupHeartbeat", **joining, SubscribedTopicNames=["log-open"])
        assert by_name["ErrorCode"] == KafkaError.TOPIC_AUTHORIZATION_FAILED
        # Another member's right to the same pattern's topics is no use to it.
        assert bob.ask("ConsumerGroupHeartbeat", **joining, SubscribedTopicRegex="^log-.*")["ErrorCode"] == 0
    [group] = ask(servers, "ConsumerGroupDescribe", GroupIds=["logs"])["Groups"]
    [stranger] = [each for each in group["Members"] if each["MemberId"] == "bob"]
    assert stranger["TargetAssignment"] == {"TopicPartitions": []}


@pytest.mark.soak
@pytest.mark.like_kafka
def test_offsets_expire_once_no_member_reads_their_topic(run_cluster: RunCluster, join: Join) -> None:
    """The shortest retention is a minute."""
    expiring = {"offsets.retention.minutes": 1, "offsets.retention.check.interval.ms": 500, **QUICK}
    with run_cluster(Layout(brokers=1, overrides=expiring)) as cluster:
        servers = cluster.bootstrap
        read, dropped = create_topic(servers), create_topic(servers)
        for group in ("classic", "consumer", "empty"):
            commit(servers, group, read, {0: 0})
            commit(servers, group, dropped, {0: 0})
        members = [join(servers, each, read, {"group.protocol": each}) for each in ("classic", "consumer")]
        admin = AdminClient(settings(servers))

        def is_expired() -> bool:
            groups = {each.group_id for each in admin.list_consumer_groups().result().valid}
            return "empty" not in groups and not any(committed(servers, each, dropped, 1) for each in groups)

        wait_for("offsets to expire", is_expired, timeout=60 + PATIENCE)
        assert [committed(servers, each, read, 1) for each in ("classic", "consumer", "empty")] == [{0: 0}, {0: 0}, {}]
        for member in members:
            member.close()
