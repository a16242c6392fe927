"""This build opens what each release stored, and takes the manifests, values and flags that each release took."""

import copy
import json
import tarfile
from pathlib import Path
from typing import Any

import pytest
from confluent_kafka import KafkaException

from harness.access import sasl_address, with_password
from harness.clients import consume, produce, values_of
from harness.paths import REPOSITORY
from harness.transactions import RawProducer, list_offset
from harness.wait import eventually
from releases import data, interface

RELEASES = sorted(path.parent.name for path in (REPOSITORY / "e2e/releases").glob("*/data.tar.xz"))
each_release = pytest.mark.parametrize("release", RELEASES)


def recorded(release: str, name: str) -> Path:
    return REPOSITORY / "e2e/releases" / release / name


@pytest.fixture(scope="module")
def now() -> dict[str, Any]:
    return interface.current()


def test_the_first_release_is_recorded() -> None:
    assert "0.1.0" in RELEASES


@each_release
def test_its_data_directory_opens_whole(release: str, tmp_path: Path) -> None:
    cluster = data.node_in(tmp_path)
    node = cluster[1]
    with tarfile.open(recorded(release, "data.tar.xz")) as packed:
        packed.extractall(node.log_dirs[0], filter="data")
    expected = json.loads(recorded(release, "data.json").read_text())

    def is_whole() -> None:
        assert data.observe(cluster) == expected

    with cluster:
        # Its time is over. Only a coordinator that has read it knows where its markers go.
        RawProducer(cluster, id=data.OPEN_TRANSACTION).await_state("CompleteAbort")
        address = cluster.bootstrap
        assert list_offset(address, "ledger") == list_offset(address, "ledger", committed=False)
        uncommitted = consume(address, "ledger", config={"isolation.level": "read_uncommitted"})
        assert values_of(uncommitted)[-1] == data.OPEN_TRANSACTION.encode()
        eventually(is_whole)

        login = {**with_password("SCRAM-SHA-512", data.USER, data.PASSWORD), "acks": -1, "log_level": 0}
        end = expected["topics"]["orders"]["partitions"][0]["count"]
        assert produce(sasl_address(node), "orders", [b"new"], config=login) == [end]
        with pytest.raises(KafkaException, match="TOPIC_AUTHORIZATION_FAILED"):
            produce(sasl_address(node), "ledger", [b"denied"], config=login)
    # A node does without a file that it cannot read, and sets aside a log that it does not know.
    lines, directory = node.log().splitlines(), str(node.log_dirs[0])
    assert [line for line in lines if "ERROR" in line or ("WARN" in line and directory in line)] == []
    assert list(node.log_dirs[0].glob("set-aside/*")) == []


@each_release
def test_its_resources_values_and_flags_are_still_taken(release: str, now: dict[str, Any]) -> None:
    released = json.loads(recorded(release, "interface.json").read_text())
    released["schemas"] = json.loads(recorded(release, "schemas.json").read_text())
    assert interface.breaks(released, now) == []


TOPIC = ("KafkaTopic", "properties", "spec")
PARTITIONS = (*TOPIC, "properties", "partitions")
ROLE = ("KafkaNodePool", "properties", "spec", "properties", "roles", "items")
CHANGES: list[tuple[tuple[str, ...], str, object, bool]] = [
    ((*TOPIC, "properties"), "added", {"type": "string"}, False),
    (PARTITIONS, "minimum", 0, False),
    (PARTITIONS, "minimum", None, False),
    (ROLE, "enum", ["broker", "controller", "witness"], False),
    ((*TOPIC, "properties"), "partitions", None, True),
    (PARTITIONS, "type", "string", True),
    (PARTITIONS, "minimum", 2, True),
    (PARTITIONS, "maximum", 100, True),
    (PARTITIONS, "default", 3, True),
    (PARTITIONS, interface.RULES, ["self < 100"], True),
    (TOPIC, "required", ["partitions"], True),
    ((*TOPIC, "properties", "config"), interface.OPEN, None, True),
    ((*TOPIC, "properties", "topicName"), "pattern", "^a", True),
    (ROLE, "enum", ["broker"], True),
    (("values.yaml", "properties"), "watchNamespaces", None, True),
]


@pytest.mark.parametrize(("path", "key", "value", "is_breaking"), CHANGES)
def test_a_narrower_schema_is_noticed_and_a_wider_one_is_not(
    now: dict[str, Any], path: tuple[str, ...], key: str, value: object, is_breaking: bool
) -> None:
    before = now["schemas"][path[0]]
    after = target = copy.deepcopy(before)
    for step in path[1:]:
        target = target[step]
    if value is None:
        del target[key]
    else:
        target[key] = value
    assert bool(list(interface.narrowings(path[0], before, after))) == is_breaking


def test_a_flag_that_goes_or_becomes_required_is_noticed_and_a_new_one_is_not(now: dict[str, Any]) -> None:
    known = [
        "klamm-broker start --override VALUE",
        "klamm-broker dev --port defaults to 9092",
        "klamm-operator --api-group reads KLAMM_API_GROUP",
        "kubectl-klamm consume -f is --follow",
        "kubectl-klamm consume --follow",
        "kubectl-klamm status --output takes json",
    ]
    fewer = now | {"offers": [offer for offer in now["offers"] if offer not in known]}
    assert sorted(interface.breaks(now, fewer)) == sorted(f"gone: {offer}" for offer in known)
    assert interface.breaks(fewer, now) == []
    laxer = now | {"demands": [demand for demand in now["demands"] if demand != "klamm-broker start needs --config"]}
    assert interface.breaks(laxer, now) == ["new: klamm-broker start needs --config"]
    assert interface.breaks(now, laxer) == []
