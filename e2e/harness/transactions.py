"""A transactional producer that sends one raw request at a time, in either protocol."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from harness.batches import Sender, encode_batch
from harness.clients import partitions
from harness.cluster import Cluster
from harness.node import Node
from harness.schemas import Fields, ask
from harness.wait import wait_for

TRANSACTIONAL = 1 << 4
GROUP, TRANSACTION = 0, 1
# A coordinator that is loading, absent or elsewhere, a transaction that is ending, and a leader that is not ready.
TRANSIENT = {14, 15, 16, 51, 6, 19}


def new_id() -> str:
    return f"id-{uuid.uuid4().hex[:8]}"


def coordinator(cluster: Cluster[Node], key: str, kind: int = TRANSACTION) -> Node:
    def find() -> Node | None:
        running = next(node for node in cluster.brokers if node.is_running)
        found = ask(running.address, "FindCoordinator", 3, Key=key, KeyType=kind)
        return cluster[found["NodeId"]] if not found["ErrorCode"] and cluster[found["NodeId"]].is_running else None

    return wait_for(f"the coordinator of {key}", find)


def leader(cluster: Cluster[Node], topic: str) -> Node:
    running = next(node for node in cluster.brokers if node.is_running)
    return cluster[partitions(running.address, topic)[0].leader] if len(cluster.brokers) > 1 else running


def fetch(address: str, topic: str, *, committed: bool = True, offset: int = 0) -> Fields:
    wanted = [{"Topic": topic, "Partitions": [{"Partition": 0, "FetchOffset": offset, "PartitionMaxBytes": 1 << 20}]}]
    found: Fields = ask(address, "Fetch", 12, IsolationLevel=int(committed), Topics=wanted)["Responses"][0]
    partition: Fields = found["Partitions"][0]
    return partition


def list_offset(address: str, topic: str, timestamp: int = -1, *, committed: bool = True) -> int:
    wanted = [{"Name": topic, "Partitions": [{"PartitionIndex": 0, "Timestamp": timestamp}]}]
    found = ask(address, "ListOffsets", 7, ReplicaId=-1, IsolationLevel=int(committed), Topics=wanted)
    return int(found["Topics"][0]["Partitions"][0]["Offset"])


@dataclass
class RawProducer:
    """Each method waits out transient errors, and returns the error code."""

    cluster: Cluster[Node]
    # Version 2 of KIP-890.
    bumps: bool = False
    id: str = field(default_factory=new_id)
    timeout_ms: int = 600_000
    producer: int = -1
    epoch: int = -1
    sequences: dict[str, int] = field(default_factory=dict)

    def started(self) -> Self:
        assert self.init() == 0
        return self

    def twin(self) -> Self:
        """Stays as this one is now."""
        return replace(self, sequences=dict(self.sequences))

    def init(self, version: int = 5, *, resume: bool = False) -> int:
        own = {"ProducerId": self.producer, "ProducerEpoch": self.epoch} if resume else {}
        return self._adopt(self._ask("InitProducerId", version, TransactionTimeoutMs=self.timeout_ms, **own))

    def add(self, *topics: str, version: int = 3) -> list[int]:
        fields = {f"V3AndBelow{name}": value for name, value in self._identity().items()}
        fields["V3AndBelowTopics"] = [{"Name": topic, "Partitions": [0]} for topic in topics]

        def attempt() -> list[int] | None:
            answer = ask(coordinator(self.cluster, self.id).address, "AddPartitionsToTxn", version, **fields)
            results = {each["Name"]: each["ResultsByPartition"][0] for each in answer["ResultsByTopicV3AndBelow"]}
            codes = [results[topic]["PartitionErrorCode"] for topic in topics]
            return None if TRANSIENT & set(codes) else codes

        return wait_for("AddPartitionsToTxn", attempt)

    def add_offsets(self, group: str, version: int = 4) -> int:
        return int(self._ask("AddOffsetsToTxn", version, GroupId=group, **self._identity())["ErrorCode"])

    def produce(
        self, topic: str, values: Sequence[bytes] = (b"value",), *, version: int = 0, flags: int = TRANSACTIONAL
    ) -> int:
        sender = Sender(self.producer, self.epoch, self.sequences.get(topic, 0))
        batch = encode_batch(values, keys=values, sender=sender, flags=flags)
        data = [{"Name": topic, "PartitionData": [{"Index": 0, "Records": batch}]}]

        def attempt() -> list[int] | None:
            fields = {"TransactionalId": self.id, "Acks": -1, "TimeoutMs": 30_000, "TopicData": data}
            answer = ask(leader(self.cluster, topic).address, "Produce", version or 11 + self.bumps, **fields)
            code = answer["Responses"][0]["PartitionResponses"][0]["ErrorCode"]
            return None if code in TRANSIENT else [code]

        [code] = wait_for("Produce", attempt)
        self.sequences[topic] = sender.sequence + (0 if code else len(values))
        return code

    def write(self, topic: str, values: Sequence[bytes] = (b"value",)) -> None:
        assert self.bumps or self.add(topic) == [0]
        assert self.produce(topic, values) == 0

    def commit_offset(self, group: str, topic: str, offset: int, version: int = 0, **member: object) -> int:
        topics = [{"Name": topic, "Partitions": [{"PartitionIndex": 0, "CommittedOffset": offset}]}]
        fields = {"GroupId": group, "Topics": topics, **self._identity(), **member}

        def attempt() -> list[int] | None:
            address = coordinator(self.cluster, group, GROUP).address
            answer = ask(address, "TxnOffsetCommit", version or 4 + self.bumps, **fields)
            code = answer["Topics"][0]["Partitions"][0]["ErrorCode"]
            return None if code in TRANSIENT else [code]

        return wait_for("TxnOffsetCommit", attempt)[0]

    def end(self, *, commit: bool, version: int = 0) -> int:
        answer = self._ask("EndTxn", version or 4 + self.bumps, Committed=commit, **self._identity())
        return self._adopt(answer) if "ProducerId" in answer else int(answer["ErrorCode"])

    def describe(self) -> Fields:
        address = coordinator(self.cluster, self.id).address
        state: Fields = ask(address, "DescribeTransactions", TransactionalIds=[self.id])["TransactionStates"][0]
        return state

    def await_state(self, name: str) -> Fields:
        def probe() -> Fields | None:
            state = self.describe()
            return state if state["TransactionState"] == name else None

        return wait_for(f"{self.id} to be {name}", probe)

    def _identity(self) -> Fields:
        return {"TransactionalId": self.id, "ProducerId": self.producer, "ProducerEpoch": self.epoch}

    def _ask(self, api: str, version: int, **fields: object) -> Fields:
        def attempt() -> Fields | None:
            address = coordinator(self.cluster, self.id).address
            answer = ask(address, api, version, **{"TransactionalId": self.id, **fields})
            return None if answer["ErrorCode"] in TRANSIENT else answer

        return wait_for(api, attempt)

    def _adopt(self, answer: Fields) -> int:
        if not answer["ErrorCode"]:
            self.producer, self.epoch, self.sequences = answer["ProducerId"], answer["ProducerEpoch"], {}
        return int(answer["ErrorCode"])
