"""`klamm-broker start`: from a properties file to a working node, or to a message that says what is wrong."""

import socket
import subprocess
from pathlib import Path

import pytest

from harness import paths
from harness.clients import consume, kcat, metadata, produce, values_of
from harness.cluster import Layout
from harness.klamm import ClusterFactory
from harness.ports import HOST
from harness.wait import PATIENCE, wait_for

CLUSTER_ID = "q1Sh-9_ISia_zwGINzRvyQ"


def refusal(config: Path, *options: str) -> str:
    """The last thing said by a node that does not start."""
    command = [str(paths.broker()), "start", "--config", str(config), *options]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert result.returncode == 1, result.stderr
    return result.stderr.splitlines()[-1]


def test_the_minimal_properties_start_a_working_node(new_cluster: ClusterFactory) -> None:
    node = new_cluster(Layout(brokers=1))[1]
    node.properties = {
        "process.roles": "broker,controller",
        "cluster.id": CLUSTER_ID,
        "listeners": f"PLAINTEXT://:{node.port}",
        "advertised.listeners": f"PLAINTEXT://{node.address}",
        "log.dirs": str(node.directory / "not" / "there" / "yet"),
    }
    node.start(wait=False)
    wait_for("the node to start", lambda: "started" in node.log())
    produce(node.address, "made-by-use", [b"hello"])
    assert metadata(node.address).cluster_id == CLUSTER_ID
    assert kcat(node.address, "-G", "readers", "-o", "beginning", "-c", 1, "-q", "made-by-use") == b"hello\n"
    assert node.stop() == 0

    node.start(wait=False)
    assert values_of(consume(node.address, "made-by-use")) == [b"hello"]
    assert " WARN " not in node.log()


@pytest.mark.parametrize(
    ("setting", "problem"),
    [
        ("num.partitions=three", "num.partitions: `three` is not a whole number"),
        ("log.retention.hours=long", "log.retention.hours: "),
        ("listeners=localhost", "listeners: `localhost` is not NAME://host:port"),
        ("authorizer.class.name=com.example.Authorizer", "authorizer.class.name: Klamm cannot load Java classes"),
        ("ssl.keystore.location=absent.pem", "ssl.keystore.location: absent.pem does not exist"),
        ("log.dirs=/dev/null/data", "/dev/null/data"),
    ],
)
def test_a_bad_value_stops_the_start_and_is_named(new_cluster: ClusterFactory, setting: str, problem: str) -> None:
    node = new_cluster(Layout(brokers=1, tls=True))[1]
    node.write_config()
    assert problem in refusal(node.config_path, "--override", setting)
    node.config_path.write_text(f"{node.config_path.read_text()}{setting}\n")
    assert problem in refusal(node.config_path)


def test_a_missing_file_is_named(tmp_path: Path) -> None:
    assert f"cannot read {tmp_path}/absent" in refusal(tmp_path / "absent")


def test_a_port_that_is_taken_is_named_with_its_property(new_cluster: ClusterFactory) -> None:
    node = new_cluster(Layout(brokers=1))[1]
    node.write_config()
    for name, port in [("listeners", node.port), ("klamm.http.listener", node.http_port)]:
        with socket.create_server((HOST, port)):
            assert f"{name}: cannot listen on {HOST}:{port}" in refusal(node.config_path)


def test_unknown_and_inert_properties_get_a_warning(start_cluster: ClusterFactory) -> None:
    overrides = {"log.retention.huors": 1, "num.io.threads": 8, "sasl.jaas.config": "sesame"}
    log = start_cluster(Layout(brokers=1, overrides=overrides))[1].log()
    assert "WARN log.retention.huors: unknown property" in log
    assert "WARN num.io.threads: has no effect" in log
    assert "sesame" not in log


def test_data_that_is_in_use_or_belongs_to_another_stops_the_start(start_cluster: ClusterFactory) -> None:
    node = start_cluster(Layout(brokers=1, overrides={"cluster.id": CLUSTER_ID}))[1]
    assert str(node.log_dirs[0]) in refusal(node.config_path, "--override", "klamm.http.listener=")
    assert node.stop() == 0
    assert CLUSTER_ID in refusal(node.config_path, "--override", "cluster.id=another")
    voters = f"controller.quorum.voters=7@{node.controller_address}"
    assert "node 1" in refusal(node.config_path, "--override", "node.id=7", "--override", voters)
    node.start()
