"""Klamm and Apache Kafka, side by side, refuse the same callers in the same way, and keep the same ACLs and quotas."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import pytest

from harness.access import (
    AUTHORIZER,
    acl,
    acl_filter,
    add_listeners,
    credential,
    grant,
    mutual_address,
    quota,
    sasl_address,
)
from harness.apache import ApacheKafka
from harness.batches import Sender, encode_batch
from harness.clients import create_topic
from harness.cluster import Cluster, Layout
from harness.java import QUICK_START
from harness.klamm import Klamm
from harness.node import Node
from harness.pki import Authority
from harness.sasl import Session
from harness.schemas import Fields, api_names, ask, schema
from harness.wait import wait_for
from local.access_requests import UNKNOWN_ID, requests

OPERATIONS = {
    "Topic": ["Read", "Write", "Create", "Delete", "Alter", "Describe", "DescribeConfigs", "AlterConfigs"],
    "Group": ["Read", "Delete", "Describe", "DescribeConfigs", "AlterConfigs"],
    "TransactionalId": ["Write", "Describe"],
    "Cluster": [
        "Create",
        "Delete",
        "Alter",
        "Describe",
        "ClusterAction",
        "DescribeConfigs",
        "AlterConfigs",
        "IdempotentWrite",
    ],
}
PERMISSIONS = [(operation, kind) for kind, operations in OPERATIONS.items() for operation in operations]
REFUSALS = {29, 30, 31, 53}
# Prose, what differs between any two clusters, and a list that is null or empty beside an error.
UNCOMPARED = {"ErrorMessage", "ClusterId", "Port", "TopicId", "AbortedTransactions"}
# The lists that leave out what the caller may not describe.
FILTERED = {
    "Metadata": "Topics",
    "DescribeTopicPartitions": "Topics",
    "ListGroups": "Groups",
    "ListTransactions": "TransactionStates",
}


def callers() -> dict[str, list[Fields]]:
    """One with no ACL, and for each permission one that has nothing else and one that has everything else."""
    acls: dict[str, list[Fields]] = {"nobody": []}
    # And one who is denied what a permission implies.
    acls["blind"] = [acl("blind", "Delete", "Topic"), acl("blind", "Describe", "Topic", deny=True)]
    for operation, kind in PERMISSIONS:
        only, without = f"only{operation}{kind}", f"without{operation}{kind}"
        acls[only] = [acl(only, operation, kind)]
        acls[without] = [acl(without, operation, kind, deny=True), *(acl(without, "All", it) for it in OPERATIONS)]
    return acls


# Each is asked to describe all of TOPICS. They show what patterns, hosts and denials mean.
TOPICS = ["a", "ab", "abc", "abd", "b", "t"]
PATTERNS = {
    "literal": [acl("literal", "Read", "Topic", "ab")],
    "prefixed": [acl("prefixed", "Write", "Topic", "ab*"), acl("prefixed", "Alter", "Topic", "abc*")],
    "denied": [
        acl("denied", "All", "Topic"),
        acl("denied", "Read", "Topic", "a*", deny=True),
        acl("denied", "All", "Topic", "abd", deny=True),
    ],
    "hosts": [
        acl("hosts", "Read", "Topic", "a", host="127.0.0.1"),
        acl("hosts", "Read", "Topic", "b", host="192.0.2.1"),
    ],
    "everyone": [acl("*", "AlterConfigs", "Topic", "abc"), acl("*", "Describe", "Topic", "abc")],
}


@dataclass
class Side:
    node: Node
    authority: Authority
    topic_id: bytes
    stack: ExitStack
    sessions: dict[str, Session] = field(default_factory=dict)

    def session(self, user: str) -> Session:
        if user not in self.sessions:
            self.sessions[user] = self.stack.enter_context(Session(sasl_address(self.node))).as_user(
                "PLAIN", user, "pw"
            )
        return self.sessions[user]


def prepare(cluster: Cluster[Node], stack: ExitStack) -> Side:
    address = cluster.bootstrap
    create_topic(address, name="t")
    topic_id = ask(address, "Metadata", Topics=[{"Name": "t"}])["Topics"][0]["TopicId"]
    ask(address, "FindCoordinator", CoordinatorKeys=["g"])
    ask(address, "FindCoordinator", CoordinatorKeys=["x"], KeyType=1)
    commit = {"GroupId": "g", "GenerationIdOrMemberEpoch": -1, "Topics": [{"Name": "t", "Partitions": [{}]}]}
    wait_for(
        "a commit", lambda: not ask(address, "OffsetCommit", 8, **commit)["Topics"][0]["Partitions"][0]["ErrorCode"]
    )
    start = {"TransactionalId": "x", "TransactionTimeoutMs": 60_000}
    wait_for("a transactional id", lambda: not ask(address, "InitProducerId", 4, **start)["ErrorCode"])
    join = {"GroupId": "modern", "MemberId": "member", "RebalanceTimeoutMs": 60_000, "TopicPartitions": []}
    ask(address, "ConsumerGroupHeartbeat", **join, SubscribedTopicNames=[])
    grant(address, *(each for acls in callers().values() for each in acls))
    wait_for("the ACLs", lambda: ask(address, "DescribeAcls", **acl_filter())["Resources"])
    return Side(cluster[1], cluster.authority, topic_id, stack)


@pytest.fixture(scope="module")
def sides(tmp_path_factory: pytest.TempPathFactory) -> Iterator[list[Side]]:
    """Klamm, then Kafka."""
    small = {"offsets.topic.num.partitions": 1, "transaction.state.log.num.partitions": 1}
    alone = {"transaction.state.log.replication.factor": 1, "transaction.state.log.min.isr": 1}
    layout = Layout(brokers=1, overrides={**AUTHORIZER, **small, **alone, "broker.session.timeout.ms": 20_000})
    kafka = ApacheKafka(tmp_path_factory.mktemp("kafka"), layout)
    kafka[1].jvm_flags = QUICK_START
    clusters: list[Cluster[Node]] = [Klamm(tmp_path_factory.mktemp("klamm"), layout), kafka]
    with ExitStack() as stack:
        for cluster in clusters:
            add_listeners(cluster, dict.fromkeys([*callers(), *PATTERNS], "pw"))
            stack.enter_context(cluster)
        yield [prepare(cluster, stack) for cluster in clusters]


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: plain(it) for name, it in value.items() if name not in UNCOMPARED}
    return sorted(map(plain, value), key=repr) if isinstance(value, list) else value


def decisions(value: Any, path: str = "") -> list[tuple[str, object]]:
    """What a response shows of the authorizer's work: each refusal, and each set of authorized operations."""
    if isinstance(value, list):
        return sorted((each for item in value for each in decisions(item, path)), key=repr)
    if not isinstance(value, dict):
        is_refusal = path.endswith("ErrorCode") and value in REFUSALS
        return [(path, value)] if is_refusal or path.endswith("AuthorizedOperations") else []
    label = value.get("Name") or value.get("Topic") or value.get("ResourceName") or ""
    return [each for name, item in value.items() for each in decisions(item, f"{path}[{label}].{name}")]


def visible(api: str, response: Fields) -> list[str]:
    entries = response["Groups"][0].get("Topics", []) if api == "OffsetFetch" and "Groups" in response else []
    names = (
        each.get("Name") or each.get("GroupId") or each.get("TransactionalId")
        for each in response.get(FILTERED.get(api, ""), entries)
    )
    return sorted(name or "?" for name in names)


def differences(sides: list[Side], label: str, answer: Callable[[Side], object]) -> list[str]:
    ours, theirs = map(answer, sides)
    return [] if ours == theirs else [f"{label}\n  Klamm: {ours}\n  Kafka: {theirs}"]


def advertised(side: Side) -> dict[str, range]:
    listed = side.session("nobody").ask("ApiVersions", 3, ClientSoftwareName="test", ClientSoftwareVersion="1")
    names, spans = api_names(), {}
    for api in listed["ApiKeys"]:
        name = names[api["ApiKey"]]
        oldest = int(schema(f"{name}Request")["validVersions"].split("-")[0])
        spans[name] = range(max(oldest, api["MinVersion"]), api["MaxVersion"] + 1)
    return spans


def test_every_advertised_api_refuses_whom_kafka_refuses_and_as_kafka_does(sides: list[Side]) -> None:
    batch = encode_batch([b"x"], sender=Sender(999_999, 0, 0), flags=0x10)
    tables = {id(side): requests(side.topic_id, batch) for side in sides}
    spans, found = advertised(sides[0]), []
    assert spans.keys() <= tables[id(sides[0])].keys(), "each API needs a request in access_requests.py"
    for api, span in spans.items():
        # Whoever has no ACL gets the very same answer at every version. For the others, the same things are refused.
        cases = [("nobody", version) for version in span] + list(
            product(list(callers())[1:], {span[-1], 3 if api == "AddPartitionsToTxn" else span[-1]})
        )
        for (user, version), index in product(cases, range(len(tables[id(sides[0])][api]))):
            if api in ("Metadata", "OffsetFetch") and version < 2 and index > 0:
                continue

            def answer(side: Side, case: tuple[str, str, int, int] = (api, user, version, index)) -> object:
                api, user, version, index = case
                response = side.session(user).ask(api, version, **tables[id(side)][api][index])
                return plain(response) if user == "nobody" else (decisions(response), visible(api, response))

            found += differences(sides, f"{api} v{version}, request {index}, as {user}", answer)
    assert not found, "\n".join(found)


def test_deleting_a_topic_needs_the_same_acls(sides: list[Side]) -> None:
    def answer(side: Side) -> object:
        outcomes = []
        for user, by_id in product(
            ["nobody", "onlyDescribeTopic", "withoutDeleteTopic", "onlyDeleteTopic"], (False, True)
        ):
            topic = {"Name": "doomed", "NumPartitions": 1, "ReplicationFactor": 1}
            ask(side.node.address, "CreateTopics", Topics=[topic], timeoutMs=10_000)
            listed = wait_for(
                "the topic",
                lambda: [
                    it for it in ask(side.node.address, "Metadata", Topics=None)["Topics"] if it["Name"] == "doomed"
                ],
            )
            by = {"TopicId": listed[0]["TopicId"]} if by_id else {"Name": "doomed"}
            [result] = side.session(user).ask("DeleteTopics", Topics=[by], TimeoutMs=10_000)["Responses"]
            outcomes.append((user, by_id, result["ErrorCode"], result["Name"]))
            if not result["ErrorCode"]:
                wait_for(
                    "it to go",
                    lambda: all(
                        it["Name"] != "doomed" for it in ask(side.node.address, "Metadata", Topics=None)["Topics"]
                    ),
                )
        ids = [{"Name": None, "TopicId": each} for each in (side.topic_id, UNKNOWN_ID)]
        return outcomes, plain(side.session("nobody").ask("Metadata", Topics=ids)["Topics"])

    assert not (found := differences(sides, "DeleteTopics", answer)), found[0]


def test_patterns_hosts_denials_and_implied_operations_mean_the_same(sides: list[Side]) -> None:
    def answer(side: Side) -> object:
        grant(side.node.address, *(each for acls in PATTERNS.values() for each in acls))
        wait_for(
            "the ACLs",
            lambda: ask(side.node.address, "DescribeAcls", **acl_filter(PrincipalFilter="User:*"))["Resources"],
        )
        asked = {"Topics": [{"Name": name} for name in TOPICS], "AllowAutoTopicCreation": False}
        return {
            user: decisions(side.session(user).ask("Metadata", **asked, IncludeTopicAuthorizedOperations=True))
            for user in PATTERNS
        }

    assert not (found := differences(sides, "Metadata", answer)), found[0]


def test_a_certificate_gives_the_same_principal(sides: list[Side]) -> None:
    subjects = {
        r"CN=Doe\, Jo \+ a=b#c,O=Zoë,DC=example": r"CN=Doe\, Jo \+ a\=b\#c,O=Zoë,DC=example",
        r"CN=\ a,1.2.840.113549.1.9.1=a@b,STREET=x": r"CN=\ a,1.2.840.113549.1.9.1=#1603614062,STREET=x",
        "CN=a+OU=b,UID=c": "CN=a+OU=b,UID=c",
    }
    for side, (subject, user) in product(sides, subjects.items()):
        grant(side.node.address, acl(user, "Describe", "Cluster"))
        context = side.authority.client_context(side.authority.issue("client", subject=subject))
        with Session(mutual_address(side.node), context) as client:
            wait_for(user, lambda: not client.ask("DescribeLogDirs", Topics=[])["ErrorCode"], timeout=20)


def administration() -> Iterator[tuple[str, Fields]]:
    own = [acl("kept", "Read", "Group", name) for name in ("*", "or*", "orders", "other")]
    bad: list[Fields] = [{"ResourceName": ""}, {"Principal": "kept"}, {"ResourceType": 4}]
    yield "CreateAcls", {"Creations": [*own, own[0]]}
    for change in bad:
        yield "CreateAcls", {"Creations": [{**own[0], **change}]}
    for pattern, name in product((1, 2, 3, 4), (None, "orders", "or", "*")):
        yield (
            "DescribeAcls",
            acl_filter(PrincipalFilter="User:kept", PatternTypeFilter=pattern, ResourceNameFilter=name),
        )
    matching = acl_filter(PrincipalFilter="User:kept", PatternTypeFilter=2, ResourceNameFilter="orders")
    yield "DeleteAcls", {"Filters": [matching, {**matching, "PatternTypeFilter": 3}, {**matching, "Operation": 4}]}
    yield "DescribeAcls", acl_filter(PrincipalFilter="User:kept")

    good = credential("SCRAM-SHA-256", "ann", "pw")
    for change in (
        {},
        {"Name": ""},
        {"Mechanism": 3},
        {"Iterations": 4095},
        {"Iterations": 16385},
        {"Iterations": 8192},
    ):
        yield "AlterUserScramCredentials", {"Upsertions": [{**good, **change}]}
    yield (
        "AlterUserScramCredentials",
        {"Upsertions": [credential("SCRAM-SHA-512", name, "pw") for name in ("ann", "bo")]},
    )
    yield "AlterUserScramCredentials", {"Upsertions": [good], "Deletions": [{"Name": "ann", "Mechanism": 1}]}
    for name, mechanism in (("bo", 1), ("cy", 2), ("bo", 2)):
        yield "AlterUserScramCredentials", {"Deletions": [{"Name": name, "Mechanism": mechanism}]}
    for names in ([], ["ann", "bo"], ["ann", "ann"]):
        yield "DescribeUserScramCredentials", {"Users": [{"Name": name} for name in names]}

    entities: list[dict[str, str | None]] = [
        {"user": "u"},
        {"user": None},
        {"client-id": "c"},
        {"user": "u", "client-id": None},
    ]
    yield (
        "AlterClientQuotas",
        {"Entries": [quota(it, producer_byte_rate=1e12, request_percentage=9000.5) for it in entities]},
    )
    yield (
        "AlterClientQuotas",
        {
            "Entries": [
                quota({"ip": "192.0.2.1"}, connection_creation_rate=5),
                quota({"user": "u"}, request_percentage=None),
            ]
        },
    )
    for entry in (
        quota({"user": "u"}, producer_byte_rate=0),
        quota({"user": "u"}, producer_byte_rate=1.5),
        quota({"user": "u"}, speed=1),
        quota({"user": "u"}, connection_creation_rate=1),
        quota({"ip": "192.0.2.1"}, producer_byte_rate=1),
        quota({"ip": None, "user": "u"}, connection_creation_rate=1),
        quota({"team": "a"}, producer_byte_rate=1),
        quota({}, producer_byte_rate=1),
    ):
        yield "AlterClientQuotas", {"Entries": [entry]}
    filters: list[list[tuple[str, int, str | None]]] = [
        [],
        [("user", 0, "u")],
        [("user", 1, None)],
        [("user", 2, None)],
        [("ip", 2, None)],
        [("team", 2, None)],
    ]
    filters += [[("user", 0, "u"), ("client-id", 2, None)], [("user", 2, None), ("ip", 2, None)], [("user", 0, None)]]
    for components, strict in product(filters, (False, True)):
        parts = [{"EntityType": kind, "MatchType": how, "Match": name} for kind, how, name in components]
        yield "DescribeClientQuotas", {"Components": parts, "Strict": strict}


def test_acls_credentials_and_quotas_are_checked_and_listed_alike(sides: list[Side]) -> None:
    found = []
    for api, fields in administration():

        def compare(api: str = api, fields: Fields = fields) -> list[str]:
            return differences(sides, f"{api} {fields}", lambda side: plain(ask(side.node.address, api, **fields)))

        differing = compare()
        # Kafka answers a write before its broker knows of it.
        if differing and api.startswith("Describe"):
            try:
                differing = [] if wait_for("agreement", lambda: not compare(), timeout=5) else differing
            except TimeoutError:
                differing = compare()
        found += differing
    assert not found, "\n".join(found)


def test_requests_out_of_turn_in_a_login_end_alike(sides: list[Side]) -> None:
    def outcomes(address: str, steps: list[Callable[[Session], Fields]]) -> list[object]:
        seen: list[object] = []
        with Session(address) as session:
            try:
                for step in steps:
                    seen.append(plain(step(session)))
            except ConnectionError:
                return [*seen, "closed"]
            return [*seen, session.is_served()]

    def answer(side: Side) -> object:
        secured: list[list[Callable[[Session], Fields]]] = [
            [],
            [lambda it: it.handshake("GSSAPI")],
            [lambda it: it.log_in("PLAIN", "nobody", "wrong")],
            [lambda it: it.log_in("PLAIN", "nobody", "wrong", 0)],
            [lambda it: it.log_in("PLAIN", "nobody", "pw", 0)],
            [lambda it: it.handshake("PLAIN"), lambda it: it.exchange("literal\0nobody\0pw")],
            [lambda it: it.log_in("PLAIN", "nobody", "pw"), lambda it: it.exchange("\0nobody\0pw")],
        ]
        on_plain = outcomes(side.node.address, [lambda it: it.handshake("PLAIN"), lambda it: it.exchange("")])
        return [on_plain, *(outcomes(sasl_address(side.node), steps) for steps in secured)]

    assert not (found := differences(sides, "SASL", answer)), found[0]
