"""Ways in which a client takes all that a broker will hold for it."""

from collections.abc import Callable
from dataclasses import dataclass

from confluent_kafka import KafkaError

from harness.schemas import Fields, ask, decode, encode, error_codes
from harness.small import POLICY_VIOLATION
from harness.wait import wait_for
from harness.wire import Connection

PARTITIONS = 100
LONG = "x" * 30_000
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


def write_to_each(address: str, topic: str, partitions: range, batch: bytes) -> set[int]:
    errors: set[int] = set()
    for start in range(0, len(partitions), 500):
        data = [{"Index": index, "Records": batch} for index in partitions[start : start + 500]]
        answer = ask(address, "Produce", 9, Acks=1, TopicData=[{"Name": topic, "PartitionData": data}])
        errors |= {it["ErrorCode"] for it in answer["Responses"][0]["PartitionResponses"]}
    return errors


def take_all_metadata(address: str) -> list[int | None]:
    """Returns the errors that ended the groups' settings, the quotas and the users."""

    def set_group(name: str) -> int:
        configs = [{"Name": "consumer.session.timeout.ms", "Value": "50000"}]
        resources = [{"ResourceType": 32, "ResourceName": name, "Configs": configs}]
        return int(ask(address, "IncrementalAlterConfigs", 1, Resources=resources)["Responses"][0]["ErrorCode"])

    def set_quota(name: str) -> int:
        entity, rate = {"EntityType": "client-id", "EntityName": name}, {"Key": "consumer_byte_rate", "Value": 1.0}
        answer = ask(address, "AlterClientQuotas", 1, Entries=[{"Entity": [entity], "Ops": [rate]}])
        return int(answer["Entries"][0]["ErrorCode"])

    def add_user(name: str) -> int:
        user = {"Name": name, "Mechanism": 1, "Iterations": 4096, "Salt": bytes(16), "SaltedPassword": bytes(32)}
        return int(ask(address, "AlterUserScramCredentials", 0, Upsertions=[user])["Results"][0]["ErrorCode"])

    def until_refused(add: Callable[[str], int]) -> int | None:
        return next(filter(None, (add(str(number).zfill(30_000)) for number in range(100))), None)

    return [until_refused(add) for add in (set_group, set_quota, add_user)]
