"""Throughput, latency, CPU and memory of three nodes, under one franz-go producer and one consumer.

Both clusters stay up throughout and take turns, so that the machine's changing mood falls on both alike.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from confluent_kafka.admin import AdminClient

from bench import usage
from bench.report import Row, machine, print_table
from harness import paths
from harness.apache import ApacheKafka
from harness.clients import settings
from harness.cluster import Cluster, Layout
from harness.klamm import Klamm
from harness.node import Node
from harness.wait import wait_for

STEADY_RATE = 5_000
# Kafka would keep a deleted topic for a minute, and write it out during Klamm's turn.
KAFKA_OVERRIDES = {"log.segment.delete.delay.ms": 0}

_topic_numbers = count()


@dataclass(frozen=True)
class Scenario:
    title: str
    tls: bool


SCENARIOS = {
    "plain": Scenario("Plaintext", tls=False),
    "tls": Scenario("TLS", tls=True),
}


@dataclass(frozen=True)
class Run:
    result: dict[str, Any]
    cpu_per_gib: float


def run_load(cluster: Cluster[Node], seconds: float, *flags: object) -> Run:
    """Runs the client on a new topic, and leaves no dirty pages behind. It fails if a record is lost."""
    topic = f"bench-{next(_topic_numbers)}"
    command: list[object] = [paths.TOOLS / "load", "bench", "-topic", topic, "-config", "min.insync.replicas=2"]
    if cluster.layout.tls:
        command += ["-brokers", cluster.tls_bootstrap, "-tls-ca", cluster.authority.path]
    else:
        command += ["-brokers", cluster.bootstrap]
    command += ["-warmup", "1s", "-duration", f"{seconds}s", *flags]
    cpu_before = usage.cpu_seconds(cluster)
    result = json.loads(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)
    cpu = usage.cpu_seconds(cluster) - cpu_before
    delete_topic(cluster, topic)
    return Run(result, cpu / (result["total_bytes"] / 2**30))


def delete_topic(cluster: Cluster[Node], topic: str) -> None:
    admin = AdminClient(settings(cluster.bootstrap))
    admin.delete_topics([topic])[topic].result()
    homes = [home for node in cluster.brokers for home in node.log_dirs]
    wait_for(f"{topic} to be removed", lambda: not any(any(home.glob(f"{topic}-*")) for home in homes))
    os.sync()


def measure(cluster: Cluster[Node], seconds: float) -> dict[str, float]:
    usage.reset_peak_memory(cluster)
    figures = {}
    for kib in (16, 256):
        flat_out = run_load(cluster, seconds, "-batch-size", kib << 10)
        figures[f"Throughput, {kib} KiB batches, MiB/s"] = flat_out.result["mib_per_second"]
        figures[f"Broker CPU, {kib} KiB batches, s/GiB"] = flat_out.cpu_per_gib
    steady = run_load(cluster, seconds, "-rate", STEADY_RATE)
    figures["Acknowledgement p99, steady load, ms"] = steady.result["produce_ms"]["p99"]
    figures["End-to-end p99, steady load, ms"] = steady.result["end_to_end_ms"]["p99"]
    figures["Broker CPU, steady load, s/GiB"] = steady.cpu_per_gib
    figures["Peak memory per node, MiB"] = usage.peak_memory_mib(cluster)
    return figures


def compare(scenario: Scenario, options: argparse.Namespace) -> list[Row]:
    with (
        TemporaryDirectory(prefix="klamm-bench-") as directory,
        Klamm(Path(directory, "klamm"), Layout(tls=scenario.tls)) as klamm,
        ApacheKafka(Path(directory, "kafka"), Layout(tls=scenario.tls, overrides=KAFKA_OVERRIDES)) as kafka,
    ):
        rounds: dict[Cluster[Node], list[dict[str, float]]] = {klamm: [], kafka: []}
        for number in range(options.warmups):
            progress(f"{scenario.title}: letting Kafka's JIT compiler settle, {number + 1} of {options.warmups}")
            measure(kafka, options.seconds)
        for number in range(options.rounds):
            progress(f"{scenario.title}: round {number + 1} of {options.rounds}")
            for cluster in sorted(rounds, key=lambda each: (each is klamm) == (number % 2 == 1)):
                rounds[cluster].append(measure(cluster, options.seconds))
        ours, theirs = rounds.values()
    return [Row(label, [each[label] for each in ours], [each[label] for each in theirs]) for label in ours[0]]


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.speed", description=__doc__)
    parser.add_argument("--scenario", action="append", choices=SCENARIOS, help="may be repeated; default: all")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--warmups", type=int, default=6, help="rounds for Kafka alone, which are not counted")
    parser.add_argument("--seconds", type=float, default=5, help="the measured length of each load")
    options = parser.parse_args(arguments)
    if options.rounds < 1 or options.seconds <= 0:
        parser.error("--rounds and --seconds must be positive")
    print(f"{machine()}. Medians of {options.rounds} rounds.")
    for name in options.scenario or SCENARIOS:
        print_table(SCENARIOS[name].title, compare(SCENARIOS[name], options))


if __name__ == "__main__":
    main(sys.argv[1:])
