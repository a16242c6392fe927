"""Fetch, ListOffsets and OffsetForLeaderEpoch, on a topic with a history."""

from dataclasses import replace

from differential.case import Case, generates
from differential.cases.props import (
    FOREVER,
    Producer,
    Topic,
    await_leader,
    batch,
    new_topic,
    reading,
    stock,
    topic_or_not,
    writing,
    written_topic,
)
from harness.schemas import Fields

# Of partition 0, which node 1 leads in epoch 2. Node 2 led it in epoch 1.
START, END, EPOCH = 4, 27, 2
LONG_AGO = 1_700_000_000_000
FIRST_WITH_SESSIONS, FIRST_WITH_TOPIC_IDS = 7, 13


def _history(case: Case) -> Topic:
    """Partition 0 has three epochs and has lost its start, 1 has transactions in every state, and 2 has zstd."""

    def make() -> Topic:
        topic = new_topic(case, "history", {"retention.ms": -1})
        for epoch, replicas in enumerate(([1, 2], [2, 1], [1, 2])):
            move = [{"Name": topic.name, "Partitions": [{"PartitionIndex": 0, "Replicas": replicas}]}]
            case.ask(1, "AlterPartitionReassignments", Topics=move)
            case.ask(1, "ElectLeaders", TopicPartitions=[{"Topic": topic.name, "Partitions": [0]}])
            await_leader(case, topic.name, 0, replicas[0])
            for codec in ("none", "gzip", "none"):
                times = [LONG_AGO + 1000 * epoch + case.dice.randrange(2000) for _ in range(3)]
                case.ask(
                    replicas[0], "Produce", **writing(topic, 0, batch(case, count=3, codec=codec, timestamps=times))
                )
        deletion = [{"Name": topic.name, "Partitions": [{"PartitionIndex": 0, "Offset": START}]}]
        case.ask(1, "DeleteRecords", Topics=deletion, TimeoutMs=FOREVER)

        old, modern = (Producer(case, is_modern=is_modern, label=f"{is_modern}") for is_modern in (False, True))
        for commits in ((True, False), (False, True), (False, False)):
            for producer in (old, modern, old):
                producer.write(topic, 1)
            old.end(commit=commits[0])
            modern.end(commit=commits[1])
        modern.write(topic, 1)
        case.ask(2, "Produce", **writing(topic, 1, batch(case)))
        case.ask(3, "Produce", **writing(topic, 2, batch(case, codec="zstd")))
        return replace(topic, is_read_only=True)

    return stock(case, "history", make)


def _place(case: Case) -> tuple[int, int]:
    """A node and a partition."""
    return case.pick(
        "place", (1, 0), follower=(2, 0), no_replica=(2, 2), zstd=(3, 2), past_the_last=(1, 9), negative=(1, -1)
    )


def _current_epoch(case: Case, index: int) -> int:
    return case.pick("current epoch", case.dice.choice([-1, EPOCH]) if index == 0 else -1, EPOCH - 1, EPOCH + 1, -2)


@generates("Fetch")
def fetch(case: Case) -> None:
    topic, dice = _history(case), case.dice
    node, index = _place(case)
    offset = case.pick("offset", dice.randrange(START, END) if index == 0 else 0, START - 1, START, END, END + 1, -5)
    offset, last_epoch = case.pick("position", (offset, -1), true=(12, 1), diverged=(20, 1), unknown_epoch=(20, 5))
    epochs = {"CurrentLeaderEpoch": _current_epoch(case, index), "LastFetchedEpoch": last_epoch}
    limit = case.pick("partition's limit", dice.randrange(2000), 0, -1)
    topics = reading(topic_or_not(case, topic), {index: offset}, PartitionMaxBytes=limit, **epochs)
    topics = case.pick(
        "topics",
        topics,
        [],
        twice=topics + reading(topic, {index: END}),
        with_others=topics + reading(topic, {1: 0, 2: 0}),
    )
    replica = case.pick("replica", -1, 7)
    for isolation in (0, 1):
        case.send(
            node,
            ReplicaId=replica,
            ReplicaState={"ReplicaId": replica},
            MaxWaitMs=case.pick("wait", 0, 20, -1),
            MinBytes=case.pick("min bytes", 1, 0, -1, 1 << 30),
            MaxBytes=case.pick("limit", 1 << 20, 0, 300, -1),
            IsolationLevel=case.pick("isolation", isolation, 2),
            RackId=case.pick("rack", "", "a", "b", "nowhere"),
            Topics=topics,
        )
    for isolation in (0, 1):
        topics = reading(topic, {1: dice.randrange(26)}, PartitionMaxBytes=1 << 20)
        case.send(2, IsolationLevel=isolation, Topics=topics)
    if case.version >= FIRST_WITH_SESSIONS:
        _session(case, topic)


def _session(case: Case, history: Topic) -> None:
    growing = written_topic(case)
    written = case.ask(1, "Produce", **writing(growing, 0, batch(case, count=1)))
    end = written["Responses"][0]["PartitionResponses"][0]["BaseOffset"] + 1
    topics = reading(history, {0: END}) + reading(growing, {0: end})
    opened = case.send(1, SessionEpoch=0, Topics=case.pick("session's topics", topics, []))["SessionId"]
    case.send(1, SessionId=opened, SessionEpoch=1)
    case.ask(1, "Produce", **writing(growing, 0, batch(case, count=1)))

    def forgetting(*topics: Topic) -> Fields:
        return {"ForgottenTopicsData": [{**topic.named("Topic"), "Partitions": [0]} for topic in topics]}

    change: Fields = case.pick(
        "session",
        {},
        moves={"Topics": reading(history, {0: END - 1})},
        gains_a_bad_partition={"Topics": reading(history, {9: 0})},
        forgets_one=forgetting(growing),
        forgets_all=forgetting(growing, history),
        repeats_its_epoch={"SessionEpoch": 1},
        has_a_negative_epoch={"SessionEpoch": -2},
        closes={"SessionEpoch": -1},
        unknown={"SessionId": 12345},
    )
    other_naming = FIRST_WITH_TOPIC_IDS - (case.version >= FIRST_WITH_TOPIC_IDS)
    version = case.pick("session", case.version, changes_its_naming=other_naming)
    case.ask(1, "Fetch", version, **{"SessionId": opened, "SessionEpoch": 2, **change})
    case.send(1, SessionId=opened, SessionEpoch=3)
    case.send(1, SessionId=opened, SessionEpoch=-1)


@generates("ListOffsets")
def list_offsets(case: Case) -> None:
    topic, dice = _history(case), case.dice
    node, index = _place(case)
    time = case.pick("time", LONG_AGO + dice.randrange(4000), 0, 2 * LONG_AGO, *range(-1, -8, -1))
    partitions = [{"PartitionIndex": index, "CurrentLeaderEpoch": _current_epoch(case, index), "Timestamp": time}]
    partitions = case.pick("partitions", partitions, [], twice=partitions * 2)
    topics = [{"Name": topic_or_not(case, topic).name, "Partitions": partitions}]
    isolation = case.pick("isolation", dice.randrange(2), 2)
    node, replica = case.pick("replica", (node, -1), debugging_a_follower=(2, -2), a_follower=(1, 2))
    case.send(node, ReplicaId=replica, IsolationLevel=isolation, Topics=topics, TimeoutMs=FOREVER)
    for isolation in (0, 1):
        latest = [{"Name": topic.name, "Partitions": [{"PartitionIndex": 1, "Timestamp": -1}]}]
        case.send(2, ReplicaId=-1, IsolationLevel=isolation, Topics=latest)


@generates("OffsetForLeaderEpoch")
def offset_for_leader_epoch(case: Case) -> None:
    topic = _history(case)
    node, index = _place(case)
    epoch = case.pick("epoch", case.dice.randrange(EPOCH + 1), -1, 0, 1, EPOCH, EPOCH + 1)
    node, epoch = case.pick("asks", (node, epoch), a_follower_for_no_epoch=(2, -1))
    partitions = [{"Partition": index, "CurrentLeaderEpoch": _current_epoch(case, index), "LeaderEpoch": epoch}]
    partitions = case.pick("partitions", partitions, [], twice=partitions * 2)
    case.send(node, ReplicaId=-1, Topics=[{"Topic": topic_or_not(case, topic).name, "Partitions": partitions}])
