"""Waiting for a condition, never for a fixed time."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Only a failing test waits this long, so it is generous enough for an overloaded machine.
PATIENCE = 60.0


def wait_for(what: str, probe: Callable[[], T | None], timeout: float = PATIENCE) -> T:
    """Returns the first true value of `probe`."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:.0f} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.25)
    return value


def eventually(check: Callable[[], T], timeout: float = PATIENCE) -> T:
    """Calls `check` until its assertions hold. At the timeout the last failure is raised."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            return check()
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.1)
