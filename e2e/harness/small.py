"""Nodes in containers of 128 MiB, for tests of clients that ask too much of them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from bench.growth.cgroup import MemoryGroup
from harness.batches import encode_batch
from harness.clients import create_topic
from harness.cluster import Layout
from harness.klamm import Klamm, KlammNode
from harness.protocol import connect_to_leader, fetch, produce
from harness.wait import wait_for

MIB = 1 << 20
LIMIT_MIB = 128
POLICY_VIOLATION, THROTTLING_QUOTA_EXCEEDED = 44, 89


@dataclass(frozen=True)
class Small:
    node: KlammNode
    group: MemoryGroup
    # The bystander's.
    topic: str

    @contextmanager
    def beside_a_bystander(self) -> Iterator[ExitStack]:
        """Holds a test's connections until the node has been seen alive, and serving another client beside them."""
        with connect_to_leader(self.node.address, self.topic) as bystander, ExitStack() as stack:
            yield stack
            assert not self.group.kills(), self.node.log_tail()
            written = bystander.call(produce(self.topic, encode_batch([b"x"])))
            [read] = bystander.call(fetch(self.topic, {0: written.base_offset}))
            assert read.base_offsets == [written.base_offset]
        connections = "kafka_server_socket_server_metrics_connection_count"
        wait_for("the connections to end", lambda: not self.node.metric(connections))


@contextmanager
def small_node(
    directory: Path, overrides: Mapping[str, object], launcher: Sequence[str] = (), *, tls: bool = False
) -> Iterator[Small]:
    cluster = Klamm(directory, Layout(brokers=1, tls=tls, overrides={"broker.session.timeout.ms": 60_000, **overrides}))
    with MemoryGroup(f"klamm-{directory.name}", LIMIT_MIB * MIB) as group:
        cluster[1].launcher = [*group.launcher, *launcher]
        with cluster:
            yield Small(cluster[1], group, create_topic(cluster.bootstrap))


@contextmanager
def small_cluster(directory: Path, overrides: Mapping[str, object]) -> Iterator[tuple[Klamm, list[MemoryGroup]]]:
    with ExitStack() as stack:
        cluster, groups = Klamm(directory, Layout(overrides=overrides)), []
        for node in cluster.brokers:
            groups.append(stack.enter_context(MemoryGroup(f"klamm-{directory.name}-{node.id}", LIMIT_MIB * MIB)))
            node.launcher = groups[-1].launcher
        yield stack.enter_context(cluster), groups
