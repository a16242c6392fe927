"""Lets Klamm and Apache Kafka take turns at a load, so that the machine's changing mood falls on both alike."""

from collections.abc import Callable, Mapping

from bench.figures import Figures
from bench.peers import PEERS
from bench.results import Series

RunRound = Callable[[], Figures]

# Once a hypervisor keeps this much of a core from the machine, the slowest hundredth of the records shows only that.
MOST_STOLEN_CORES = 0.01


def take_turns(
    runners: Mapping[str, RunRound], series: Series, repeats: int, save: Callable[[], None], spares: int = 0
) -> None:
    """Each broker may run `spares` rounds again in all, for having been disturbed. The figures play no part in that."""
    for number in range(repeats):
        pair = {}
        for peer in reversed(PEERS) if number % 2 else PEERS:
            figures = runners[peer]()
            while len(series.disturbed.get(peer, [])) < spares and figures["stolen_cores"] > MOST_STOLEN_CORES:
                series.disturbed.setdefault(peer, []).append(figures)
                figures = runners[peer]()
            pair[peer] = figures
        series.klamm.append(pair["klamm"])
        series.kafka.append(pair["kafka"])
        save()
