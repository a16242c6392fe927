"""Three nodes, one of which has many connections that each write a record and then wait in a fetch."""

import resource
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from bench.growth.bulk import leaders, write_to_each
from bench.growth.meters import Figures, idle_percent, resident_mib, timed, wait_until_ready
from harness.batches import encode_batch
from harness.clients import create_topic
from harness.cluster import Layout
from harness.klamm import Klamm
from harness.protocol import LATEST, Fetched, connect_to_leader, fetch, list_offset, produce
from harness.schemas import ask
from harness.wire import Connection

TOPIC = "connections"
PARTITION = (TOPIC, 0)
LONGEST_WAIT_MS = 300_000


class Crowd:
    """Clients of the partition's leader, which all act at once."""

    def __init__(self, cluster: Klamm, size: int) -> None:
        self._cluster, self._size = cluster, size
        self._sockets = ExitStack()
        self._connections: list[Connection] = []
        self._fetches: list[Callable[[], list[Fetched]]] = []

    def close(self) -> None:
        self._sockets.close()

    def connect_and_write(self) -> None:
        """Gives up the connections that there were, and waits for a leader."""
        self.close()
        write_to_each(self._cluster, [PARTITION])
        running = next(node for node in self._cluster.brokers if node.is_running)
        address = self._cluster[leaders(running.address)[PARTITION]].address
        self._connections = [self._sockets.enter_context(Connection(address)) for _ in range(self._size)]
        request = produce(TOPIC, encode_batch([bytes(100)]))
        replies = [connection.send(request) for connection in self._connections]
        assert not (errors := {reply().error for reply in replies} - {0}), f"writes failed with {errors}"

    def wait_for_news(self) -> None:
        end = self._connections[0].call(list_offset(TOPIC, LATEST)).offset
        request = fetch(TOPIC, {0: end}, max_wait_ms=LONGEST_WAIT_MS)
        self._fetches = [connection.send(request) for connection in self._connections]

    def read_news(self) -> None:
        assert all(reply()[0].records for reply in self._fetches), "a fetch came back empty"


def give_back_leadership(cluster: Klamm) -> None:
    wanted = [{"Topic": TOPIC, "Partitions": [0]}]
    [result] = ask(cluster[1].address, "ElectLeaders", TopicPartitions=wanted)["ReplicaElectionResults"]
    assert not result["PartitionResult"][0]["ErrorCode"], result


def allow_open_files(needed: int) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    assert most >= needed, f"this needs a hard limit of {needed} open files, and `ulimit -Hn` is {most}"
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def measure(directory: Path, count: int, idle_seconds: float) -> Figures:
    # A broker keeps up to half of its descriptors for segments.
    allow_open_files(2 * count + 1024)
    figures: Figures = {}
    with Klamm(directory, Layout()) as cluster, ExitStack() as cleanup:
        nodes, controller, crowd = cluster.brokers, cluster.active_controller(), Crowd(cluster, count)
        cleanup.callback(crowd.close)
        leader, successor = (node for node in nodes if node is not controller)
        replicas = [leader.id, successor.id, controller.id]
        create_topic(cluster.bootstrap, name=TOPIC, assignment=[replicas], config={"min.insync.replicas": 2})

        with timed(figures, "creation", nodes):
            crowd.connect_and_write()
        crowd.wait_for_news()
        time.sleep(1)
        figures["idle_percent"] = idle_percent([leader], idle_seconds)
        figures["resident_mib"] = resident_mib(leader)
        with timed(figures, "delivery", nodes):
            write_to_each(cluster, [PARTITION])
            crowd.read_news()

        crowd.wait_for_news()
        with timed(figures, "failover", nodes):
            leader.kill()
            crowd.connect_and_write()

        def start_and_take_back() -> None:
            leader.start(wait=False)
            wait_until_ready(leader)
            give_back_leadership(cluster)
            with connect_to_leader(leader.address, TOPIC):
                crowd.connect_and_write()

        with timed(figures, "unclean_start", nodes):
            start_and_take_back()
        crowd.wait_for_news()
        with timed(figures, "clean_stop", nodes):
            assert leader.stop() == 0
        with timed(figures, "clean_start", nodes):
            start_and_take_back()
    return figures
