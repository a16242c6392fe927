"""Runs io-floor, which shows what the kernel alone would charge the three replicas."""

import subprocess
from pathlib import Path

from harness import paths

MODES = {
    "append": "Append, and `sendfile`",
    "tail": "Append, and send from memory",
    "none": "Store nothing",
}
BATCH_BYTES = (16 << 10, 64 << 10)
# Three nodes receive and store each batch, and it is sent three times: to two followers and to the consumer.
_REPLICAS = 3


def key(mode: str, batch_bytes: int) -> str:
    return f"{mode}-{batch_bytes}"


def measure(directory: Path, repeats: int) -> dict[str, list[float]]:
    """CPU seconds for each GiB produced."""
    figures: dict[str, list[float]] = {}
    for _ in range(repeats):
        for batch_bytes in BATCH_BYTES:
            for mode in MODES:
                printed = subprocess.check_output([paths.TOOLS / "io-floor", mode, str(batch_bytes), directory])
                figures.setdefault(key(mode, batch_bytes), []).append(_REPLICAS * sum(map(float, printed.split())))
    return figures
