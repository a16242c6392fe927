"""Topics, settings and elections through the admin APIs."""

from collections import Counter

import pytest
from confluent_kafka import KafkaError, KafkaException

from harness.clients import (
    consume,
    create_topic,
    metadata,
    numbered,
    partitions,
    produce,
    values_of,
    wait_for_isr,
)
from harness.cluster import Cluster, Layout
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.schemas import Fields, ask, first_partition
from harness.wait import wait_for

TOPIC, BROKER = 2, 4


def described(node: Node, kind: int, name: str) -> dict[str, Fields]:
    resources = [{"ResourceType": kind, "ResourceName": name}]
    answer = ask(node.address, "DescribeConfigs", Resources=resources, IncludeSynonyms=True, IncludeDocumentation=True)
    return {config["Name"]: config for config in answer["Results"][0]["Configs"]}


def test_every_broker_takes_admin_writes_and_then_shows_them(cluster: Cluster[Node]) -> None:
    for node in cluster.brokers:
        name = f"through-{node.id}"
        topics = [{"Name": name, "NumPartitions": 1, "ReplicationFactor": 3}]
        created = ask(node.address, "CreateTopics", Topics=topics)["Topics"][0]
        by_id = [{"Name": None, "TopicId": created["TopicId"]}]
        assert ask(node.address, "Metadata", Topics=by_id)["Topics"][0]["Name"] == name
        assert ask(node.address, "DeleteTopics", Topics=by_id)["Responses"][0]["Name"] == name
        assert ask(node.address, "Metadata", Topics=by_id)["Topics"][0]["ErrorCode"] == KafkaError.UNKNOWN_TOPIC_ID


@pytest.mark.like_kafka
def test_a_producer_creates_its_topic(cluster: Cluster[Node]) -> None:
    assert produce(cluster.bootstrap, "made-by-a-producer", numbered(2)) == [0, 1]


def test_a_changed_setting_takes_effect_without_a_restart(cluster: Cluster[Node]) -> None:
    topic = create_topic(cluster.bootstrap, assignment=[[1]])
    produce(cluster.bootstrap, topic, numbered(1, size=2000))
    resource = {
        "ResourceType": TOPIC,
        "ResourceName": topic,
        "Configs": [{"Name": "max.message.bytes", "Value": "1000"}],
    }
    ask(cluster[2].address, "IncrementalAlterConfigs", Resources=[resource])

    def refusal() -> int | None:
        try:
            produce(cluster.bootstrap, topic, numbered(1, size=2000))
        except KafkaException as error:
            return int(error.args[0].code())
        return None

    assert wait_for("a large record to be refused", refusal) == KafkaError.MSG_SIZE_TOO_LARGE


def test_a_setting_without_effect_says_so(cluster: Cluster[Node]) -> None:
    configs = [{"Name": "preallocate", "Value": "true"}]
    topics = [{"Name": "idle-setting", "NumPartitions": 1, "ReplicationFactor": 1, "Configs": configs}]
    ask(cluster[2].address, "CreateTopics", Topics=topics)
    setting = described(cluster[2], TOPIC, "idle-setting")["preallocate"]
    assert (setting["Value"], setting["Documentation"]) == ("true", "Has no effect: segments grow as they fill.")
    wait_for("the warning", lambda: "preallocate is set on topic idle-setting, and has no effect" in cluster[2].log())


def test_a_guarded_broker_keeps_its_secrets_and_its_topics(start_cluster: ClusterFactory) -> None:
    secrets = ["ssl.key.password", "listener.name.ssl.ssl.keystore.password", "sasl.jaas.config", "my.plugin.token"]
    guards = {"auto.create.topics.enable": False, "delete.topic.enable": False}
    node = start_cluster(Layout(brokers=1, overrides={**guards, **dict.fromkeys(secrets, "hunter2")}))[1]

    configs = described(node, BROKER, "1")
    assert "hunter2" not in str(configs) + node.log()
    assert all(configs[name]["IsSensitive"] for name in secrets)
    assert configs["delete.topic.enable"]["Value"] == "false"

    missing = ask(node.address, "Metadata", Topics=[{"Name": "wanted"}])["Topics"][0]
    assert missing["ErrorCode"] == KafkaError.UNKNOWN_TOPIC_OR_PART
    topic = create_topic(node.address)
    refused = ask(node.address, "DeleteTopics", Topics=[{"Name": topic}])["Responses"][0]
    assert refused["ErrorCode"] == KafkaError.TOPIC_DELETION_DISABLED
    assert list(metadata(node.address).topics) == [topic]


def test_a_broker_that_has_not_registered_never_denies_that_a_topic_exists(new_cluster: ClusterFactory) -> None:
    alone = new_cluster(Layout())[1]
    alone.start(wait=False)
    wait_for("the node to start", lambda: "started" in alone.log())
    # A reset, which clients retry. After an orderly close franz-go fails its buffered records.
    with pytest.raises(ConnectionResetError):
        ask(alone.address, "Metadata", Topics=[{"Name": "orders"}])


@pytest.mark.like_kafka
def test_a_controller_listener_describes_the_controllers(cluster: Cluster[Node]) -> None:
    answer = ask(cluster[1].controller_address, "DescribeCluster", EndpointType=2)
    listed = {each["BrokerId"]: each["Port"] for each in answer["Brokers"]}
    assert listed == {node.id: node.controller_port for node in cluster.controllers}
    assert answer["ControllerId"] in listed


def test_replicas_span_racks_and_leadership_returns_by_itself(start_cluster: ClusterFactory) -> None:
    often = {"leader.imbalance.check.interval.seconds": 1}
    cluster = start_cluster(Layout(brokers=4, racks=["east", "east", "west", "west"], overrides=often))
    wait_for("four brokers", lambda: all(len(metadata(node.address).brokers) == 4 for node in cluster.brokers))
    topic = create_topic(cluster.bootstrap, partition_count=8, replicas=2)
    placed = partitions(cluster.bootstrap, topic)
    assert all(min(each.replicas) <= 2 < max(each.replicas) for each in placed)
    assert Counter(node for each in placed for node in each.replicas) == {1: 4, 2: 4, 3: 4, 4: 4}
    assert Counter(each.leader for each in placed) == {1: 2, 2: 2, 3: 2, 4: 2}

    def leaders() -> list[int]:
        return [each.leader for each in partitions(cluster[1].address, topic)]

    cluster[4].stop()
    wait_for("broker 4's partitions to move", lambda: set(leaders()) == {1, 2, 3})
    cluster[4].start()
    wait_for("them to return", lambda: leaders() == [each.leader for each in placed])


def test_an_eligible_replica_is_awaited_until_an_unclean_election_is_asked_for(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=3, controllers=1))
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2, 3]], config={"min.insync.replicas": 2})
    produce(cluster.bootstrap, topic, numbered(5))
    cluster[3].stop()
    wait_for_isr(cluster.bootstrap, topic, [1, 2])
    produce(cluster.bootstrap, topic, numbered(5, start=5))
    cluster[2].stop()
    cluster[1].stop()

    cluster[3].start()
    waiting = first_partition(cluster[3].address, topic)
    assert (waiting["LeaderId"], sorted(waiting["EligibleLeaderReplicas"])) == (-1, [1, 2])
    cluster[2].start()
    wait_for_isr(cluster.bootstrap, topic, [2, 3])
    produce(cluster.bootstrap, topic, numbered(5, start=10))
    assert values_of(consume(cluster.bootstrap, topic)) == numbered(15)

    cluster[3].stop()
    cluster[2].stop()
    cluster[1].start()
    assert first_partition(cluster[1].address, topic)["LeaderId"] == -1
    output = cluster.tool("leader-election", "--election-type", "unclean", "--topic", topic, "--partition", 0)
    assert "Successfully completed leader election (UNCLEAN)" in output
    cluster.start()
    wait_for_isr(cluster.bootstrap, topic, [1, 2, 3])
    assert values_of(consume(cluster.bootstrap, topic)) == numbered(10)
