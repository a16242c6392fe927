"""Runs loads of the speed benchmark against one broker for a few seconds, to try a change or to profile it."""

import argparse
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import usage
from bench.backed_memory import backed
from bench.figures import summary
from bench.loads import LOADS, MIB, PACED
from bench.peers import new_cluster
from bench.rounds import prepared


@contextmanager
def attached(command: str | None, nodes: list[int], client: int) -> Iterator[None]:
    if not command:
        yield
        return
    for name, value in {"{pids}": ",".join(map(str, nodes)), "{pid}": nodes[0], "{client}": client}.items():
        command = command.replace(name, str(value))
    with subprocess.Popen(["sh", "-c", f"exec {command}"]) as tool:
        # A profiler gives no sign that it has attached.
        time.sleep(0.5)
        try:
            yield
        finally:
            tool.send_signal(signal.SIGINT)


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.once", description=__doc__)
    parser.add_argument("loads", nargs="+", choices=LOADS)
    parser.add_argument("--kafka", action="store_true", help="run Apache Kafka instead; it starts cold")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--seconds", type=float, help="of a round")
    parser.add_argument("--mib", type=int, help="the most that a round sends")
    parser.add_argument("--rate", type=float, default=17_000, help="records a second of latency and cold")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting of the nodes")
    parser.add_argument(
        "--attach",
        metavar="COMMAND",
        help="runs during each round, until SIGINT: 'perf record -g -p {pids}'; {pid} is one node, {client} the client",
    )
    options = parser.parse_args(arguments)
    for tls in (False, True):
        loads = [LOADS[name] for name in options.loads if LOADS[name].tls == tls]
        if not loads:
            continue
        size = 3 * max(options.mib * MIB if options.mib else load.most_bytes for load in loads)
        with TemporaryDirectory(prefix="klamm-bench-") as directory, backed(size + 3 * 2**30 * options.kafka):
            cluster = new_cluster("kafka" if options.kafka else "klamm", Path(directory), tls=tls)
            for node in cluster.nodes.values():
                node.properties |= dict(setting.partition("=")[::2] for setting in options.set)
            with cluster:
                for load in loads:
                    load = replace(
                        load,
                        rate=options.rate if load in PACED else None,
                        seconds=options.seconds or load.seconds,
                        most_bytes=options.mib * MIB if options.mib else load.most_bytes,
                    )
                    with prepared(cluster, load, partial(attached, options.attach, usage.pids(cluster))) as run_round:
                        for _ in range(options.rounds):
                            print(f"{load.name}: {summary(run_round())}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
