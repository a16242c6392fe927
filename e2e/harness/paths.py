"""Where the programs under test and the installed tools are."""

import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("KLAMM_TOOLS", REPOSITORY / ".tools"))


def broker() -> Path:
    path = Path(os.environ.get("KLAMM_BROKER", REPOSITORY / "dist/bin/klamm-broker"))
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist: run `make binaries`, or set KLAMM_BROKER")
    return path


def next_broker() -> Path:
    """The stand-in for the next release, which lies beside the broker."""
    path = broker().with_name("klamm-next")
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist: run `make binaries`")
    return path


def operator() -> Path:
    path = Path(os.environ.get("KLAMM_OPERATOR", REPOSITORY / "dist/bin/klamm-operator"))
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist: run `make binaries`, or set KLAMM_OPERATOR")
    return path


def plugin() -> Path:
    path = Path(os.environ.get("KLAMM_PLUGIN", REPOSITORY / "dist/bin/kubectl-klamm"))
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist: run `make binaries`, or set KLAMM_PLUGIN")
    return path


def kafka() -> Path:
    path = TOOLS / "kafka"
    if not (path / "libs").is_dir():
        raise FileNotFoundError(f"{path} holds no Apache Kafka: run e2e/tools/install-kafka")
    return path


def checker() -> Path:
    path = Path(os.environ.get("KLAMM_CHECKER", REPOSITORY / "target/debug/klamm-checker"))
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist: run `make checker`, or set KLAMM_CHECKER")
    return path
