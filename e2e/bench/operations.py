"""How long the operator takes to start and to roll the quickstart's cluster, and what a producer feels of the roll.

Runs inside the sandbox, with the image loaded: e2e/bench/in-sandbox sees to both.
"""

import argparse
import time
import uuid
from functools import partial
from statistics import median

from bench.report import figure, hardware
from harness.paths import REPOSITORY
from kube.api import Namespace, manifest, run
from kube.cluster import Kafka
from kube.rolls import roll
from kube.sites import OwnSite

AIMS = {"`kubectl apply` to ready, s": 15, "Roll of three nodes, s": 30, "Slowest write in the roll, s": 1}


def measure(site: OwnSite, rate: int) -> list[float]:
    namespace = Namespace(f"bench-{uuid.uuid4().hex[:8]}")
    kafka = Kafka(namespace, "my-cluster")
    site.open(namespace)
    try:
        began = time.monotonic()
        namespace.apply(*manifest("quickstart.yaml"))
        kafka.settled()
        start = time.monotonic() - began
        with kafka.under_load("load", "-partitions", "30", "-rate", str(rate)) as report:
            began = time.monotonic()
            roll(kafka, partial(kafka.configure, {"num.partitions": 2}))
            rolled = time.monotonic() - began
        return [start, rolled, report["longest_wait_ms"] / 1000]
    finally:
        site.close(namespace)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="new clusters to start and roll")
    parser.add_argument("--rate", type=int, default=1000, help="records per second during the roll")
    parser.add_argument("--image-tag", default="dev", help="the tag of localhost/klamm")
    options = parser.parse_args()

    run("kubectl", "apply", "--server-side", "--force-conflicts", "--filename", REPOSITORY / "crds")
    site = OwnSite(f"bench-{uuid.uuid4().hex[:8]}", options.image_tag)
    try:
        rounds = [measure(site, options.rate) for _ in range(options.rounds)]
    finally:
        site.remove()

    print(f"\n{hardware()}; {options.rounds} rounds; {options.rate} records a second to 30 partitions, acks=all")
    print("\n| Operation | Median | Range | Aim |\n|---|---|---|---|")
    for (label, aim), values in zip(AIMS.items(), zip(*rounds, strict=True), strict=True):
        print(f"| {label} | {figure(median(values))} | {figure(min(values))}-{figure(max(values))} | {aim} |")


if __name__ == "__main__":
    main()
