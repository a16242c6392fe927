"""Clients that fill the coordinators of a broker with 128 MiB. They are refused, and those that were there go on."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition

from harness.clients import create_topic, settings
from harness.consumers import Member, committed, fill, wait_for_even_shares
from harness.schemas import Fields, decode, encode, error_codes
from harness.small import POLICY_VIOLATION, Small, small_node
from harness.wait import PATIENCE, wait_for
from harness.wire import Connection

PARTITIONS = 100
LONG = "x" * 30_000
QUICK = {
    "group.initial.rebalance.delay.ms": 0,
    "group.consumer.heartbeat.interval.ms": 200,
    "group.consumer.min.heartbeat.interval.ms": 100,
    "group.consumer.session.timeout.ms": 600_000,
    "group.consumer.max.session.timeout.ms": 600_000,
    "offsets.topic.num.partitions": 10,
    "transaction.state.log.num.partitions": 3,
}
BUSY = {KafkaError.COORDINATOR_LOAD_IN_PROGRESS, KafkaError.NOT_COORDINATOR, KafkaError.COORDINATOR_NOT_AVAILABLE}


@dataclass(frozen=True)
class Greedy:
    connection: Connection
    topic: str

    def ask(self, api: str, version: int, **fields: object) -> Fields:
        def once() -> Fields | None:
            self.connection.socket.sendall(encode(api, version, fields))
            answer = decode(api, version, self.connection.receive_frame())
            return None if BUSY & set(error_codes(answer)) else answer

        return wait_for("the coordinator", once)

    def join(self, group: str, version: int = 3, metadata: int = 0, **fields: object) -> Fields:
        protocols = [{"Name": "greed", "Metadata": bytes(metadata)}]
        own = {"SessionTimeoutMs": 600_000, "RebalanceTimeoutMs": 600_000, "ProtocolType": "x", "Protocols": protocols}
        return self.ask("JoinGroup", version, GroupId=group, **own, **fields)

    def assign(self, group: str) -> Fields:
        joined = self.join(group)
        if joined["ErrorCode"]:
            return joined
        who = {"MemberId": joined["MemberId"], "GenerationId": joined["GenerationId"]}
        shares = [{"MemberId": joined["MemberId"], "Assignment": bytes(500_000)}]
        return self.ask("SyncGroup", 2, GroupId=group, Assignments=shares, **who)

    def subscribe(self, group: str, member: str = "m", **fields: object) -> Fields:
        own = {"MemberId": member, "RebalanceTimeoutMs": 600_000, "TopicPartitions": []}
        return self.ask("ConsumerGroupHeartbeat", 1, GroupId=group, **own, **fields)

    def offsets(self, count: int, metadata: int) -> list[Fields]:
        partitions = [{"PartitionIndex": index, "CommittedMetadata": "m" * metadata} for index in range(count)]
        return [{"Name": self.topic, "Partitions": partitions}]

    def commit(self, group: str, count: int, metadata: int = 0) -> Fields:
        return self.ask("OffsetCommit", 8, GroupId=group, Topics=self.offsets(count, metadata))

    def begin(self, name: str) -> Fields:
        return self.ask("InitProducerId", 4, TransactionalId=name, TransactionTimeoutMs=600_000)

    def commit_in_transaction(self, name: str) -> Fields:
        life, topics = self.begin(name), self.offsets(PARTITIONS, 4000)
        who = {"TransactionalId": name, "ProducerId": life["ProducerId"], "ProducerEpoch": life["ProducerEpoch"]}
        return self.ask("TxnOffsetCommit", 5, GroupId="pending", Topics=topics, **who)

    def add_partitions(self, name: str) -> Fields:
        life, topics = self.begin(name), [{"Name": self.topic, "Partitions": list(range(PARTITIONS))}]
        who = {"TransactionalId": name, "ProducerId": life["ProducerId"], "ProducerEpoch": life["ProducerEpoch"]}
        fields = {f"V3AndBelow{key}": value for key, value in {**who, "Topics": topics}.items()}
        return self.ask("AddPartitionsToTxn", 3, **fields)


Greed = Callable[[Greedy, str], Fields]

GREEDS: dict[str, Greed] = {
    "metadata of members": lambda it, name: it.join(name, metadata=500_000),
    "invitations to long ids": lambda it, name: it.join(name + LONG, version=4),
    "assignments": Greedy.assign,
    "subscriptions": lambda it, name: it.subscribe(name, SubscribedTopicNames=[f"{n:0200}" for n in range(500)]),
    "patterns and long member ids": lambda it, name: it.subscribe(
        "one", name + LONG, InstanceId=name + LONG, SubscribedTopicRegex=f"{it.topic}|{LONG[:2000]}"
    ),
    "offsets with metadata": lambda it, name: it.commit(name, PARTITIONS, 4000),
    "offsets under long ids": lambda it, name: it.commit(name + LONG, 30),
    "pending offsets": Greedy.commit_in_transaction,
    "long transactional ids": lambda it, name: it.begin(name + LONG),
    "partitions in transactions": Greedy.add_partitions,
}
# Each kind is shown by the coordinator's own tests. These fill each part of the allowances.
ALWAYS = ("metadata of members", "offsets with metadata", "partitions in transactions")


@pytest.fixture
def small(tmp_path: Path) -> Iterator[Small]:
    with small_node(tmp_path, QUICK) as started:
        yield started


@pytest.fixture
def greedy(small: Small) -> Iterator[Greedy]:
    with Connection(small.node.address) as connection:
        client = Greedy(connection, create_topic(small.node.address, partition_count=PARTITIONS))
        for key_type in (0, 1):
            client.ask("FindCoordinator", 3, Key="any", KeyType=key_type)
        yield client


def take_all(greedy: Greedy, greed: Greed, prefix: str) -> int:
    """Returns how many requests were served."""
    for count in range(5000):
        if POLICY_VIOLATION in (codes := set(error_codes(greed(greedy, f"{prefix}{count}")))):
            return count
        assert codes <= {KafkaError.MEMBER_ID_REQUIRED}
    raise AssertionError("it was never refused")


def take_the_crumbs(greedy: Greedy) -> None:
    for width in (100, 10, 1):
        take_all(greedy, lambda it, name: it.commit(name, 1), f"crumb{width}-{LONG[: 300 * width]}")
        take_all(greedy, Greedy.begin, f"crumb{width}-{LONG[: 300 * width]}")


def transact(producer: Producer, topic: str, group: Consumer) -> None:
    producer.begin_transaction()
    producer.produce(topic, b"x", partition=0)
    producer.send_offsets_to_transaction([TopicPartition(topic, 0, 1)], group.consumer_group_metadata(), PATIENCE)
    producer.commit_transaction(PATIENCE)


@pytest.mark.parametrize("kind", [pytest.param(it, marks=[] if it in ALWAYS else pytest.mark.soak) for it in GREEDS])
def test_a_greedy_client_is_refused_and_those_that_were_there_go_on(small: Small, greedy: Greedy, kind: str) -> None:
    address, topic = small.node.address, create_topic(small.node.address, partition_count=2)
    with ExitStack() as stack:

        def join(protocol: str) -> Member:
            return stack.enter_context(Member(address, protocol, topic, {"group.protocol": protocol}))

        groups = {protocol: [join(protocol), join(protocol)] for protocol in ("classic", "consumer")}
        source = Consumer(settings(address, {"group.id": "transactional"}))
        stack.callback(source.close)
        producer = Producer(settings(address, {"transactional.id": "bystander"}))
        producer.init_transactions(PATIENCE)
        transact(producer, small.topic, source)
        fill(address, topic, 2, start=0)
        for protocol, members in groups.items():
            wait_for_even_shares(members, 2)
            wait_for_commits(address, protocol, topic, 5)

        assert take_all(greedy, GREEDS[kind], "greed") > 0
        take_the_crumbs(greedy)

        transact(producer, small.topic, source)
        for protocol, members in groups.items():
            members.pop().close()
            wait_for_even_shares([*members, join(protocol)], 2)
        fill(address, topic, 2, start=10)
        for protocol in groups:
            wait_for_commits(address, protocol, topic, 10)
    assert not small.group.kills(), small.node.log_tail()


def wait_for_commits(address: str, group: str, topic: str, offset: int) -> None:
    wait_for(f"{group} to commit", lambda: committed(address, group, topic, 2) == {0: offset, 1: offset})


def test_a_full_node_says_why_comes_back_whole_and_has_room_after_a_deletion(small: Small, greedy: Greedy) -> None:
    address = small.node.address
    count = take_all(greedy, GREEDS["offsets with metadata"], "greed")
    take_the_crumbs(greedy)
    take_all(greedy, lambda it, name: it.commit(name, 1), "last")
    for _ in range(100):
        assert set(error_codes(greedy.commit("new", 1))) == {POLICY_VIOLATION}
    assert 0 < small.node.log().count("no room for new offsets; raise klamm.groups.max.bytes") < 50

    for protocol in ("classic", "consumer"):
        consumer = Consumer(settings(address, {"group.id": "new", "group.protocol": protocol}))
        consumer.subscribe([small.topic])
        message = consumer.poll(PATIENCE)
        assert message is not None
        assert "policy" in str(message.error()).lower()
        consumer.close()
    producer = Producer(settings(address, {"transactional.id": LONG[:2000]}))

    def is_refused() -> bool:
        # librdkafka tries again until its time is up, and then reports the last answer.
        with pytest.raises(KafkaException) as failure:
            producer.init_transactions(0.5)
        return "policy" in str(failure.value).lower()

    wait_for("the producer to report the refusal", is_refused)

    small.node.stop()
    small.node.start()
    with Connection(address) as connection:
        again, names = Greedy(connection, greedy.topic), [f"greed{n}" for n in range(count)]
        answer = again.ask("OffsetFetch", 8, Groups=[{"GroupId": name, "Topics": None} for name in names * 1000])
        assert [len(group["Topics"][0]["Partitions"]) for group in answer["Groups"]] == [PARTITIONS] * count
        assert not list(error_codes(again.commit(names[0], PARTITIONS, 4000)))
        assert not list(error_codes(again.ask("DeleteGroups", 2, GroupsNames=names)))
        assert not list(error_codes(again.commit("new", 1)))
    assert not small.group.kills(), small.node.log_tail()


@pytest.mark.soak
def test_a_crowd_that_commits_all_at_once_is_served_or_put_off(small: Small, greedy: Greedy) -> None:
    assert not list(error_codes(greedy.commit(LONG, 30)))
    # Each record repeats the id, so that 30 KB become a write of 900 KB.
    request = encode("OffsetCommit", 8, {"GroupId": LONG, "Topics": greedy.offsets(30, 0)})
    with small.beside_a_bystander() as stack:
        crowd = [stack.enter_context(Connection(small.node.address)) for _ in range(50)]
        for connection in crowd * 4:
            connection.socket.sendall(request)
        answers = [decode("OffsetCommit", 8, connection.receive_frame()) for connection in crowd * 4]
        assert set(error_codes(answers)) <= {KafkaError.COORDINATOR_LOAD_IN_PROGRESS}
        assert not list(error_codes(greedy.commit("small", 1)))
        greedy.connection.socket.close()
