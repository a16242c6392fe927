"""franz-go's own integration tests, from its Go module: what passes on Apache Kafka must pass on Klamm."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from clients.programs import SOURCES, Toolbox, run
from harness.access import add_listeners, sasl_address, set_password
from harness.apache import ApacheKafka
from harness.cluster import Cluster, Layout
from harness.klamm import Klamm
from harness.node import Node
from local.conftest import steady

RECORDS = os.environ.get("KGO_TEST_RECORDS", "5000")
# The tests count on rebalances within seconds.
OVERRIDES = {
    "group.consumer.heartbeat.interval.ms": 500,
    "group.consumer.min.heartbeat.interval.ms": 500,
    "offsets.topic.num.partitions": 6,
    "transaction.state.log.num.partitions": 6,
}
# Share groups are not served, so these skip on Klamm. They are left out on Apache Kafka, where they take long.
SHARE_GROUPS = "broker does not support share groups"
SKIPPED_ON_BOTH = [
    # It needs unsigned tokens, which Klamm refuses.
    "KGO_TEST_OAUTH_SEEDS not set",
    # Both advertise it for old librdkafka's sake.
    "broker still takes produce v2",
]

# Each test's and subtest's verdict, and what it printed.
Results = dict[str, tuple[str, str]]


def integration_tests() -> list[str]:
    """The package's other tests need no broker."""
    folder = run("go", "-C", SOURCES / "go", "list", "-f", "{{.Dir}}", "github.com/twmb/franz-go/pkg/kgo").strip()
    source = "".join(path.read_text() for path in sorted(Path(folder).glob("*_test.go")))
    tests = re.findall(r"^func (Test\w+)\((.*?)^}", source, re.MULTILINE | re.DOTALL)
    return [name for name, body in tests if re.search(r"newTestClient|tmpTopic|adm\(\)|scramSeeds|oauthSeeds", body)]


def run_suite(cluster: Cluster[Node], program: Path, tests: list[str]) -> Results:
    add_listeners(cluster, {"unused": "secret"})
    with cluster:
        set_password(cluster[1].address, "SCRAM-SHA-256", "franz", "secret")
        variables = {
            "KGO_SEEDS": cluster.bootstrap,
            "KGO_TEST_RECORDS": RECORDS,
            "KGO_TEST_SCRAM": "franz:secret",
            "KGO_TEST_SCRAM_SEEDS": ",".join(map(sasl_address, cluster.brokers)),
        }
        command = [str(program), "-test.v", "-test.timeout=25m", f"-test.run=^({'|'.join(tests)})$"]
        log = cluster.directory / "suite.log"
        with log.open("wb") as file:
            subprocess.run(command, env=variables, stdout=file, stderr=file, check=False)
        assert all(node.is_running for node in cluster.brokers), cluster.log_tails()
    return parse(log.read_text(errors="replace"))


def parse(output: str) -> Results:
    printed: dict[str, str] = {}
    name = ""
    # Among the clients' logs, a line names the test to which the following messages belong.
    for line in output.splitlines():
        if heading := re.fullmatch(r"=== \w+ +(\S+)", line):
            name = heading[1]
            printed.setdefault(name, "")
        elif re.match(r" +\w+_test\.go:", line):
            printed[name] += line
    verdicts = {name: verdict for verdict, name in re.findall(r"^ *--- (\w+): (\S+)", output, re.MULTILINE)}
    return {name: (verdicts.get(name, "UNFINISHED"), text) for name, text in printed.items()}


def having(results: Results, wanted: str) -> set[str]:
    return {name for name, (verdict, _) in results.items() if verdict == wanted}


@pytest.mark.soak
@pytest.mark.timeout(3600)
def test_what_passes_on_apache_kafka_passes_on_klamm(toolbox: Toolbox, tmp_path: Path) -> None:
    layout, tests = steady(Layout(overrides=OVERRIDES)), integration_tests()
    klamm = run_suite(Klamm(tmp_path / "klamm", layout), toolbox.franz_go_tests, tests)
    print("Klamm:", dict(Counter(verdict for verdict, _ in klamm.values())))
    assert {"TestGroupETL", "TestTxnEtl"} <= having(klamm, "PASS"), klamm
    unshared = {name for name in having(klamm, "SKIP") if SHARE_GROUPS in klamm[name][1]}
    others = {name: klamm[name][1] for name in having(klamm, "SKIP") - unshared}
    assert all(any(reason in text for reason in SKIPPED_ON_BOTH) for text in others.values()), others
    print("skipped for share groups:", sorted(unshared), "skipped on both:", sorted(others))

    kafka = run_suite(ApacheKafka(tmp_path / "kafka", layout), toolbox.franz_go_tests, sorted(set(tests) - unshared))
    print("Apache Kafka:", dict(Counter(verdict for verdict, _ in kafka.values())), sorted(having(kafka, "FAIL")))
    assert {name: klamm.get(name) for name in having(kafka, "PASS") - having(klamm, "PASS") - unshared} == {}
    assert set(others) <= having(kafka, "SKIP")
