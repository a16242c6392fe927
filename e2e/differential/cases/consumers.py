"""KIP-848's consumer groups."""

from differential.case import Case, generates
from differential.cases.props import UNKNOWN_ID, coordinator, coordinator_or_not, empty_topic
from harness.schemas import Fields

LEAVING, LEAVING_FOR_A_WHILE = -1, -2


class Consumer:
    def __init__(self, case: Case, label: str = "member") -> None:
        self.case, self.group, self.id = case, case.name("group"), case.name(label)
        self.node, self.topic = coordinator(case, self.group), empty_topic(case)
        self.epoch = 0
        self.owned: list[Fields] = []

    def identity(self) -> Fields:
        return {"GroupId": self.group, "MemberId": self.id, "MemberEpoch": self.epoch}

    def joining(self) -> Fields:
        subscription = {"SubscribedTopicNames": [self.topic.name], "TopicPartitions": []}
        return {**self.identity(), "RebalanceTimeoutMs": 1_800_000, **subscription}

    def take(self, answer: Fields) -> bool:
        if answer["ErrorCode"]:
            return False
        self.id, self.epoch = answer["MemberId"] or self.id, answer["MemberEpoch"]
        self.owned = answer["Assignment"]["TopicPartitions"] if answer["Assignment"] else self.owned
        return True

    def join(self, **fields: object) -> "Consumer":
        self.take(self.case.ask(self.node, "ConsumerGroupHeartbeat", **self.joining() | fields))
        return self

    def leave(self) -> None:
        self.case.ask(self.node, "ConsumerGroupHeartbeat", **self.identity() | {"MemberEpoch": LEAVING})


@generates("ConsumerGroupHeartbeat")
def consumer_group_heartbeat(case: Case) -> None:
    consumer = Consumer(case)
    if case.maybe("a second member takes a share"):
        _hand_over(case, consumer)
        return
    topic, node = consumer.topic, consumer.node
    is_static = case.maybe("static") or case.variant.startswith("static")
    request = consumer.joining() | {
        "GroupId": case.pick("group", consumer.group, "", " "),
        "MemberId": case.pick("member", consumer.id, ""),
        "MemberEpoch": case.pick("first epoch", 0, 1, LEAVING, LEAVING_FOR_A_WHILE, -3),
        "InstanceId": case.pick("instance", "instance" if is_static else None, ""),
        "RackId": case.pick("rack", None, "a", ""),
        "RebalanceTimeoutMs": case.pick("rebalance timeout", 1_800_000, -1),
        "SubscribedTopicNames": case.pick("topics", [topic.name], None, [], unknown=[case.name("missing")]),
        "SubscribedTopicRegex": case.pick("regex", None, "[", ""),
        "ServerAssignor": case.pick("assignor", case.dice.choice([None, "uniform"]), "range", "none such"),
        "TopicPartitions": case.pick("owned at first", [], None, some=[{"TopicId": topic.id, "Partitions": [0]}]),
    }
    if not consumer.take(case.send(coordinator_or_not(case, node), **request)) or consumer.epoch <= 0:
        return
    second: Fields = case.pick(
        "then",
        {"TopicPartitions": consumer.owned},
        says_nothing={},
        runs_ahead={"MemberEpoch": consumer.epoch + 1},
        rejoins=request,
        is_unknown={"MemberId": "unknown"},
        owns_an_unknown_topic={"TopicPartitions": [{"TopicId": UNKNOWN_ID, "Partitions": [0]}]},
        unsubscribes={"SubscribedTopicNames": []},
        leaves={"MemberEpoch": LEAVING},
    )
    second = case.pick(
        "static member",
        second,
        leaves_for_a_while={"MemberEpoch": LEAVING_FOR_A_WHILE, "InstanceId": "instance"},
        is_replaced_too_early=request | {"MemberId": case.name("successor")},
        is_impersonated={"MemberId": "unknown", "InstanceId": "instance"},
    )
    case.send(node, **consumer.identity() | second)
    case.ask(node, "ConsumerGroupDescribe", GroupIds=[consumer.group])


def _hand_over(case: Case, first: Consumer) -> None:
    """With the range assignor, since it leaves no choice of who gets what."""
    second = Consumer(case, "other")
    first.take(case.send(first.node, **first.joining(), ServerAssignor="range"))
    second.take(case.send(first.node, **second.joining(), ServerAssignor="range"))
    for consumer in (first, first, second, second):
        consumer.take(case.send(first.node, **consumer.identity(), TopicPartitions=consumer.owned))
        case.ask(first.node, "ConsumerGroupDescribe", GroupIds=[first.group])
