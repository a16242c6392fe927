"""The longest gap in a steady producer's acknowledgements when one of three nodes fails.

Both brokers run on their defaults, under the same client: `load failover`. Its topic has a partition led by each node,
3 replicas and min.insync.replicas=2. Every run also reads back all that was acknowledged.
"""

import argparse
import json
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from bench.report import machine, print_table
from harness import paths
from harness.apache import ApacheKafka
from harness.clients import create_topic
from harness.cluster import Cluster, Layout
from harness.klamm import Klamm
from harness.node import Node
from harness.schemas import Fields, ask
from harness.wait import PATIENCE, wait_for

TOPIC = "failover"
CLIENT = (
    "franz-go, idempotent, acks=all, 200 records/s, 10 ms linger; 250 ms each for dialling, for the produce timeout "
    "and for the wait beyond a request's timeout; 50 ms between retries and between metadata requests"
)
# Kafka's brokers send a heartbeat this often. A fault must be as likely at any point between two.
HEARTBEAT_SECONDS = 2


@dataclass(frozen=True)
class Scenario:
    label: str
    signal: signal.Signals
    hits_controller: bool
    # The most that Klamm's median may be, as a share of Kafka's.
    target: float | None


SCENARIOS = {
    "kill": Scenario("`kill -9` of a plain node", signal.SIGKILL, False, 1 / 6),
    "kill-controller": Scenario("`kill -9` of the active controller", signal.SIGKILL, True, 1 / 6),
    "silent": Scenario("A plain node goes silent (SIGSTOP)", signal.SIGSTOP, False, 1 / 2),
    "silent-controller": Scenario("The active controller goes silent", signal.SIGSTOP, True, 1 / 2),
    "terminate": Scenario("SIGTERM, of either in turn", signal.SIGTERM, False, None),
}


@dataclass(frozen=True)
class Outcome:
    gap_ms: float
    # The cluster's part of the gap. The rest is the client's.
    election_ms: float
    acknowledged: int
    broken_requests: int


def partitions(node: Node) -> list[Fields]:
    found: list[Fields] = ask(node.address, "Metadata", 12, Topics=[{"Name": TOPIC}])["Topics"][0]["Partitions"]
    return found


def settle(cluster: Cluster[Node]) -> int:
    """Waits until all ISRs are full, each node leads a partition and the quorum is level. Returns its leader."""

    def probe() -> int | None:
        seen = [partition for node in cluster.brokers for partition in partitions(node)]
        if len(seen) < 9 or any(len(partition["IsrNodes"]) < 3 for partition in seen):
            return None
        if any(partition["LeaderId"] != partition["ReplicaNodes"][0] for partition in seen):
            preferred = [{"Topic": TOPIC, "Partitions": [0, 1, 2]}]
            ask(cluster[1].address, "ElectLeaders", 2, TopicPartitions=preferred, TimeoutMs=5000)
            return None
        quorum = [{"TopicName": "__cluster_metadata", "Partitions": [{"PartitionIndex": 0}]}]
        for topic in ask(cluster[1].address, "DescribeQuorum", 1, Topics=quorum)["Topics"]:
            [found] = topic["Partitions"]
            if len({voter["LogEndOffset"] for voter in found["CurrentVoters"]}) == 1:
                return int(found["LeaderId"])
        return None

    return wait_for("the cluster to settle", probe, 2 * PATIENCE)


def time_election(victim: Node, witness: Node) -> float:
    """Milliseconds until the witness's metadata has the victim in no ISR, and a leader for every partition."""
    start = time.monotonic()
    while any(victim.id in each["IsrNodes"] or each["LeaderId"] < 0 for each in partitions(witness)):
        assert time.monotonic() - start < PATIENCE, f"node {victim.id} was not replaced"
        time.sleep(0.02)
    return (time.monotonic() - start) * 1000


def fail_over(cluster: Cluster[Node], number: signal.Signals, hits_controller: bool, random: Random) -> Outcome:
    settle(cluster)
    command = [str(paths.TOOLS / "load"), "failover", "-brokers", cluster.bootstrap, "-topic", TOPIC]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as client:
        try:
            assert client.stderr
            assert (line := client.stderr.readline()) == "producing\n", line
            time.sleep(0.5 + random.uniform(0, HEARTBEAT_SECONDS))
            controller = settle(cluster)
            victim = random.choice([node for node in cluster.brokers if (node.id == controller) == hits_controller])
            witness = next(node for node in cluster.brokers if node is not victim)
            victim.send(number)
            election_ms = time_election(victim, witness)
            if number != signal.SIGSTOP:
                victim.wait_for_exit()
            # So that every partition has a write after the failover, which the client waits for before it ends.
            time.sleep(0.3)
            client.terminate()
            output, errors = client.communicate(timeout=3 * PATIENCE)
        finally:
            client.kill()
    assert client.returncode == 0, f"a write failed or was lost: {errors}"
    if victim.is_running:
        victim.resume()
    else:
        victim.start()
    result = json.loads(output)
    return Outcome(result["longest_gap_ms"], election_ms, result["acknowledged"], result["broken_requests"])


def measure(cluster: Cluster[Node], scenario: Scenario, rounds: int) -> list[Outcome]:
    random, outcomes = Random(0), []
    for number in range(rounds):
        hits_controller = number % 2 == 0 if scenario.signal == signal.SIGTERM else scenario.hits_controller
        outcomes.append(fail_over(cluster, scenario.signal, hits_controller, random))
        name = type(cluster).__name__
        print(f"{name}, {scenario.label}, {number + 1} of {rounds}: {outcomes[-1]}", file=sys.stderr, flush=True)
    return outcomes


def judge(scenario: Scenario, ours: list[Outcome], theirs: list[Outcome]) -> bool:
    if scenario.target is None:
        broken, kafkas = (sum(outcome.broken_requests for outcome in side) for side in (ours, theirs))
        writes = sum(outcome.acknowledged for outcome in ours)
        is_met = broken == 0
        finding = f"none of {writes} writes failed, and {broken} requests lost their connection (Kafka: {kafkas})"
    else:
        share = median(outcome.gap_ms for outcome in ours) / median(outcome.gap_ms for outcome in theirs)
        is_met = share <= scenario.target
        finding = f"the median is {share:.3f} of Kafka's, and may be {scenario.target:.3f}"
    print(f"- {scenario.label}: {finding}. {'Met' if is_met else 'MISSED'}.")
    return is_met


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.failover", description=__doc__)
    parser.add_argument("--scenario", action="append", choices=SCENARIOS, help="may be repeated; default: all")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args(arguments)
    if options.rounds < 1:
        parser.error("--rounds must be positive")
    print(f"{machine()}. Medians of {options.rounds} failovers.\nThe client: {CLIENT}.", flush=True)
    results = []
    with (
        TemporaryDirectory(prefix="klamm-bench-") as directory,
        Klamm(Path(directory, "klamm"), Layout()) as klamm,
        ApacheKafka(Path(directory, "kafka"), Layout()) as kafka,
    ):
        for cluster in (klamm, kafka):
            assignment = [[1, 2, 3], [2, 3, 1], [3, 1, 2]]
            create_topic(cluster.bootstrap, name=TOPIC, assignment=assignment, config={"min.insync.replicas": 2})
        for scenario in (SCENARIOS[name] for name in options.scenario or SCENARIOS):
            ours = measure(klamm, scenario, options.rounds)
            results.append((scenario, ours, measure(kafka, scenario, options.rounds)))
    rows = {it.label: ([a.gap_ms for a in us], [b.gap_ms for b in them]) for it, us, them in results}
    print_table("Longest gap in acknowledgements, ms", rows)
    rows = {it.label: ([a.election_ms for a in us], [b.election_ms for b in them]) for it, us, them in results}
    print_table("Until another broker's metadata names the new leader, ms", rows)
    print()
    if [result for result in results if not judge(*result)]:
        sys.exit("a failover target was missed")


if __name__ == "__main__":
    main(sys.argv[1:])
