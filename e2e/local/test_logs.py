"""A node's log as JSON."""

from harness.clients import create_topic
from harness.cluster import Layout
from harness.consumers import Member
from harness.klamm import ClusterFactory
from harness.monitoring import log_lines
from harness.wait import wait_for

JSON = {"klamm.log.format": "json", "klamm.log.level": "debug", "offsets.topic.num.partitions": 1}


def test_every_line_is_an_object_whatever_clients_call_themselves(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1, overrides={**JSON, "no.such.property": 1}))
    awkward = 'a"b\\c\n{"level":"ERROR"}\r\t\x1b[31m é\u2028'
    topic = create_topic(cluster.bootstrap)
    with Member(cluster.bootstrap, awkward, topic, {"client.id": awkward}) as member:
        wait_for("the member to join", lambda: member.partitions)
        cluster.stop()
        cluster.start()
        wait_for("the group to be loaded", lambda: "loaded groups" in cluster[1].log())
    assert cluster[1].stop() == 0

    lines = log_lines(cluster[1].log())
    assert {line["level"] for line in lines if "no.such.property" in line["message"]} == {"WARN"}
    assert {line["group"] for line in lines if "group" in line} == {awkward}
    assert any(r"a\"b" in line["message"] for line in lines), "no client id was logged"
    assert [line["node"] for line in lines if line["message"] == "started"] == [1, 1]
    assert [line["partition"] for line in lines if line["message"] == "loaded groups"] == ["__consumer_offsets-0"]
    assert not [line for line in lines if any(isinstance(it, str) and it.isdigit() for it in line.values())]


def test_a_node_that_waits_or_cannot_start_says_so_in_json_too(new_cluster: ClusterFactory) -> None:
    node = new_cluster(Layout(brokers=1, overrides={**JSON, "klamm.config.machine": "elsewhere"}))[1]
    node.start(wait=False)
    wait_for("the node to wait", node.log)
    assert node.stop() == 0
    node.properties |= {"klamm.config.machine": "", "num.partitions": "three"}
    node.start(wait=False)
    assert node.wait_for_exit() == 1

    waiting, refusal = log_lines(node.log())
    assert waiting["message"].startswith("waiting for the configuration of machine")
    assert refusal["level"] == "ERROR"
    assert refusal["message"].startswith("num.partitions: `three` is not a whole number")
