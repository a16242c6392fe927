"""The crates depend on each other only as docs/architecture.md allows."""

import re
import tomllib
from pathlib import Path
from typing import Any

import pytest

from harness.paths import REPOSITORY


def manifest(crate: str) -> dict[str, Any]:
    return tomllib.loads((REPOSITORY / crate / "Cargo.toml").read_text())


WORKSPACE = manifest(".")["workspace"]
PATHS = {name: source["path"] for name, source in WORKSPACE["dependencies"].items() if "path" in source}
DECIDING = ["broker/auth", "broker/coordinator", "broker/metadata", "broker/replica", "operator/plan"]
WORLD = re.compile(r"\b(?:fs|thread|process|env)::|\b(?:Tcp|Udp|Unix)(?:Stream|Listener|Socket)\b|::now\(\)|\basync ")
each_crate = pytest.mark.parametrize("crate", WORKSPACE["members"])


def dependencies(crate: str) -> set[str]:
    """Without those of its tests."""
    found = manifest(crate)
    tables = [found, *found.get("target", {}).values()]
    return {name for table in tables for name in table.get("dependencies", {})}


def allowed() -> dict[str, set[str]]:
    """The manual's map: by each crate's path, the last parts of the paths of those that it may use."""
    section = (REPOSITORY / "docs/architecture.md").read_text().split("\n## The code\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| `((?:broker|operator)/[\w/]+)` \|.*\|(.*)\|$", section, re.MULTILINE)
    return {crate: set(re.findall(r"`(\w+)`", uses)) for crate, uses in rows}


def program_text(source: Path) -> str:
    return re.sub(r"//.*", "", source.read_text().split("#[cfg(test)]\nmod tests {")[0])


def test_the_map_has_every_crate_and_no_other() -> None:
    assert sorted(allowed()) == sorted(WORKSPACE["members"])


@each_crate
def test_a_crate_uses_only_those_that_the_map_allows(crate: str) -> None:
    assert {Path(PATHS[name]).name for name in dependencies(crate) & PATHS.keys()} <= allowed()[crate]


def test_the_broker_knows_nothing_of_kubernetes() -> None:
    for crate in (member for member in WORKSPACE["members"] if member.startswith("broker/")):
        used = dependencies(crate)
        assert not [name for name in used if name.startswith(("kube", "k8s")) or "operator/" in PATHS.get(name, "")]


@pytest.mark.parametrize("crate", DECIDING)
def test_a_deciding_crate_has_no_socket_file_task_or_clock(crate: str) -> None:
    assert not dependencies(crate) & {"futures", "klamm-client", "klamm-disk", "kube", "rustix", "tokio"}
    sources = [
        path for path in (REPOSITORY / crate / "src").rglob("*.rs") if "tests" not in (path.stem, path.parent.name)
    ]
    assert sources
    assert [(path.name, use) for path in sources for use in WORLD.findall(program_text(path))] == []


@each_crate
def test_no_dependency_is_unused(crate: str) -> None:
    # kube does not build unless some crate tells k8s-openapi which version of Kubernetes to describe.
    names = (dependencies(crate) | manifest(crate).get("dev-dependencies", {}).keys()) - {"k8s-openapi"}
    text = "".join(path.read_text() for path in (REPOSITORY / crate).rglob("*.rs"))
    assert [name for name in sorted(names) if name.replace("-", "_") not in text] == []
