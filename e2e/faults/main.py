"""Runs three nodes and real clients under a seeded schedule of faults, and checks what the clients saw."""

import argparse
import shutil
import signal
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from random import SystemRandom
from tempfile import mkdtemp

from faults.cluster import RemoteCluster
from faults.inject import Undo, inject
from faults.schedule import Fault, Kind, Storm, Trial, episodes
from faults.workload import Workload
from harness import paths
from harness.wait import wait_for

# Small segments put rolls and checkpoints among the faults.
TOPICS = {"rolling": "internal.segment.bytes=100000", "synced": "flush.messages=1"}
# However slow the machine, a run has a trial of each kind and two more episodes.
FEWEST_EPISODES = len(Kind) + 2


class Run:
    def __init__(self, cluster: RemoteCluster, workloads: list[Workload]) -> None:
        self.cluster = cluster
        self.workloads = workloads
        self.injected: Counter[Kind] = Counter()

    def begin(self, fault: Fault) -> Undo:
        say(f"begins: {fault}")
        self.injected[fault.kind] += 1
        undo = inject(self.cluster, fault)

        def end() -> None:
            say(f"  ends: {fault}")
            undo()

        return end

    def trial(self, fault: Fault) -> None:
        cluster = self.cluster
        wait_for(
            "every node to lead",
            lambda: all(node.metric("kafka_server_replicamanager_leadercount") for node in cluster.brokers),
        )
        end = self.begin(fault)
        if fault.kind is not Kind.KILL_ALL:
            others = [node for node in cluster.brokers if node.id != fault.node]
            wait_for("an ISR to shrink", lambda: min(cluster.isr_sizes(others), default=3) < 3)
            self.wait_for_clients("during the fault")
        end()

    def storm(self, storm: Storm) -> None:
        ends: dict[Fault, Undo] = {}
        for step in storm.steps:
            time.sleep(step.delay)
            if step.begins:
                ends[step.fault] = self.begin(step.fault)
            else:
                ends.pop(step.fault)()

    def recover(self) -> None:
        self.wait_for_clients("with no fault")
        wait_for("every node to be ready and in sync", self.cluster.is_whole)

    def wait_for_clients(self, when: str) -> None:
        probes = {workload.topic: workload.watch() for workload in self.workloads}
        for topic, has_advanced in probes.items():
            wait_for(f"writes, reads and commits on {topic} {when}", has_advanced)


def run(directory: Path, seed: int, seconds: float) -> None:
    with ExitStack() as stack:
        disk_bytes = (32 << 20) + int(seconds) * (100 << 10)
        cluster = stack.enter_context(RemoteCluster(directory, disk_bytes, stack))
        workloads = [stack.enter_context(Workload(cluster, *topic)) for topic in TOPICS.items()]
        current, deadline = Run(cluster, workloads), time.monotonic() + seconds
        current.recover()
        for number, episode in enumerate(episodes(seed)):
            if number >= FEWEST_EPISODES and time.monotonic() > deadline:
                break
            if isinstance(episode, Trial):
                current.trial(episode.fault)
            else:
                current.storm(episode)
            current.recover()
        for workload in workloads:
            workload.finish()
        wait_for("every node to be ready and in sync", cluster.is_whole)
        assert cluster.stop() == [0, 0, 0], "a node did not stop cleanly"
        for node in cluster.brokers:
            assert "panicked" not in node.log(), f"a thread of node {node.id} panicked"
        for workload in workloads:
            say(f"{workload.topic}: no violation in {workload.check()}")
        counts = ", ".join(f"{kind.name.lower()} {current.injected[kind]}" for kind in Kind)
        say(f"{current.injected.total()} faults: {counts}")


def say(message: str) -> None:
    """With the time in UTC, as in the nodes' logs."""
    now = time.time()
    print(f"{time.strftime('%H:%M:%S', time.gmtime(now))}.{int(now % 1 * 1000):03} {message}", flush=True)


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="e2e/faults/run", description=__doc__)
    parser.add_argument("--seconds", type=float, default=80, help="no episode of faults begins after this long")
    parser.add_argument("--seed", type=int, default=SystemRandom().randrange(1 << 32), help="default: a new one")
    options = parser.parse_args(arguments)
    if options.seconds <= 0:
        parser.error("--seconds must be positive")
    paths.checker()
    # The first process of a PID namespace ignores the signals that it has no handler for.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    directory = Path(mkdtemp(prefix="klamm-faults-"))
    say(f"seed {options.seed}")
    try:
        run(directory, options.seed, options.seconds)
    except Exception as error:
        error.add_note(f"The seed was {options.seed}. The logs and histories are kept in {directory}")
        raise
    except KeyboardInterrupt:
        shutil.rmtree(directory)
        sys.exit("interrupted")
    shutil.rmtree(directory)


if __name__ == "__main__":
    main(sys.argv[1:])
