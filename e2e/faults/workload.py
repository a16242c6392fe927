"""The clients of one topic, and the checker's verdict on what they saw."""

import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Self

from faults.cluster import RemoteCluster
from harness import paths
from harness.batches import stored_batches

PARTITIONS = 3
# For the last writes, and for reading back all that a long run wrote.
FINISH_SECONDS = 180
# As `load history` writes them.
_VALUE = re.compile(rb"<(\d{100})>")


class Workload:
    def __init__(self, cluster: RemoteCluster, topic: str, config: str) -> None:
        self.topic = topic
        self._cluster = cluster
        self._history = cluster.directory / f"{topic}.jsonl"
        self._history.touch()
        self._log = cluster.directory / f"{topic}.log"
        command = [str(paths.TOOLS / "load"), "history", "-brokers", cluster.bootstrap, "-file", str(self._history)]
        command += ["-topic", topic, "-partitions", str(PARTITIONS), "-config", config]
        command += ["-duration", "1000h", "-timeout", f"{FINISH_SECONDS}s"]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def watch(self) -> Callable[[], bool]:
        """Returns a probe for whether every partition has since taken a new write and served it, and a commit too."""
        position = self._history.stat().st_size
        sent: set[int] = set()
        acknowledged, read, has_committed = set(), set(), False

        def has_advanced() -> bool:
            nonlocal position, has_committed
            assert self._process.poll() is None, f"the clients of {self.topic} ended:\n{self._log.read_text()}"
            with self._history.open("rb") as history:
                history.seek(position)
                whole = [line for line in history if line.endswith(b"\n")]
            position += sum(map(len, whole))
            # The first may be the end of a line that was being written when the watch began.
            for event in (json.loads(line) for line in whole if line.startswith(b'{"')):
                if event["event"] == "send":
                    sent.add(event["value"])
                elif event["event"] == "ack" and event["value"] in sent:
                    acknowledged.add(event["partition"])
                elif event["event"] == "read" and event["records"][-1][1] in sent:
                    read.add(event["partition"])
                has_committed |= event["event"] == "committed"
            return has_committed and len(acknowledged & read) == PARTITIONS

        return has_advanced

    def finish(self) -> None:
        """Tells the clients that the faults are over, and waits for their last writes and reads."""
        self._process.terminate()
        assert self._process.wait(2 * FINISH_SECONDS) == 0, f"{self.topic}'s clients failed:\n{self._log.read_text()}"

    def check(self) -> dict[str, int]:
        """Adds what each replica stores to the history. Returns the checker's counts, or fails with its findings."""
        with self._history.open("a") as history:
            for node in self._cluster.brokers:
                for index in range(PARTITIONS):
                    replica = {"partition": f"{self.topic}-{index}", "node": node.id, "start": 0}
                    records = _stored_records(node.segments(self.topic, index))
                    print(json.dumps({"event": "replica", **replica, "records": records}), file=history)
        checked = subprocess.run([paths.checker(), self._history], capture_output=True, text=True, check=False)
        assert checked.returncode == 0, f"the checker rejects {self._history}:\n{checked.stderr}"
        report = json.loads(checked.stdout)
        return {name: report[name] for name in ("acknowledged", "read", "commits")}


def _stored_records(segments: list[Path]) -> list[tuple[int, int]]:
    records: list[tuple[int, int]] = []
    for batch in stored_batches(segments):
        records += enumerate(map(int, _VALUE.findall(batch.raw)), batch.base_offset)
    return records
