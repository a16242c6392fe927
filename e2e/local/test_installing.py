"""Installing from Git, and what the Makefile says on a machine that lacks something."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.clients import consume, produce, values_of
from harness.paths import REPOSITORY
from harness.ports import Ports
from local.test_dev import dev

BASICS = ["bash", "cat", "cksum", "cut", "basename", "dirname", "env", "make", "mkdir", "sort", "uname", "unshare"]
TOOLCHAINS = {"cargo": "echo 'cargo 1.95.0 (0 2026-01-01)'", "cc": "", "go": ""}


def refusal(tmp_path: Path, target: str, programs: dict[str, str], *, as_root: bool) -> str:
    """Runs make with only the basics and `programs`, as scripts, and in a user namespace that gives it no power."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in BASICS:
        (folder / name).symlink_to(shutil.which(name) or name)
    for name, script in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    environment = {
        "PATH": str(folder),
        "KLAMM_TOOLS": str(tmp_path / "tools"),
        "KLAMM_SANDBOX": str(tmp_path / "state"),
    }
    account = 0 if as_root else 1000
    words = ["unshare", f"--map-user={account}", f"--map-group={account}", "make", "-C", str(REPOSITORY), target]
    result = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode != 0
    assert "not found" not in result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("target", "programs", "as_root", "advice"),
    [
        ("demo", TOOLCHAINS, False, "sudo -E env"),
        ("test", TOOLCHAINS, False, "sudo -E env"),
        ("demo", {}, True, "Install Rust 1.95 or later,"),
        ("test", TOOLCHAINS | {"cargo": "echo 'cargo 1.89.0 (0 2025-06-23)'"}, True, "in place of 1.89.0"),
        ("test", {"cargo": "echo 'cargo 1.100.0 (0 2027-01-01)'"}, True, "Install a C compiler"),
        ("test", {"cargo": TOOLCHAINS["cargo"], "cc": ""}, True, "Install Go"),
        ("demo", TOOLCHAINS, True, "install micromamba"),
    ],
)
def test_make_says_what_is_missing(
    tmp_path: Path, target: str, programs: dict[str, str], as_root: bool, advice: str
) -> None:
    assert advice in refusal(tmp_path, target, programs, as_root=as_root)


@pytest.mark.soak
@pytest.mark.timeout(1800)
def test_broker_installed_from_git_runs_a_cluster(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """It builds the last commit, and sees neither the working tree nor its Cargo settings."""
    monkeypatch.chdir(tmp_path)
    install = ["cargo", "install", "--locked", "--git", REPOSITORY.as_uri(), "--root", os.curdir, "klamm-broker"]
    subprocess.run(install, check=True)
    assert [each.name for each in (tmp_path / "bin").iterdir()] == ["klamm-broker"]

    monkeypatch.setenv("KLAMM_BROKER", str(tmp_path / "bin/klamm-broker"))
    ports = Ports()
    try:
        with dev(ports.take(6)) as cluster:
            produce(cluster.bootstrap, "installed", [b"from Git"])
            assert values_of(consume(cluster.bootstrap, "installed")) == [b"from Git"]
    finally:
        ports.release()
