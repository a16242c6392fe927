"""What each `acks` waits for, and what survives the loss of a leader."""

import pytest

from harness import clients, configs
from harness.batches import Sender, encode_batch, stored_batches
from harness.clients import consume, create_topic, numbered, partitions, values_of, wait_for_isr
from harness.cluster import Cluster, Layout
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.protocol import LATEST, Error, Produced, connect_to_leader, fetch, list_offset, new_sender, produce
from harness.schemas import api_names, ask, schema
from harness.wait import wait_for
from harness.wire import Connection

ONE = encode_batch([b"one"])


@pytest.mark.like_kafka
@pytest.mark.parametrize("acks", ["0", "1", "all"])
def test_a_write_reaches_every_replica_whatever_its_acks(cluster: Cluster[Node], acks: str) -> None:
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2, 3]])
    values = numbered(1000)
    with connect_to_leader(cluster[1].address, topic) as leader:
        clients.produce(cluster.bootstrap, topic, values, config={"acks": acks, "batch.num.messages": 50})
        wait_for("the records to be committed", lambda: leader.call(list_offset(topic, LATEST)).offset == 1000)
    assert values_of(consume(cluster.bootstrap, topic)) == values
    first, second, third = [stored_batches(node.segments(topic)) for node in cluster.brokers]
    assert first == second == third


@pytest.mark.like_kafka
def test_a_follower_sends_clients_to_the_leader(cluster: Cluster[Node]) -> None:
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2]])
    clients.produce(cluster.bootstrap, topic, [b"x"])
    for other in (2, 3):
        with Connection(cluster[other].address) as connection:
            assert connection.call(produce(topic, ONE)).error == Error.NOT_LEADER_OR_FOLLOWER
            assert connection.call(fetch(topic, {0: 0}, version=10))[0].error == Error.NOT_LEADER_OR_FOLLOWER
            assert connection.call(list_offset(topic, LATEST)).error == Error.NOT_LEADER_OR_FOLLOWER


def test_acks_all_waits_for_a_slow_follower_while_later_writes_go_ahead(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=1))
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2]])
    with connect_to_leader(cluster[1].address, topic) as waiting, Connection(cluster[1].address) as other:
        assert waiting.call(produce(topic, ONE)) == Produced(Error.NONE, 0)
        cluster[2].pause()
        responses = [waiting.send(produce(topic, ONE)) for _ in range(5)]
        # Apache Kafka would not read the second request before it had answered the first.
        wait_for("all five appends", lambda: cluster[1].metric("kafka_log_log_logendoffset", topic=topic) == 6)

        assert other.call(produce(topic, ONE, acks=1)) == Produced(Error.NONE, 6)
        assert other.call(produce(topic, ONE, timeout_ms=50)).error == Error.REQUEST_TIMED_OUT
        [readable] = other.call(fetch(topic, {0: 0}))
        assert (readable.high_watermark, readable.base_offsets) == (1, [0])

        cluster[2].resume()
        assert [response() for response in responses] == [Produced(Error.NONE, offset) for offset in range(1, 6)]


def test_below_min_insync_replicas_acks_all_is_refused_and_nothing_new_is_readable(
    start_cluster: ClusterFactory,
) -> None:
    cluster = start_cluster(Layout(controllers=1, overrides={"min.insync.replicas": 2}))
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2, 3]])
    leader = cluster[1]
    with connect_to_leader(leader.address, topic) as connection:
        cluster[3].stop()
        assert connection.call(produce(topic, ONE)) == Produced(Error.NONE, 0)
        assert leader.metric("kafka_server_replicamanager_underreplicatedpartitions") == 1
        assert leader.metric("kafka_server_replicamanager_underminisrpartitioncount") == 0

        cluster[2].kill()
        wait_for(
            "the ISR to shrink", lambda: leader.metric("kafka_server_replicamanager_underminisrpartitioncount") == 1
        )
        assert connection.call(produce(topic, ONE)).error == Error.NOT_ENOUGH_REPLICAS
        assert connection.call(produce(topic, ONE, acks=1)) == Produced(Error.NONE, 1)
        assert connection.call(fetch(topic, {0: 0}))[0].base_offsets == [0]

        cluster[3].start()
        wait_for("the ISR to grow", lambda: leader.metric("kafka_server_replicamanager_underminisrpartitioncount") == 0)
        assert connection.call(produce(topic, ONE)) == Produced(Error.NONE, 2)
        assert connection.call(fetch(topic, {0: 0}))[0].base_offsets == [0, 1, 2]


def test_a_new_leader_knows_a_retry_of_what_the_old_one_took(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout())
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2, 3]])
    with connect_to_leader(cluster[1].address, topic) as old:
        sender = new_sender(old)
        batches = [encode_batch([b"%d" % index], sender=Sender(sender.id, sender.epoch, index)) for index in range(3)]
        assert [old.call(produce(topic, batch)).base_offset for batch in batches[:2]] == [0, 1]
    cluster[1].kill()
    with connect_to_leader(cluster[2].address, topic) as new:
        assert [new.call(produce(topic, batch)) for batch in batches] == [Produced(Error.NONE, at) for at in range(3)]
        assert new_sender(new).id != sender.id
    assert values_of(consume(cluster.bootstrap, topic)) == [b"0", b"1", b"2"]


def test_a_returning_leader_drops_what_only_it_had(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=1))
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2]])
    clients.produce(cluster.bootstrap, topic, [b"shared"])
    cluster[1].kill()
    # What a leader leaves when it dies between an append and its replication: offset 1, in epoch 0.
    with cluster[1].segments(topic)[-1].open("ab") as segment:
        segment.write((1).to_bytes(8) + encode_batch([b"lost"], leader_epoch=0)[8:])
    clients.produce(cluster.bootstrap, topic, [b"new", b"newer"])

    cluster[1].start()
    wait_for_isr(cluster.bootstrap, topic, [1, 2])
    assert stored_batches(cluster[1].segments(topic)) == stored_batches(cluster[2].segments(topic))
    cluster[2].stop()
    assert values_of(consume(cluster.bootstrap, topic)) == [b"shared", b"new", b"newer"]


def test_leadership_returns_to_the_preferred_replica_by_itself(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=1, overrides={"leader.imbalance.check.interval.seconds": 1}))
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2]])
    assert cluster[1].stop() == 0
    wait_for_isr(cluster.bootstrap, topic, [2])
    cluster[1].start()
    wait_for("node 1 to lead again", lambda: partitions(cluster.bootstrap, topic)[0].leader == 1)


def test_a_controller_serves_the_admin_apis_that_kafkas_does(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1, controllers=1))
    broker, controller = cluster[1].address, cluster[101].controller_address
    names = api_names()

    def served(address: str) -> set[str]:
        return {names[it["ApiKey"]] for it in ask(address, "ApiVersions", 0)["ApiKeys"] if it["ApiKey"] in names}

    # Kafka's controllers replicate by Fetch.
    expected = {api for api in served(broker) - {"Fetch"} if "controller" in schema(f"{api}Request")["listeners"]}
    assert served(controller) == expected
    topic = {"Name": "direct", "NumPartitions": 1, "ReplicationFactor": 1}
    assert ask(controller, "CreateTopics", Topics=[topic])["Topics"][0]["ErrorCode"] == 0
    configs.alter(controller, configs.TOPIC, "direct", {"retention.ms": 5000})
    assert configs.describe(controller, configs.TOPIC, "direct")["retention.ms"]["Value"] == "5000"
    assert configs.describe(controller, configs.BROKER, "101")["process.roles"]["Value"] == "controller"


def test_separate_controllers_serve_no_clients_and_survive_losing_one(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=3))
    wait_for("just the brokers to be listed", lambda: sorted(clients.metadata(cluster.bootstrap).brokers) == [1, 2])
    before = create_topic(cluster.bootstrap, replicas=2)
    clients.produce(cluster.bootstrap, before, [b"before"])
    with Connection(cluster[101].controller_address) as connection:
        connection.send(produce(before, ONE))
        assert connection.is_closed_without_a_response()

    cluster.active_controller().kill()
    cluster.active_controller()
    after = create_topic(cluster.bootstrap, replicas=2)
    clients.produce(cluster.bootstrap, after, [b"after"])
    assert [values_of(consume(cluster.bootstrap, topic)) for topic in (before, after)] == [[b"before"], [b"after"]]
    assert not any(node.segments(before) for node in cluster.controllers)
