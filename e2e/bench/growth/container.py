"""The speed benchmark's first load on three nodes with little memory, beside a slow consumer."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

from bench.growth.meters import Figures
from bench.loads import FIRST, MIB
from bench.peers import load_command
from bench.usage import peak_memory_mib, pids
from harness.clients import create_topic
from harness.klamm import Klamm
from harness.small import small_cluster
from harness.wait import PATIENCE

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
    with small_cluster(directory, {}) as (cluster, groups):
        return run_load(cluster, mib) | {"kills": sum(group.kills() for group in groups)}
