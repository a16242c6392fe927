"""These tests run on the clusters of e2e/local, with programs that are built on first use."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from clients.programs import Launch, Program, Toolbox
from local.conftest import cluster, new_cluster, pytest_runtest_makereport, run_cluster, start_cluster

__all__ = ["cluster", "new_cluster", "pytest_runtest_makereport", "run_cluster", "start_cluster"]


@pytest.fixture(scope="session")
def toolbox(tmp_path_factory: pytest.TempPathFactory) -> Toolbox:
    return Toolbox(tmp_path_factory.mktemp("programs"))


@pytest.fixture
def launch(tmp_path: Path) -> Iterator[Launch]:
    """Starts a program that is killed at the end. A test that fails shows the end of its output."""
    with ExitStack() as stack:

        def start(name: str, command: list[str]) -> Program:
            program = Program(command, tmp_path / f"{name}.log")
            stack.callback(lambda: print(f"--- {name}", *program.output().splitlines()[-30:], sep="\n"))
            stack.callback(program.kill)
            program.start()
            return program

        yield start
