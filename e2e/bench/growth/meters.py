"""What a node's process has used, as the kernel counts it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.node import Node

Figures = dict[str, float]


def cpu_seconds(node: Node) -> float:
    """From the process's CPU clock, since /proc counts in ticks, which are too coarse for an idle node."""
    return time.clock_gettime(~node.pid << 3 | 2)


def _field(node: Node, file: str, name: str) -> int:
    lines = Path(f"/proc/{node.pid}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))


def resident_mib(node: Node) -> float:
    return _field(node, "status", "VmRSS") / 1024


def read_mib(node: Node) -> float:
    """What the process has asked of the kernel, whether it was cached or not."""
    return _field(node, "io", "rchar") / 2**20


def open_files(node: Node) -> int:
    return len(list(Path(f"/proc/{node.pid}/fd").iterdir()))


def idle_percent(nodes: Sequence[Node], seconds: float) -> float:
    """The share of one core that the busiest of the nodes uses over this time."""
    before, began = [cpu_seconds(node) for node in nodes], time.monotonic()
    time.sleep(seconds)
    used = max(cpu_seconds(node) - earlier for node, earlier in zip(nodes, before, strict=True))
    return 100 * used / (time.monotonic() - began)


@contextmanager
def timed(figures: Figures, name: str, nodes: Sequence[Node]) -> Iterator[None]:
    """Notes the time that a step takes, and the CPU time of those of the nodes that run at its end."""
    before = {node.pid: cpu_seconds(node) for node in nodes if node.is_running}
    began = time.monotonic()
    yield
    figures[f"{name}_s"] = time.monotonic() - began
    figures[f"{name}_cpu_s"] = sum(cpu_seconds(node) - before.get(node.pid, 0) for node in nodes if node.is_running)


def wait_until_ready(node: Node, timeout: float = 120) -> None:
    """Asks at a steady pace. The harness backs off, which would blur what is timed here."""
    deadline = time.monotonic() + timeout
    while not node.is_ready():
        assert node.is_running, f"node {node.id} has ended:\n{node.log_tail()}"
        assert time.monotonic() < deadline, f"node {node.id} is not ready:\n{node.log_tail()}"
        time.sleep(0.02)
