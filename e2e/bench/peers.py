"""The two clusters that are compared, and the topics that a benchmark makes in them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from confluent_kafka.admin import AdminClient

from harness import paths
from harness.apache import ApacheKafka
from harness.clients import settings
from harness.cluster import Cluster, Layout
from harness.klamm import Klamm
from harness.node import Node
from harness.wait import PATIENCE, wait_for

PEERS = ("klamm", "kafka")

# Kafka would keep a deleted topic for a minute, and write it out during Klamm's turn. The delay is also the period of
# its deleting task, so with none that task would spin.
_KAFKA_OVERRIDES = {"log.segment.delete.delay.ms": 200, "log.initial.task.delay.ms": 1000}

_topic_numbers = count()


def new_cluster(peer: str, directory: Path, *, tls: bool = False) -> Cluster[Node]:
    if peer == "kafka":
        return ApacheKafka(directory / peer, Layout(tls=tls, overrides=_KAFKA_OVERRIDES))
    return Klamm(directory / peer, Layout(tls=tls))


def load_command(mode: str, cluster: Cluster[Node], topic: str) -> list[str]:
    command = [str(paths.TOOLS / "load"), mode, "-topic", topic]
    if cluster.layout.tls:
        return [*command, "-brokers", cluster.tls_bootstrap, "-tls-ca", str(cluster.authority.path)]
    return [*command, "-brokers", ",".join(node.address for node in cluster.brokers)]


@contextmanager
def passing_topic(cluster: Cluster[Node]) -> Iterator[str]:
    """A name for the load tool to create a topic by. Afterwards neither the topic nor its dirty pages are left."""
    topic = f"bench-{next(_topic_numbers)}"
    yield topic
    admin = AdminClient(settings(cluster.bootstrap))
    admin.delete_topics([topic], request_timeout=PATIENCE, operation_timeout=PATIENCE)[topic].result()
    homes = [home for node in cluster.brokers for home in node.log_dirs]
    wait_for(f"{topic} to be removed", lambda: not any(any(home.glob(f"{topic}-*")) for home in homes))
    os.sync()
