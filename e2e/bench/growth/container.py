"""The speed benchmark's first load on three nodes with little memory, beside a slow consumer."""

import json
import subprocess
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from bench.growth.cgroup import MemoryGroup
from bench.growth.meters import Figures
from bench.loads import FIRST, MIB
from bench.peers import load_command
from bench.usage import peak_memory_mib, pids
from harness.clients import create_topic
from harness.cluster import Layout
from harness.klamm import Klamm
from harness.wait import PATIENCE

LIMIT_MIB = 128
TOPIC = "container"
SLOW_MIB_PER_SECOND = 5


def run_load(cluster: Klamm, mib: int) -> Figures:
    """`survived` is 0 unless every record was acknowledged and read, and the slow consumer missed none."""
    load = replace(FIRST, seconds=PATIENCE, most_bytes=mib * MIB)
    create_topic(
        cluster.bootstrap, name=TOPIC, partition_count=load.partitions, replicas=3, config={"min.insync.replicas": 2}
    )
    reading = [*load_command("read", cluster, TOPIC), f"-mib-per-second={SLOW_MIB_PER_SECOND}"]
    with subprocess.Popen(reading, stdout=subprocess.PIPE) as slow:
        try:
            command = [*load_command("bench", cluster, TOPIC), *load.flags()]
            fast = subprocess.run(command, stdout=subprocess.PIPE, timeout=3 * PATIENCE, check=False)
            slow.terminate()
            read, _ = slow.communicate(timeout=PATIENCE)
        finally:
            slow.kill()
    if fast.returncode or slow.returncode or not all(node.is_running for node in cluster.brokers):
        print(cluster.log_tails())
        return {"survived": 0}
    written, slowly_read = json.loads(fast.stdout), json.loads(read)["bytes"]
    return {
        "survived": int(slowly_read > 0),
        "written_mib": written["bytes"] / MIB,
        "mib_per_second": written["mib_per_second"],
        "slowly_read_mib": slowly_read / MIB,
        "peak_resident_mib": peak_memory_mib(pids(cluster)),
    }


def measure(directory: Path, mib: int) -> Figures:
    with ExitStack() as stack:
        cluster, groups = Klamm(directory, Layout()), []
        for node in cluster.brokers:
            groups.append(stack.enter_context(MemoryGroup(f"klamm-bench-{node.id}", LIMIT_MIB * MIB)))
            node.launcher = groups[-1].launcher
        figures = run_load(stack.enter_context(cluster), mib)
        return figures | {"kills": sum(group.kills() for group in groups)}
