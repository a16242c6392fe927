"""What many cases need: topics, batches, producers and group members."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from differential.case import NODES, Case, PerSide
from harness.batches import NO_SENDER, Sender, encode_batch, now_ms
from harness.schemas import Fields, error_codes

# Of each partition. The first leads.
REPLICAS = ([1, 2], [2, 3], [3, 1])
UNKNOWN_ID = bytes(range(16))
UNKNOWN_PRODUCER = 1 << 40
METADATA_LOG = "__cluster_metadata"
FOREVER = 60_000
TRANSACTIONAL = 1 << 4
GROUP, TRANSACTION = 0, 1


@dataclass(frozen=True)
class Topic:
    name: str
    id: bytes
    is_read_only: bool = False

    def named(self, name_field: str = "Name") -> Fields:
        """For a request that names it in one way or the other, depending on its version."""
        return {name_field: self.name, "TopicId": self.id}


def elsewhere(node: int) -> int:
    return node % len(NODES) + 1


def new_topic(case: Case, label: str = "topic", settings: Mapping[str, object] = {}) -> Topic:
    name = case.name(label)
    assignments = [{"PartitionIndex": index, "BrokerIds": ids} for index, ids in enumerate(REPLICAS)]
    configs = [{"Name": setting, "Value": str(value)} for setting, value in settings.items()]
    wanted = {
        "Name": name,
        "NumPartitions": -1,
        "ReplicationFactor": -1,
        "Assignments": assignments,
        "Configs": configs,
    }
    [created] = case.ask(1, "CreateTopics", Topics=[wanted])["Topics"]
    assert not created["ErrorCode"], created
    for index, node in enumerate(NODES):
        await_leader(case, name, index, node)
    return Topic(name, created["TopicId"])


def await_leader(case: Case, name: str, index: int, node: int) -> None:
    latest = [{"Name": name, "Partitions": [{"PartitionIndex": index, "Timestamp": -1}]}]
    case.until(lambda answer: not any(error_codes(answer)), node, "ListOffsets", ReplicaId=-1, Topics=latest)


def stock(case: Case, purpose: str, make: Callable[[], Topic]) -> Topic:
    """A topic that cases share, since making one takes longer than most cases."""
    if purpose not in case.twins.stock:
        case.twins.stock[purpose] = make()
    topic: Topic = case.twins.stock[purpose]
    case.borrow(topic.name)
    return topic


def written_topic(case: Case, settings: Mapping[str, object] = {}) -> Topic:
    """For cases that write records."""
    return stock(case, f"written {settings}", lambda: new_topic(case, f"written{len(case.twins.stock)}", settings))


def empty_topic(case: Case) -> Topic:
    """For cases that only name a topic."""

    def make() -> Topic:
        topic = new_topic(case, "empty", {"flush.ms": 7})
        # Kafka's group coordinators learn of a topic after its leaders. No case has the number 0, so none sees these.
        for node in NODES:
            group = name_at(node, f"case0-{topic.id.hex()}")
            probe = {"GroupId": group, "MemberId": "probe", "SubscribedTopicNames": [topic.name], "TopicPartitions": []}
            case.until(_is_assigned, node, "ConsumerGroupHeartbeat", RebalanceTimeoutMs=FOREVER, **probe)
        return replace(topic, is_read_only=True)

    return stock(case, "empty", make)


def _is_assigned(heartbeat: Fields) -> bool:
    return bool(heartbeat["Assignment"] and heartbeat["Assignment"]["TopicPartitions"])


def home(key: str) -> int:
    """The node that coordinates a group or a transactional id."""
    code = 0
    for character in key:
        code = (31 * code + ord(character)) & 0xFFFFFFFF
    return NODES[abs(code - (code >> 31 << 32)) % len(NODES)]


def name_at(node: int, stem: str) -> str:
    return next(name for name in (f"{stem}-{number}" for number in range(100)) if home(name) == node)


def topic_or_not(case: Case, topic: Topic) -> Topic:
    unknown, invalid = Topic(case.name("missing"), UNKNOWN_ID), Topic("no/name", bytes(16))
    return case.pick("topic", topic, unknown=unknown, invalid=invalid)


def batch(case: Case, sender: Sender = NO_SENDER, *, count: int = 0, **fields: Any) -> PerSide:
    """Random records, with keys unless told."""
    dice, count = case.dice, count or case.dice.randint(1, 5)
    values = fields.pop("values", [dice.choice([None, b"", dice.randbytes(dice.randrange(99))]) for _ in range(count)])
    now = now_ms()
    drawn: Fields = {
        "keys": [dice.randbytes(dice.randrange(9)) for _ in values],
        "timestamps": [now - dice.randrange(FOREVER) for _ in values],
    }

    def make(_: object, translate: Callable[[str, Any], Any]) -> bytes:
        return encode_batch(values, sender=replace(sender, id=translate("ProducerId", sender.id)), **drawn | fields)

    return PerSide(make)


def writing(topic: Topic, index: int, records: object, **fields: object) -> Fields:
    data = [{**topic.named(), "PartitionData": [{"Index": index, "Records": records}]}]
    return {"Acks": -1, "TimeoutMs": FOREVER, "TopicData": data, **fields}


def reading(topic: Topic, offsets: Mapping[int, int], **fields: object) -> list[Fields]:
    partitions = [
        {"Partition": it, "FetchOffset": at, "PartitionMaxBytes": 1 << 20, **fields} for it, at in offsets.items()
    ]
    return [{**topic.named("Topic"), "Partitions": partitions}]


def coordinator(case: Case, key: str, kind: int = GROUP) -> int:
    return int(case.ask(1, "FindCoordinator", 3, Key=key, KeyType=kind)["NodeId"])


def coordinator_or_not(case: Case, node: int) -> int:
    return case.pick("node", node, not_the_coordinator=elsewhere(node))


class Producer:
    """A transactional producer in the older protocol, or in KIP-890's second."""

    def __init__(self, case: Case, *, is_modern: bool, label: str = "txn") -> None:
        self.case, self.is_modern, self.name = case, is_modern, case.name(label)
        self.node = coordinator(case, self.name, TRANSACTION)
        self.id, self.epoch = -1, -1
        self._sequences: dict[tuple[str, int, int], int] = {}
        self.restart()

    def identity(self) -> Fields:
        return {"TransactionalId": self.name, "ProducerId": self.id, "ProducerEpoch": self.epoch}

    def identity_or_not(self) -> Fields:
        pick = self.case.pick
        return {
            "TransactionalId": pick("transactional id", self.name, "", unknown=self.name + "-other"),
            "ProducerId": pick("producer id", self.id, UNKNOWN_PRODUCER),
            "ProducerEpoch": pick("producer epoch", self.epoch, fenced=self.epoch - 1, future=self.epoch + 1),
        }

    def restart(self) -> None:
        answer = self.case.ask(self.node, "InitProducerId", TransactionalId=self.name, TransactionTimeoutMs=900_000)
        self.id, self.epoch = answer["ProducerId"], answer["ProducerEpoch"]

    def add(self, topic: Topic, indexes: Sequence[int]) -> None:
        fields = {f"V3AndBelow{name}": value for name, value in self.identity().items()}
        topics = [{"Name": topic.name, "Partitions": list(indexes)}]
        self.case.ask(self.node, "AddPartitionsToTxn", 3, V3AndBelowTopics=topics, **fields)

    def next_batch(self, topic: Topic, index: int) -> PerSide:
        sequence = self._sequences.get((topic.name, index, self.epoch), 0)
        self._sequences[topic.name, index, self.epoch] = sequence + 2
        return batch(self.case, Sender(self.id, self.epoch, sequence), count=2, flags=TRANSACTIONAL)

    def write(self, topic: Topic, index: int) -> None:
        if not self.is_modern:
            self.add(topic, [index])
        request = writing(topic, index, self.next_batch(topic, index), TransactionalId=self.name)
        self.case.ask(NODES[index], "Produce", 12 if self.is_modern else 11, **request)

    def end(self, *, commit: bool) -> None:
        answer = self.case.ask(self.node, "EndTxn", 5 if self.is_modern else 4, Committed=commit, **self.identity())
        self.epoch = answer.get("ProducerEpoch", self.epoch)
        self.await_markers()

    def abandon(self) -> None:
        """Aborts what is open, so that the next case finds the shared topic stable."""
        self.restart()
        self.await_markers()

    def await_markers(self) -> None:
        def is_over(answer: Fields) -> bool:
            return not answer["TransactionStates"][0]["TransactionState"].startswith("Prepare")

        self.case.until(is_over, self.node, "DescribeTransactions", TransactionalIds=[self.name])

    def describe(self) -> None:
        self.await_markers()
        self.case.ask(self.node, "DescribeTransactions", TransactionalIds=[self.name])
