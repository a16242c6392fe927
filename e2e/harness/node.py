"""One node of a local cluster, as a child process."""

import os
import shutil
import signal
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from harness.ports import HOST, Ports
from harness.wait import PATIENCE, wait_for


class Node(ABC):
    def __init__(self, node_id: int, directory: Path, ports: Ports, *, broker: bool, controller: bool) -> None:
        self.id = node_id
        self.directory = directory
        self.is_broker = broker
        self.is_controller = controller
        self.port = ports.take(5)
        self.tls_port, self.replication_port, self.controller_port, self.http_port = range(self.port + 1, self.port + 5)
        self.address = f"{HOST}:{self.port}"
        self.controller_address = f"{HOST}:{self.controller_port}"
        self.config_path = directory / "server.properties"
        self.log_path = directory / "node.log"
        # Both are read at each start.
        self.properties: dict[str, str] = {}
        self.launcher: list[str] = []
        self._process: subprocess.Popen[bytes] | None = None
        directory.mkdir(parents=True)

    @abstractmethod
    def command(self) -> list[str]:
        """Prepares whatever the node needs besides its properties, and returns the command that runs it."""

    @abstractmethod
    def is_ready(self) -> bool: ...

    @property
    def log_dirs(self) -> list[Path]:
        return [Path(path) for path in self.properties["log.dirs"].split(",")]

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        return self._started().pid

    def write_config(self) -> None:
        self.config_path.write_text("".join(f"{name}={value}\n" for name, value in self.properties.items()))

    def start(self, *, wait: bool = True) -> None:
        assert not self.is_running, f"node {self.id} is already running"
        self.write_config()
        command = [*self.launcher, *self.command()]
        with self.log_path.open("ab") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self, timeout: float = 2 * PATIENCE) -> None:
        def probe() -> bool:
            assert self.is_running, f"node {self.id} ended with {self._started().returncode}:\n{self.log_tail()}"
            return self.is_ready()

        wait_for(f"node {self.id} to be ready", probe, timeout)

    def stop(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self.send(signal.SIGTERM)
        return self.wait_for_exit()

    def kill(self) -> None:
        self.send(signal.SIGKILL)
        self.wait_for_exit()

    def pause(self) -> None:
        """Like every signal, it does nothing to a node that has ended."""
        self.send(signal.SIGSTOP)
        # The other threads run on until the one that takes the signal is scheduled.
        if self.is_running:
            os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    def resume(self) -> None:
        self.send(signal.SIGCONT)

    def send(self, number: signal.Signals) -> None:
        self._started().send_signal(number)

    def wait_for_exit(self) -> int:
        return self._started().wait(PATIENCE)

    def wipe(self) -> None:
        """Leaves the node as if its disks had been replaced."""
        assert not self.is_running, f"node {self.id} is still running"
        for directory in self.log_dirs:
            shutil.rmtree(directory)

    def segments(self, topic: str, partition: int = 0) -> list[Path]:
        return sorted(path for home in self.log_dirs for path in (home / f"{topic}-{partition}").glob("*.log"))

    def log(self) -> str:
        """What the node has printed, over all its starts."""
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def log_tail(self, lines: int = 40) -> str:
        return "\n".join(self.log().splitlines()[-lines:])

    def _started(self) -> subprocess.Popen[bytes]:
        assert self._process, f"node {self.id} was never started"
        return self._process
