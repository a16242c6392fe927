"""Where the programs under test and the installed tools are."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("KLAMM_TOOLS", REPOSITORY / ".tools"))


def broker() -> Path:
    return _built("KLAMM_BROKER", "dist/bin/klamm-broker", "binaries")


def next_broker() -> Path:
    """The stand-in for the next release, which lies beside the broker."""
    path = broker().with_name("klamm-next")
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist: run `make binaries`")
    return path


def operator() -> Path:
    return _built("KLAMM_OPERATOR", "dist/bin/klamm-operator", "binaries")


def plugin() -> Path:
    return _built("KLAMM_PLUGIN", "dist/bin/kubectl-klamm", "binaries")


def kafka() -> Path:
    path = TOOLS / "kafka"
    if not (path / "libs").is_dir():
        raise FileNotFoundError(f"{path} holds no Apache Kafka: run e2e/tools/install-kafka")
    return path


def checker() -> Path:
    return _built("KLAMM_CHECKER", "target/debug/klamm-checker", "checker")


def _built(variable: str, default: str, target: str) -> Path:
    path = Path(os.environ.get(variable, REPOSITORY / default))
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist: run `make {target}`, or set {variable}")
    return path
