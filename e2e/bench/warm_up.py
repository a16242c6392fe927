"""Runs a load on Kafka until its JIT compiler is done with it."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from bench import usage
from bench.figures import Figures, compiler_share, cpu_per_record

# Of the nodes' processor time. A cold Kafka spends 40% and more on compiling.
QUIET_COMPILER = 0.05
# A round that is cheaper than this share of every one before it shows that the cost is still falling.
STILL_FALLING = 0.9


def has_levelled_off(rounds: Sequence[Figures]) -> bool:
    if len(rounds) < 3 or any(compiler_share(each) >= QUIET_COMPILER for each in rounds[-2:]):
        return False
    return cpu_per_record(rounds[-1]) >= STILL_FALLING * min(map(cpu_per_record, rounds[:-1]))


def warm_up(nodes: Sequence[int], run_round: Callable[[], Figures], most_seconds: float) -> list[Figures]:
    """Returns the rounds, each with the seconds from the start to its end."""
    rounds: list[Figures] = []
    began = time.monotonic()
    usual = os.getpriority(os.PRIO_PROCESS, 0)
    try:
        while not rounds or (not has_levelled_off(rounds) and time.monotonic() - began < most_seconds):
            # On few cores the compiler would wait behind the very threads that run its slow code.
            _set_compiler_priority(nodes, usual - 10)
            rounds.append(run_round() | {"elapsed_seconds": time.monotonic() - began})
    finally:
        _set_compiler_priority(nodes, usual)
    return rounds


def _set_compiler_priority(nodes: Sequence[int], nice: int) -> None:
    # Without the privilege to raise one, the warm-up only takes longer.
    with suppress(PermissionError, ProcessLookupError, FileNotFoundError):
        for thread in usage.compiler_threads(nodes):
            os.setpriority(os.PRIO_PROCESS, thread, nice)
