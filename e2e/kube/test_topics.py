"""KafkaTopic, checked through a Kafka client."""

from collections.abc import Iterator

import pytest
from confluent_kafka.admin._config import AlterConfigOpType, ConfigEntry, ConfigResource

from harness import clients
from harness.wait import eventually, wait_for
from kube.api import Object, conditions
from kube.cluster import Kafka
from kube.release import Release

RETENTION = {"retention.ms": "3600000"}


def expect(kafka: Kafka, topic: str, partitions: int, config: dict[str, str]) -> None:
    """Any broker may answer, and one of them can be a moment behind."""

    def check() -> None:
        assert [len(each.replicas) for each in clients.partitions(kafka.bootstrap, topic)] == [3] * partitions
        assert kafka.topic_config(topic) == config

    eventually(check)


def change(kafka: Kafka, name: str, **spec: object) -> None:
    kafka.namespace.patch("kafkatopic", name, {"spec": spec})


def refusal(kafka: Kafka, name: str, reason: str) -> str:
    """Waits for the condition and for its Event, and returns the message."""
    resource = kafka.namespace.settled("kafkatopic", name, ready=False, reason=reason)
    wanted = {"type": "Warning", "reason": reason}.items()
    wait_for("an Event", lambda: any(wanted <= each.items() for each in kafka.namespace.events(name)))
    return str(conditions(resource, "Ready")[0]["message"])


@pytest.fixture
def managed(kafka: Kafka, name: str) -> Iterator[Object]:
    """The KafkaTopic `name`, with two partitions and RETENTION."""
    kafka.namespace.apply(kafka.topic(name, partitions=2, replicas=3, config={"retention.ms": 3600000}))
    yield kafka.namespace.settled("kafkatopic", name)
    kafka.namespace.delete("kafkatopic", name, "--ignore-not-found")


def test_resource_creates_its_topic(kafka: Kafka, name: str, managed: Object) -> None:
    expect(kafka, name, 2, RETENTION)
    assert managed["status"]["topicName"] == name
    assert managed["status"]["topicId"]


def test_existing_topic_is_adopted_with_its_records(kafka: Kafka, name: str) -> None:
    topic, values = f"{name}_Legacy", clients.numbered(5)
    clients.create_topic(kafka.bootstrap, name=topic, replicas=3, config={"max.message.bytes": 5000})
    clients.produce(kafka.bootstrap, topic, values)
    kafka.namespace.apply(kafka.topic(name, topicName=topic, config=RETENTION))
    kafka.namespace.settled("kafkatopic", name)
    expect(kafka, topic, 1, RETENTION)
    assert clients.values_of(clients.consume(kafka.bootstrap, topic)) == values


@pytest.mark.usefixtures("managed")
def test_partitions_are_added(kafka: Kafka, name: str) -> None:
    change(kafka, name, partitions=5)
    kafka.namespace.settled("kafkatopic", name)
    expect(kafka, name, 5, RETENTION)
    assert clients.produce(kafka.bootstrap, name, [b"new"], partition=4) == [0]


@pytest.mark.usefixtures("managed")
def test_configs_are_set_and_removed(kafka: Kafka, name: str) -> None:
    change(kafka, name, config={"retention.ms": None, "cleanup.policy": "compact", "min.cleanable.dirty.ratio": 0.25})
    kafka.namespace.settled("kafkatopic", name)
    expect(kafka, name, 2, {"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0.25"})


@pytest.mark.usefixtures("managed")
def test_drift_is_reverted(kafka: Kafka, name: str, changed_operator: Release) -> None:
    changed_operator.install(resyncSeconds=1)
    admin = kafka.admin()
    entries = [
        ConfigEntry(setting, "12345", incremental_operation=AlterConfigOpType.SET)
        for setting in ("retention.ms", "max.message.bytes")
    ]
    [answer] = admin.incremental_alter_configs([ConfigResource("topic", name, incremental_configs=entries)]).values()
    answer.result()
    wait_for("an Event about the drift", lambda: "max.message.bytes" in str(kafka.namespace.events(name)))
    expect(kafka, name, 2, RETENTION)

    first_id = kafka.namespace.get("kafkatopic", name)["status"]["topicId"]
    admin.delete_topics([name])[name].result()
    wait_for("a new topic", lambda: kafka.namespace.settled("kafkatopic", name)["status"]["topicId"] != first_id)
    expect(kafka, name, 2, RETENTION)


@pytest.mark.usefixtures("managed")
def test_deleting_the_resource_deletes_the_topic(kafka: Kafka, name: str) -> None:
    kafka.namespace.delete("kafkatopic", name)
    wait_for("the topic to go", lambda: name not in clients.metadata(kafka.bootstrap).topics)


@pytest.mark.usefixtures("managed")
def test_fewer_partitions_are_refused_and_nothing_changes(kafka: Kafka, name: str) -> None:
    change(kafka, name, partitions=1, config={"retention.ms": 1})
    assert "partitions" in refusal(kafka, name, "NotSupported")
    expect(kafka, name, 2, RETENTION)
    change(kafka, name, partitions=2)
    kafka.namespace.settled("kafkatopic", name)
    expect(kafka, name, 2, {"retention.ms": "1"})


@pytest.mark.usefixtures("managed")
@pytest.mark.parametrize(("setting", "value"), [("cleanup.policy", "shred"), ("no.such.setting", "1")])
def test_bad_config_is_refused_and_nothing_changes(kafka: Kafka, name: str, setting: str, value: str) -> None:
    change(kafka, name, partitions=3, config={setting: value, "retention.ms": 1})
    assert setting in refusal(kafka, name, "KafkaError")
    expect(kafka, name, 2, RETENTION)


@pytest.mark.usefixtures("managed")
def test_second_resource_for_a_topic_is_refused_and_nothing_changes(kafka: Kafka, name: str) -> None:
    # It sorts before the first, and may well be made within the same second.
    second = f"a-{name}"
    kafka.namespace.apply(kafka.topic(second, topicName=name, partitions=9, config={"retention.ms": 1}))
    assert name in refusal(kafka, second, "ResourceConflict")
    kafka.namespace.delete("kafkatopic", second)
    kafka.namespace.settled("kafkatopic", name)
    expect(kafka, name, 2, RETENTION)
