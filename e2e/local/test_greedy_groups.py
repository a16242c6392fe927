"""Clients that fill the coordinators of a broker with 128 MiB. They are refused, and those that were there go on."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition

from harness.clients import create_topic, settings
from harness.consumers import Member, committed, fill, wait_for_even_shares
from harness.schemas import decode, encode, error_codes
from harness.small import POLICY_VIOLATION, Small, small_node
from harness.wait import PATIENCE, wait_for
from harness.wire import Connection
from local.greed import GREEDS, LONG, PARTITIONS, Greedy, take_all, take_the_crumbs

QUICK = {
    "group.initial.rebalance.delay.ms": 0,
    "group.consumer.heartbeat.interval.ms": 200,
    "group.consumer.min.heartbeat.interval.ms": 100,
    "group.consumer.session.timeout.ms": 600_000,
    "group.consumer.max.session.timeout.ms": 600_000,
    "offsets.topic.num.partitions": 10,
    "transaction.state.log.num.partitions": 3,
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
