"""The load tool as a child process that runs a round when it is told to."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bench.loads import Load
from bench.peers import load_command
from harness.cluster import Cluster
from harness.node import Node

Report = dict[str, Any]


class Client:
    def __init__(self, process: subprocess.Popen[str], load: Load) -> None:
        self.pid = process.pid
        self._process = process
        self._load = load

    def read_line(self) -> str:
        assert self._process.stdout
        line: str = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"the client of {self._load.name} ended with {self._process.wait()}")
        return line

    def run_round(self) -> Report:
        print(file=self._process.stdin, flush=True)
        report: Report = json.loads(self.read_line())
        if problem := problem_with(self._load, report):
            raise RuntimeError(f"{self._load.name}: {problem}: {report}")
        return report


def problem_with(load: Load, report: Report) -> str | None:
    """Why a round must not count, if it lost a record or was not the load that it is named after."""
    traffic = report["traffic"]
    if any(report["faults"].values()):
        return "records were not delivered once and in order"
    if load.codec != "none" and traffic["compressed_batches"] < 0.99 * traffic["batches"]:
        return f"the batches were not sent with {load.codec}"
    if load.connections and traffic["connections"] != load.connections:
        return f"the records did not go over {load.connections} connections"
    if load.connections and traffic["requests"] < 0.99 * report["records"]:
        return "records shared a request"
    return None


@contextmanager
def connect(cluster: Cluster[Node], load: Load, topic: str) -> Iterator[Client]:
    """Creates the topic and sends a little, so that a round finds the connections open and the followers following."""
    command = [*load_command("bench", cluster, topic), *load.flags(), "-warmup=200ms", "-timeout=2m", "-rounds"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            client = Client(process, load)
            client.read_line()
            yield client
        finally:
            process.kill()
