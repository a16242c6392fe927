"""A node that holds a little of everything, and all that clients can see of it."""

import hashlib
from pathlib import Path

from confluent_kafka import Producer

from harness import configs
from harness.access import AUTHORIZER, acl, acl_filter, add_listeners, grant, set_password, set_quota
from harness.batches import CODECS
from harness.clients import consume, create_topic, numbered, produce, settings
from harness.cluster import Layout
from harness.consumers import commit, committed
from harness.klamm import Klamm
from harness.schemas import Fields, ask
from harness.transactions import GROUP, RawProducer, coordinator
from harness.wait import PATIENCE, eventually, wait_for

USER, PASSWORD = "alice", "kept for good"
OPEN_TRANSACTION = "open"
CENTURY_MS = 100 * 365 * 86_400_000
SESSION_MS = 1_800_000
# The sources of a setting that was made on a topic, or for all brokers.
DYNAMIC = (1, 3)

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
    "metadata.log.max.record.bytes.between.snapshots": 512,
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
    set_quota(address, {"user": USER}, producer_byte_rate=1 << 20)
    configs.alter(address, configs.BROKER, "", {"message.max.bytes": 2 << 20})


def open_transaction(cluster: Klamm) -> None:
    """No timeout outlasts a release, so it has one that is always over when the recording is opened."""
    producer = RawProducer(cluster, id=OPEN_TRANSACTION, timeout_ms=10_000).started()
    producer.write("ledger", [OPEN_TRANSACTION.encode()])
    assert producer.add_offsets("billing") == 0
    assert producer.commit_offset("billing", "orders", 399) == 0


def _write_topics(address: str) -> None:
    create_topic(address, name="ledger")
    create_topic(address, name="deleted")
    [result] = ask(address, "DeleteTopics", 5, TopicNames=["deleted"], TimeoutMs=60_000)["Responses"]
    assert not result["ErrorCode"], result

    # Enough for a closed segment with an index.
    create_topic(address, name="orders", partition_count=2, config={"internal.segment.bytes": 600_000})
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
    member = {"GroupId": "classic", "GroupInstanceId": "one"}
    protocol = {"ProtocolType": "connect", "Protocols": [{"Name": "default", "Metadata": b"metadata"}]}
    joined = ask(address, "JoinGroup", 5, SessionTimeoutMs=SESSION_MS, RebalanceTimeoutMs=60_000, **member, **protocol)
    identity = {"MemberId": joined["MemberId"], "GenerationId": joined["GenerationId"]}
    share = [{"MemberId": joined["MemberId"], "Assignment": b"assignment"}]
    assert not ask(address, "SyncGroup", 3, Assignments=share, **member, **identity)["ErrorCode"]

    def join() -> None:
        wishes = {"RebalanceTimeoutMs": 60_000, "SubscribedTopicNames": ["orders"], "TopicPartitions": []}
        answer = ask(address, "ConsumerGroupHeartbeat", 1, GroupId="consumer", MemberId="one", **wishes)
        assert (answer["Assignment"] or {}).get("TopicPartitions"), answer

    eventually(join)


def observe(cluster: Klamm) -> Fields:
    """As JSON holds it. The requests' versions are fixed, so that a newer Kafka's fields do not show as changes."""
    address = cluster.bootstrap
    metadata = ask(address, "Metadata", 12, Topics=None)
    [classic] = ask(address, "DescribeGroups", 5, Groups=["classic"])["Groups"]
    [consumer] = ask(address, "ConsumerGroupDescribe", 0, GroupIds=["consumer"])["Groups"]
    return {
        "cluster": {"id": metadata["ClusterId"], "settings": _settings(address, configs.BROKER, "")},
        "topics": {topic["Name"]: _topic(address, topic) for topic in metadata["Topics"]},
        "offsets": {str(index): offset for index, offset in committed(address, "billing", "orders", 2).items()},
        "classic members": [
            [each["MemberId"], each["GroupInstanceId"], each["MemberAssignment"].decode()]
            for each in classic["Members"]
        ],
        "consumer members": [
            [each["MemberId"], each["MemberEpoch"], [it["Partitions"] for it in each["Assignment"]["TopicPartitions"]]]
            for each in consumer["Members"]
        ],
        "users": ask(address, "DescribeUserScramCredentials", 0, Users=None)["Results"],
        "acls": sorted(ask(address, "DescribeAcls", 3, **acl_filter())["Resources"], key=repr),
        "quotas": ask(address, "DescribeClientQuotas", 1)["Entries"],
    }


def _settings(address: str, kind: int, name: str) -> dict[str, str]:
    described = configs.describe(address, kind, name).items()
    return {setting: each["Value"] for setting, each in described if each["ConfigSource"] in DYNAMIC}


def _topic(address: str, topic: Fields) -> Fields:
    name = topic["Name"]
    found = {"id": topic["TopicId"].hex(), "settings": _settings(address, configs.TOPIC, name)}
    # The internal topics grow as the open transaction ends. What they hold is seen through their coordinators.
    indexes = [] if topic["IsInternal"] else range(len(topic["Partitions"]))
    return found | {"partitions": [_records(address, name, index) for index in indexes]}


def _records(address: str, topic: str, partition: int) -> Fields:
    read = consume(address, topic, partition=partition, config={"isolation.level": "read_committed"})
    whole = repr([(each.offset(), each.timestamp(), each.key(), each.value(), each.headers()) for each in read])
    return {"first": read[0].offset(), "count": len(read), "sha256": hashlib.sha256(whole.encode()).hexdigest()}
