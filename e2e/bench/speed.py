"""Measures the CPU, throughput, latency, memory and start of three Klamm nodes and three of Apache Kafka, in turn.

docs/performance.md describes the method.
"""

import argparse
import sys
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench import floor, rounds, startup, usage
from bench.backed_memory import backed
from bench.figures import Figures, records_per_second, summary
from bench.loads import FIRST, LOADS, PACED, Load
from bench.peers import PEERS, new_cluster
from bench.report import machine
from bench.results import DEFAULT_PATH, Results, Series
from bench.tables import TABLES
from bench.targets import FEWEST_REPEATS
from bench.turns import RunRound, take_turns
from bench.warm_up import warm_up
from harness.cluster import Cluster
from harness.node import Node

NAMES = [*LOADS, "sustained", "start", "floor"]
# A JVM's first load is most of its compiler's work, and gets this many times as long as a later one.
FIRST_WARM_UP = 4
# The sustained run stores this many times the dirty limit.
BEYOND_DIRTY_LIMIT = 1.5
_KAFKA_MEMORY = 3 * 2**30

Clusters = Mapping[str, Cluster[Node]]


class Benchmark:
    def __init__(self, options: argparse.Namespace, results: Results, directory: Path) -> None:
        self.options = options
        self.results = results
        self.directory = directory
        self.failed: list[str] = []
        self._began = time.monotonic()
        # What one load's warm-up does not need is left to the next, so only their sum is bounded.
        self._warm_up_seconds_left = 0.0
        self._dirty_limit = usage.page_cache_bytes("nr_dirty_threshold")

    def run(self, names: Sequence[str]) -> None:
        sustained_bytes = int(BEYOND_DIRTY_LIMIT * self._dirty_limit)
        most_cached = sustained_bytes if {"sustained", "cold"} & set(names) else 3 * FIRST.most_bytes
        with backed(most_cached + _KAFKA_MEMORY):
            if "floor" in names:
                self._attempt("floor", self._floor)
            for tls in (False, True):
                loads = [load for load in LOADS.values() if load.name in names and load.tls == tls]
                if "sustained" in names and not tls:
                    long = replace(LOADS["64k"], name="sustained", seconds=600, most_bytes=sustained_bytes // 3)
                    # Before the many producers, which Kafka would go on remembering.
                    loads.insert(sum(not load.connections for load in loads), long)
                if loads:
                    self._attempt("the clusters", partial(self._on_new_clusters, loads))
            if "start" in names:
                self._attempt("start", self._start)

    def _attempt(self, name: str, step: Callable[[], None]) -> None:
        """A failure fails the run, but only after the other loads have had theirs."""
        try:
            step()
        except Exception:
            traceback.print_exc()
            self.failed.append(name)

    def _floor(self) -> None:
        self._say("io-floor")
        self.results.floor = floor.measure(self.directory, self.options.repeats)
        self._save()

    def _on_new_clusters(self, loads: Sequence[Load]) -> None:
        tls = loads[0].tls
        with ExitStack() as stack:
            directory = Path(stack.enter_context(TemporaryDirectory(dir=self.directory)))
            clusters = {peer: stack.enter_context(new_cluster(peer, directory, tls=tls)) for peer in PEERS}
            first = FIRST.over_tls() if tls else FIRST
            if first not in loads:
                with rounds.prepared(clusters["kafka"], first) as run_round:
                    self._warm_up(clusters, first.name, run_round, FIRST_WARM_UP)
            for load in loads:
                if load.name == "sustained":
                    self._attempt(load.name, partial(self._sustained, clusters, load))
                else:
                    shares = FIRST_WARM_UP if load == first else 1
                    self._attempt(load.name, partial(self._compare, clusters, load, shares))

    def _compare(self, clusters: Clusters, load: Load, warm_up_shares: int) -> None:
        if load in PACED:
            load = replace(load, rate=self._half_of_kafkas_highest_rate())
        load = replace(load, seconds=self.options.seconds or load.seconds)
        series = self.results.series[load.name] = Series()
        with ExitStack() as stack:
            runners = {peer: stack.enter_context(rounds.prepared(clusters[peer], load)) for peer in PEERS}
            series.warm_up = self._warm_up(clusters, load.name, runners["kafka"], warm_up_shares)
            # These producers stay, and both brokers should have come to know them equally well.
            behind = sum(each["records"] for each in series.warm_up) if load.connections else 0
            while behind > 0:
                behind -= runners["klamm"]()["records"]
            told = {peer: partial(self._tell, f"{load.name}, {peer}", runners[peer]) for peer in PEERS}
            take_turns(told, series, self.options.repeats, self._save, spares=3 if load.rate else 0)

    def _warm_up(self, clusters: Clusters, name: str, run_round: RunRound, shares: int) -> list[Figures]:
        told = partial(self._tell, f"{name}, warming kafka up", run_round)
        allowed = self._warm_up_seconds_left + shares * self.options.warm_up_seconds
        done = warm_up(usage.pids(clusters["kafka"]), told, allowed)
        self._warm_up_seconds_left = max(allowed - done[-1]["elapsed_seconds"], 0)
        return done

    def _half_of_kafkas_highest_rate(self) -> float:
        first = self.results.series.get(FIRST.name)
        if not first or not first.kafka:
            raise RuntimeError(f"the rate of this load comes from {FIRST.name}, which has not been measured")
        return round(median(map(records_per_second, first.kafka)) / 2)

    def _sustained(self, clusters: Clusters, load: Load) -> None:
        def once(peer: str) -> Figures:
            with rounds.prepared(clusters[peer], load) as run_round:
                return self._tell(f"{load.name}, {peer}", run_round) | {"dirty_limit_bytes": self._dirty_limit}

        series = self.results.series[load.name] = Series()
        take_turns({peer: partial(once, peer) for peer in PEERS}, series, 1, self._save)

    def _start(self) -> None:
        self._say("start")
        series = self.results.series["start"] = Series()
        with ExitStack() as stack:
            runners = {peer: stack.enter_context(startup.prepared(new_cluster(peer, self.directory))) for peer in PEERS}
            take_turns(runners, series, self.options.repeats, self._save)

    def _tell(self, what: str, run_round: RunRound) -> Figures:
        figures = run_round()
        self._say(f"{what}: {summary(figures)}")
        return figures

    def _say(self, message: str) -> None:
        print(f"{time.monotonic() - self._began:4.0f} s {message}", file=sys.stderr, flush=True)

    def _save(self) -> None:
        self.results.write(self.options.results)


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.speed", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"measure only these again: {', '.join(NAMES)}")
    parser.add_argument("--results", type=Path, default=DEFAULT_PATH, help="the JSON file; default: dist/speed.json")
    parser.add_argument("--repeats", type=int, default=FEWEST_REPEATS)
    parser.add_argument("--seconds", type=float, help="the most that a round lasts")
    parser.add_argument(
        "--warm-up-seconds",
        type=float,
        default=30,
        help=f"what Kafka gets to level off at a load, {FIRST_WARM_UP} times that at its first; any rest carries over",
    )
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in NAMES]:
        parser.error(f"unknown: {', '.join(unknown)}; choose from {', '.join(NAMES)}")
    if options.repeats < 1 or options.warm_up_seconds <= 0 or (options.seconds is not None and options.seconds <= 0):
        parser.error("--repeats, --seconds and --warm-up-seconds must be positive")
    results = Results.read(options.results) if options.names and options.results.exists() else Results(machine())
    if results.machine != machine():
        parser.error(f"{options.results} comes from another machine ({results.machine}): measure everything again")

    with TemporaryDirectory(prefix="klamm-bench-") as directory:
        benchmark = Benchmark(options, results, Path(directory))
        benchmark.run(options.names or NAMES)
    print("\n\n".join(table(results) for table in TABLES.values()))
    if benchmark.failed:
        sys.exit(f"These failed: {', '.join(benchmark.failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
