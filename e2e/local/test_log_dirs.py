"""Moving a replica between one broker's log directories."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness.clients import consume, create_topic, numbered, partitions, produce, values_of, wait_for_isr
from harness.cluster import Layout
from harness.configs import BROKER, alter
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.schemas import ask
from harness.wait import wait_for

RATE = "replica.alter.log.dirs.io.max.bytes.per.second"


def places(node: Node, topic: str) -> dict[Path, bool]:
    """The directories that hold the partition, and whether each is only a copy so far."""
    results = ask(node.address, "DescribeLogDirs", Topics=[{"Topic": topic, "Partitions": [0]}])["Results"]
    return {Path(it["LogDir"]): held["Partitions"][0]["IsFutureKey"] for it in results for held in it["Topics"]}


def other_dir(node: Node, topic: str) -> Path:
    return next(path for path in node.log_dirs if not (path / f"{topic}-0").exists())


def move(node: Node, topic: str, to: Path) -> None:
    dirs = [{"Path": str(to), "Topics": [{"Name": topic, "Partitions": [0]}]}]
    assert not ask(node.address, "AlterReplicaLogDirs", Dirs=dirs)["Results"][0]["Partitions"][0]["ErrorCode"]


def test_a_leader_and_a_follower_move_under_load_and_are_found_there_again(
    start_cluster: ClusterFactory, tmp_path: Path
) -> None:
    cluster = start_cluster(Layout(log_dirs=2))
    settings = {"min.insync.replicas": 2, "segment.bytes": 1 << 20}
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2]], config=settings)
    values = numbered(300, size=10_000)
    produce(cluster.bootstrap, topic, values)
    done = threading.Event()

    def keep_writing() -> None:
        while not done.is_set():
            more = numbered(20, start=len(values))
            produce(cluster.bootstrap, topic, more, config={"batch.num.messages": 1})
            values.extend(more)

    targets = {node: other_dir(cluster[node], topic) for node in (1, 2)}
    wanted = {"topic": topic, "partition": 0, "replicas": [1, 2], "log_dirs": [str(it) for it in targets.values()]}
    plan = tmp_path / "plan.json"
    plan.write_text(json.dumps({"version": 1, "partitions": [wanted]}))
    reassign = partial(cluster.tool, "reassign-partitions", "--reassignment-json-file", plan)
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(keep_writing)
        try:
            reassign("--execute", "--replica-alter-log-dirs-throttle", 2_000_000)
            wait_for("the moves", lambda: all(places(cluster[it], topic) == {targets[it]: False} for it in targets))
        finally:
            done.set()
        writing.result()
    assert reassign("--verify").count("completed successfully") == len(targets)
    assert produce(cluster.bootstrap, topic, [b"last"]) == [len(values)]
    assert partitions(cluster.bootstrap, topic)[0].leader == 1

    cluster.kill()
    cluster.start()
    wait_for_isr(cluster.bootstrap, topic, [1, 2])
    assert values_of(consume(cluster.bootstrap, topic)) == [*values, b"last"]
    for node, target in targets.items():
        assert {path.parent.parent for path in cluster[node].segments(topic)} == {target}


def test_a_throttled_move_shows_as_a_future_replica_until_it_is_cancelled(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1, log_dirs=2))
    node, topic = cluster[1], create_topic(cluster.bootstrap)
    produce(node.address, topic, numbered(100, size=10_000))
    [home], target = places(node, topic), other_dir(node, topic)
    alter(node.address, BROKER, "1", {RATE: 1000})
    move(node, topic, target)
    assert places(node, topic) == {home: False, target: True}
    wait_for("the copy to start", lambda: list(target.glob("deleted/*/*.log")))
    move(node, topic, home)
    assert places(node, topic) == {home: False}
    wait_for("the copy to go", lambda: not any((target / "deleted").iterdir()))


def test_a_stale_log_that_a_move_left_behind_loses_to_the_copy(start_cluster: ClusterFactory, tmp_path: Path) -> None:
    cluster = start_cluster(Layout(brokers=1, log_dirs=2))
    node, topic = cluster[1], create_topic(cluster.bootstrap)
    produce(node.address, topic, [b"before"])
    home, target = node.segments(topic)[0].parent, other_dir(node, topic)
    node.stop()
    shutil.copytree(home, tmp_path / "stale")
    node.start()
    produce(node.address, topic, [b"after"])
    node.stop()
    # As if the old disk had refused the deletion, and the controller had not heard of the move.
    shutil.move(home, target)
    shutil.move(tmp_path / "stale", home)
    node.start()
    assert values_of(consume(node.address, topic)) == [b"before", b"after"]
