"""No values in a well-formed request harm a node, or what the request does not name."""

import os
import select
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pytest

from harness.access import AUTHORIZER, set_quota
from harness.clients import consume, create_topic, numbered, produce, values_of
from harness.cluster import Layout
from harness.configs import describe
from harness.consumers import commit, committed
from harness.klamm import ClusterFactory, Klamm
from harness.ports import HOST
from harness.schemas import (
    Fields,
    api_names,
    ask,
    decode,
    encode,
    error_codes,
    fields_at,
    is_nullable,
    own_api_names,
    schema,
    versions,
)
from harness.transactions import TRANSACTION, coordinator
from harness.wait import PATIENCE
from harness.wire import Connection
from local.hostile_requests import BROKER, GROUP, INTERNAL_TOPICS, TOPIC, TOPICS, Stranger

SEED = int(os.environ.get("KLAMM_HOSTILE_SEED", "1"))
UNKNOWN_SERVER_ERROR = -1

SETTINGS = {
    **AUTHORIZER,
    "offsets.topic.num.partitions": 2,
    "transaction.state.log.num.partitions": 2,
    "num.partitions": 2,
    "group.min.session.timeout.ms": 1,
    "log.retention.check.interval.ms": 200,
    "log.cleaner.backoff.ms": 200,
    "offsets.retention.check.interval.ms": 200,
}
BYSTANDER = "bystander"
# Or a new default for all topics could rightly take its records.
BYSTANDERS_SETTINGS = {"cleanup.policy": "delete", "retention.ms": -1, "retention.bytes": -1}
RECORDS = numbered(20)

# These wait for as long as the request says, or for other members.
MAY_WAIT = {"Fetch", "JoinGroup", "SyncGroup", "AddRaftVoter"}
MOST_WAITING = 20
# With these an administrator can rightly destroy every group's offsets.
DESTRUCTIVE = ["DeleteTopics", "AlterConfigs", "IncrementalAlterConfigs"]
# Requests in the order in which a client sends them, since chance seldom finds it.
PLAYS = [
    ["JoinGroup", "JoinGroup", "SyncGroup", "Heartbeat", "OffsetCommit", "DescribeGroups"],
    ["ConsumerGroupHeartbeat", "ConsumerGroupHeartbeat", "OffsetCommit", "ConsumerGroupDescribe"],
    ["InitProducerId", "AddPartitionsToTxn", "Produce", "AddOffsetsToTxn", "TxnOffsetCommit", "Produce", "EndTxn"],
    ["IncrementalAlterConfigs", "Produce", "Produce", "DeleteRecords", "ListOffsets", "Fetch"],
]
# Each needs values that only earlier answers give, so their success shows that requests get past the first checks.
DEEP = {"Produce", "Fetch", "Heartbeat", "OffsetCommit", "ConsumerGroupHeartbeat", "AddOffsetsToTxn", "EndTxn"}


@dataclass(frozen=True)
class Sent:
    api: str
    version: int
    fields: Fields
    connection: Connection

    def __str__(self) -> str:
        return f"{self.api} v{self.version} {self.fields!r:.3000}"


def forbidden_nulls(layout: Fields, version: int, values: Fields) -> Iterator[str]:
    """Java's client fails on one."""
    for field in fields_at(layout, version):
        value: Any = values.get(field["name"], [])
        if value is None and not is_nullable(field, version):
            yield field["name"]
        elif value and field["fields"]:
            for inner in value if isinstance(value, list) else [value]:
                yield from forbidden_nulls(field, version, inner)


def is_live(setting: Fields) -> bool:
    return not setting["ReadOnly"] and not setting["Documentation"].startswith("Has no effect")


class Siege:
    def __init__(self, cluster: Klamm, seed: int) -> None:
        self.cluster, address = cluster, cluster[1].address
        settings = {
            kind: {name: it["ConfigType"] for name, it in describe(address, kind, resource).items() if is_live(it)}
            for kind, resource in [(TOPIC, BYSTANDER), (BROKER, "1"), (GROUP, "g")]
        }
        self.stranger = Stranger(seed, settings, [str(path) for node in cluster.brokers for path in node.log_dirs])
        self.stranger.topics |= dict.fromkeys(INTERNAL_TOPICS, bytes(16))
        self.stranger.spared = dict.fromkeys(DESTRUCTIVE, INTERNAL_TOPICS)
        names = api_names() | own_api_names()
        self.versions = {
            names[it["ApiKey"]]: range(max(it["MinVersion"], versions(names[it["ApiKey"]])[0]), it["MaxVersion"] + 1)
            for it in ask(address, "ApiVersions", 0)["ApiKeys"]
        }
        self.successes: Counter[str] = Counter()
        self._waiting: list[Sent] = []

    def run(self, rounds: int) -> None:
        """A round has each API once at each version, and some plays."""
        dice = self.stranger.dice
        for _ in range(rounds):
            # Or one `message.max.bytes=0` would have every later write refused.
            defaults = [{"ResourceType": BROKER, "ResourceName": name} for name in ("", "1")]
            self._send("AlterConfigs", 2, {"Resources": defaults})
            scenes = [[(api, version)] for api, span in self.versions.items() for version in span]
            scenes += [[(api, dice.choice(self.versions[api])) for api in play] for play in PLAYS * 8]
            for scene in dice.sample(scenes, len(scenes)):
                self._play(scene)
        while self._waiting:
            self._waiting.pop().connection.socket.close()
        # One that was unregistered registers again.
        for node in self.cluster.brokers:
            node.wait_until_ready()

    def check_nodes(self, after: object) -> None:
        for node in self.cluster.brokers:
            assert node.is_running, f"node {node.id} ended after {after}"
            assert "panicked" not in node.log(), f"node {node.id} panicked after {after}"

    def _play(self, scene: list[tuple[str, int]]) -> None:
        stranger = self.stranger
        stranger.recast(scene[0][0])
        if len(scene) > 1:
            # This brings back the topics that were deleted.
            self._send("Metadata", 12, {"Topics": [{"Name": name} for name in stranger.topics]})
        for api, version in scene:
            self._send(api, version, stranger.request(api, version))

    def _send(self, api: str, version: int, fields: Fields) -> None:
        sent = Sent(api, version, fields, Connection(self.stranger.dice.choice(self.cluster.brokers).address))
        sent.connection.socket.sendall(encode(api, version, fields))
        if api == "Produce" and fields["Acks"] == 0:
            # It has no answer, so that of the next request stands in.
            sent = Sent("ApiVersions", 0, fields, sent.connection)
            sent.connection.socket.sendall(encode(sent.api, sent.version, {}))
        is_ready = select.select([sent.connection.socket], [], [], 0.02 if api in MAY_WAIT else PATIENCE)[0]
        assert is_ready or api in MAY_WAIT, f"no answer to {sent}"
        self._waiting.append(sent)
        ready = select.select([each.connection.socket for each in self._waiting], [], [], 0)[0]
        for each in [each for each in self._waiting if each.connection.socket in ready]:
            self._waiting.remove(each)
            self._receive(each)
        if len(self._waiting) > MOST_WAITING:
            self._waiting.pop(0).connection.socket.close()

    def _receive(self, sent: Sent) -> None:
        with sent.connection:
            try:
                answer = decode(sent.api, sent.version, sent.connection.receive_frame())
            except ConnectionResetError:
                self.check_nodes(sent)
                return
        assert not list(forbidden_nulls(schema(f"{sent.api}Response"), sent.version, answer)), str(sent)
        errors = set(error_codes(answer))
        assert UNKNOWN_SERVER_ERROR not in errors, f"{answer} to {sent}"
        self.successes[sent.api] += not errors
        self.stranger.learn(sent.api, sent.fields, answer)


def prepare(cluster: Klamm) -> None:
    servers = cluster.bootstrap
    create_topic(servers, name=BYSTANDER, replicas=len(cluster.brokers), config=BYSTANDERS_SETTINGS)
    create_topic(servers, name=TOPICS[0], partition_count=2, replicas=len(cluster.brokers))
    produce(servers, BYSTANDER, RECORDS, config={"acks": "all"})
    commit(servers, BYSTANDER, BYSTANDER, {0: 7})
    coordinator(cluster, BYSTANDER, TRANSACTION)
    # These come before the default quotas that requests set, which could rightly make the test wait for days.
    rates = dict.fromkeys(["producer_byte_rate", "request_percentage", "controller_mutation_rate"], 1e15)
    set_quota(cluster[1].address, {"user": "ANONYMOUS"}, **rates)
    set_quota(cluster[1].address, {"ip": HOST}, connection_creation_rate=1e9)


def check_bystander(cluster: Klamm) -> None:
    assert values_of(consume(cluster.bootstrap, BYSTANDER)) == RECORDS
    assert committed(cluster.bootstrap, BYSTANDER, BYSTANDER, 1) == {0: 7}


def besiege(start_cluster: ClusterFactory, brokers: int, seed: int, rounds: int) -> Counter[str]:
    cluster = start_cluster(Layout(brokers=brokers, log_dirs=2, overrides=SETTINGS))
    prepare(cluster)
    siege = Siege(cluster, seed)
    siege.run(rounds)
    check_bystander(cluster)
    siege.check_nodes("all requests")
    cluster.kill()
    cluster.start()
    check_bystander(cluster)

    siege.stranger.spared = {}
    siege.run(rounds // 2)
    siege.check_nodes("all requests")
    assert cluster.stop() == [0] * brokers
    cluster.start()
    assert values_of(consume(cluster.bootstrap, BYSTANDER)) == RECORDS
    siege.check_nodes("its restart")
    return siege.successes


def test_a_node_survives_hostile_values_in_every_api(start_cluster: ClusterFactory) -> None:
    successes = besiege(start_cluster, 1, SEED, rounds=4)
    assert [api for api in DEEP if not successes[api]] == []


def test_a_long_name_does_not_multiply_the_cost_of_its_partitions(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1, overrides=SETTINGS))
    node, indexes = cluster[1], list(range(40_000))
    topic = create_topic(cluster.bootstrap)
    coordinator(cluster, "any", TRANSACTION)

    def costs(name: str) -> Iterator[tuple[str, float]]:
        verified = [{"Name": topic, "Partitions": [0] * len(indexes)}]
        requests: dict[str, Fields] = {
            "ListOffsets": {"Topics": [{"Name": name, "Partitions": [{"PartitionIndex": it} for it in indexes]}]},
            "DescribeProducers": {"Topics": [{"Name": name, "PartitionIndexes": indexes}]},
            "AddPartitionsToTxn": {"Transactions": [{"TransactionalId": name, "VerifyOnly": True, "Topics": verified}]},
        }
        for api, fields in requests.items():
            before = node.metric("process_cpu_seconds_total")
            with Connection(node.address) as connection:
                connection.socket.sendall(encode(api, versions(api)[-1], fields))
                connection.receive_frame()
            yield api, node.metric("process_cpu_seconds_total") - before

    short, long = dict(costs("x")), dict(costs("x" * 32_767))
    assert [api for api in short if long[api] > 2 * short[api] + 0.2] == [], (short, long)


@pytest.mark.soak
@pytest.mark.parametrize("brokers", [1, 3])
def test_nodes_survive_many_hostile_values(start_cluster: ClusterFactory, brokers: int) -> None:
    besiege(start_cluster, brokers, SEED + brokers, rounds=40)
