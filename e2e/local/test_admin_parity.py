"""The same admin requests, good and bad and at every version, get the same answers from Klamm and Apache Kafka."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from harness.apache import ApacheKafka
from harness.cluster import Layout
from harness.java import QUICK_START
from harness.klamm import ClusterFactory
from harness.schemas import Fields, ask, versions
from harness.wait import wait_for

TOPIC, BROKER = 2, 4
SET, DELETE, APPEND, SUBTRACT = range(4)
UNKNOWN_ID = bytes(range(16))

# Prose, and what differs between any two clusters.
UNCOMPARED = {"ErrorMessage", "Documentation", "ClusterId", "Port", "TopicId"}
# Kafka stores a cluster-wide min.insync.replicas by itself, and calls a value from log.retention.hours a default.
KNOWN_DIFFERENCES = ("['min.insync.replicas'].ConfigSource", "['retention.ms'].ConfigSource")
LAYOUT = Layout(brokers=1, overrides={"num.partitions": 2, "log.retention.hours": 5})

# A label, an API, a version (the newest if None) and the request's fields.
Step = tuple[str, str, int | None, Fields]

BAD_SETTINGS = [
    ("no.such.setting", "1"),
    ("retention.ms", "soon"),
    ("retention.ms", "-2"),
    ("retention.ms", None),
    ("segment.bytes", "1048575"),
    ("segment.bytes", "2147483648"),
    ("cleanup.policy", "shred"),
    ("compression.type", "GZIP"),
    ("compression.gzip.level", "0"),
    ("min.cleanable.dirty.ratio", "1.5"),
    ("min.insync.replicas", "0"),
    ("preallocate", "yes"),
    ("remote.storage.enable", "true"),
    ("leader.replication.throttled.replicas", "0-1"),
]
ODD_SETTINGS = [
    ("retention.ms", " 5 "),
    ("retention.bytes", "-7"),
    ("cleanup.policy", ""),
    ("cleanup.policy", "delete, compact"),
    ("preallocate", "TRUE"),
    ("min.insync.replicas", "9"),
    ("follower.replication.throttled.replicas", "*"),
]


def topic(name: str, partitions: int = 1, replicas: int = 1, settings: Mapping[str, str | None] = {}) -> Fields:
    configs = [{"Name": name, "Value": value} for name, value in settings.items()]
    return {"Name": name, "NumPartitions": partitions, "ReplicationFactor": replicas, "Configs": configs}


def assigned(lists: Mapping[int, list[int]], partitions: int = -1) -> Fields:
    assignments = [{"PartitionIndex": index, "BrokerIds": ids} for index, ids in lists.items()]
    return topic("assigned", partitions, -1) | {"Assignments": assignments}


def resource(kind: int, name: str, **fields: object) -> Fields:
    return {"Resources": [{"ResourceType": kind, "ResourceName": name, **fields}]}


def reads() -> Iterator[Step]:
    for version in versions("Metadata"):
        names = [{"Name": name} for name in ("first", "a/b", *["missing"] * (version >= 4))]
        flags = {"AllowAutoTopicCreation": False, "IncludeTopicAuthorizedOperations": True}
        yield "by name", "Metadata", version, {"Topics": names, "IncludeClusterAuthorizedOperations": True, **flags}
        yield "empty list", "Metadata", version, {"Topics": []}
        yield "null list", "Metadata", max(version, 1), {"Topics": None}
    yield "unknown id", "Metadata", None, {"Topics": [{"TopicId": UNKNOWN_ID, "Name": None}]}
    for version in versions("DescribeCluster"):
        for kind in (1, 2, 3):
            fields = {"EndpointType": kind, "IncludeClusterAuthorizedOperations": True}
            yield f"endpoint type {kind}", "DescribeCluster", version, fields
    for names_, limit, cursor in [
        ([], 2000, None),
        (["first", "missing", "a/b"], 2000, None),
        ([], 2, None),
        ([], 3, None),
        ([], 2, ("first", 2)),
        (["first"], 2, ("first", -1)),
        (["first"], 2, ("second.one", 0)),
    ]:
        page = {
            "ResponsePartitionLimit": limit,
            "Cursor": cursor and {"TopicName": cursor[0], "PartitionIndex": cursor[1]},
        }
        yield f"{names_} {page}", "DescribeTopicPartitions", None, {"Topics": [{"Name": it} for it in names_], **page}
    for version in versions("DescribeConfigs"):
        yield "all of a topic", "DescribeConfigs", version, resource(TOPIC, "first")
    keys = ["retention.ms", "max.message.bytes", "no.such.setting"]
    yield (
        "synonyms",
        "DescribeConfigs",
        None,
        resource(TOPIC, "first", ConfigurationKeys=keys[1:]) | {"IncludeSynonyms": True},
    )
    for kind, name in [(TOPIC, "missing"), (TOPIC, "a/b"), (BROKER, "2"), (BROKER, "x"), (99, "x")]:
        yield f"{kind} {name}", "DescribeConfigs", None, resource(kind, name, ConfigurationKeys=keys)
    yield "broker", "DescribeConfigs", None, resource(BROKER, "1", ConfigurationKeys=["node.id", "log.retention.hours"])
    yield "client metrics", "ListConfigResources", 0, {}
    for kinds in ([TOPIC], [BROKER], [99]):
        yield f"{kinds}", "ListConfigResources", None, {"ResourceTypes": kinds}
    for listed in (None, [{"Name": "missing", "PartitionIndexes": [0]}]):
        yield f"{listed}", "ListPartitionReassignments", None, {"Topics": listed}


def creations() -> Iterator[Step]:
    topics = [topic(name) for name in ("first", "second_one", "", "..", "a/b", "x" * 250, "__cluster_metadata")]
    topics += [topic("new", *sizes) for sizes in [(-1, -1), (0, 1), (-2, 1), (1, 0), (1, -2), (1, 2), (10_001, 1)]]
    layouts: list[dict[int, list[int]]] = [{0: [1]}, {1: [1]}, {0: []}, {0: [1, 1]}, {0: [2]}]
    topics += [*map(assigned, layouts), assigned({0: [1]}, partitions=1)]
    topics += [topic("new", settings={name: value}) for name, value in BAD_SETTINGS]
    topics.append(topic("new", settings={"min.compaction.lag.ms": "2", "max.compaction.lag.ms": "1"}))
    for each in topics:
        yield f"{each}", "CreateTopics", None, {"Topics": [each], "validateOnly": True}
    for version in versions("CreateTopics"):
        yield (
            "valid",
            "CreateTopics",
            version,
            {"Topics": [topic("new", settings={"flush.ms": "7"})], "validateOnly": True},
        )
    growths = [("first", 4, None), ("first", 3, None), ("first", 2, None), ("missing", 2, None)]
    for name, count, lists in [*growths, ("first", 5, [[1]]), ("first", 4, [[2]]), ("first", 4, [[1]])]:
        growth: Fields = {
            "Name": name,
            "Count": count,
            "Assignments": [{"BrokerIds": ids} for ids in lists] if lists else None,
        }
        for version in versions("CreatePartitions"):
            yield (
                f"{growth}",
                "CreatePartitions",
                version,
                {"Topics": [growth], "TimeoutMs": 60_000, "ValidateOnly": True},
            )


def alterations() -> Iterator[Step]:
    edits = [(TOPIC, "first", SET, *setting) for setting in [*BAD_SETTINGS, *ODD_SETTINGS]]
    edits += [
        (TOPIC, "missing", SET, "retention.ms", "1"),
        (TOPIC, "first", DELETE, "retention.ms", None),
        (TOPIC, "first", DELETE, "no.such.setting", None),
        (TOPIC, "first", APPEND, "cleanup.policy", "compact"),
        (TOPIC, "first", SUBTRACT, "cleanup.policy", "compact"),
        (TOPIC, "first", APPEND, "retention.ms", "1"),
        (BROKER, "1", SET, "leader.replication.throttled.rate", "1000"),
        (BROKER, "1", SET, "log.retention.ms", "soon"),
        (BROKER, "1", SET, "log.retention.hours", "1"),
        (BROKER, "1", SET, "log.dirs", "/elsewhere"),
        (BROKER, "1", SET, "min.insync.replicas", "2"),
        (BROKER, "", SET, "log.retention.ms", "1000"),
        (BROKER, "x", SET, "log.retention.ms", "1000"),
        (99, "x", SET, "retention.ms", "1"),
    ]
    for kind, name, operation, setting, value in edits:
        edit = {"Name": setting, "ConfigOperation": operation, "Value": value}
        fields = resource(kind, name, Configs=[edit]) | {"ValidateOnly": True}
        yield f"{kind} {name} {edit}", "IncrementalAlterConfigs", None, fields
    for api in ("AlterConfigs", "IncrementalAlterConfigs"):
        for version in versions(api):
            for values in (["1"], ["x"], [None], ["1", "2"]):
                configs = [{"Name": "flush.ms", "Value": value} for value in values]
                yield f"{values}", api, version, resource(TOPIC, "first", Configs=configs) | {"ValidateOnly": True}


def leadership() -> Iterator[Step]:
    asked = [{"Topic": "first", "Partitions": [0, 9]}, {"Topic": "missing", "Partitions": [0]}]
    for version in versions("ElectLeaders"):
        for kind in (0, 1):
            yield f"type {kind}", "ElectLeaders", version, {"ElectionType": kind, "TopicPartitions": asked}
    targets: list[list[int] | None] = [None, [], [1], [2], [1, 1]]
    for name, index, replicas in [*[("first", 0, it) for it in targets], ("first", 9, [1]), ("missing", 0, [1])]:
        move = {"Name": name, "Partitions": [{"PartitionIndex": index, "Replicas": replicas}]}
        for version in versions("AlterPartitionReassignments"):
            yield f"{move}", "AlterPartitionReassignments", version, {"Topics": [move]}
    yield "unknown", "UnregisterBroker", None, {"BrokerId": 9}


def deletions() -> Iterator[Step]:
    for version in versions("DeleteTopics")[:-1]:
        yield "missing", "DeleteTopics", version, {"TopicNames": ["missing"], "TimeoutMs": 60_000}
    for name, topic_id in [(None, UNKNOWN_ID), (None, bytes(16)), ("first", UNKNOWN_ID), ("first", bytes(16))]:
        fields = {"Topics": [{"Name": name, "TopicId": topic_id}], "TimeoutMs": 60_000}
        yield f"{name} {topic_id.hex()}", "DeleteTopics", None, fields


def facts(path: str, value: Any) -> Iterator[tuple[str, object]]:
    """Flattens an answer. The entries of a list go by their names, since their order is not promised."""
    if isinstance(value, dict):
        for name in sorted(value.keys() - UNCOMPARED):
            yield from facts(f"{path}.{name}", value[name])
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for entry in value:
            key = [
                entry[name]
                for name in ("Name", "Topic", "ResourceName", "PartitionIndex", "PartitionId")
                if name in entry
            ]
            yield from facts(f"{path}{key}", entry)
    else:
        yield path, value


def conversation(address: str) -> dict[str, object]:
    topics = [topic("first", 3, settings={"max.message.bytes": "5000"}), topic("second.one")]
    ask(address, "CreateTopics", Topics=topics)
    wait_for("the topics", lambda: len(ask(address, "Metadata", Topics=None)["Topics"]) == len(topics))
    heard: dict[str, object] = {}
    for label, api, version, fields in [*reads(), *creations(), *alterations(), *leadership(), *deletions()]:
        version = versions(api)[-1] if version is None else version
        heard.update(facts(f"{api} v{version} ({label})", ask(address, api, version, **fields)))
    return heard


def test_admin_answers_are_apache_kafkas(start_cluster: ClusterFactory, tmp_path: Path) -> None:
    ours = conversation(start_cluster(LAYOUT).bootstrap)
    kafka = ApacheKafka(tmp_path / "kafka", LAYOUT)
    kafka[1].jvm_flags = QUICK_START
    with kafka:
        theirs = conversation(kafka.bootstrap)
    compared = [fact for fact in ours | theirs if not fact.endswith(KNOWN_DIFFERENCES)]
    pairs = {fact: (ours.get(fact, "absent"), theirs.get(fact, "absent")) for fact in compared}
    differences = [f"{fact}: {own!r}, but Kafka has {other!r}" for fact, (own, other) in pairs.items() if own != other]
    assert not differences, "\n".join(differences)
