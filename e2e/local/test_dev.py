"""`klamm-broker dev`: a cluster with no configuration."""

import os
import re
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import paths
from harness.clients import consume, metadata, partitions, produce, values_of
from harness.ports import HOST, Ports
from harness.wait import PATIENCE, wait_for


@dataclass(frozen=True)
class Dev:
    process: subprocess.Popen[str]
    bootstrap: str
    pids: dict[int, int]
    data: Path


@pytest.fixture
def port() -> Iterator[int]:
    ports = Ports()
    yield ports.take(6)
    ports.release()


def command(port: int, *options: object) -> list[str]:
    return [str(paths.broker()), "dev", "--port", str(port), *map(str, options)]


@contextmanager
def dev(port: int, *options: object) -> Iterator[Dev]:
    with subprocess.Popen(command(port, *options), stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            text = ""
            while "Ctrl-C" not in text:
                line = process.stdout.readline()
                assert line, f"dev ended after printing: {text}"
                text += line
            [bootstrap], [data] = re.findall(r"Bootstrap servers: (\S+)", text), re.findall(r"are in (\S+)\. ", text)
            pids = {int(node): int(pid) for node, pid in re.findall(r"node (\d+) .* pid (\d+)", text)}
            yield Dev(process, bootstrap, pids, Path(data))
        finally:
            process.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def test_three_nodes_survive_losing_one_and_leave_nothing_behind(port: int) -> None:
    with dev(port) as cluster:
        assert cluster.bootstrap == f"{HOST}:{port},{HOST}:{port + 1},{HOST}:{port + 2}"
        wait_for("all brokers to be listed", lambda: sorted(metadata(cluster.bootstrap).brokers) == [1, 2, 3])
        produce(cluster.bootstrap, "demo", [b"before"])
        [partition] = wait_for("the topic", lambda: partitions(cluster.bootstrap, "demo"))
        assert sorted(partition.replicas) == [1, 2, 3]

        os.kill(cluster.pids[partition.leader], signal.SIGKILL)
        produce(cluster.bootstrap, "demo", [b"after"])
        assert values_of(consume(cluster.bootstrap, "demo")) == [b"before", b"after"]

        cluster.process.send_signal(signal.SIGINT)
        assert cluster.process.wait(PATIENCE) == 0
        assert not cluster.data.exists()
        assert not any(is_listening(port + index) for index in range(6))


def test_data_is_kept_where_asked_and_only_for_as_many_nodes(port: int, tmp_path: Path) -> None:
    with dev(port, "--nodes", 1, "--data", tmp_path) as cluster:
        produce(cluster.bootstrap, "demo", [b"kept"])
    other = subprocess.run(command(port, "--data", tmp_path), capture_output=True, text=True, timeout=PATIENCE)
    assert (other.returncode, "pass --nodes 1" in other.stderr) == (1, True)
    with dev(port, "--nodes", 1, "--data", tmp_path) as cluster:
        assert values_of(consume(cluster.bootstrap, "demo")) == [b"kept"]


def test_the_nodes_stop_even_if_dev_is_killed(port: int, tmp_path: Path) -> None:
    with dev(port, "--nodes", 1, "--data", tmp_path) as cluster:
        cluster.process.kill()
        wait_for("the node to stop", lambda: "stopped" in (tmp_path / "node-1.log").read_text())


def test_a_port_that_is_taken_is_named(port: int) -> None:
    with socket.create_server((HOST, port + 4)):
        result = subprocess.run(command(port), capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, f"cannot have {port + 4}" in result.stderr) == (1, True)
