"""The metadata quorum, with real processes: failure detection, voters, replaced disks, inspection and recovery."""

import re
from pathlib import Path

from harness.clients import consume, create_topic, numbered, partitions, produce, values_of, wait_for_isr
from harness.cluster import Cluster, Layout
from harness.java import run_tool
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.wait import wait_for
from local.quorum_tools import broker_command, check_stop, inspect, live, rows_of, stored

# Longer than any test waits, so whatever is fenced was not fenced for its silence.
ENDLESS_SESSION = {"broker.session.timeout.ms": 600_000}
SHORT_SESSION = {"broker.session.timeout.ms": 3_000}


def wait_for_brokers(through: Node, wanted: list[int]) -> None:
    wait_for(f"brokers {wanted} to be the active ones", lambda: live(through).active_brokers == wanted)


def test_kafkas_tool_describes_the_quorum_through_any_broker(cluster: Cluster[Node]) -> None:
    seen = live(cluster[1])
    status = cluster.tool("metadata-quorum", "describe", "--status", through=2)
    assert re.search(rf"ClusterId:\s+{re.escape(seen.facts['Cluster'])}\n", status)
    assert re.search(rf"LeaderId:\s+{seen.controller}\n", status)
    assert all(f"CONTROLLER://{node.controller_address}" in status for node in cluster.controllers)

    rows = rows_of(cluster.tool("metadata-quorum", "describe", "--replication", through=3))
    assert {int(row["NodeId"]): row["DirectoryId"] for row in rows} == seen.voters
    assert sorted(row["Status"] for row in rows) == ["Follower", "Follower", "Leader"]


def test_a_killed_controller_is_replaced_and_fenced_without_any_timeout(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(overrides={**ENDLESS_SESSION, "controller.quorum.election.timeout.ms": 600_000}))
    topic = create_topic(cluster.bootstrap, partition_count=3, replicas=3)
    for _ in range(2):
        victim = cluster.active_controller()
        others = [node for node in cluster.brokers if node is not victim]
        victim.kill()
        wait_for_brokers(others[0], [node.id for node in others])
        wait_for_isr(cluster.bootstrap, topic, [node.id for node in others])
        victim.start()
        wait_for_isr(cluster.bootstrap, topic, [1, 2, 3])


def test_a_silent_controller_is_replaced_and_fenced_until_it_speaks_again(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(overrides=SHORT_SESSION))
    topic = create_topic(cluster.bootstrap, partition_count=3, replicas=3)
    victim = cluster.active_controller()
    others = [node for node in cluster.brokers if node is not victim]
    victim.pause()
    wait_for_brokers(others[0], [node.id for node in others])
    victim.resume()
    wait_for_isr(cluster.bootstrap, topic, [1, 2, 3])


def test_sigterm_hands_over_partitions_and_then_the_quorum(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(overrides=ENDLESS_SESSION))
    create_topic(cluster.bootstrap, partition_count=3, replicas=3)
    leaving = cluster.active_controller()
    others = [node.id for node in cluster.brokers if node is not leaving]
    assert leaving.stop() == 0

    last_seen = stored(leaving)
    assert last_seen.active_brokers == others
    assert int(last_seen.controller) in others
    assert all(sorted(map(int, row["ISR"].split(","))) == others for row in last_seen.partitions)
    # The last of these has no quorum to hand anything to, and must not wait for one.
    assert [cluster[node].stop() for node in others] == [0, 0]


def test_separate_controllers_run_brokers_that_only_observe(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=3, tls=True, overrides=ENDLESS_SESSION))
    seen = live(cluster[1])
    assert (list(seen.voters), seen.active_brokers) == ([101, 102, 103], [1, 2])
    cluster.active_controller().kill()
    topic = create_topic(cluster.bootstrap, partition_count=2, replicas=2)
    cluster[2].kill()
    wait_for_isr(cluster.bootstrap, topic, [1])


def test_leadership_returns_to_the_preferred_replica_by_itself(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(overrides={"leader.imbalance.check.interval.seconds": 1}))
    topic = create_topic(cluster.bootstrap, assignment=[[2, 1, 3]])
    cluster[2].stop()
    wait_for_isr(cluster.bootstrap, topic, [1, 3])
    cluster[2].start()
    wait_for("broker 2 to lead again", lambda: partitions(cluster.bootstrap, topic)[0].leader == 2)


def test_a_node_may_stop_only_while_partitions_and_the_quorum_can_spare_it(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout())
    topic = create_topic(cluster.bootstrap, replicas=3, config={"min.insync.replicas": 2})
    wait_for("every node to be spare", lambda: all(check_stop(cluster[2].port, n) == (0, "") for n in (1, 2, 3)))

    cluster[3].stop()
    code, blockers = check_stop(cluster[2].controller_port, 1)
    assert code == 0
    assert "metadata quorum" in blockers
    assert f"{topic}-0" in blockers
    assert check_stop(cluster[1].port, 3) == (0, "")

    cluster[2].kill()
    assert check_stop(cluster[1].port, 1)[0] != 0


def test_replaced_disks_rejoin_one_after_another_with_no_manual_step(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout())
    topic = create_topic(cluster.bootstrap, replicas=3)
    produce(cluster.bootstrap, topic, numbered(100))
    before = live(cluster[1])
    for node in cluster.brokers:
        node.kill()
        node.wipe()
        node.start()
        wait_for_isr(cluster.bootstrap, topic, [1, 2, 3])

    after = live(cluster[1])
    assert after.facts["Cluster"] == before.facts["Cluster"]
    assert list(after.voters) == [1, 2, 3]
    assert not set(after.voters.values()) & set(before.voters.values())
    assert values_of(consume(cluster.bootstrap, topic)) == numbered(100)


def test_a_second_process_takes_a_node_id_only_once_the_first_has_ended(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1))
    first, second = cluster.add_node(2), cluster.add_node(3)
    second.properties["node.id"] = "2"
    first.start()
    second.start(wait=False)
    wait_for("the second process to be kept out", lambda: "claims node id 2" in cluster[1].log())
    assert (first.is_ready(), second.is_ready()) == (True, False)
    first.kill()
    second.wait_until_ready()


def test_a_node_of_another_cluster_stops_and_says_why(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1, overrides={"cluster.id": "A" * 21 + "Q"}))
    stray = cluster.add_node(2)
    stray.properties["cluster.id"] = "A" * 21 + "g"
    stray.start(wait=False)
    assert stray.wait_for_exit() != 0
    assert f"node 1 has cluster id {'A' * 21}Q" in stray.log()
    assert live(cluster[1]).active_brokers == [1]


def test_kafkas_tool_adds_a_voter_and_removes_the_leader(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout())
    added = cluster.add_node(4, broker=False, controller=True)
    added.start(wait=False)
    wait_for("node 4 to observe", lambda: added.is_running and "4" in [r["MEMBER"] for r in live(cluster[1]).members])
    wait_for("node 4 to know its cluster", lambda: "cluster.id" in (added.log_dirs[0] / "meta.properties").read_text())
    assert not added.is_ready()
    cluster.tool("metadata-quorum", "--command-config", added.config_path, "add-controller")
    added.wait_until_ready()

    removed = cluster.active_controller()
    remove = ["remove-controller", "--controller-id", removed.id, "--controller-directory-id"]
    refused = run_tool("metadata-quorum", "--bootstrap-server", cluster.bootstrap, *remove, "A" * 21 + "Q")
    assert "is not a voter with that directory id" in refused.stdout + refused.stderr
    cluster.tool("metadata-quorum", *remove, live(cluster[1]).voters[removed.id])
    voters = [node for node in (1, 2, 3, 4) if node != removed.id]
    assert list(live(cluster[1]).voters) == voters

    # Two of the first three voters are gone now, so this takes the new one's vote.
    removed.kill()
    cluster[voters[0]].kill()
    wait_for_brokers(cluster[voters[1]], [voters[1]])


def test_a_lost_majority_is_recovered_from_one_node(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout())
    topic = create_topic(cluster.bootstrap, partition_count=3, replicas=3)
    produce(cluster.bootstrap, topic, numbered(100))
    survivor, cluster_id = cluster[3], live(cluster[3]).facts["Cluster"]
    recover = ["recover-quorum", "--config", survivor.config_path]
    assert "in use by another process" in broker_command(*recover, "--execute").stderr
    cluster.kill()
    cluster[1].wipe()
    cluster[2].wipe()

    before = stored(survivor)
    assert "What may be lost" in broker_command(*recover).stdout
    assert stored(survivor) == before
    assert broker_command(*recover, "--execute").returncode == 0
    cluster.start()

    wait_for_isr(cluster.bootstrap, topic, [1, 2, 3])
    after = live(cluster[1])
    assert (after.facts["Cluster"], list(after.voters)) == (cluster_id, [1, 2, 3])
    produce(cluster.bootstrap, topic, numbered(10, start=100))
    assert values_of(consume(cluster.bootstrap, topic)) == numbered(110)


def test_a_node_from_before_a_recovery_sets_its_log_aside_and_keeps_its_records(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout())
    topic = create_topic(cluster.bootstrap, replicas=3)
    cluster[3].stop()
    produce(cluster.bootstrap, topic, numbered(100))
    forgotten = create_topic(cluster.bootstrap, assignment=[[2]])
    produce(cluster.bootstrap, forgotten, [b"kept aside"])
    cluster.kill()
    cluster[1].wipe()
    assert broker_command("recover-quorum", "--config", cluster[3].config_path, "--execute").returncode == 0
    cluster[3].start(wait=False)
    cluster[2].start(wait=False)
    assert cluster[2].wait_for_exit() != 0
    assert "the next start joins that quorum" in cluster[2].log()

    cluster.start()
    wait_for_isr(cluster.bootstrap, topic, [1, 2, 3])
    assert values_of(consume(cluster.bootstrap, topic)) == numbered(100)
    assert not partitions(cluster.bootstrap, forgotten)
    wait_for("the forgotten topic to be moved", lambda: not cluster[2].segments(forgotten))
    assert any(b"kept aside" in path.read_bytes() for path in cluster[2].log_dirs[0].rglob(f"{forgotten}-0/*.log"))


def test_inspect_shows_the_same_from_a_broker_and_from_its_disk(cluster: Cluster[Node]) -> None:
    topic = create_topic(cluster.bootstrap, assignment=[[2, 3], [3, 1]])
    seen = inspect("--bootstrap-server", cluster[1].address, "--topic", topic)
    assert [(row["LEADER"], row["ISR"]) for row in seen.partitions] == [("2", "2,3"), ("3", "3,1")]
    assert seen.active_brokers == [1, 2, 3]

    wait_for("the topic to be on disk", lambda: any(row["TOPIC"] == topic for row in stored(cluster[1]).partitions))
    on_disk = inspect("--dir", cluster[1].log_dirs[0], "--topic", topic)
    assert (on_disk.controller, on_disk.voters, on_disk.partitions) == (seen.controller, seen.voters, seen.partitions)


def test_inspect_says_when_a_directory_holds_no_metadata(tmp_path: Path) -> None:
    result = broker_command("inspect", "--dir", tmp_path)
    assert result.returncode != 0
    assert "holds no metadata" in result.stderr
