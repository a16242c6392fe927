"""What it takes the operator to make many KafkaTopics ready, and what they cost it afterwards.

Runs inside the sandbox, with the image loaded: e2e/bench/in-sandbox sees to both.
"""

import argparse
import json
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from bench import usage
from bench.report import figure, hardware
from harness import clients
from harness.wait import eventually, wait_for
from kube.api import GROUP, PATIENCE, Object, is_ready, name_of, reader
from kube.cluster import Kafka
from kube.release import Release, install_crds, scrape, total
from kube.sites import OwnSite

# The aims for 1,000 topics. Ten times as many may take ten times as much.
SECONDS, MIB = 15, 48
# One kubectl applies so slowly that the operator would never have a backlog.
APPLIERS, PER_APPLY = 4, 250
IDLE_SECONDS = 10
RESYNCS = 2


@dataclass(frozen=True)
class Costs:
    applying: float
    waiting: float
    cpu: float
    memory: float
    writes: float
    idle_cpu: float
    restart_memory: float
    resync_cpu: float
    idle_writes: float


LABELS = {
    "applying": f"`kubectl apply` of all, in {APPLIERS} processes, s",
    "waiting": "From the last apply until all are ready, s",
    "cpu": "The operator's CPU until then, s",
    "memory": "Its peak of resident memory, MiB",
    "writes": "Its writes to the API, for each topic",
    "idle_cpu": "Its CPU when idle, millicores",
    "restart_memory": "Its peak of resident memory after a restart, MiB",
    "resync_cpu": "Its CPU for one resync, s",
    "idle_writes": "Its writes when idle, restarted and resyncing, besides the Lease",
}


def aims(count: int) -> dict[str, float]:
    scale = max(count / 1000, 1)
    return {"waiting": SECONDS * scale, "memory": MIB * scale, "restart_memory": MIB * scale, "idle_writes": 0}


def process_of(operator: Release) -> list[int]:
    container = operator.leader()["status"]["containerStatuses"][0]["containerID"].rpartition("/")[2]
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            if container in (process / "cgroup").read_text():
                return [int(process.name)]
    raise RuntimeError(f"no process is in the container {container}")


def writes(operator: Release) -> int:
    changes = (each for each in operator.requests() if each["verb"] not in ("get", "list", "watch"))
    return sum(each["objectRef"]["resource"] != "leases" for each in changes)


def when_ready(kafka: Kafka, names: list[str], stop: threading.Event) -> float:
    """Watches, since listing thousands of resources again and again would slow down what is measured."""
    waiting, deadline = set(names), time.monotonic() + PATIENCE + len(names) / 50
    while time.monotonic() < deadline and not stop.is_set():
        for topic in reader().watch(kafka.namespace.name, kafka.namespace.qualified("kafkatopic"), int(PATIENCE)):
            if is_ready(topic):
                waiting.discard(name_of(topic))
            if not waiting:
                return time.monotonic()
            if stop.is_set():
                break
    raise TimeoutError(f"{len(waiting)} topics did not become ready, such as {min(waiting)}")


def apply(kafka: Kafka, names: list[str]) -> tuple[float, float]:
    """How long the applying takes, and how much longer the operator."""
    topics = [kafka.topic(name, partitions=1, replicas=3, config={"retention.ms": 86400000}) for name in names]
    parts = [topics[start : start + PER_APPLY] for start in range(0, len(topics), PER_APPLY)]
    manifests, stop = ["\n".join(map(json.dumps, part)) for part in parts], threading.Event()
    with ThreadPoolExecutor(1 + APPLIERS) as threads:
        ready, began = threads.submit(when_ready, kafka, names, stop), time.monotonic()
        try:
            list(threads.map(lambda each: kafka.namespace.kubectl("apply", "--filename=-", stdin=each), manifests))
            applied = time.monotonic()
            return applied - began, max(ready.result() - applied, 0)
        finally:
            stop.set()


def resyncs(pod: Object) -> float:
    return total(scrape(pod, "http"), "strimzi_reconciliations_periodical_total", kind="KafkaTopic")


def idle_millicores(operator: Release) -> float:
    """Between two resyncs."""
    pod, process = operator.leader(), process_of(operator)
    while True:
        known, before = resyncs(pod), usage.cpu(process)
        time.sleep(IDLE_SECONDS)
        used = usage.cpu(process) - before
        if resyncs(pod) == known:
            return 1000 * used.total / IDLE_SECONDS


def resync_cpu(operator: Release) -> float:
    """After a restart with a short period. It includes what the operator uses between two resyncs."""
    operator.install(resyncSeconds=3)
    pod, process = operator.leader(), process_of(operator)

    def cpu_at(goal: float) -> float:
        wait_for("a resync", lambda: resyncs(pod) >= goal, PATIENCE)
        return usage.cpu(process).total

    first = eventually(lambda: resyncs(pod)) + 1
    before = cpu_at(first)
    return (cpu_at(first + RESYNCS) - before) / RESYNCS


def measure(site: OwnSite, count: int) -> Costs:
    kafka, operator = site.quickstart(), site.operator
    kafka.settled()
    names, process = [f"topic-{index:05}" for index in range(count)], process_of(operator)
    cpu_before, writes_before = usage.cpu(process), writes(operator)
    applying, waiting = apply(kafka, names)
    cpu_when_ready = usage.cpu(process)
    wait_for("a broker to have all topics", lambda: set(names) <= clients.metadata(kafka.bootstrap).topics.keys())
    writes_when_ready = writes(operator)
    idle_cpu, memory = idle_millicores(operator), usage.peak_memory_mib(process)
    return Costs(
        applying=applying,
        waiting=waiting,
        cpu=(cpu_when_ready - cpu_before).total,
        memory=memory,
        writes=(writes_when_ready - writes_before) / count,
        idle_cpu=idle_cpu,
        resync_cpu=resync_cpu(operator),
        restart_memory=usage.peak_memory_mib(process_of(operator)),
        idle_writes=writes(operator) - writes_when_ready,
    )


def cell(field: str, count: int, costs: Costs) -> str:
    value, aim = getattr(costs, field), aims(count).get(field)
    return figure(value) + ("" if aim is None else f" (aim {aim:g}: {'met' if value <= aim else 'MISSED'})")


def print_table(results: dict[int, Costs]) -> None:
    print(f"\n| KafkaTopics | {' | '.join(f'{count:,}' for count in results)} |\n|---|{'---|' * len(results)}")
    for field, label in LABELS.items():
        print(f"| {label} | {' | '.join(cell(field, *result) for result in results.items())} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topics", type=int, nargs="+", default=[1000, 10000], help="each gets a new cluster")
    parser.add_argument("--image-tag", default="dev", help="the tag of localhost/klamm")
    parser.add_argument("--clean-up", action="store_true", help="remove the last cluster too, if the sandbox stays")
    options = parser.parse_args()

    install_crds(GROUP)
    print(f"{hardware()}; three nodes; each topic has one partition, three replicas and one setting")
    results = {}
    for count in options.topics:
        with ExitStack() as stack:
            site = OwnSite(f"bench-{uuid.uuid4().hex[:8]}", options.image_tag)
            if options.clean_up or count != options.topics[-1]:
                stack.callback(site.remove)
            results[count] = measure(site, count)
            print_table(results)


if __name__ == "__main__":
    main()
