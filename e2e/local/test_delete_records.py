"""Deleted records stay deleted, on every replica."""

from harness.clients import consume, create_topic, numbered, partitions, produce, values_of
from harness.cluster import Layout
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.protocol import Error
from harness.schemas import ask
from harness.wait import PATIENCE, wait_for


def delete_before(leader: Node, topic: str, offset: int, timeout: float = PATIENCE) -> tuple[int, int]:
    wanted = [{"Name": topic, "Partitions": [{"PartitionIndex": 0, "Offset": offset}]}]
    response = ask(leader.address, "DeleteRecords", Topics=wanted, TimeoutMs=int(1000 * timeout))
    [answer] = response["Topics"][0]["Partitions"]
    return answer["ErrorCode"], answer["LowWatermark"]


def test_a_deletion_waits_for_the_isr_and_survives_the_death_of_every_node(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(overrides={"log.retention.check.interval.ms": 200}))
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2]], config={"internal.segment.bytes": 5000})
    values = numbered(100, size=200)
    produce(cluster.bootstrap, topic, values, config={"batch.num.messages": 10})
    cluster[2].pause()
    assert delete_before(cluster[1], topic, 25, timeout=0.5) == (Error.REQUEST_TIMED_OUT, 0)
    cluster[2].resume()

    # Inside a batch of the last segment but one, so that no file's name gives the start away.
    assert delete_before(cluster[1], topic, 75) == (Error.NONE, 75)
    cluster.kill()
    cluster.start()
    assert [cluster[it].metric("kafka_log_log_logstartoffset", topic=topic) for it in (1, 2)] == [75, 75]
    wait_for("the space to be freed", lambda: all(int(cluster[it].segments(topic)[0].stem) >= 50 for it in (1, 2)))
    cluster[1].stop()
    wait_for("the follower to lead", lambda: partitions(cluster[2].address, topic)[0].leader == 2)
    assert values_of(consume(cluster.bootstrap, topic)) == values[75:]

    assert delete_before(cluster[2], topic, -1) == (Error.NONE, 100)
    cluster[1].start()
    wait_for("the one that was away", lambda: cluster[1].metric("kafka_log_log_logstartoffset", topic=topic) == 100)
    assert produce(cluster.bootstrap, topic, [b"next"]) == [100]
