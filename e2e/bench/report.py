"""Prints measurements as a Markdown table."""

import os
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import paths


@dataclass(frozen=True)
class Row:
    """One figure from each round. The two lists pair up: a round measures both brokers, one after the other."""

    label: str
    klamm: Sequence[float]
    kafka: Sequence[float]

    @property
    def ratios(self) -> list[float]:
        return [ours / theirs for ours, theirs in zip(self.klamm, self.kafka, strict=True)]


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine()
    )
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model}, {memory:.0f} GiB, Linux {platform.release()}"


def machine() -> str:
    kafka = next((paths.kafka() / "libs").glob("kafka-clients-*.jar")).stem.rpartition("-")[2]
    return f"{hardware()}; Apache Kafka {kafka}"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def spread(values: Sequence[float]) -> str:
    """The median and the range."""
    return f"{figure(median(values))} ({figure(min(values))}-{figure(max(values))})"


def print_table(title: str, rows: Mapping[str, tuple[Sequence[float], Sequence[float]]]) -> None:
    """For Klamm's and Kafka's rounds that do not pair up, and so have only one ratio."""
    print(f"\n| {title} | Klamm | Kafka | Ratio of the medians |\n|---|---|---|---|")
    for label, (ours, theirs) in rows.items():
        print(f"| {label} | {spread(ours)} | {spread(theirs)} | {figure(median(ours) / median(theirs))} |", flush=True)
