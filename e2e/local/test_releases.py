"""This build opens what each release stored, and takes the manifests, values and flags that each release took."""

import copy
import json
import shutil
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from confluent_kafka import KafkaException

from harness.access import sasl_address, with_password
from harness.batches import crc32c
from harness.clients import consume, produce, values_of
from harness.paths import REPOSITORY
from harness.transactions import RawProducer, list_offset
from harness.wait import eventually
from releases import data, interface, kinds
from releases.record import this_version

RELEASES = sorted(path.parent.name for path in (REPOSITORY / "e2e/releases").glob("*/data.tar.xz"))
each_release = pytest.mark.parametrize("release", RELEASES)


def recorded(release: str, name: str) -> Path:
    return REPOSITORY / "e2e/releases" / release / name


def unpack(release: str, into: Path) -> list[Path]:
    with tarfile.open(recorded(release, "data.tar.xz")) as packed:
        packed.extractall(into, filter="data")
    return [into / form for form in data.FORMS]


@pytest.fixture(scope="module")
def now() -> dict[str, Any]:
    return interface.current()


def test_the_first_release_is_recorded() -> None:
    assert "0.1.0" in RELEASES


def test_the_recordings_hold_every_kind_of_file_and_record(tmp_path: Path) -> None:
    if this_version() in RELEASES:
        assert kinds.missing(unpack(this_version(), tmp_path / "this")) == []
    entries, snapshot = unpack(RELEASES[0], tmp_path)
    assert kinds.undocumented(entries) + kinds.undocumented(snapshot) == []

    assert "a snapshot" in kinds.missing([entries])
    shutil.rmtree(snapshot / "trimmed-0")
    shutil.rmtree(snapshot / "__transaction_state-0")
    lacking = {"ClusterFounded", "RevocationChanged", "Group", "TRANSACTOR", "klamm.trimmed"}
    assert lacking <= set(kinds.missing([snapshot]))


def next_envelope(stored: bytes) -> bytes:
    content = bytes([99]) + stored[5:]
    return crc32c(content).to_bytes(4) + content


LATER_FORMS: dict[str, Callable[[bytes], bytes]] = {
    "meta.properties": lambda stored: stored.replace(b"klamm.format=1", b"klamm.format=99"),
    "klamm.clean-shutdown": next_envelope,
    "klamm.high-watermarks": next_envelope,
    "orders-0/klamm.checkpoint": next_envelope,
    "orders-0/partition.metadata": lambda stored: stored.replace(b"version: 0", b"version: 99"),
    "__cluster_metadata/quorum.log": lambda stored: stored[:8] + (99).to_bytes(4) + stored[12:],
}


@pytest.mark.parametrize("name", LATER_FORMS)
def test_a_file_of_an_unknown_version_stops_the_node_and_is_kept(name: str, tmp_path: Path) -> None:
    cluster = data.node_in(tmp_path)
    node = cluster[1]
    path = unpack(RELEASES[0], tmp_path)[0].rename(node.log_dirs[0]) / name
    later = LATER_FORMS[name](path.read_bytes())
    path.write_bytes(later)
    try:
        node.start(wait=False)
        assert node.wait_for_exit() == 1
    finally:
        cluster.close()
    assert any(str(path) in line and "format version 99" in line for line in node.log().splitlines()), node.log()
    assert path.read_bytes() == later


@each_release
@pytest.mark.parametrize("form", data.FORMS)
def test_its_data_directory_opens_whole(release: str, form: str, tmp_path: Path) -> None:
    cluster = data.node_in(tmp_path)
    node = cluster[1]
    unpack(release, tmp_path)
    (tmp_path / form).rename(node.log_dirs[0])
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
def test_its_resources_values_flags_and_names_are_still_taken(release: str, now: dict[str, Any]) -> None:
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


def test_a_flag_or_name_that_goes_or_becomes_required_is_noticed_and_a_new_one_is_not(now: dict[str, Any]) -> None:
    known = [
        "klamm-broker start --override VALUE",
        "klamm-broker dev --port defaults to 9092",
        "klamm-operator --api-group reads KLAMM_API_GROUP",
        "kubectl-klamm consume -f is --follow",
        "kubectl-klamm consume --follow",
        "kubectl-klamm status --output takes json",
        "a node has klamm.http.listener",
        "a node has log.retention.hours",
        "a running node can change min.insync.replicas",
        "a topic has retention.ms",
        "a group has consumer.session.timeout.ms",
        "a node serves /readyz",
        "metric klamm_operator_leader",
        "metric kafka_consumergroup_lag has the label consumergroup",
    ]
    fewer = now | {"offers": [offer for offer in now["offers"] if offer not in known]}
    assert sorted(interface.breaks(now, fewer)) == sorted(f"gone: {offer}" for offer in known)
    assert interface.breaks(fewer, now) == []
    laxer = now | {"demands": [demand for demand in now["demands"] if demand != "klamm-broker start needs --config"]}
    assert interface.breaks(laxer, now) == ["new: klamm-broker start needs --config"]
    assert interface.breaks(now, laxer) == []
