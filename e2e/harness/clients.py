"""confluent-kafka and kcat, with the few steps that most tests need."""

import subprocess
import time
import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.admin._metadata import ClusterMetadata, PartitionMetadata
from confluent_kafka.cimpl import NewTopic

from harness.wait import PATIENCE, wait_for

Settings = Mapping[str, Any]


def settings(servers: str, extra: Settings | None = None) -> dict[str, Any]:
    """librdkafka's settings, made to find a restarted broker quickly."""
    quick = {"reconnect.backoff.ms": 20, "reconnect.backoff.max.ms": 200, "retry.backoff.max.ms": 200}
    return {"bootstrap.servers": servers, **quick, **(extra or {})}


def metadata(servers: str) -> ClusterMetadata:
    """The whole cluster, as one of `servers` sees it now."""
    # A producer, since it asks the first broker that answers; an admin client would wait for the controller.
    producer = Producer(settings(servers, {"log_level": 0}))
    found: ClusterMetadata = producer.list_topics(timeout=PATIENCE)
    return found


def partitions(servers: str, topic: str) -> list[PartitionMetadata]:
    found = metadata(servers).topics.get(topic)
    return [partition for _, partition in sorted(found.partitions.items())] if found else []


def create_topic(
    servers: str,
    *,
    name: str | None = None,
    partition_count: int = 1,
    replicas: int = 1,
    assignment: list[list[int]] | None = None,
    config: Settings | None = None,
) -> str:
    """Returns the topic's name, a new one unless given, once each of `servers` knows all its leaders."""
    name = name or f"topic-{uuid.uuid4().hex[:8]}"
    texts = {key: str(value) for key, value in (config or {}).items()}
    if assignment:
        topic = NewTopic(name, len(assignment), replica_assignment=assignment, config=texts)
    else:
        topic = NewTopic(name, partition_count, replicas, config=texts)
    admin = AdminClient(settings(servers))
    admin.create_topics([topic], request_timeout=PATIENCE, operation_timeout=PATIENCE)[name].result()

    def is_led(server: str) -> bool:
        found = partitions(server, name)
        return bool(found) and all(partition.leader >= 0 for partition in found)

    wait_for(f"leaders of {name}", lambda: all(map(is_led, servers.split(","))))
    return name


def wait_for_isr(servers: str, topic: str, members: Iterable[int]) -> None:
    """Waits until each of `servers` reports exactly these members for every partition."""
    wanted = sorted(members)

    def agrees(server: str) -> bool:
        found = partitions(server, topic)
        return bool(found) and all(sorted(each.isrs) == wanted and each.leader in wanted for each in found)

    wait_for(f"the ISRs of {topic} to be {wanted}", lambda: all(map(agrees, servers.split(","))))


def produce(
    servers: str, topic: str, values: Iterable[bytes], *, partition: int = 0, config: Settings | None = None
) -> list[int | None]:
    """Sends with idempotence and acks=all unless `config` says otherwise. Returns the offsets, or raises."""
    producer = Producer(settings(servers, {"enable.idempotence": "acks" not in (config or {}), **(config or {})}))
    # Once the leader is known the first batch fills like any other, and the producer id is asked for at once.
    producer.list_topics(topic, timeout=PATIENCE)
    outcomes: list[tuple[KafkaError | None, int | None]] = []
    for value in values:
        producer.produce(
            topic, value, partition=partition, on_delivery=lambda error, sent: outcomes.append((error, sent.offset()))
        )
    assert producer.flush(PATIENCE) == 0, f"writes to {topic} were not acknowledged"
    for error, _ in outcomes:
        if error:
            raise KafkaException(error)
    return [offset for _, offset in outcomes]


def consume(
    servers: str, topic: str, *, partition: int = 0, offset: int = OFFSET_BEGINNING, config: Settings | None = None
) -> list[Message]:
    """Reads one partition to its end, outside any group."""
    own = {"group.id": "unused", "enable.auto.commit": False, "enable.partition.eof": True, "check.crcs": True}
    consumer = Consumer(settings(servers, {**own, "fetch.wait.max.ms": 10, **(config or {})}))
    deadline = time.monotonic() + PATIENCE
    messages: list[Message] = []
    try:
        consumer.list_topics(topic, timeout=PATIENCE)
        consumer.assign([TopicPartition(topic, partition, offset)])
        while time.monotonic() < deadline:
            message = consumer.poll(0.1)
            if message is None:
                continue
            if (error := message.error()) is None:
                messages.append(message)
            elif error.code() == KafkaError._PARTITION_EOF:
                return messages
            else:
                raise KafkaException(error)
        raise TimeoutError(f"read {len(messages)} records of {topic}-{partition} without reaching its end")
    finally:
        consumer.close()


def values_of(messages: Iterable[Message]) -> list[bytes | None]:
    return [message.value() for message in messages]


def numbered(count: int, *, start: int = 0, size: int = 20) -> list[bytes]:
    """Distinct values that compress well and hold no line break."""
    return [f"record-{index}-".encode().ljust(size, b"x") for index in range(start, start + count)]


def kcat(servers: str, *arguments: object, stdin: bytes = b"") -> bytes:
    command = ["kcat", "-b", servers, "-m", str(PATIENCE), *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=2 * PATIENCE, check=False)
    assert result.returncode == 0, f"{' '.join(command)} failed:\n{result.stderr.decode()}"
    return result.stdout
