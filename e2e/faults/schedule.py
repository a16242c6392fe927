"""Which faults happen when. The seed decides all of it; what the nodes make of them is up to the machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from random import Random

NODES = (1, 2, 3)


class Kind(Enum):
    KILL = "kill -9 of node {node}"
    KILL_ALL = "kill -9 of every node"
    TERMINATE = "SIGTERM of node {node}"
    PAUSE = "SIGSTOP of node {node}"
    WIPE = "node {node} loses its disk"
    FULL_DISK = "node {node}'s disk is full"
    ISOLATE = "node {node} is cut off from the other nodes"
    CUT_LINK = "nodes {node} and {other} are cut off from each other"
    DEAFEN = "packets from the other nodes to node {node} are lost"
    MUTE = "packets from node {node} to the other nodes are lost"
    BLOCK_DIALLING = "node {node} cannot connect to the other nodes, which can connect to it"


@dataclass(frozen=True)
class Fault:
    kind: Kind
    node: int
    other: int

    def __str__(self) -> str:
        return self.kind.value.format(node=self.node, other=self.other)


@dataclass(frozen=True)
class Trial:
    """One fault, which lasts until the cluster has noticed it and taken writes in spite of it."""

    fault: Fault


@dataclass(frozen=True)
class Step:
    # Seconds since the step before.
    delay: float
    fault: Fault
    begins: bool


@dataclass(frozen=True)
class Storm:
    """Faults that overlap, and that come and go whatever the cluster is in the middle of."""

    steps: list[Step]


def episodes(seed: int) -> Iterator[Trial | Storm]:
    """A trial of every kind, and then mostly storms. The cluster gets to recover after each episode."""
    random = Random(seed)
    for kind in random.sample(list(Kind), len(Kind)):
        yield Trial(_fault(random, kind))
    while True:
        yield _storm(random) if random.random() < 0.75 else Trial(_fault(random, random.choice(list(Kind))))


def _fault(random: Random, kind: Kind) -> Fault:
    node, other = random.sample(NODES, 2)
    return Fault(kind, node, other)


def _storm(random: Random) -> Storm:
    # No kind comes twice, so at most one disk is lost, which keeps every storm within the durability promise.
    faults = [_fault(random, kind) for kind in random.sample(list(Kind), random.randint(2, 4))]
    # A node does not start on a new disk that has no room for its identity.
    wiped = [fault.node for fault in faults if fault.kind is Kind.WIPE]
    faults = [fault for fault in faults if not (fault.kind is Kind.FULL_DISK and fault.node in wiped)]
    order = random.sample(faults * 2, len(faults) * 2)
    # From within one election to beyond a session timeout.
    delays = [0.01 * 400 ** random.random() for _ in order]
    return Storm([Step(delays[place], fault, fault not in order[:place]) for place, fault in enumerate(order)])
