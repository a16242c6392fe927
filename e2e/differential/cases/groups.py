"""Classic groups, and what describes, lists and deletes groups of both kinds."""

import struct

from differential.case import Case, generates
from differential.cases.consumers import Consumer
from differential.cases.props import GROUP, TRANSACTION, coordinator, coordinator_or_not, empty_topic, home, name_at
from differential.side import Line
from harness.schemas import Fields

REBALANCE_IN_PROGRESS, MEMBER_ID_REQUIRED = 27, 79
SESSION = 1_800_000
FIRST_WITH_INSTANCES = 5


class Member:
    """A member of a classic group, subscribed to the empty topic."""

    def __init__(self, case: Case, instance: str | None = None) -> None:
        self.case, self.instance, self.group = case, instance, case.name("group")
        self.node = coordinator(case, self.group)
        self.id, self.generation = "", -1
        topic = empty_topic(case).name.encode()
        self.subscription = struct.pack(f">hih{len(topic)}si", 0, 1, len(topic), topic, -1)

    def joining(self) -> Fields:
        return {
            "GroupId": self.group,
            "SessionTimeoutMs": SESSION,
            "RebalanceTimeoutMs": SESSION,
            "MemberId": self.id,
            "GroupInstanceId": self.instance,
            "ProtocolType": "consumer",
            "Protocols": [{"Name": "range", "Metadata": self.subscription}],
        }

    def take(self, answer: Fields) -> int:
        self.id, self.generation = answer["MemberId"], answer["GenerationId"]
        return int(answer["ErrorCode"])

    def join(self) -> "Member":
        while self.take(self.case.ask(self.node, "JoinGroup", **self.joining())) == MEMBER_ID_REQUIRED:
            pass
        return self

    def settle(self) -> "Member":
        assignments = [{"MemberId": self.join().id, "Assignment": struct.pack(">hii", 0, 0, -1)}]
        protocol = {"ProtocolType": "consumer", "ProtocolName": "range"}
        self.case.ask(self.node, "SyncGroup", Assignments=assignments, **self.identity(), **protocol)
        return self

    def leave(self) -> None:
        self.case.ask(self.node, "LeaveGroup", GroupId=self.group, Members=[{"MemberId": self.id}])

    def identity(self) -> Fields:
        return {
            "GroupId": self.group,
            "GenerationId": self.generation,
            "MemberId": self.id,
            "GroupInstanceId": self.instance,
        }

    def identity_or_not(self) -> Fields:
        pick = self.case.pick
        return {
            "GroupId": group_or_not(self.case, self.group),
            "GenerationId": pick(
                "generation", self.generation, -1, past=self.generation - 1, future=self.generation + 1
            ),
            "MemberId": pick("member", self.id, "", "unknown"),
            "GroupInstanceId": pick("instance", self.instance, "unknown"),
        }

    def describe(self) -> None:
        self.case.ask(self.node, "DescribeGroups", Groups=[self.group])


def group_or_not(case: Case, group: str) -> str:
    """An unknown group has the same coordinator as the known one."""
    return case.pick("group", group, "", unknown=name_at(home(group), group))


def _some_member(case: Case) -> Member:
    return Member(case, case.pick("member", None, static="instance"))


@generates("FindCoordinator")
def find_coordinator(case: Case) -> None:
    keys = [case.name(case.dice.randbytes(4).hex()) for _ in range(3)]
    keys = case.pick("keys", keys, [""], ["grüße"], twice=keys[:1] * 2, none=[] if case.version >= 4 else keys)
    kind = case.pick("type", case.dice.choice([GROUP, TRANSACTION]), 2, 9)
    case.send(case.any_node(), Key="".join(keys[:1]), KeyType=kind, CoordinatorKeys=keys)


@generates("JoinGroup")
def join_group(case: Case) -> None:
    member = Member(
        case, case.pick("member", None, static="instance" if case.version >= FIRST_WITH_INSTANCES else None)
    )
    if existed := case.maybe("the group has the other protocol"):
        Consumer(case).join()
    usual = member.joining()
    request = usual | {
        "GroupId": case.pick("group", member.group, ""),
        "SessionTimeoutMs": case.pick("session timeout", SESSION, 1, -1, SESSION + 1),
        "RebalanceTimeoutMs": case.pick("rebalance timeout", SESSION, -1),
        "MemberId": case.pick("member", "", "unknown"),
        "ProtocolType": case.pick("protocol type", "consumer", "", "connect"),
        "Protocols": case.pick("protocols", usual["Protocols"], []),
    }
    error = member.take(case.send(coordinator_or_not(case, member.node), **request))
    if error == MEMBER_ID_REQUIRED:
        error = member.take(case.send(member.node, **request | {"MemberId": member.id}))
    # Whether Kafka shows an empty group after it has refused the first member differs from run to run.
    if existed or not error:
        member.describe()
    if (not error and case.variant in ("", "member: static")) or case.variant.startswith("second"):
        _second_member(case, member)


def _second_member(case: Case, first: Member) -> None:
    first.settle()
    second = Member(case)
    misfit: Fields = case.pick(
        "second member",
        {},
        of_another_type={"ProtocolType": "connect"},
        with_no_common_protocol={"Protocols": [{"Name": "other", "Metadata": b""}]},
    )
    if first.instance:
        # A restart of the static member, which fences its former self.
        case.send(first.node, **first.joining() | {"MemberId": ""})
        case.send(first.node, **first.joining())
        return
    if misfit or case.version >= 4:
        error = second.take(case.send(first.node, **second.joining() | misfit))
        if error != MEMBER_ID_REQUIRED:
            return
    waiting = case.begin(Line(first.node, number=1), case.api, case.version, second.joining() | misfit)
    case.until(lambda answer: answer["ErrorCode"] == REBALANCE_IN_PROGRESS, first.node, "Heartbeat", **first.identity())
    # The second's answer is read first, since it tells which member id of one cluster is which of the other.
    rejoining = case.begin(Line(first.node), case.api, case.version, first.joining())
    waiting()
    rejoining()
    first.describe()


@generates("SyncGroup")
def sync_group(case: Case) -> None:
    member = _some_member(case).join()
    own = {"MemberId": member.id, "Assignment": case.dice.randbytes(9)}
    request = member.identity_or_not() | {
        "ProtocolType": case.pick("protocol type", "consumer", None, "connect"),
        "ProtocolName": case.pick("protocol", "range", None, "other"),
        "Assignments": case.pick("assignments", [own], [], for_a_stranger=[own | {"MemberId": "unknown"}]),
    }
    for _ in range(2):
        case.send(coordinator_or_not(case, member.node), **request)
    member.describe()


@generates("Heartbeat")
def heartbeat(case: Case) -> None:
    member = _some_member(case)
    case.pick("state", member.settle, before_sync=member.join)()
    if case.maybe("after leaving"):
        member.leave()
    case.send(coordinator_or_not(case, member.node), **member.identity_or_not())


@generates("LeaveGroup")
def leave_group(case: Case) -> None:
    member = Member(
        case, "instance" if case.dice.random() < 0.5 or case.variant.startswith("members") else None
    ).settle()
    named = {"MemberId": case.pick("member", member.id, "", "unknown"), "GroupInstanceId": member.instance}
    members = case.pick(
        "members",
        [named],
        [],
        twice=[named] * 2,
        by_id_alone=[{"MemberId": member.id}],
        unknown_instance=[named | {"GroupInstanceId": "unknown"}],
    )
    case.send(
        coordinator_or_not(case, member.node),
        GroupId=group_or_not(case, member.group),
        MemberId=named["MemberId"],
        Members=members,
    )
    member.describe()


def _group_in_some_state(case: Case) -> Member:
    member = _some_member(case)
    offsets = [{"Name": empty_topic(case).name, "Partitions": [{"CommittedOffset": 1}]}]
    case.pick(
        "state",
        member.settle,
        before_sync=member.join,
        empty=lambda: member.settle().leave(),
        only_offsets=lambda: case.ask(member.node, "OffsetCommit", 9, GroupId=member.group, Topics=offsets),
        other_protocol=lambda: Consumer(case).join(),
        other_protocol_and_empty=lambda: Consumer(case).join().leave(),
    )()
    return member


def _names(case: Case, group: str) -> list[str]:
    return case.pick("groups", [group_or_not(case, group)], [], twice=[group] * 2)


@generates("DescribeGroups")
def describe_groups(case: Case) -> None:
    member = _group_in_some_state(case)
    node = coordinator_or_not(case, member.node)
    case.send(node, Groups=_names(case, member.group), IncludeAuthorizedOperations=case.dice.random() < 0.5)


@generates("ConsumerGroupDescribe")
def consumer_group_describe(case: Case) -> None:
    group = case.name("group")
    node = coordinator(case, group)
    case.pick(
        "state",
        lambda: Consumer(case).join(),
        static=lambda: Consumer(case).join(InstanceId="instance", RackId="a", ServerAssignor="range"),
        empty=lambda: Consumer(case).join().leave(),
        other_protocol=lambda: Member(case).settle(),
    )()
    case.send(
        coordinator_or_not(case, node),
        GroupIds=_names(case, group),
        IncludeAuthorizedOperations=case.dice.random() < 0.5,
    )


@generates("ListGroups")
def list_groups(case: Case) -> None:
    node = coordinator_or_not(case, _group_in_some_state(case).node)
    states: list[str] = case.pick("states", [], ["Stable"], ["stable", "Empty"], ["Empty"], ["none such"])
    case.send(
        node,
        StatesFilter=states,
        TypesFilter=case.pick("types", [], ["classic"], ["Classic"], ["consumer"], ["none such"]),
    )


@generates("DeleteGroups")
def delete_groups(case: Case) -> None:
    member = _group_in_some_state(case)
    if not case.variant.startswith(("state", "member")) and not case.maybe("in use"):
        member.leave()
    case.send(coordinator_or_not(case, member.node), GroupsNames=_names(case, member.group))
    member.describe()
