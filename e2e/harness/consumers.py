"""Members of a consumer group, and what the group's coordinator says about them."""

import threading
import uuid
from collections.abc import Callable, Mapping
from typing import Any, Self

from confluent_kafka import Consumer, ConsumerGroupTopicPartitions, TopicPartition
from confluent_kafka.admin import AdminClient

from harness.clients import Settings, numbered, produce, settings
from harness.wait import PATIENCE, wait_for


def new_group() -> str:
    return f"group-{uuid.uuid4().hex[:8]}"


class Member:
    """A consumer on a thread of its own, since a rebalance ends only while every member polls."""

    def __init__(self, servers: str, group: str, topic: str, config: Settings | None = None) -> None:
        self.partitions: frozenset[int] = frozenset()
        # Every partition that it has had to give up.
        self.revoked: list[int] = []
        self.values: list[bytes] = []
        own = {
            "group.id": group,
            "auto.offset.reset": "earliest",
            "auto.commit.interval.ms": 100,
            "coordinator.query.interval.ms": 200,
            "fetch.wait.max.ms": 50,
        }
        if (config or {}).get("group.protocol") != "consumer":
            own["heartbeat.interval.ms"] = 200
        self._consumer = Consumer(settings(servers, {**own, **(config or {})}))
        self._consumer.subscribe([topic], on_assign=self._gain, on_revoke=self._lose)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Commits its position and, unless it is a static member, leaves the group."""
        self._closing.set()
        self._thread.join(PATIENCE)

    def _poll(self) -> None:
        while not self._closing.is_set():
            if (message := self._consumer.poll(0.05)) is not None and message.error() is None:
                self.values.append(message.value() or b"")
        self._consumer.close()

    def _gain(self, _: Consumer, gained: list[TopicPartition]) -> None:
        self.partitions |= {each.partition for each in gained}

    def _lose(self, _: Consumer, lost: list[TopicPartition]) -> None:
        self.partitions -= {each.partition for each in lost}
        self.revoked += [each.partition for each in lost]


Join = Callable[[str, str, str, Settings], Member]


def wait_for_even_shares(members: list[Member], partition_count: int) -> None:
    def is_even() -> bool:
        shares = [member.partitions for member in members]
        owned = sorted(partition for share in shares for partition in share)
        return owned == list(range(partition_count)) and len({len(share) for share in shares}) == 1

    wait_for(f"{len(members)} members to share {partition_count} partitions", is_even)


def fill(servers: str, topic: str, partition_count: int, *, start: int) -> list[bytes]:
    """Adds five records to each partition."""
    values = numbered(5 * partition_count, start=start)
    for partition in range(partition_count):
        produce(servers, topic, values[partition::partition_count], partition=partition)
    return values


def wait_until_each_is_read_once(members: list[Member], values: list[bytes]) -> None:
    def read() -> list[bytes]:
        return [value for member in members for value in member.values]

    wait_for("the group to read every record", lambda: set(read()) >= set(values))
    assert sorted(read()) == sorted(values)


def commit(servers: str, group: str, topic: str, offsets: Mapping[int, int]) -> None:
    """As a tool does, without joining the group."""
    # librdkafka's admin client does not try again while the coordinator is loading, as its consumer does.
    committed(servers, group, topic, 1)
    positions = [TopicPartition(topic, partition, offset) for partition, offset in offsets.items()]
    admin = AdminClient(settings(servers))
    request = [ConsumerGroupTopicPartitions(group, positions)]
    answer = admin.alter_consumer_group_offsets(request, request_timeout=PATIENCE)[group].result()
    assert not [each.error for each in answer.topic_partitions if each.error is not None]


def committed(servers: str, group: str, topic: str, partition_count: int) -> dict[int, int]:
    """The partitions that have an offset. It waits for a coordinator, as a consumer does."""
    consumer = Consumer(settings(servers, {"group.id": group, "coordinator.query.interval.ms": 200}))
    try:
        found = consumer.committed([TopicPartition(topic, index) for index in range(partition_count)], PATIENCE)
    finally:
        consumer.close()
    assert not [each.error for each in found if each.error is not None]
    return {each.partition: each.offset for each in found if each.offset >= 0}


def describe(servers: str, group: str) -> Any:
    admin = AdminClient(settings(servers))
    return admin.describe_consumer_groups([group], request_timeout=PATIENCE)[group].result()
