"""Transactions, in both protocols."""

from differential.case import NODES, Case, generates
from differential.cases.offsets import committer, offsets_or_not, show_offsets
from differential.cases.props import (
    FOREVER,
    METADATA_LOG,
    UNKNOWN_PRODUCER,
    Producer,
    batch,
    coordinator,
    coordinator_or_not,
    empty_topic,
    new_topic,
    reading,
    topic_or_not,
    writing,
    written_topic,
)
from harness.batches import Sender

FIRST_BETWEEN_BROKERS = 4
FIRST_OF_SECOND_PROTOCOL = 5


def _producer(case: Case, *, is_modern: bool, usual: str = "open") -> Producer:
    """Past its first epoch, so that there is one before."""
    producer = Producer(case, is_modern=is_modern)
    producer.restart()
    state = case.pick(
        "transaction", usual, *(it for it in ("not begun", "open", "committed", "aborted") if it != usual)
    )
    if state != "not begun":
        producer.write(written_topic(case), case.dice.randrange(len(NODES)))
    if state in ("committed", "aborted"):
        producer.end(commit=state == "committed")
    return producer


def _any_producer(case: Case) -> Producer:
    return _producer(case, is_modern=case.dice.random() < 0.5)


@generates("InitProducerId")
def init_producer_id(case: Case) -> None:
    case.send(case.any_node(), TransactionalId=None, TransactionTimeoutMs=case.dice.choice([-1, 0, FOREVER]))
    producer = _any_producer(case)
    claimed = case.pick(
        "claims to be",
        (-1, -1),
        itself=(producer.id, producer.epoch),
        its_former_self=(producer.id, producer.epoch - 1),
        its_future_self=(producer.id, producer.epoch + 1),
        another=(UNKNOWN_PRODUCER, 0),
        only_an_id=(producer.id, -1),
        only_an_epoch=(-1, 0),
    )
    case.send(
        coordinator_or_not(case, producer.node),
        TransactionalId=case.pick("transactional id", producer.name, ""),
        TransactionTimeoutMs=case.pick("timeout", 900_000, 0, -1, 900_001),
        ProducerId=claimed[0],
        ProducerEpoch=claimed[1],
    )
    producer.describe()
    producer.abandon()


@generates("AddPartitionsToTxn")
def add_partitions_to_txn(case: Case) -> None:
    producer = _producer(case, is_modern=False, usual="not begun")
    partitions = case.pick("partitions", case.dice.sample(range(len(NODES)), 2), [0, 9], [0, 0], [])
    topics = case.pick("topics", [{"Name": topic_or_not(case, written_topic(case)).name, "Partitions": partitions}], [])
    asked = producer.identity_or_not() | {"Topics": topics}
    request = {f"V3AndBelow{name}": value for name, value in asked.items()}
    if case.version >= FIRST_BETWEEN_BROKERS:
        request = {"Transactions": [asked | {"VerifyOnly": case.maybe("only verifies")}]}
    case.send(coordinator_or_not(case, producer.node), **request)
    producer.describe()
    producer.abandon()


@generates("AddOffsetsToTxn")
def add_offsets_to_txn(case: Case) -> None:
    producer = _producer(case, is_modern=False, usual="not begun")
    group = case.pick("group", case.name("group"), "")
    case.send(coordinator_or_not(case, producer.node), GroupId=group, **producer.identity_or_not())
    producer.describe()
    producer.abandon()


@generates("EndTxn")
def end_txn(case: Case) -> None:
    producer = _producer(case, is_modern=case.version >= FIRST_OF_SECOND_PROTOCOL)
    identity, node = producer.identity_or_not(), coordinator_or_not(case, producer.node)
    commit = case.dice.random() < 0.5
    # Once, then as a retry, then with the other outcome.
    for outcome in (commit, commit, not commit):
        case.send(node, Committed=outcome, **identity)
        producer.describe()
    producer.abandon()


@generates("TxnOffsetCommit")
def txn_offset_commit(case: Case) -> None:
    group, producer = case.name("group"), Producer(case, is_modern=case.version >= FIRST_OF_SECOND_PROTOCOL)
    producer.restart()
    if not case.maybe("the group was not added") and not producer.is_modern:
        case.ask(producer.node, "AddOffsetsToTxn", GroupId=group, **producer.identity())
    request = {**committer(case), **producer.identity_or_not(), "Topics": offsets_or_not(case, empty_topic(case))}
    case.send(coordinator_or_not(case, coordinator(case, group)), **request)
    show_offsets(case, stable=True)
    producer.describe()
    producer.end(commit=case.dice.random() < 0.7)
    show_offsets(case)


@generates("WriteTxnMarkers")
def write_txn_markers(case: Case) -> None:
    """As `kafka-transactions abort` does. That leaves the coordinator at odds with the topic, so it is not shared."""
    topic, producer = new_topic(case), Producer(case, is_modern=False)
    producer.restart()
    producer.write(topic, 0)
    identity = producer.identity_or_not()
    marker = {
        "ProducerId": identity["ProducerId"],
        "ProducerEpoch": identity["ProducerEpoch"],
        "TransactionResult": case.maybe("commits"),
        "Topics": [
            {"Name": topic_or_not(case, topic).name, "PartitionIndexes": case.pick("partitions", [0], [9], [1])}
        ],
        "CoordinatorEpoch": 100,
    }
    case.send(1, Markers=case.pick("markers", [marker], []))
    if case.maybe("then an older coordinator's"):
        case.send(1, Markers=[marker | {"CoordinatorEpoch": 99}])
    case.ask(1, "Fetch", IsolationLevel=1, Topics=reading(topic, {0: 0}))


@generates("DescribeProducers")
def describe_producers(case: Case) -> None:
    topic, producer = new_topic(case), Producer(case, is_modern=case.dice.random() < 0.5)
    producer.write(topic, 0)
    if case.maybe("committed"):
        producer.end(commit=True)
    idempotent = case.ask(1, "InitProducerId", TransactionalId=None)
    case.ask(1, "Produce", **writing(topic, 0, batch(case, Sender(idempotent["ProducerId"], 0, 0))))
    node, indexes = case.pick("place", (1, [0]), follower=(2, [0]), no_replica=(2, [2]), unknown=(1, [9]), none=(1, []))
    name = case.pick("topic", topic_or_not(case, topic).name, reserved=METADATA_LOG)
    case.send(node, Topics=[{"Name": name, "PartitionIndexes": indexes}])


@generates("DescribeTransactions")
def describe_transactions(case: Case) -> None:
    producer = _any_producer(case)
    names = case.pick(
        "ids", [producer.name], [], [""], twice=[producer.name] * 2, unknown=[case.name(it) for it in "abc"]
    )
    case.send(coordinator_or_not(case, producer.node), TransactionalIds=names)
    producer.abandon()


@generates("ListTransactions")
def list_transactions(case: Case) -> None:
    producer = _any_producer(case)
    case.send(
        coordinator_or_not(case, producer.node),
        StateFilters=case.pick("states", [], ["Ongoing"], ["Empty", "Dead"], ["ongoing"], ["Ongoing", "none such"]),
        ProducerIdFilters=case.pick("producers", [], own=[producer.id], another=[UNKNOWN_PRODUCER]),
        DurationFilter=case.pick("duration", -1, 3_600_000),
        TransactionalIdPattern=case.pick("pattern", None, "", ".*-txn", "txn", "["),
    )
    producer.abandon()
