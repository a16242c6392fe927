"""A topic that is on the disk and not in the page cache, and a consumer that reads it from its start."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from bench import usage
from bench.loads import MIB, Load
from bench.peers import load_command, passing_topic
from harness.cluster import Cluster
from harness.node import Node

# Without a limit the faster broker would be given more to do, and the reader would not last the round.
MIB_PER_SECOND = 100


@contextmanager
def written(cluster: Cluster[Node], seconds: float) -> Iterator[str]:
    """A topic that takes the reader longer than `seconds`."""
    size = int((seconds + 2) * MIB_PER_SECOND * MIB)
    filling = Load(name="filling", batch_bytes=256 << 10, seconds=600, most_bytes=size)
    with passing_topic(cluster) as topic:
        command = [*load_command("bench", cluster, topic), *filling.flags()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        yield topic


def evict(cluster: Cluster[Node], topic: str) -> None:
    """Drops this topic's segments from the page cache, and nothing else."""
    for home in (home for node in cluster.brokers for home in node.log_dirs):
        for path in home.glob(f"{topic}-*/*.log"):
            with path.open("rb") as segment:
                # The kernel would ignore the advice for a dirty page.
                os.fsync(segment.fileno())
                os.posix_fadvise(segment.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def reading(cluster: Cluster[Node], topic: str) -> Iterator[dict[str, float]]:
    """Its figures are there afterwards. It fails unless the brokers took what it read from the disk."""
    evict(cluster, topic)
    figures: dict[str, float] = {}
    before = usage.disk_read_bytes(usage.pids(cluster))
    # It stands for a program on another machine, which would not take the cores from the live traffic.
    command = ["nice", *load_command("read", cluster, topic), f"-mib-per-second={MIB_PER_SECOND}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as reader:
        try:
            assert reader.stderr
            if (first := reader.stderr.readline()) != "reading\n":
                raise RuntimeError(f"the cold reader did not start: {first}")
            yield figures
        finally:
            reader.terminate()
        output, errors = reader.communicate()
    if reader.returncode:
        raise RuntimeError(f"the cold reader failed: {errors}")
    report = json.loads(output)
    from_disk = usage.disk_read_bytes(usage.pids(cluster)) - before
    if from_disk < 0.9 * report["bytes"]:
        raise RuntimeError(f"of the cold reader's {report['bytes']} bytes only {from_disk} came from the disk")
    figures |= {"cold_mib_per_second": report["bytes"] / MIB / report["seconds"], "cold_disk_mib": from_disk / MIB}
