"""Three nodes with many partitions, each with three replicas and a record in it."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event

from bench.growth.bulk import Partition, Session, leaders, led_by, write_to_each
from bench.growth.meters import Figures, idle_percent, open_files, resident_mib, timed, wait_until_ready
from bench.usage import peak_memory_mib, pids
from harness.cluster import Layout
from harness.klamm import Klamm
from harness.schemas import ask
from harness.wire import Connection

OPEN_FILE_LIMIT = 4096
TOPICS_PER_REQUEST = 100
# Lets a node finish what the last step left it to do, such as saving its high watermarks.
SETTLING_SECONDS = 2
# After this long, a node that has restarted is checking its logs in the background.
SCRUB_DELAY_SECONDS = 3


def create(cluster: Klamm, topics: Sequence[str], width: int) -> None:
    """As the operator does it: each batch of topics is looked for, created, and then described."""
    address = cluster[1].address
    step = max(1, TOPICS_PER_REQUEST // width)
    settings = [{"Name": "min.insync.replicas", "Value": "2"}]
    for batch in (topics[first : first + step] for first in range(0, len(topics), step)):
        assert not leaders(address, batch)
        wanted = [{"Name": it, "NumPartitions": width, "ReplicationFactor": 3, "Configs": settings} for it in batch]
        created = ask(address, "CreateTopics", 4, Topics=wanted, timeoutMs=60_000)["Topics"]
        assert not (failed := [it for it in created if it["ErrorCode"]]), failed[0]
        keys = [it["Name"] for it in settings]
        resources = [{"ResourceType": 2, "ResourceName": it, "ConfigurationKeys": keys} for it in batch]
        described = ask(address, "DescribeConfigs", 1, Resources=resources)["Results"]
        assert not (failed := [it for it in described if it["ErrorCode"]]), failed[0]


def read_all(
    cluster: Klamm, partitions: Sequence[Partition], connections: ExitStack, figures: Figures
) -> list[Session]:
    shares = led_by(cluster, partitions)
    sessions = [Session(connections.enter_context(Connection(cluster[leader].address))) for leader in shares]
    with timed(figures, "consumption", cluster.brokers):
        for session, share in zip(sessions, shares.values(), strict=True):
            session.read_from_start(share)
    return sessions


def idle_with_consumer(cluster: Klamm, partitions: Sequence[Partition], seconds: float) -> Figures:
    """One consumer of all partitions, which is a session on each broker. It first reads all that there is."""
    figures: Figures = {}
    done = Event()

    def poll(session: Session) -> None:
        while not done.is_set():
            session.poll()

    with ExitStack() as connections, ThreadPoolExecutor(len(cluster.brokers)) as pool:
        sessions = read_all(cluster, partitions, connections, figures)
        polling = [pool.submit(poll, session) for session in sessions]
        try:
            percent = idle_percent(cluster.brokers, seconds)
            memory = max(map(resident_mib, cluster.brokers))
        finally:
            done.set()
        for each in polling:
            each.result()
    return figures | {"consumer_idle_percent": percent, "consumer_resident_mib": memory}


def plan(directory: Path, count: int, width: int, open_file_limit: int) -> tuple[Klamm, list[str], list[Partition]]:
    """`width` is the number of partitions in a topic."""
    cluster, topics = Klamm(directory, Layout()), [f"growth-{number:05}" for number in range(count // width)]
    for node in cluster.brokers:
        node.launcher = ["prlimit", f"--nofile={open_file_limit}"]
    return cluster, topics, [(topic, index) for topic in topics for index in range(width)]


def measure_reading(directory: Path, count: int, width: int, open_file_limit: int) -> Figures:
    figures: Figures = {}
    cluster, topics, partitions = plan(directory, count, width, open_file_limit)
    with cluster, ExitStack() as connections:
        create(cluster, topics, width)
        write_to_each(cluster, partitions)
        time.sleep(SETTLING_SECONDS)
        read_all(cluster, partitions, connections, figures)
    return figures


def measure(directory: Path, count: int, width: int, idle_seconds: float) -> Figures:
    figures: Figures = {}
    cluster, topics, partitions = plan(directory, count, width, OPEN_FILE_LIMIT)
    nodes = cluster.brokers
    with cluster:
        with timed(figures, "creation", nodes):
            create(cluster, topics, width)
            write_to_each(cluster, partitions)
        time.sleep(SETTLING_SECONDS)
        figures["idle_percent"] = idle_percent(nodes, idle_seconds)
        figures["resident_mib"] = max(map(resident_mib, nodes))
        figures["open_files"] = max(map(open_files, nodes))
        figures |= idle_with_consumer(cluster, partitions, idle_seconds)

        controller = cluster.active_controller()
        victim, leading = (node for node in nodes if node is not controller)
        orphans = led_by(cluster, partitions)[victim.id]
        with timed(figures, "failover", nodes):
            victim.kill()
            write_to_each(cluster, orphans)
        with timed(figures, "unclean_start", nodes):
            victim.start(wait=False)
            wait_until_ready(victim)

        with timed(figures, "clean_stop", nodes):
            assert leading.stop() == 0
        with timed(figures, "clean_start", nodes):
            leading.start(wait=False)
            wait_until_ready(leading)
        assert "clean_stop=true" in leading.log(), "the stop was not clean"
        write_to_each(cluster, partitions)
        time.sleep(SCRUB_DELAY_SECONDS)
        figures["final_idle_percent"] = idle_percent(nodes, idle_seconds)
        figures["final_resident_mib"] = max(map(resident_mib, nodes))
        figures["peak_resident_mib"] = peak_memory_mib(pids(cluster))
    return figures
