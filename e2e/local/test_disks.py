"""Disks that are full, that fail, that rot, and that are slow to sync."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

from harness import clients
from harness.batches import encode_batch, stored_batches
from harness.clients import consume, create_topic, numbered, partitions, values_of, wait_for_isr
from harness.cluster import Layout
from harness.consumers import commit, committed
from harness.klamm import ClusterFactory, KlammNode
from harness.machine import Machine
from harness.protocol import Error, Produced, connect_to_leader, produce
from harness.schemas import ask
from harness.wait import wait_for
from local.quorum_tools import broker_command

COORDINATOR_NOT_AVAILABLE, KAFKA_STORAGE_ERROR = 15, 56

ONE = encode_batch([b"one"])
# More than the rest of a file's last page can take.
PAGES = [b"x" * 70_000]
LARGE = encode_batch(PAGES)

GiveSmallDisk = Callable[[KlammNode], Machine]


@pytest.fixture
def give_small_disk() -> Iterator[GiveSmallDisk]:
    with ExitStack() as stack:

        def give(node: KlammNode) -> Machine:
            machine = stack.enter_context(Machine(node.log_dirs[0], 8 << 20))
            node.launcher = machine.launcher
            return machine

        yield give


def commit_pages(node: KlammNode, topic: str, offset: int, group: str = "group") -> int:
    """Returns the error code."""
    position = {"PartitionIndex": 0, "CommittedOffset": offset, "CommittedMetadata": "x" * 4096}
    answer = ask(node.address, "OffsetCommit", 8, GroupId=group, Topics=[{"Name": topic, "Partitions": [position]}])
    return int(answer["Topics"][0]["Partitions"][0]["ErrorCode"])


def set_config(node: KlammNode, topic: str, name: str, value: object) -> None:
    resource = {"ResourceType": 2, "ResourceName": topic, "Configs": [{"Name": name, "Value": str(value)}]}
    assert ask(node.address, "IncrementalAlterConfigs", Resources=[resource])["Responses"][0]["ErrorCode"] == 0


def test_a_full_disk_refuses_writes_and_serves_reads_until_retention_makes_room(
    new_cluster: ClusterFactory, give_small_disk: GiveSmallDisk
) -> None:
    overrides = {"log.retention.check.interval.ms": 100, "offsets.topic.num.partitions": 1}
    cluster = new_cluster(Layout(brokers=1, overrides=overrides))
    node, machine = cluster[1], give_small_disk(cluster[1])
    cluster.start()
    kept, expiring = create_topic(node.address), create_topic(node.address)
    clients.produce(node.address, kept, [b"before"])
    clients.produce(node.address, expiring, PAGES * 20)
    commit(node.address, "group", kept, {0: 1})

    machine.fill_disk()
    new = create_topic(node.address)
    for restarts in (True, False):
        with connect_to_leader(node.address, kept) as connection:
            assert connection.call(produce(kept, LARGE)).error == KAFKA_STORAGE_ERROR
            assert connection.call(produce(new, ONE)).error == Error.NOT_LEADER_OR_FOLLOWER
        assert values_of(consume(node.address, kept)) == [b"before"]
        assert committed(node.address, "group", kept, 1) == {0: 1}
        assert commit_pages(node, kept, 2) == COORDINATOR_NOT_AVAILABLE
        if restarts:
            node.kill()
            node.start()
    assert "the disk is full" in node.log()

    set_config(node, expiring, "retention.ms", 1)
    assert clients.produce(node.address, kept, PAGES) == [1]
    assert clients.produce(node.address, new, PAGES) == [0]
    assert commit_pages(node, kept, 3) == Error.NONE
    assert values_of(consume(node.address, kept)) == [b"before", *PAGES]
    assert consume(node.address, expiring) == []


def test_a_full_node_holds_no_write_back_as_leader_or_follower_and_returns_by_itself(
    new_cluster: ClusterFactory, give_small_disk: GiveSmallDisk
) -> None:
    # The lag limit is out of reach, so it is not what takes the full node out of an ISR.
    overrides = {"min.insync.replicas": 2, "replica.lag.time.max.ms": 600_000, "offsets.topic.num.partitions": 3}
    cluster = new_cluster(Layout(overrides=overrides))
    machine = give_small_disk(cluster[1])
    cluster.start()
    servers, led_and_followed = cluster.bootstrap, [[1, 2, 3], [2, 1, 3]]
    old = create_topic(servers, assignment=led_and_followed)
    for partition in (0, 1):
        clients.produce(servers, old, PAGES, partition=partition)

    machine.fill_disk()
    new = create_topic(servers, assignment=led_and_followed)
    for topic, offset in [(old, 1), (new, 0)]:
        for partition in (1, 0):
            assert clients.produce(servers, topic, PAGES, partition=partition) == [offset]
        wait_for_isr(servers, topic, [2, 3])

    def is_committed(group: str) -> bool:
        coordinator = ask(cluster[2].address, "FindCoordinator", 3, Key=group)["NodeId"]
        return coordinator in cluster.nodes and commit_pages(cluster[coordinator], old, 1, group) == Error.NONE

    # One for each partition of the offsets topic, which is made only now.
    for group in "abc":
        wait_for(f"group {group} to commit", partial(is_committed, group))

    machine.free_disk()
    for topic in (old, new, "__consumer_offsets"):
        wait_for_isr(servers, topic, [1, 2, 3])
        for partition in (0, 1):
            own = sorted(machine.path(cluster[1].log_dirs[0] / f"{topic}-{partition}").glob("*.log"))
            assert stored_batches(own) == stored_batches(cluster[2].segments(topic, partition)) != []


def fill_and_sync(node: KlammNode, topic: str) -> list[bytes]:
    """Writes several segments, and returns the values."""
    values = numbered(100, size=1000)
    with connect_to_leader(node.address, topic) as connection:
        for start in range(0, len(values), 5):
            assert connection.call(produce(topic, encode_batch(values[start : start + 5]))).base_offset == start
    return values


def rot(node: KlammNode, topic: str) -> None:
    """Changes one byte of a record in the first segment, once that is synced."""
    segment = node.segments(topic)[0]
    wait_for("a checkpoint", (segment.parent / "klamm.checkpoint").exists)
    with segment.open("r+b") as file:
        file.seek(segment.read_bytes().index(b"record-7-"))
        file.write(b"R")


def is_repaired(node: KlammNode, topic: str) -> bool:
    lines = [line for line in node.log().splitlines() if topic in line]
    return all(any(report in line for line in lines) for report in ("found a corrupt", "repaired from a replica"))


SEVERAL_SEGMENTS = {"internal.segment.bytes": 30_000}


def test_a_scrub_reports_a_corrupt_batch_on_a_leader_or_follower_and_fetches_it_again(
    start_cluster: ClusterFactory,
) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=1, overrides={"klamm.scrub.interval.ms": 100}))
    leader, follower = cluster.brokers
    damaged = {
        create_topic(cluster.bootstrap, assignment=[[1, 2]], config=SEVERAL_SEGMENTS): node for node in cluster.brokers
    }
    for topic in damaged:
        values = fill_and_sync(leader, topic)
    sound = {topic: stored_batches(leader.segments(topic)) for topic in damaged}
    for topic, node in damaged.items():
        rot(node, topic)

    wait_for("both repairs", lambda: all(is_repaired(node, topic) for topic, node in damaged.items()))
    for topic in damaged:
        assert stored_batches(leader.segments(topic)) == stored_batches(follower.segments(topic)) == sound[topic]
        assert values_of(consume(cluster.bootstrap, topic)) == values


def test_a_corrupt_batch_that_a_follower_needs_is_repaired_and_not_copied(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(controllers=1))
    leader, late = cluster[1], cluster[3]
    # The day's only scrub starts 3 s after the node, with the partitions that are there by then.
    time.sleep(4)
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2, 3]], config=SEVERAL_SEGMENTS)
    assert late.stop() == 0
    values = fill_and_sync(leader, topic)
    sound = stored_batches(leader.segments(topic))
    rot(leader, topic)

    late.start()
    wait_for_isr(cluster.bootstrap, topic, [1, 2, 3])
    assert "read a corrupt batch" in leader.log()
    assert is_repaired(leader, topic)
    assert stored_batches(late.segments(topic)) == stored_batches(leader.segments(topic)) == sound
    assert values_of(consume(cluster.bootstrap, topic)) == values


@pytest.mark.parametrize("when", ["while running", "at the start"])
def test_a_directory_that_fails_takes_only_its_own_partitions_offline(start_cluster: ClusterFactory, when: str) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=1, log_dirs=2))
    node, servers = cluster[1], cluster.bootstrap
    # Each write starts a segment, and so needs the directory.
    config = {"internal.segment.bytes": 100_000}
    alone, shared = (create_topic(servers, assignment=[replicas] * 2, config=config) for replicas in ([1], [1, 2]))
    for topic in (alone, shared):
        for partition in (0, 1):
            clients.produce(servers, topic, PAGES, partition=partition)
    failing = node.log_dirs[1]
    lost = {topic: int(next(failing.glob(f"{topic}-*")).name[-1]) for topic in (alone, shared)}

    if when == "at the start":
        assert node.stop() == 0
    unmounted = failing.rename(failing.with_name("unmounted"))
    failing.touch()
    if when == "at the start":
        node.start()
    assert clients.produce(servers, shared, PAGES, partition=lost[shared]) == [1]
    wait_for("the partition to go offline", lambda: partitions(node.address, alone)[lost[alone]].leader == -1)
    assert node.metric("kafka_log_logmanager_offlinelogdirectorycount") == 1
    assert [sorted(each.isrs) for each in partitions(node.address, shared) if each.id != lost[shared]] == [[1, 2]]
    assert partitions(node.address, shared)[lost[shared]].isrs == [2]
    assert clients.produce(servers, alone, PAGES, partition=1 - lost[alone]) == [1]
    described = ask(node.address, "DescribeLogDirs", Topics=None)["Results"]
    assert [directory["ErrorCode"] for directory in described] == [Error.NONE, KAFKA_STORAGE_ERROR]
    new = create_topic(servers, assignment=[[1], [1]])
    assert [clients.produce(servers, new, [b"new"], partition=partition) for partition in (0, 1)] == [[0], [0]]

    assert node.stop() == 0
    failing.unlink()
    unmounted.rename(failing)
    node.start()
    wait_for_isr(servers, shared, [1, 2])
    assert values_of(consume(servers, alone, partition=lost[alone])) == PAGES


def test_two_processes_cannot_open_one_directory(new_cluster: ClusterFactory) -> None:
    first, second = new_cluster(Layout(brokers=1, log_dirs=2))[1], new_cluster(Layout(brokers=1))[1]
    first.start()
    topic = create_topic(first.address, partition_count=2)
    for directory in first.log_dirs:
        second.properties["log.dirs"] = f"{second.directory / 'own'},{directory}"
        second.write_config()
        refused = broker_command("start", "--config", second.config_path)
        assert refused.returncode == 1
        assert re.search(f"{directory}.* another process", refused.stderr), refused.stderr
    assert [clients.produce(first.address, topic, [b"x"], partition=partition) for partition in (0, 1)] == [[0], [0]]


def trace_syncs(node: KlammNode, topic: str, tampering: str) -> Path:
    """Has strace record and tamper with the syncs of the topic's first segment, from the node's next start."""
    trace, segment = node.directory / "trace", node.log_dirs[0] / f"{topic}-0" / f"{0:020}.log"
    # With -D the broker stays our own child, and strace ends when it does.
    node.launcher = ["strace", "-D", "-f", "--seccomp-bpf", "-o", str(trace), "-P", str(segment)]
    node.launcher += ["-e", "trace=fdatasync", "-e", f"inject=fdatasync:{tampering}"]
    return trace


def finished_syncs(trace: Path) -> int:
    return len(re.findall(r"fdatasync.* = 0", trace.read_text()))


@pytest.mark.parametrize(("slow", "acks"), [(1, 1), (1, -1), (2, -1)], ids=["leader-1", "leader-all", "follower-all"])
def test_flush_messages_1_syncs_before_it_acknowledges_and_shares_syncs(
    new_cluster: ClusterFactory, slow: int, acks: int
) -> None:
    cluster = new_cluster(Layout(brokers=2))
    trace = trace_syncs(cluster[slow], "synced", "delay_enter=100ms")
    cluster.start()
    topic = create_topic(cluster.bootstrap, name="synced", assignment=[[1, 2]], config={"flush.messages": 1})
    with connect_to_leader(cluster[1].address, topic) as connection:
        for offset in range(3):
            assert connection.call(produce(topic, ONE, acks=acks)) == Produced(Error.NONE, offset)
            assert finished_syncs(trace) == offset + 1

        responses = [connection.send(produce(topic, ONE, acks=acks)) for _ in range(100)]
        assert [response() for response in responses] == [Produced(Error.NONE, 3 + index) for index in range(100)]
        assert 3 < finished_syncs(trace) <= 3 + 20


def test_a_write_whose_sync_fails_is_not_acknowledged_and_another_replica_leads(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(Layout(brokers=2))
    trace = trace_syncs(cluster[1], "synced", "error=EIO")
    cluster.start()
    topic = create_topic(cluster.bootstrap, name="synced", assignment=[[1, 2]], config={"flush.messages": 1})
    other = create_topic(cluster.bootstrap, assignment=[[1]], config={"flush.messages": 1})
    with connect_to_leader(cluster[1].address, topic) as connection:
        assert connection.call(produce(topic, ONE)).error == Error.NOT_LEADER_OR_FOLLOWER
    wait_for_isr(cluster.bootstrap, topic, [2])
    clients.produce(cluster.bootstrap, topic, [b"after"])
    assert clients.produce(cluster.bootstrap, other, [b"x"]) == [0]
    # A second sync could report success for pages that the kernel has dropped.
    assert trace.read_text().count("EIO") == 1
