"""Settings that change what is stored, and broker settings that change while the brokers run."""

import random

import pytest

from harness.batches import encode_batch
from harness.clients import consume, create_topic, values_of
from harness.cluster import Cluster, Layout
from harness.configs import BROKER, alter, describe, try_to_alter
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.protocol import Error, OpenTopic, connect_to_leader, fetch, new_sender, produce
from harness.wait import wait_for

# For the settings that have no value until they are given one.
SOME_VALUE = "1"


@pytest.mark.like_kafka
@pytest.mark.parametrize(("codec", "fastest", "best"), [("gzip", 1, 9), ("zstd", -50, 19)])
def test_a_higher_level_stores_a_smaller_batch(
    single: Cluster[Node], open_topic: OpenTopic, codec: str, fastest: int, best: int
) -> None:
    dice = random.Random(1)
    words = [dice.randbytes(4).hex().encode() for _ in range(100)]
    values = [b" ".join(dice.choices(words, k=100)) for _ in range(50)]

    def stored_size(level: int) -> int:
        topic, connection = open_topic({"compression.type": codec, f"compression.{codec}.level": level})
        connection.call(produce(topic, encode_batch(values)))
        assert values_of(consume(single.bootstrap, topic)) == values
        [batch] = connection.call(fetch(topic, {0: 0}))[0].batches
        assert batch.codec == codec
        return len(batch.raw)

    assert stored_size(best) < 0.9 * stored_size(fastest)


@pytest.mark.like_kafka
def test_a_record_that_decompresses_too_far_is_refused(open_topic: OpenTopic) -> None:
    topic, connection = open_topic({"max.decompressed.message.bytes": 1000})
    sent = [([b"x" * 900] * 5, "gzip"), ([b"x" * 1100], "gzip"), ([b"x" * 1100], "none")]
    errors = [connection.call(produce(topic, encode_batch(values, codec=codec))).error for values, codec in sent]
    assert errors == [Error.NONE, Error.INVALID_RECORD, Error.NONE]


def test_a_broker_setting_is_read_only_exactly_if_it_cannot_be_changed(cluster: Cluster[Node]) -> None:
    address = cluster[1].address
    described = describe(address, BROKER, "1")
    assert {it["ReadOnly"] for it in described.values()} == {True, False}
    for name, config in described.items():
        change = {name: SOME_VALUE if config["Value"] is None else config["Value"]}
        accepted = [not try_to_alter(address, BROKER, scope, change, dry=True)["ErrorCode"] for scope in ("", "1")]
        assert any(accepted) != config["ReadOnly"], name


def test_a_brokers_own_value_beats_the_clusters_and_both_outlast_a_restart(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=1, overrides={"message.max.bytes": 500}))
    topics = {node: create_topic(cluster.bootstrap, assignment=[[node]]) for node in (1, 2)}

    def take_a_kilobyte() -> list[bool]:
        taken = []
        for node, topic in topics.items():
            with connect_to_leader(cluster[node].address, topic) as leader:
                taken.append(not leader.call(produce(topic, encode_batch([b"x" * 1000]))).error)
        return taken

    assert take_a_kilobyte() == [False, False]
    alter(cluster[1].address, BROKER, "", {"message.max.bytes": 2000})
    wait_for("the cluster's value", lambda: take_a_kilobyte() == [True, True])
    cluster.tool("configs", "--alter", "--broker", 2, "--add-config", "message.max.bytes=600,log.cleaner.threads=2")
    wait_for("broker 2's value", lambda: take_a_kilobyte() == [True, False])
    cluster.kill()
    cluster.start()
    assert take_a_kilobyte() == [True, False]
    alter(cluster[2].address, BROKER, "2", {"message.max.bytes": None})
    wait_for("the cluster's value", lambda: take_a_kilobyte() == [True, True])


def test_a_silent_producer_is_forgotten_once_its_expiry_is_shortened(start_cluster: ClusterFactory) -> None:
    servers = start_cluster(Layout(brokers=1, overrides={"log.retention.check.interval.ms": 100})).bootstrap
    topic = create_topic(servers)
    with connect_to_leader(servers, topic) as leader:
        write = produce(topic, encode_batch([b"x"], sender=new_sender(leader)))
        assert [leader.call(write).base_offset for _ in range(2)] == [0, 0]
        alter(servers, BROKER, "", {"producer.id.expiration.ms": 1})
        wait_for("the retry to pass for a new batch", lambda: leader.call(write).base_offset > 0)
