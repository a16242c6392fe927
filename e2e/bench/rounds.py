"""One round of one load on one cluster, and the figures that come of it."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

from bench import cold, usage
from bench.client import Client, connect
from bench.figures import Figures
from bench.loads import Load
from bench.peers import passing_topic
from harness.cluster import Cluster
from harness.node import Node

# Entered for just the measured part of a round, with the client's process id.
Observer = Callable[[int], AbstractContextManager[object]]


@contextmanager
def prepared(
    cluster: Cluster[Node], load: Load, observer: Observer = lambda _: nullcontext()
) -> Iterator[Callable[[], Figures]]:
    """Gives a function that runs one more round."""
    with ExitStack() as stack:
        # Producers that were new in each round would measure only their first batch to each partition. They write
        # little, so their topic can stay.
        if load.connections:
            kept = stack.enter_context(connect(cluster, load, stack.enter_context(passing_topic(cluster))))
            yield lambda: _measure(cluster, kept, observer)
            return
        cold_topic = stack.enter_context(cold.written(cluster, load.seconds)) if load.beside_cold_reader else None

        def on_a_new_topic() -> Figures:
            with passing_topic(cluster) as topic, connect(cluster, load, topic) as client:
                if load.rate:
                    usage.await_stillness()
                if not cold_topic:
                    return _measure(cluster, client, observer)
                with cold.reading(cluster, cold_topic) as of_reader:
                    figures = _measure(cluster, client, observer)
                return figures | of_reader

        yield on_a_new_topic


def _measure(cluster: Cluster[Node], client: Client, observer: Observer) -> Figures:
    nodes = usage.pids(cluster)
    usage.reset_peak_memory(nodes)
    with observer(client.pid):
        compiler_before = usage.compiler_seconds(nodes)
        written_before = usage.page_cache_bytes("nr_written")
        busy_before, stolen_before = usage.machine_seconds()
        brokers_before, client_before, began = usage.cpu(nodes), usage.cpu([client.pid]), time.monotonic()
        report = client.run_round()
        brokers, of_client = usage.cpu(nodes) - brokers_before, usage.cpu([client.pid]) - client_before
        (busy, stolen), elapsed = usage.machine_seconds(), time.monotonic() - began
        compiler = usage.compiler_seconds(nodes) - compiler_before
        written = usage.page_cache_bytes("nr_written") - written_before
    traffic = report["traffic"]
    return {
        "records": report["records"],
        "bytes": report["bytes"],
        "seconds": report["seconds"],
        "broker_user_seconds": brokers.user,
        "broker_kernel_seconds": brokers.kernel,
        "compiler_seconds": max(compiler, 0),
        "client_user_seconds": of_client.user,
        "client_kernel_seconds": of_client.kernel,
        # The kernel's own threads, the cluster that waits for its turn, the cold reader, and whatever else runs.
        "other_cores": max(busy - busy_before - brokers.total - of_client.total, 0) / elapsed,
        "stolen_cores": (stolen - stolen_before) / elapsed,
        "written_bytes": written,
        "peak_mib": usage.peak_memory_mib(nodes),
        "requests": traffic["requests"],
        "batches": traffic["batches"],
        "batch_bytes": traffic["bytes"] / traffic["batches"],
        **{
            f"{kind}_{share}_ms": report[f"{kind}_ms"][share]
            for kind in ("end_to_end", "produce", "send_delay")
            for share in ("p50", "p99", "p99.9")
        },
    }
