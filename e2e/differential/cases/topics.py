"""Describing, creating, growing, moving and deleting topics."""

from differential.case import NODES, Case, generates
from differential.cases.configs import BAD_TOPIC_SETTINGS
from differential.cases.props import (
    FOREVER,
    METADATA_LOG,
    UNKNOWN_ID,
    await_leader,
    empty_topic,
    new_topic,
    topic_or_not,
)
from harness.schemas import Fields

FIRST_WITH_CREATION_FLAG = 4


def _describe(case: Case, name: str) -> None:
    case.ask(case.any_node(), "Metadata", Topics=[{"Name": name}], AllowAutoTopicCreation=False)


def _coin(case: Case) -> bool:
    return case.dice.random() < 0.5


@generates("Metadata")
def metadata(case: Case) -> None:
    topic = empty_topic(case)
    known, missing = {"Name": topic.name}, {"Name": case.name("missing")}
    topics = case.pick(
        "topics",
        [known],
        [],
        all=None if case.version else [],
        twice=[known, known],
        invalid=[known, {"Name": "no/name"}, {"Name": ""}],
        reserved=[{"Name": METADATA_LOG}],
        missing=[known, missing] if case.version >= FIRST_WITH_CREATION_FLAG else [],
        created=[missing],
        by_id=[{"Name": None if case.version >= 10 else "", "TopicId": topic.id}],
        by_unknown_id=[{"Name": None if case.version >= 10 else "", "TopicId": UNKNOWN_ID}],
    )
    case.send(
        case.any_node(),
        Topics=topics,
        AllowAutoTopicCreation=case.variant == "topics: created",
        IncludeClusterAuthorizedOperations=_coin(case),
        IncludeTopicAuthorizedOperations=_coin(case),
    )


@generates("DescribeTopicPartitions")
def describe_topic_partitions(case: Case) -> None:
    first, second = sorted([empty_topic(case).name, new_topic(case).name])
    bad = [first, case.name("missing"), "no/name", METADATA_LOG]
    names = case.pick("topics", [second, first], [], twice=[first, first], bad=bad)
    names, limit = case.pick(
        "page", (names, case.pick("limit", 2000, 0, -1, 1, 3, 4)), ends_before_a_missing_topic=([first, "missing"], 3)
    )
    place = case.pick(
        "cursor",
        None,
        inside=(first, 2),
        at_the_second=(second, 0),
        past_the_end=(first, 9),
        negative=(first, -1),
        unlisted=("other", 0),
    )
    cursor = place and {"TopicName": place[0], "PartitionIndex": place[1]}
    case.send(case.any_node(), Topics=[{"Name": it} for it in names], ResponsePartitionLimit=limit, Cursor=cursor)


@generates("CreateTopics")
def create_topics(case: Case) -> None:
    existing, own = empty_topic(case).name, case.name("new.topic")
    name = case.pick("name", own, "", "..", "no/name", "x" * 250, METADATA_LOG, "__consumer.offsets", taken=existing)
    drawn = (case.dice.randint(1, 4), case.dice.choice(NODES))
    sizes = case.pick("sizes", drawn, (-1, -1), (0, 1), (-2, 1), (1, 0), (1, -2), (1, 4), (10_001, 1))
    bad_lists = [{1: [1]}, {0: []}, {0: [1, 1]}, {0: [9]}, {0: [-1]}, {0: [1], 1: [1, 2]}]
    lists: dict[int, list[int]] = case.pick("replicas", {}, {0: [2, 1], 1: [3, 2]}, *bad_lists)
    if lists:
        sizes = (-1, -1)
    if case.maybe("both sizes and replicas"):
        lists = {0: [1]}
    setting = case.pick("setting", ("flush.ms", str(case.dice.randrange(99))), *BAD_TOPIC_SETTINGS)
    configs = [{"Name": setting[0], "Value": setting[1]}]
    lags = [{"Name": f"{bound}.compaction.lag.ms", "Value": value} for bound, value in (("min", "2"), ("max", "1"))]
    wanted = {
        "Name": name,
        "NumPartitions": sizes[0],
        "ReplicationFactor": sizes[1],
        "Assignments": [{"PartitionIndex": index, "BrokerIds": ids} for index, ids in lists.items()],
        "Configs": case.pick("settings", configs, twice=configs * 2, at_odds=lags),
    }
    is_dry = not lists and not case.maybe("for real")
    faulty = wanted | {"Configs": [{"Name": "flush.ms", "Value": None}]}
    topics = case.pick("topics", [wanted], [], twice=[wanted] * 2, faulty_and_twice=[faulty, wanted])
    case.send(case.any_node(), Topics=topics, validateOnly=is_dry)
    if lists:
        _describe(case, own)


@generates("CreatePartitions")
def create_partitions(case: Case) -> None:
    is_real = case.maybe("for real")
    topic = new_topic(case) if is_real else empty_topic(case)
    count = case.pick("count", 4, 3, 2, 0, -1, 5, 20_000)
    lists = case.pick("replicas", [case.dice.sample(NODES, 2)], None, [], [[1]], [[1, 1]], [[1, 9]])
    assignments = None if lists is None or count > 5 else [{"BrokerIds": ids} for ids in lists]
    growth = {"Name": topic_or_not(case, topic).name, "Count": count, "Assignments": assignments}
    topics = case.pick("topics", [growth], [], twice=[growth] * 2)
    case.send(case.any_node(), Topics=topics, TimeoutMs=FOREVER, ValidateOnly=not is_real)
    _describe(case, topic.name)


@generates("DeleteTopics")
def delete_topics(case: Case) -> None:
    topic = new_topic(case)
    by_name, by_id = {"Name": topic_or_not(case, topic).name}, {"TopicId": topic.id}
    wanted: list[Fields] = case.pick(
        "topics",
        [by_name],
        [],
        twice=[by_name] * 2,
        missing_twice=[{"Name": case.name("missing")}] * 2,
        by_id=[by_id],
        by_id_twice=[by_id] * 2,
        by_unknown_id=[{"TopicId": UNKNOWN_ID}],
        by_each=[by_name, by_id],
        by_both=[by_name | by_id],
        by_neither=[{}],
    )
    names = [it["Name"] for it in wanted if "Name" in it]
    case.send(case.any_node(), Topics=wanted, TopicNames=names, TimeoutMs=FOREVER)
    _describe(case, topic.name)


def _moving(name: str, index: int, replicas: list[int] | None) -> list[Fields]:
    return [{"Name": name, "Partitions": [{"PartitionIndex": index, "Replicas": replicas}]}]


@generates("AlterPartitionReassignments")
def alter_partition_reassignments(case: Case) -> None:
    is_real = case.maybe("for real")
    topic = new_topic(case) if is_real else empty_topic(case)
    replicas = case.pick("replicas", [3, 2] if is_real else [3, 1], None, [], [1, 1], [9], [-1])
    may_resize = not case.maybe("resizes without leave") or case.version == 0
    moves = _moving(topic_or_not(case, topic).name, case.pick("partition", 2, 9, -1), replicas if may_resize else [3])
    case.send(case.any_node(), Topics=case.pick("topics", moves, []), AllowReplicationFactorChange=may_resize)
    case.until(
        lambda answer: not answer["Topics"],
        1,
        "ListPartitionReassignments",
        Topics=[{"Name": topic.name, "PartitionIndexes": [2]}],
    )
    _describe(case, topic.name)


@generates("ListPartitionReassignments")
def list_partition_reassignments(case: Case) -> None:
    listed = [
        {"Name": topic_or_not(case, empty_topic(case)).name, "PartitionIndexes": case.pick("partitions", [0], [9], [])}
    ]
    case.send(case.any_node(), Topics=case.pick("topics", listed, None, []))


@generates("ElectLeaders")
def elect_leaders(case: Case) -> None:
    is_needed = case.maybe("needed")
    topic = new_topic(case) if is_needed else empty_topic(case)
    if is_needed:
        case.ask(1, "AlterPartitionReassignments", Topics=_moving(topic.name, 0, [2, 1]))
    wanted = [
        {"Topic": topic_or_not(case, topic).name, "Partitions": case.pick("partitions", [0, 1], [9], [-1], [0, 0], [])}
    ]
    case.send(
        case.any_node(), ElectionType=case.pick("type", 0, 1, 2), TopicPartitions=case.pick("topics", wanted, None, [])
    )
    if is_needed:
        await_leader(case, topic.name, 0, 2)
    _describe(case, topic.name)
