"""What the nodes of a cluster have used, as the kernel counts it."""

import os
from pathlib import Path

from harness.cluster import Cluster
from harness.node import Node


def cpu_seconds(cluster: Cluster[Node]) -> float:
    """User and system time of all nodes since they started."""
    ticks = 0
    for node in cluster.nodes.values():
        after_name = Path(f"/proc/{node.pid}/stat").read_text().rpartition(")")[2].split()
        ticks += int(after_name[11]) + int(after_name[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def reset_peak_memory(cluster: Cluster[Node]) -> None:
    for node in cluster.nodes.values():
        Path(f"/proc/{node.pid}/clear_refs").write_text("5")


def peak_memory_mib(cluster: Cluster[Node]) -> float:
    """The largest resident size of each node since the last reset, averaged. The page cache is not part of it."""
    peaks = []
    for node in cluster.nodes.values():
        lines = Path(f"/proc/{node.pid}/status").read_text().splitlines()
        peaks += [int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM:")]
    return sum(peaks) / len(peaks)
