"""Committed offsets."""

from differential.case import Case, generates
from differential.cases.consumers import Consumer
from differential.cases.groups import Member, group_or_not
from differential.cases.props import (
    Producer,
    Topic,
    coordinator,
    coordinator_or_not,
    empty_topic,
    topic_or_not,
    written_topic,
)
from harness.schemas import Fields


def offsets(case: Case, topic: Topic) -> list[Fields]:
    """Random ones, for any kind of commit."""
    partitions = [
        {
            "PartitionIndex": index,
            "CommittedOffset": case.dice.randrange(1 << 40),
            "CommittedLeaderEpoch": case.dice.randrange(-1, 3),
            "CommittedMetadata": case.dice.choice([None, "", "note"]),
        }
        for index in (0, 2)
    ]
    return [{**topic.named(), "Partitions": partitions}]


def offsets_or_not(case: Case, topic: Topic) -> list[Fields]:
    topics = offsets(case, topic_or_not(case, topic))
    odd = [{"PartitionIndex": 9}, {"PartitionIndex": -1}, {"PartitionIndex": 2}, {"CommittedOffset": -5}]
    topics[0]["Partitions"][0] |= case.pick("offset", {}, *odd, long_metadata={"CommittedMetadata": "x" * 4097})
    return case.pick("topics", topics, [])


def committer(case: Case) -> Fields:
    """Fills the group, and returns the fields by which one of its members commits, or claims to."""
    group = case.name("group")
    kind = case.pick("group has", "classic", "nobody", "a static member", "a rebalance", "consumers", "stale consumers")
    if kind == "nobody":
        return {"GroupId": group}
    if kind.endswith("consumers"):
        consumer = Consumer(case).join()
        epoch = consumer.epoch + (kind == "stale consumers")
        return {"GroupId": group, "MemberId": consumer.id, "GenerationIdOrMemberEpoch": epoch}
    member = Member(case, "instance" if kind == "a static member" else None)
    fields = (member.join() if kind == "a rebalance" else member.settle()).identity_or_not()
    fields["GenerationIdOrMemberEpoch"] = fields.pop("GenerationId")
    return {"GroupId": group} if case.maybe("from outside the group") else fields


def show_offsets(case: Case, *, stable: bool = False) -> None:
    group = case.name("group")
    case.ask(
        coordinator(case, group), "OffsetFetch", 9, Groups=[{"GroupId": group, "Topics": None}], RequireStable=stable
    )


@generates("OffsetCommit")
def offset_commit(case: Case) -> None:
    node = coordinator_or_not(case, coordinator(case, case.name("group")))
    case.send(
        node,
        **committer(case),
        Topics=offsets_or_not(case, empty_topic(case)),
        RetentionTimeMs=case.pick("retention", -1, 1 << 30),
    )
    show_offsets(case)


@generates("OffsetFetch")
def offset_fetch(case: Case) -> None:
    group, topic = case.name("group"), empty_topic(case)
    node = coordinator(case, group)
    case.ask(node, "OffsetCommit", GroupId=group, Topics=offsets(case, topic))
    pending = case.pick("a transaction is open", None, "and stable offsets are required", "and any will do")
    if pending:
        producer = Producer(case, is_modern=True)
        case.ask(node, "TxnOffsetCommit", 5, GroupId=group, Topics=offsets(case, topic), **producer.identity())
    member: Fields = {}
    if claim := case.pick("asks as", None, "a consumer", "a stale consumer", "an unknown consumer"):
        consumer = Consumer(case).join()
        member = {
            "MemberId": "unknown" if "unknown" in claim else consumer.id,
            "MemberEpoch": consumer.epoch + ("stale" in claim),
        }
    wanted = [
        {**topic_or_not(case, topic).named(), "PartitionIndexes": case.pick("partitions", [0, 1], [9], [0, 0], [])}
    ]
    topics = case.pick("topics", wanted, [], all=None if case.version >= 2 else wanted)
    asked = {"GroupId": group_or_not(case, group), "Topics": topics}
    by_name = topics and [{"Name": it["Name"], "PartitionIndexes": it["PartitionIndexes"]} for it in topics]
    groups = case.pick("groups", [asked | member], [], twice=[asked] * 2)
    case.send(
        coordinator_or_not(case, node),
        GroupId=asked["GroupId"],
        Topics=by_name,
        Groups=groups,
        RequireStable=pending != "and any will do",
    )


@generates("OffsetDelete")
def offset_delete(case: Case) -> None:
    group, subscribed, other = case.name("group"), empty_topic(case), written_topic(case)
    node = coordinator(case, group)
    case.ask(node, "OffsetCommit", GroupId=group, Topics=offsets(case, subscribed) + offsets(case, other))
    case.pick(
        "group has",
        lambda: None,
        classic_members=lambda: Member(case).settle(),
        consumers=lambda: Consumer(case).join(),
        other_members=lambda: case.ask(node, "JoinGroup", 3, **Member(case).joining() | {"ProtocolType": "connect"}),
    )()
    partitions = [{"PartitionIndex": index} for index in case.pick("partitions", [0, 1], [9], [])]
    topics = [{"Name": topic.name, "Partitions": partitions} for topic in (topic_or_not(case, subscribed), other)]
    case.send(coordinator_or_not(case, node), GroupId=group_or_not(case, group), Topics=case.pick("topics", topics, []))
    show_offsets(case)
