"""Log directories that are new: in the place of an only replica's, or full from the start."""

import shutil

import pytest

from harness import clients
from harness.clients import consume, create_topic, values_of
from harness.cluster import Layout
from harness.klamm import ClusterFactory
from harness.machine import Machine
from harness.wait import wait_for

LOSSES = "kafka_controller_controllerstats_uncleanleaderelections_total"


def test_an_only_replica_waits_for_a_broken_directory_and_returns_empty_on_a_new_one(
    start_cluster: ClusterFactory,
) -> None:
    node = start_cluster(Layout(brokers=1, log_dirs=2))[1]
    topics = [create_topic(node.address) for _ in node.log_dirs]
    for topic in topics:
        clients.produce(node.address, topic, [b"old"])
    second = node.log_dirs[1]
    kept, lost = sorted(topics, key=lambda topic: (second / f"{topic}-0").exists())

    assert node.stop() == 0
    shutil.rmtree(second)
    second.touch()
    node.start()
    assert (clients.partitions(node.address, lost)[0].leader, node.metric(LOSSES)) == (-1, 0)

    assert node.stop() == 0
    second.unlink()
    node.start()
    assert clients.produce(node.address, lost, [b"new"]) == [0]
    assert values_of(consume(node.address, kept)) == [b"old"]
    assert node.metric(LOSSES) == 1
    assert f"partition {lost}-0; its disk was replaced and its records are lost" in node.log()


@pytest.mark.parametrize("inodes", [2, 100], ids=["not even for its lock", "for empty files"])
def test_a_new_directory_with_no_room_is_used_once_there_is_some(new_cluster: ClusterFactory, inodes: int) -> None:
    cluster = new_cluster(Layout(brokers=1, log_dirs=2))
    node = cluster[1]
    with Machine(node.log_dirs[1], 1 << 20) as machine:
        node.launcher, second = machine.launcher, machine.path(node.log_dirs[1])

        def allow_inodes(count: int) -> None:
            machine.run("mount", "--options-mode=ignore", "-o", f"remount,nr_inodes={count}", str(node.log_dirs[1]))

        machine.fill_disk()
        allow_inodes(inodes)
        cluster.start()
        assert (second / ".lock").exists() == (inodes > 2)
        topic = create_topic(node.address, partition_count=2)
        assert [clients.produce(node.address, topic, [b"one"], partition=index) for index in (0, 1)] == [[0], [0]]

        machine.free_disk()
        allow_inodes(100)
        wait_for("the node to notice", lambda: "has room now" in node.log())
        later = create_topic(node.address)
        assert clients.produce(node.address, later, [b"two"]) == [0]
        assert (second / f"{later}-0").exists()

        assert node.stop() == 0
        node.start()
        assert values_of(consume(node.address, later)) == [b"two"]
        assert "clean_stop=false" not in node.log()
