"""Checks that no healthy node is fenced while every core and the disk are saturated.

Three nodes on their defaults take all that a producer can send, beside a busy loop for each core and programs that
write and sync without pause. A new topic for each turn of the producer keeps the quorum writing to the same disk.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from confluent_kafka.admin import AdminClient

from bench.report import machine
from harness import paths
from harness.clients import settings
from harness.cluster import Layout
from harness.klamm import Klamm
from harness.wait import PATIENCE

TURN_SECONDS = 10
# Enough that a fast disk's queue never empties while they wait for a core.
DIRECT_WRITERS = 6
# With less of either in use, the run has shown nothing.
SATURATED = 0.9

# Each ends when its parent does.
SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(100_000))"
WRITE = """
import os, sys
parent, block = os.getppid(), os.urandom(1 << 20)
file = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT)
while os.getppid() == parent:
    for place in range(256):
        os.pwrite(file, block, place << 20)
    os.fsync(file)
"""
# Straight to the device, so that it has work even while the busy cores hold the other writers back.
WRITE_DIRECT = """
import mmap, os, sys
parent, block = os.getppid(), mmap.mmap(-1, 64 << 20)
block.write(os.urandom(64 << 20))
file = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_DIRECT)
while os.getppid() == parent:
    os.pwrite(file, block, 0)
"""


@dataclass(frozen=True)
class Counters:
    seconds: float
    idle_core_seconds: float
    disk_busy_seconds: float
    disk_bytes_written: int

    @staticmethod
    def read(directory: Path) -> "Counters":
        device = directory.stat().st_dev
        statistics = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat")
        if not statistics.exists():
            sys.exit(f"{directory} is not on a block device: set TMPDIR to a directory that is")
        disk = [int(field) for field in statistics.read_text().split()]
        cores = {f"cpu{core}" for core in os.sched_getaffinity(0)}
        rows = [line.split() for line in Path("/proc/stat").read_text().splitlines()]
        idle = sum(int(row[4]) + int(row[5]) for row in rows if row[0] in cores) / os.sysconf("SC_CLK_TCK")
        return Counters(time.monotonic(), idle / len(cores), disk[9] / 1000, disk[6] * 512)


@contextmanager
def hog(program: str, *arguments: Path) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", program, *arguments]) as process:
        try:
            yield
            assert process.poll() is None, "a program that was to load the machine has ended"
        finally:
            process.kill()


def produce(cluster: Klamm, topic: str) -> int:
    """Returns the bytes that were acknowledged and read back. It fails if a record is lost."""
    command = [str(paths.TOOLS / "load"), "bench", "-brokers", cluster.bootstrap, "-topic", topic]
    command += ["-config", "min.insync.replicas=2", "-warmup", "1s", "-duration", f"{TURN_SECONDS}s"]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    admin = AdminClient(settings(cluster.bootstrap))
    admin.delete_topics([topic], request_timeout=PATIENCE, operation_timeout=PATIENCE)[topic].result()
    return int(result["total_bytes"])


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.saturation", description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    options = parser.parse_args(arguments)
    if options.seconds <= 0:
        parser.error("--seconds must be positive")
    print(f"{machine()}.", flush=True)
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory(prefix="klamm-bench-")))
        cluster = stack.enter_context(Klamm(directory / "klamm", Layout()))
        first_term = cluster.active_controller().metric("kafka_server_raftmetrics_current_epoch")
        for _ in os.sched_getaffinity(0):
            stack.enter_context(hog(SPIN))
        stack.enter_context(hog(WRITE, directory / "synced"))
        for index in range(DIRECT_WRITERS):
            stack.enter_context(hog(WRITE_DIRECT, directory / f"direct-{index}"))
        before, produced = Counters.read(directory), 0
        for turn in count():
            produced += produce(cluster, f"saturation-{turn}")
            if time.monotonic() - before.seconds >= options.seconds:
                break
        after = Counters.read(directory)
        fencings = [line for node in cluster.brokers for line in node.log().splitlines() if " fencing broker" in line]
        elections = cluster.active_controller().metric("kafka_server_raftmetrics_current_epoch") - first_term
        assert all(node.is_running for node in cluster.brokers), f"a node has ended:\n{cluster.log_tails()}"

    seconds = after.seconds - before.seconds
    cores = 1 - (after.idle_core_seconds - before.idle_core_seconds) / seconds
    disk = (after.disk_busy_seconds - before.disk_busy_seconds) / seconds
    written = (after.disk_bytes_written - before.disk_bytes_written) / 2**30
    print("\n| Seconds | Cores busy | Disk busy | Written to disk, GiB | Produced, GiB | Elections | Fenced |")
    print("|---" * 7 + "|")
    figures = f"{seconds:.0f} | {cores:.0%} | {disk:.0%} | {written:.0f} | {produced / 2**30:.1f}"
    print(f"| {figures} | {elections:.0f} | {len(fencings)} |")
    if fencings:
        sys.exit("\n".join(["healthy nodes were fenced:", *fencings]))
    if min(cores, disk) < SATURATED:
        sys.exit("the machine was not saturated, so this run shows nothing")


if __name__ == "__main__":
    main(sys.argv[1:])
