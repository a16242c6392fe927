"""The transaction APIs, request by request. What is marked like_kafka holds on Apache Kafka too."""

from collections.abc import Iterator

import pytest

from harness.batches import CONTROL, Sender, encode_batch, now_ms, split_batches
from harness.clients import create_topic
from harness.cluster import Cluster, Layout, RunCluster
from harness.consumers import new_group
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.schemas import Fields, ask
from harness.transactions import GROUP, TRANSACTIONAL, RawProducer, coordinator, fetch, list_offset, new_id
from harness.wait import wait_for

UNKNOWN_TOPIC, UNKNOWN_MEMBER, INVALID_REQUEST, OUT_OF_ORDER, INVALID_EPOCH = 3, 25, 42, 45, 47
INVALID_STATE, INVALID_MAPPING, INVALID_TIMEOUT, COORDINATOR_FENCED, ID_REFUSED = 48, 49, 50, 52, 53
TOPIC_REFUSED, NOT_ATTEMPTED, UNSTABLE, FENCED, ID_NOT_FOUND, ABORTABLE, INVALID_PATTERN = 29, 55, 88, 90, 105, 120, 128

like_kafka = pytest.mark.like_kafka
both_protocols = pytest.mark.parametrize("bumps", [False, True], ids=["old", "v2"])


@pytest.fixture(scope="module")
def node(run_cluster: RunCluster) -> Iterator[Cluster[Node]]:
    overrides = {
        "transaction.state.log.num.partitions": 2,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        "offsets.topic.num.partitions": 2,
        "transaction.abort.timed.out.transaction.cleanup.interval.ms": 200,
    }
    with run_cluster(Layout(brokers=1, overrides=overrides)) as started:
        yield started


@pytest.fixture
def topic(node: Cluster[Node]) -> str:
    return create_topic(node.bootstrap)


def fetch_offset(node: Cluster[Node], group: str, topic: str, *, stable: bool = True) -> tuple[int, int]:
    topics = [{"Name": topic, "PartitionIndexes": [0]}]
    address = coordinator(node, group, GROUP).address
    answer = ask(address, "OffsetFetch", 7, GroupId=group, Topics=topics, RequireStable=stable)
    found = answer["Topics"][0]["Partitions"][0]
    return found["ErrorCode"], found["CommittedOffset"]


def producers(node: Cluster[Node], topic: str) -> list[Fields]:
    answer = ask(node.bootstrap, "DescribeProducers", Topics=[{"Name": topic, "PartitionIndexes": [0]}])
    return list(answer["Topics"][0]["Partitions"][0]["ActiveProducers"])


def write_marker(node: Cluster[Node], topic: str, producer: int, epoch: int, by: int, protocol: int = 0) -> int:
    marker = {"ProducerId": producer, "ProducerEpoch": epoch, "CoordinatorEpoch": by, "TransactionVersion": protocol}
    markers = [{**marker, "Topics": [{"Name": topic, "PartitionIndexes": [0]}]}]
    answer = ask(node.bootstrap, "WriteTxnMarkers", 2, Markers=markers)
    return int(answer["Markers"][0]["Topics"][0]["Partitions"][0]["ErrorCode"])


@like_kafka
@both_protocols
def test_committed_readers_stop_at_an_open_transaction_and_hear_of_aborted_ones(
    node: Cluster[Node], topic: str, bumps: bool
) -> None:
    first, second = RawProducer(node, bumps).started(), RawProducer(node, bumps).started()
    start = now_ms()
    first.write(topic, [b"a", b"b"])
    second.write(topic)
    found = fetch(node.bootstrap, topic)
    assert (found["HighWatermark"], found["LastStableOffset"], found["Records"]) == (3, 0, b"")
    assert [list_offset(node.bootstrap, topic, committed=each) for each in (True, False)] == [0, 3]
    assert [list_offset(node.bootstrap, topic, start, committed=each) for each in (True, False)] == [-1, 0]

    assert first.end(commit=False) == 0
    first.await_state("CompleteAbort")
    assert list_offset(node.bootstrap, topic) == 2
    assert second.end(commit=True) == 0
    second.await_state("CompleteCommit")
    found = fetch(node.bootstrap, topic)
    assert found["LastStableOffset"] == 5
    assert found["AbortedTransactions"] == [{"ProducerId": first.producer, "FirstOffset": 0}]
    batches = split_batches(found["Records"])
    assert [each.attributes for each in batches] == [TRANSACTIONAL] * 2 + [TRANSACTIONAL | CONTROL] * 2
    # A marker's key ends with its type, and its value with the coordinator's epoch.
    assert [each.raw[65:78] for each in batches[2:]] == [bytes([8, 0, 0, 0, kind, 12, *[0] * 7]) for kind in (0, 1)]
    assert fetch(node.bootstrap, topic, offset=4)["AbortedTransactions"] == []
    assert fetch(node.bootstrap, topic, committed=False)["AbortedTransactions"] is None


@like_kafka
@both_protocols
def test_a_new_instance_aborts_and_fences_the_old_one(node: Cluster[Node], topic: str, bumps: bool) -> None:
    old, group = RawProducer(node, bumps).started(), new_group()
    old.write(topic)
    new = RawProducer(node, bumps, old.id).started()
    assert (new.producer, new.epoch) == (old.producer, 2)
    assert fetch(node.bootstrap, topic)["AbortedTransactions"] == [{"ProducerId": old.producer, "FirstOffset": 0}]
    assert old.produce(topic) == INVALID_EPOCH
    assert old.commit_offset(group, topic, 1) == INVALID_EPOCH
    assert [old.end(commit=True), old.add_offsets(group), old.init(resume=True), *old.add(topic)] == [FENCED] * 4
    older = [old.end(commit=True, version=1), old.add_offsets(group, 1), old.init(3, resume=True)]
    assert [*older, *old.add(topic, version=1)] == [INVALID_EPOCH] * 4
    new.write(topic)
    assert new.end(commit=True) == 0


@like_kafka
def test_a_write_outside_a_transaction_is_refused(node: Cluster[Node], topic: str) -> None:
    producer = RawProducer(node).started()
    assert [producer.produce(topic, version=each) for each in (10, 11)] == [INVALID_STATE, ABORTABLE]
    assert [producer.commit_offset(new_group(), topic, 1, each) for each in (3, 4)] == [INVALID_STATE, ABORTABLE]
    producer.write(topic)
    assert producer.produce(topic, flags=0) == INVALID_STATE
    assert producer.end(commit=False) == 0
    producer.await_state("CompleteAbort")
    assert producer.produce(topic) == ABORTABLE
    assert list_offset(node.bootstrap, topic) == 2

    stranger = RawProducer(node, producer=producer.producer, epoch=0)
    assert [stranger.produce(topic), stranger.end(commit=True), *stranger.add(topic)] == [INVALID_MAPPING] * 3
    batch = encode_batch([b"x"], sender=Sender(producer.producer, 0, 1), flags=TRANSACTIONAL)
    data = [{"Name": topic, "PartitionData": [{"Index": 0, "Records": batch}]}]
    answer = ask(node.bootstrap, "Produce", 11, TransactionalId=None, Acks=-1, TimeoutMs=1000, TopicData=data)
    assert answer["Responses"][0]["PartitionResponses"][0]["ErrorCode"] == ID_REFUSED


@like_kafka
def test_partitions_are_added_together_or_not_at_all(node: Cluster[Node], topic: str) -> None:
    producer = RawProducer(node).started()
    assert producer.add(topic, "missing") == [NOT_ATTEMPTED, UNKNOWN_TOPIC]
    assert producer.add(topic, "__transaction_state") == [NOT_ATTEMPTED, TOPIC_REFUSED]
    assert producer.describe()["TransactionState"] == "Empty"

    def as_a_broker(verify: bool) -> int:
        own = {"TransactionalId": producer.id, "ProducerId": producer.producer, "ProducerEpoch": producer.epoch}
        wanted = [{**own, "VerifyOnly": verify, "Topics": [{"Name": topic, "Partitions": [0]}]}]
        [result] = ask(node.bootstrap, "AddPartitionsToTxn", 5, Transactions=wanted)["ResultsByTransaction"]
        return int(result["TopicResults"][0]["ResultsByPartition"][0]["PartitionErrorCode"])

    assert [as_a_broker(verify) for verify in (True, False, True)] == [ABORTABLE, 0, 0]


@like_kafka
def test_the_old_protocol_answers_a_repeated_end_and_refuses_its_opposite(node: Cluster[Node], topic: str) -> None:
    producer = RawProducer(node).started()
    assert [producer.end(commit=each) for each in (True, False)] == [INVALID_STATE] * 2
    producer.write(topic)
    assert [producer.end(commit=each) for each in (True, True, False)] == [0, 0, INVALID_STATE]
    assert producer.await_state("CompleteCommit")["ProducerEpoch"] == 0


@like_kafka
def test_in_version_2_a_late_end_cannot_touch_the_next_transaction(node: Cluster[Node], topic: str) -> None:
    producer = RawProducer(node, bumps=True).started()
    assert producer.end(commit=True) == INVALID_STATE
    assert (producer.end(commit=False), producer.epoch) == (0, 1)
    producer.write(topic)
    late = producer.twin()
    assert (producer.end(commit=True), producer.epoch) == (0, 2)
    producer.await_state("CompleteCommit")
    again = late.twin()
    assert (again.end(commit=True), again.epoch, late.end(commit=False)) == (0, 2, INVALID_STATE)
    producer.write(topic)
    assert [late.end(commit=True), late.end(commit=False), late.produce(topic)] == [FENCED, FENCED, INVALID_EPOCH]
    assert producer.describe()["TransactionState"] == "Ongoing"


@like_kafka
def test_in_version_2_a_partition_takes_a_new_producer_only_from_its_first_batch(
    node: Cluster[Node], topic: str
) -> None:
    producer = RawProducer(node, bumps=True).started()
    producer.sequences[topic] = 5
    assert producer.produce(topic) == OUT_OF_ORDER


@like_kafka
def test_a_producer_renews_its_own_epoch_and_may_ask_twice(node: Cluster[Node]) -> None:
    producer = RawProducer(node).started()
    first = producer.twin()
    again = producer.twin()
    assert [producer.init(resume=True), again.init(resume=True), producer.epoch, again.epoch] == [0, 0, 1, 1]
    assert [producer.init(resume=True), first.init(resume=True)] == [0, FENCED]


@like_kafka
def test_bad_timeouts_and_ids_are_refused(node: Cluster[Node]) -> None:
    assert [RawProducer(node, timeout_ms=each).init() for each in (0, -1, 900_001)] == [INVALID_TIMEOUT] * 3
    coordinator(node, "any")
    assert ask(node.bootstrap, "InitProducerId", 5, TransactionalId="")["ErrorCode"] == INVALID_REQUEST
    assert ask(node.bootstrap, "EndTxn", 4, TransactionalId="")["ErrorCode"] == INVALID_REQUEST


@like_kafka
@both_protocols
def test_a_transaction_that_times_out_is_aborted(node: Cluster[Node], topic: str, bumps: bool) -> None:
    producer = RawProducer(node, bumps, timeout_ms=3000).started()
    producer.write(topic)
    assert producer.await_state("CompleteAbort")["ProducerEpoch"] == 1
    assert list_offset(node.bootstrap, topic) == 2
    assert producer.produce(topic) == INVALID_EPOCH
    assert bumps or producer.end(commit=True) == FENCED
    assert (producer.end(commit=False) if bumps else producer.init(resume=True), producer.epoch) == (0, 1)


def test_a_commit_after_the_timeout_is_fenced_in_the_second_protocol_too(node: Cluster[Node], topic: str) -> None:
    producer = RawProducer(node, True, timeout_ms=3000).started()
    producer.write(topic)
    producer.await_state("CompleteAbort")
    assert producer.end(commit=True) == FENCED


@like_kafka
@both_protocols
def test_offsets_count_once_their_transaction_commits(node: Cluster[Node], topic: str, bumps: bool) -> None:
    producer, group = RawProducer(node, bumps).started(), new_group()
    coordinator(node, group, GROUP)
    for offset, commit, before, after in [(5, True, -1, 5), (9, False, 5, 5)]:
        assert bumps or producer.add_offsets(group) == 0
        assert producer.commit_offset(group, topic, offset) == 0
        assert fetch_offset(node, group, topic) == (UNSTABLE, -1)
        assert fetch_offset(node, group, topic, stable=False) == (0, before)
        assert producer.end(commit=commit) == 0
        producer.await_state("CompleteCommit" if commit else "CompleteAbort")
        assert fetch_offset(node, group, topic) == (0, after)

    assert bumps or producer.add_offsets(group) == 0
    assert producer.commit_offset(group, topic, 1, GenerationIdOrMemberEpoch=3, MemberId="gone") == UNKNOWN_MEMBER
    assert producer.commit_offset(group, "missing", 1) == UNKNOWN_TOPIC


@like_kafka
def test_transactions_and_producers_are_described(node: Cluster[Node], topic: str) -> None:
    open_one, idle = RawProducer(node).started(), RawProducer(node).started()
    before = now_ms()
    open_one.write(topic, [b"a", b"b"])
    state = open_one.describe()
    assert before <= state.pop("TransactionStartTimeMs") <= now_ms()
    assert state == {
        "ErrorCode": 0,
        "TransactionalId": open_one.id,
        "TransactionState": "Ongoing",
        "TransactionTimeoutMs": 600_000,
        "ProducerId": open_one.producer,
        "ProducerEpoch": 0,
        "Topics": [{"Topic": topic, "Partitions": [0]}],
    }
    assert RawProducer(node, id=new_id()).describe()["ErrorCode"] == ID_NOT_FOUND
    [known] = producers(node, topic)
    assert before <= known.pop("LastTimestamp") <= now_ms()
    own = {"ProducerId": open_one.producer, "ProducerEpoch": 0, "LastSequence": 1}
    assert known == {**own, "CoordinatorEpoch": -1, "CurrentTxnStartOffset": 0}

    def listed(**filters: object) -> set[str]:
        answer = ask(node.bootstrap, "ListTransactions", **filters)
        return {each["TransactionalId"] for each in answer["TransactionStates"]} & {open_one.id, idle.id}

    assert listed() == {open_one.id, idle.id}
    assert listed(StateFilters=["Ongoing"]) == listed(TransactionalIdPattern=f"{open_one.id[:-1]}.") == {open_one.id}
    assert listed(ProducerIdFilters=[idle.producer]) == {idle.id}
    assert listed(StateFilters=["Odd"]) == listed(StateFilters=["Ongoing"], DurationFilter=600_000) == set()
    assert ask(node.bootstrap, "ListTransactions", StateFilters=["Odd"])["UnknownStateFilters"] == ["Odd"]
    assert ask(node.bootstrap, "ListTransactions", TransactionalIdPattern="(")["ErrorCode"] == INVALID_PATTERN


@like_kafka
def test_a_marker_needs_the_present_epochs(node: Cluster[Node], topic: str) -> None:
    producer = RawProducer(node).started()
    assert producer.init() == 0
    producer.write(topic)
    assert write_marker(node, topic, producer.producer, 0, by=5) == INVALID_EPOCH
    # In version 2 a marker in the transaction's own epoch belongs to the transaction before.
    assert write_marker(node, topic, producer.producer, 1, by=5, protocol=2) == INVALID_EPOCH
    assert write_marker(node, "missing", producer.producer, 1, by=5) == UNKNOWN_TOPIC
    assert list_offset(node.bootstrap, topic) == 0
    assert [write_marker(node, topic, producer.producer, 2, by=5, protocol=2) for _ in range(2)] == [0, 0]
    assert write_marker(node, topic, producer.producer, 2, by=4) == COORDINATOR_FENCED
    assert list_offset(node.bootstrap, topic) == 3


@like_kafka
def test_a_transaction_ends_though_one_of_its_topics_is_gone(node: Cluster[Node], topic: str) -> None:
    producer, doomed = RawProducer(node).started(), create_topic(node.bootstrap)
    producer.write(topic)
    producer.write(doomed)
    ask(node.bootstrap, "DeleteTopics", 5, TopicNames=[doomed], TimeoutMs=30_000)
    assert producer.end(commit=True) == 0
    producer.await_state("CompleteCommit")
    assert list_offset(node.bootstrap, topic) == 2


def test_a_zombie_cannot_abort_its_successors_transaction(node: Cluster[Node], topic: str) -> None:
    zombie = RawProducer(node).started()
    successor = RawProducer(node, id=zombie.id).started()
    successor.write(topic)
    assert zombie.init(resume=True) == FENCED
    assert successor.end(commit=True) == 0


def test_no_size_limit_keeps_a_marker_out(node: Cluster[Node]) -> None:
    topic, producer = create_topic(node.bootstrap, config={"max.message.bytes": 72}), RawProducer(node).started()
    producer.write(topic, [b"a"])
    assert producer.end(commit=True) == 0
    wait_for("the marker", lambda: list_offset(node.bootstrap, topic) == 2)


def test_an_idle_id_is_forgotten_and_an_open_one_is_not(start_cluster: ClusterFactory) -> None:
    overrides = {"transactional.id.expiration.ms": 3000, "transaction.state.log.num.partitions": 1}
    cluster = start_cluster(Layout(brokers=1, overrides=overrides))
    topic, busy = create_topic(cluster.bootstrap), RawProducer(cluster).started()
    busy.write(topic)
    idle = RawProducer(cluster).started()
    wait_for("the id to expire", lambda: idle.describe()["ErrorCode"] == ID_NOT_FOUND)
    assert idle.add(topic) == [INVALID_MAPPING]
    cluster.kill()
    cluster.start()
    assert busy.end(commit=True) == 0
    old = idle.producer
    assert (idle.init(resume=True), idle.epoch, idle.producer != old) == (0, 0, True)
