"""The time from starting three empty nodes to the first acknowledged write."""

import json
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from bench.figures import Figures
from bench.loads import FIRST
from bench.peers import load_command
from harness.cluster import Cluster
from harness.node import Node


@contextmanager
def prepared(cluster: Cluster[Node]) -> Iterator[Callable[[], Figures]]:
    """Takes a cluster that was never started. Kafka's directories are formatted beforehand, which is not counted."""
    with closing(cluster):
        for node in cluster.nodes.values():
            node.write_config()
            node.command()
            for home in filter(lambda each: each.exists(), node.log_dirs):
                shutil.copytree(home, home.with_suffix(".formatted"))
        yield lambda: _measure(cluster)


def _measure(cluster: Cluster[Node]) -> Figures:
    for home in (home for node in cluster.nodes.values() for home in node.log_dirs):
        if home.exists():
            shutil.rmtree(home)
        if home.with_suffix(".formatted").exists():
            shutil.copytree(home.with_suffix(".formatted"), home)
    command = load_command("first-write", cluster, "first")
    command += [f"-partitions={FIRST.partitions}", "-config=min.insync.replicas=2"]
    began = time.time()
    try:
        for node in cluster.nodes.values():
            node.start(wait=False)
        report = json.loads(subprocess.check_output(command))
    finally:
        cluster.kill()
    return {"seconds": report["acknowledged_at"] - began}
