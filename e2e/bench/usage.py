"""What processes and the machine have used, as the kernel counts it."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness.cluster import Cluster
from harness.node import Node

_TICKS = os.sysconf("SC_CLK_TCK")
_PAGE = os.sysconf("SC_PAGE_SIZE")


@dataclass(frozen=True)
class Cpu:
    """In seconds."""

    user: float
    kernel: float

    @property
    def total(self) -> float:
        return self.user + self.kernel

    def __sub__(self, earlier: Self) -> "Cpu":
        return Cpu(self.user - earlier.user, self.kernel - earlier.kernel)


def pids(cluster: Cluster[Node]) -> list[int]:
    return [node.pid for node in cluster.nodes.values()]


def cpu(processes: Iterable[int]) -> Cpu:
    """Of all their threads, since they started."""
    fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in processes]
    return Cpu(sum(int(each[11]) for each in fields) / _TICKS, sum(int(each[12]) for each in fields) / _TICKS)


def compiler_threads(processes: Iterable[int]) -> dict[int, float]:
    """The threads of a JVM's JIT compiler, each with its part of `cpu`."""
    threads = {}
    for pid in processes:
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                name, _, rest = (thread / "stat").read_text().rpartition(")")
                if "CompilerThre" in name:
                    threads[int(thread.name)] = sum(map(int, rest.split()[11:13])) / _TICKS
    return threads


def compiler_seconds(processes: Iterable[int]) -> float:
    return sum(compiler_threads(processes).values())


def machine_seconds() -> tuple[float, float]:
    """The time that all cores were busy, and the time that a hypervisor kept from them."""
    user, nice, system, _, _, irq, softirq, stolen = map(int, Path("/proc/stat").read_text().split(maxsplit=9)[1:9])
    return (user + nice + system + irq + softirq) / _TICKS, stolen / _TICKS


def await_stillness(most_seconds: float = 2) -> None:
    """Gives the kernel and the brokers time to finish with the topic before."""
    glance, still_cores = 0.2, 0.25
    for _ in range(round(most_seconds / glance)):
        before = sum(machine_seconds())
        time.sleep(glance)
        if sum(machine_seconds()) - before <= still_cores * glance:
            return


def disk_read_bytes(processes: Iterable[int]) -> int:
    """What they had to fetch from storage, as opposed to the page cache."""
    return sum(_field(Path(f"/proc/{pid}/io"), "read_bytes:") for pid in processes)


def page_cache_bytes(counter: str) -> int:
    """A counter of /proc/vmstat, such as `nr_dirty`."""
    return _field(Path("/proc/vmstat"), counter) * _PAGE


def reset_peak_memory(processes: Iterable[int]) -> None:
    for pid in processes:
        Path(f"/proc/{pid}/clear_refs").write_text("5")


def peak_memory_mib(processes: Iterable[int]) -> float:
    """The largest resident size of any of them since the last reset. The page cache is not part of it."""
    return max(_field(Path(f"/proc/{pid}/status"), "VmHWM:") for pid in processes) / 1024


def _field(path: Path, name: str) -> int:
    return next(int(words[1]) for words in map(str.split, path.read_text().splitlines()) if words[0] == name)
