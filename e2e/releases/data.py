"""A node that holds a little of everything, and all that clients can see of it."""

import hashlib
from pathlib import Path

from confluent_kafka import Producer

from harness import configs
from harness.access import AUTHORIZER, acl, acl_filter, add_listeners, grant, set_password, set_quota
from harness.batches import CODECS
from harness.clients import consume, create_topic, numbered, partitions, produce, settings
from harness.cluster import Layout
from harness.consumers import commit, committed
from harness.klamm import Klamm
from harness.node import Node
from harness.schemas import Fields, ask, error_codes
from harness.transactions import GROUP, RawProducer, coordinator
from harness.wait import PATIENCE, eventually, wait_for

USER, PASSWORD = "alice", "kept for good"
OPEN_TRANSACTION = "open"
OFFSETS = "__consumer_offsets"
CENTURY_MS = 100 * 365 * 86_400_000
SESSION_MS = 1_800_000
# The sources of a setting that was made on a topic, on one broker, for all brokers, or on a group.
DYNAMIC = (1, 2, 3, 8)
# A snapshot replaces the entries before it, so the node is recorded before its first one and after it.
FORMS = ("entries", "snapshot")

# Nothing may expire because the recording is old.
SETTINGS = {
    **AUTHORIZER,
    "log.retention.ms": -1,
    "log.cleaner.delete.retention.ms": CENTURY_MS,
    "offsets.retention.minutes": CENTURY_MS // 60_000,
    "group.consumer.session.timeout.ms": SESSION_MS,
    "group.consumer.max.session.timeout.ms": SESSION_MS,
    "group.initial.rebalance.delay.ms": 0,
    "broker.session.timeout.ms": 20_000,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.num.partitions": 1,
    "log.cleaner.backoff.ms": 100,
    "log.retention.check.interval.ms": 200,
}


def node_in(directory: Path) -> Klamm:
    """Not yet started."""
    cluster = Klamm(directory, Layout(brokers=1, overrides=SETTINGS))
    add_listeners(cluster, {"unused": "unused"})
    return cluster


def fill(cluster: Klamm) -> None:
    _write_topics(cluster.bootstrap)
    wait_for("a segment to go", lambda: int(cluster[1].segments("trimmed")[0].stem) > 0)
    _join_groups(cluster)
    for verdict, state in ((True, "CompleteCommit"), (False, "CompleteAbort")):
        producer = RawProducer(cluster, id=state).started()
        producer.write("ledger", [state.encode()])
        assert producer.end(commit=verdict) == 0
        producer.await_state(state)
    address = cluster.bootstrap
    for mechanism in ("SCRAM-SHA-256", "SCRAM-SHA-512"):
        set_password(address, mechanism, USER, PASSWORD)
    grant(address, acl(USER, "All", "Topic"), acl(USER, "Write", "Topic", "led*", deny=True, host="127.0.0.1"))
    grant(address, acl("bob", "All", "Group"))
    _change(address, "DeleteAcls", 3, Filters=[acl_filter(PrincipalFilter="User:bob")])
    _change(address, "RevokeCertificates", 0, Changes=[{"Principal": "User:CN=bob", "IssuedBeforeMs": 1_000_000}])
    set_quota(address, {"user": USER}, producer_byte_rate=1 << 20)
    configs.alter(address, configs.BROKER, "", {"message.max.bytes": 2 << 20})
    configs.alter(address, configs.BROKER, "1", {"log.segment.bytes": 64 << 20})
    configs.alter(address, configs.GROUP, "consumer", {"consumer.heartbeat.interval.ms": 6000})
    _lose_a_broker(cluster)


def _change(address: str, api: str, version: int, **fields: object) -> None:
    answer = ask(address, api, version, **fields)
    assert not any(error_codes(answer)), answer


def _lose_a_broker(cluster: Klamm) -> None:
    """It leaves a replica that is out of sync, and a move that cannot end. Unregistered, it is never dialled again."""
    address, other = cluster[1].address, cluster.add_node(2)
    other.start()
    for name, replicas in (("shared", [1, 2]), ("moving", [1])):
        create_topic(address, name=name, assignment=[replicas], config={"min.insync.replicas": len(replicas)})
        produce(address, name, numbered(1))
    _kill_during_a_commit(address, other)
    del cluster.nodes[other.id]
    _move(address, "moving", [other.id])
    _change(address, "UnregisterBroker", 0, BrokerId=other.id)


def _kill_during_a_commit(address: str, follower: Node) -> None:
    """That leaves the commit in doubt, so the coordinator writes a barrier."""
    _move(address, OFFSETS, [1, follower.id])
    wait_for("the offsets to be copied", lambda: not _moves(address))
    configs.alter(address, configs.TOPIC, OFFSETS, {"min.insync.replicas": 2})
    follower.pause()
    offsets = [{"Name": "orders", "Partitions": [{"PartitionIndex": 0, "CommittedOffset": 7}]}]
    assert any(error_codes(ask(address, "OffsetCommit", 4, GroupId="billing", Topics=offsets)))
    follower.kill()
    wait_for("the follower to be missed", lambda: len(partitions(address, OFFSETS)[0].isrs) == 1)
    configs.alter(address, configs.TOPIC, OFFSETS, {"min.insync.replicas": None})
    eventually(lambda: _change(address, "OffsetCommit", 4, GroupId="billing", Topics=offsets))
    _move(address, OFFSETS, [1])


def _move(address: str, topic: str, replicas: list[int]) -> None:
    moves = [{"Name": topic, "Partitions": [{"PartitionIndex": 0, "Replicas": replicas}]}]
    _change(address, "AlterPartitionReassignments", 0, Topics=moves, TimeoutMs=60_000)


def _moves(address: str) -> list[Fields]:
    return list(ask(address, "ListPartitionReassignments", 0, Topics=None, TimeoutMs=60_000)["Topics"])


def open_transaction(cluster: Klamm) -> None:
    """No timeout outlasts a release, so it has one that is always over when the recording is opened."""
    producer = RawProducer(cluster, id=OPEN_TRANSACTION, timeout_ms=10_000).started()
    producer.write("ledger", [OPEN_TRANSACTION.encode()])
    assert producer.add_offsets("billing") == 0
    assert producer.commit_offset("billing", "orders", 399) == 0


def _write_topics(address: str) -> None:
    create_topic(address, name="ledger")
    create_topic(address, name="deleted")
    _change(address, "DeleteTopics", 5, TopicNames=["deleted"], TimeoutMs=60_000)

    # Enough for a closed segment with an index.
    create_topic(address, name="orders", config={"internal.segment.bytes": 600_000})
    growth = [{"Name": "orders", "Count": 2, "Assignments": None}]
    _change(address, "CreatePartitions", 3, Topics=growth, TimeoutMs=60_000)
    for start in range(0, 800, 100):
        produce(address, "orders", numbered(100, start=start, size=1000))
    for codec in CODECS:
        produce(address, "orders", numbered(5, size=200), partition=1, config={"compression.type": codec})

    # It comes to start in the middle of its second segment.
    create_topic(address, name="trimmed", config={"internal.segment.bytes": 1500})
    for start in range(0, 6, 2):
        produce(address, "trimmed", numbered(2, start=start, size=500), config={"linger.ms": 100})
    trim = [{"Name": "trimmed", "Partitions": [{"PartitionIndex": 0, "Offset": 3}]}]
    [result] = ask(address, "DeleteRecords", 2, Topics=trim, TimeoutMs=60_000)["Topics"][0]["Partitions"]
    assert result["LowWatermark"] == 3, result

    create_topic(address, name="prices", config={"cleanup.policy": "compact", "max.compaction.lag.ms": 1})
    producer = Producer(settings(address, {"enable.idempotence": True}))
    producer.list_topics("prices", timeout=PATIENCE)
    for key, value in (("tea", "1"), ("milk", "2"), ("tea", "3"), ("salt", "4"), ("milk", None)):
        producer.produce("prices", value, key, headers={"shop": b"one"})
    assert producer.flush(PATIENCE) == 0
    wait_for("compaction", lambda: [each.offset() for each in consume(address, "prices")] == [2, 3, 4])


def _join_groups(cluster: Klamm) -> None:
    address = coordinator(cluster, "billing", GROUP).address
    commit(address, "billing", "orders", {0: 7, 1: 5})
    offsets = [{"Name": "orders", "Partitions": [{"PartitionIndex": 0, "CommittedOffset": 9}]}]
    _change(address, "OffsetCommit", 4, GroupId="old client", RetentionTimeMs=CENTURY_MS, Topics=offsets)
    member = {"GroupId": "classic", "GroupInstanceId": "one"}
    protocol = {"ProtocolType": "connect", "Protocols": [{"Name": "default", "Metadata": b"metadata"}]}
    joined = ask(address, "JoinGroup", 5, SessionTimeoutMs=SESSION_MS, RebalanceTimeoutMs=60_000, **member, **protocol)
    identity = {"MemberId": joined["MemberId"], "GenerationId": joined["GenerationId"]}
    share = [{"MemberId": joined["MemberId"], "Assignment": b"assignment"}]
    assert not ask(address, "SyncGroup", 3, Assignments=share, **member, **identity)["ErrorCode"]

    def join(group: str, instance: str | None) -> None:
        wishes = {"RebalanceTimeoutMs": 60_000, "SubscribedTopicNames": ["orders"], "TopicPartitions": []}
        who = {"GroupId": group, "MemberId": "one", "InstanceId": instance}
        answer = ask(address, "ConsumerGroupHeartbeat", 1, **who, **wishes)
        assert (answer["Assignment"] or {}).get("TopicPartitions"), answer

    eventually(lambda: join("consumer", None))
    eventually(lambda: join("static", "instance"))


def observe(cluster: Klamm) -> Fields:
    """As JSON holds it. The requests' versions are fixed, so that a newer Kafka's fields do not show as changes."""
    address = cluster.bootstrap
    metadata = ask(address, "Metadata", 12, Topics=None)
    [classic] = ask(address, "DescribeGroups", 5, Groups=["classic"])["Groups"]
    consumers = ask(address, "ConsumerGroupDescribe", 0, GroupIds=["consumer", "static"])["Groups"]
    return {
        "cluster": {"id": metadata["ClusterId"], "settings": _settings(address, configs.BROKER, "")},
        "brokers": [each["NodeId"] for each in metadata["Brokers"]],
        "node settings": _settings(address, configs.BROKER, "1"),
        "group settings": _settings(address, configs.GROUP, "consumer"),
        "moves": _moves(address),
        "topics": {topic["Name"]: _topic(address, topic) for topic in metadata["Topics"]},
        "offsets": {str(index): offset for index, offset in committed(address, "billing", "orders", 2).items()},
        "expiring offset": committed(address, "old client", "orders", 1)[0],
        "classic members": [
            [each["MemberId"], each["GroupInstanceId"], each["MemberAssignment"].decode()]
            for each in classic["Members"]
        ],
        "consumer members": [
            [each["MemberId"], each["InstanceId"], each["MemberEpoch"], share["Partitions"]]
            for group in consumers
            for each in group["Members"]
            for share in each["Assignment"]["TopicPartitions"]
        ],
        "users": ask(address, "DescribeUserScramCredentials", 0, Users=None)["Results"],
        "acls": sorted(ask(address, "DescribeAcls", 3, **acl_filter())["Resources"], key=repr),
        "revocations": ask(address, "RevokeCertificates", 0)["Revocations"],
        "quotas": ask(address, "DescribeClientQuotas", 1)["Entries"],
    }


def _settings(address: str, kind: int, name: str) -> dict[str, str]:
    described = configs.describe(address, kind, name).items()
    return {setting: each["Value"] for setting, each in described if each["ConfigSource"] in DYNAMIC}


def _topic(address: str, topic: Fields) -> Fields:
    name = topic["Name"]
    found = {"id": topic["TopicId"].hex(), "settings": _settings(address, configs.TOPIC, name)}
    found["replicas"] = [[each["ReplicaNodes"], each["IsrNodes"]] for each in topic["Partitions"]]
    # The internal topics grow as the open transaction ends. What they hold is seen through their coordinators.
    indexes = [] if topic["IsInternal"] else range(len(topic["Partitions"]))
    return found | {"partitions": [_records(address, name, index) for index in indexes]}


def _records(address: str, topic: str, partition: int) -> Fields:
    read = consume(address, topic, partition=partition, config={"isolation.level": "read_committed"})
    whole = repr([(each.offset(), each.timestamp(), each.key(), each.value(), each.headers()) for each in read])
    return {"first": read[0].offset(), "count": len(read), "sha256": hashlib.sha256(whole.encode()).hexdigest()}
