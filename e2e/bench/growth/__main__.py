"""Measures Klamm alone, at a smaller and a ten times larger load. docs/performance.md has the method."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from bench.backed_memory import backed
from bench.growth import connections, container, findings, partitions, recovery
from bench.growth.findings import Series, Verdict
from bench.growth.meters import Figures
from bench.report import hardware
from harness import paths
from harness.small import LIMIT_MIB

PARTITIONS, CONNECTIONS, LOG_GIB, CONTAINER_LOAD_MIB = (1_000, 10_000), (500, 5_000), (1, 10), 1_536
# A node saves its high watermarks this often, and does nothing else less often but retention and compaction.
IDLE_SECONDS = 5
NEEDED_GIB = 20

Runs = Iterator[tuple[int, Figures]]


@dataclass(frozen=True)
class Part:
    title: str
    run: Callable[[Path], Runs]
    judge: Callable[[Series], Iterator[Verdict]]


def many_partitions(home: Path, width: Callable[[int], int]) -> Runs:
    for count in PARTITIONS:
        figures = reading = partitions.measure(home / str(count), count, width(count), IDLE_SECONDS)
        if (limit := partitions.OPEN_FILE_LIMIT * count // max(PARTITIONS)) < partitions.OPEN_FILE_LIMIT:
            reading = partitions.measure_reading(home / f"{count}-crowded", count, width(count), limit)
        yield count, figures | {f"crowded_{name}": reading[name] for name in findings.UNLIKE}


def small_topics(home: Path) -> Runs:
    return many_partitions(home, lambda _: 1)


def large_topics(home: Path) -> Runs:
    return many_partitions(home, lambda count: count // 2)


def many_connections(home: Path) -> Runs:
    return ((count, connections.measure(home / str(count), count, IDLE_SECONDS)) for count in CONNECTIONS)


def large_log(home: Path) -> Runs:
    yield from zip(LOG_GIB, recovery.measure(home, LOG_GIB), strict=True)


def small_container(home: Path) -> Runs:
    yield LIMIT_MIB, container.measure(home, CONTAINER_LOAD_MIB)


# Those that write much come last, so that the disk is quiet for the others.
PARTS = {
    "connections": Part("Connections to one broker", many_connections, findings.judge_growth),
    "small-topics": Part("Partitions, each a topic", small_topics, findings.judge_partitions),
    "large-topics": Part("Partitions, in two topics", large_topics, findings.judge_partitions),
    "recovery": Part("GiB of log", large_log, findings.judge_recovery),
    "container": Part("MiB of memory", small_container, findings.judge_container),
}


@contextmanager
def scratch_directory() -> Iterator[Path]:
    """Emptied only at the end: ext4 makes files slowly for a while after many were deleted."""
    home = Path(tempfile.mkdtemp(prefix="klamm-bench-"))
    try:
        yield home
    finally:
        # Side by side, since a disk that is told of each freed block takes minutes for them one by one.
        with ThreadPoolExecutor(32) as pool:
            list(pool.map(shutil.rmtree, home.glob("*/*/node-*/data-*/*/")))
        shutil.rmtree(home)


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.growth", description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="may be repeated; default: all")
    parser.add_argument(
        "--results", type=Path, default=paths.REPOSITORY / "dist/growth.json", help="default: dist/growth.json"
    )
    options = parser.parse_args(arguments)
    names = options.part or list(PARTS)
    if "recovery" in names and shutil.disk_usage(tempfile.gettempdir()).free < NEEDED_GIB << 30:
        parser.error(f"{tempfile.gettempdir()} needs {NEEDED_GIB} GiB of free space; TMPDIR names another place")
    print(f"{hardware()}.", flush=True)
    results: dict[str, dict[int, Figures]] = {}
    verdicts: list[Verdict] = []

    def save() -> None:
        options.results.parent.mkdir(parents=True, exist_ok=True)
        content = {"hardware": hardware(), "parts": results, "targets": [asdict(verdict) for verdict in verdicts]}
        options.results.write_text(json.dumps(content, indent=2) + "\n")

    with scratch_directory() as home, backed(3 << 30):
        os.sync()
        for name in dict.fromkeys(names):
            part, series = PARTS[name], results.setdefault(name, {})
            for load, figures in part.run(home / name):
                series[load] = figures
                save()
                # Or this run's files would be written out during the next.
                os.sync()
            judged = list(part.judge(series))
            verdicts += judged
            save()
            print(findings.table(part.title, series) if len(series) > 1 else "", *judged, sep="\n", flush=True)
    if not all(verdict.is_met or verdict.is_close for verdict in verdicts):
        sys.exit("a growth target was missed")


if __name__ == "__main__":
    main(sys.argv[1:])
