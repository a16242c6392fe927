"""What a cluster gets over by itself: crashes, lost disks, data that it does not know, and clients that stall."""

import os
import shutil
from collections.abc import Iterator

import pytest

from harness import clients
from harness.batches import encode_batch, stored_batches
from harness.clients import consume, create_topic, numbered, values_of, wait_for_isr
from harness.cluster import Layout, RunCluster
from harness.klamm import ClusterFactory, Klamm, KlammNode
from harness.protocol import connect_to_leader, produce
from harness.schemas import ask, first_partition
from harness.wait import wait_for
from harness.wire import Connection

VALUES = numbered(10)
# With a controller apart, brokers can be down in any number.
THREE_BROKERS = Layout(controllers=1, overrides={"min.insync.replicas": 2})


@pytest.fixture(scope="module", autouse=True)
def stalled(run_cluster: RunCluster) -> Iterator[tuple[KlammNode, Connection]]:
    """A node with a half-sent request, whose 30 s pass while the other tests run."""
    with run_cluster(Layout(brokers=1)) as cluster:
        node, topic = cluster[1], create_topic(cluster.bootstrap)
        assert isinstance(node, KlammNode)
        with connect_to_leader(node.address, topic) as connection:
            connection.socket.sendall(produce(topic, bytes(1 << 20)).frame()[:1000])
            wait_for("the memory to be taken", lambda: node.metric("klamm_request_memory_bytes"))
            yield node, connection


def write_one_by_one(leader: KlammNode, topic: str, values: list[bytes]) -> None:
    with connect_to_leader(leader.address, topic) as connection:
        assert not any(connection.call(produce(topic, encode_batch([value]))).error for value in values)


def lose_tail(node: KlammNode, topic: str, keep: int) -> None:
    """As a power cut does, which tears the first batch that it does not keep."""
    [segment] = node.segments(topic)
    os.truncate(segment, sum(len(batch.raw) for batch in stored_batches([segment])[:keep]) + 30)


def restart_unready(node: KlammNode) -> None:
    """Waits only until it is unfenced, since it cannot catch up with a leader that is down."""
    lives = node.log().count("this broker is active")
    node.start(wait=False)
    wait_for(f"node {node.id} to be unfenced", lambda: node.log().count("this broker is active") > lives)


def assert_all_hold(cluster: Klamm, topic: str, values: list[bytes]) -> None:
    wait_for_isr(cluster.bootstrap, topic, [node.id for node in cluster.brokers])
    assert values_of(consume(cluster.bootstrap, topic)) == values
    first, *others = [stored_batches(node.segments(topic)) for node in cluster.brokers]
    assert all(other == first for other in others)


def test_after_all_nodes_crash_the_most_complete_log_leads(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(THREE_BROKERS)
    # What each of nodes 1, 2 and 3 keeps. They return in that order, and are preferred in it.
    tails = [(9, 3, 6), (3, 9, 6), (6, 3, 9)]
    topics = [create_topic(cluster.bootstrap, assignment=[[1, 2, 3]]) for _ in tails]
    for topic in topics:
        write_one_by_one(cluster[1], topic, VALUES)
    # First, or it would see the brokers die one after another.
    cluster.controllers[0].kill()
    cluster.kill()
    for topic, kept in zip(topics, tails, strict=True):
        for node, keep in zip(cluster.brokers, kept, strict=True):
            lose_tail(node, topic, keep)

    cluster.controllers[0].start()
    restart_unready(cluster[1])
    restart_unready(cluster[2])
    assert not {first_partition(cluster[2].address, topic)["LeaderId"] for topic in topics} & {1, 2}

    cluster.start()
    for topic, kept in zip(topics, tails, strict=True):
        assert_all_hold(cluster, topic, VALUES[:9])
        assert first_partition(cluster[1].address, topic)["LeaderId"] == kept.index(9) + 1


def test_an_eligible_replica_leads_in_place_of_a_last_leader_that_lost_its_tail(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(THREE_BROKERS)
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2, 3]])
    assert cluster[3].stop() == 0
    write_one_by_one(cluster[1], topic, VALUES)
    assert cluster[2].stop() == 0
    cluster[1].kill()
    lose_tail(cluster[1], topic, 4)

    cluster[3].start()
    cluster[1].start()
    waiting = first_partition(cluster[1].address, topic)
    assert (waiting["LeaderId"], waiting["EligibleLeaderReplicas"], waiting["LastKnownElr"]) == (-1, [2], [1])

    cluster[2].start()
    assert_all_hold(cluster, topic, VALUES)
    assert first_partition(cluster[1].address, topic)["LeaderId"] == 2


def test_unclean_leader_election_enable_trades_records_for_a_leader(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=1))
    settings = [{"unclean.leader.election.enable": "true"}, {}, {}]
    topics = [create_topic(cluster.bootstrap, assignment=[[1, 2]], config=config) for config in settings]
    enabled, enabled_later, default = topics
    for topic in topics:
        write_one_by_one(cluster[1], topic, VALUES[:5])
    assert cluster[2].stop() == 0
    for topic in topics:
        write_one_by_one(cluster[1], topic, VALUES[5:])
    cluster[1].kill()

    cluster[2].start()
    assert [first_partition(cluster[2].address, topic)["LeaderId"] for topic in topics] == [2, -1, -1]
    change = {"Name": "unclean.leader.election.enable", "Value": "true"}
    resource = {"ResourceType": 2, "ResourceName": enabled_later, "Configs": [change]}
    ask(cluster[2].address, "IncrementalAlterConfigs", Resources=[resource])
    for topic in (enabled, enabled_later):
        write_one_by_one(cluster[2], topic, [b"new"])

    cluster[1].start()
    for topic in (enabled, enabled_later):
        assert_all_hold(cluster, topic, [*VALUES[:5], b"new"])
    assert_all_hold(cluster, default, VALUES)


@pytest.mark.parametrize("log_dirs", [1, 2])
def test_a_replaced_disk_never_leads_empty_and_rejoins_by_itself(start_cluster: ClusterFactory, log_dirs: int) -> None:
    # A new controller keeps a new disk's node out for one session, in case the old one still runs.
    overrides = {"broker.session.timeout.ms": 3000}
    cluster = start_cluster(Layout(brokers=2, controllers=1, log_dirs=log_dirs, overrides=overrides))
    replaced = cluster[1].log_dirs[-1]
    topics = [create_topic(cluster.bootstrap, assignment=[[1, 2]]) for _ in range(log_dirs)]
    for topic in topics:
        write_one_by_one(cluster[1], topic, VALUES)
    [lost] = [topic for topic in topics if (replaced / f"{topic}-0").exists()]
    # The controller sees none of it, and so still takes node 1 for the leader.
    cluster.controllers[0].kill()
    cluster.kill()
    shutil.rmtree(replaced)

    cluster.controllers[0].start()
    restart_unready(cluster[1])
    assert first_partition(cluster[1].address, lost)["LeaderId"] != 1

    cluster.start()
    for topic in topics:
        assert_all_hold(cluster, topic, VALUES)
    cluster[2].kill()
    assert values_of(consume(cluster.bootstrap, lost)) == VALUES


def test_a_partition_that_the_cluster_does_not_know_is_set_aside_whole(start_cluster: ClusterFactory) -> None:
    source, node = (start_cluster(Layout(brokers=1))[1] for _ in range(2))
    # One has a name that the node knows, under another topic id.
    strays = [create_topic(source.address, name=name) for name in ("unknown", "namesake")]
    for topic in strays:
        clients.produce(source.address, topic, [topic.encode()])
    create_topic(node.address, name="namesake")
    assert (source.stop(), node.stop()) == (0, 0)
    shutil.rmtree(node.log_dirs[0] / "namesake-0")
    for topic in strays:
        shutil.copytree(source.log_dirs[0] / f"{topic}-0", node.log_dirs[0] / f"{topic}-0")

    node.start()
    kept = {segment.read_bytes() for segment in (node.log_dirs[0] / "set-aside").rglob("*.log")}
    assert kept == {source.segments(topic)[0].read_bytes() for topic in strays}
    assert node.log().count("set aside a log") == 2
    assert list(clients.metadata(node.address).topics) == ["namesake"]
    assert stored_batches(node.segments("namesake") + node.segments("unknown")) == []


def test_a_half_sent_request_does_not_keep_its_memory_for_good(stalled: tuple[KlammNode, Connection]) -> None:
    node, connection = stalled
    assert connection.is_closed_without_a_response()
    wait_for("the memory to be free", lambda: not node.metric("klamm_request_memory_bytes"))
