"""The operator beside an API server that restarts, throttles, forgets its history and finds conflicts.

The operator is a plain process here, and reaches the API server through a relay that plays those faults.
"""

import json
import os
import subprocess
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from harness import clients, paths
from harness.wait import wait_for
from kube.api import PATIENCE, Namespace, conditions, manifest
from kube.cluster import Kafka
from kube.relay import Relay
from kube.secured import SCRAM, Secured


@dataclass(frozen=True)
class Rig:
    kafka: Secured
    relay: Relay
    process: subprocess.Popen[bytes]
    log: Path

    def add_topic(self, name: str) -> None:
        self.kafka.namespace.apply(self.kafka.topic(name, replicas=1))

    def warnings(self, name: str) -> list[str]:
        return [each["note"] for each in self.kafka.namespace.events(name) if each["type"] == "Warning"]


@pytest.fixture(scope="module")
def running(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rig]:
    """No other operator watches its namespace, and it never resyncs, so only a watch can tell it of a change."""
    namespace, relay, directory = (
        Namespace(f"test-{uuid.uuid4().hex[:8]}"),
        Relay(),
        tmp_path_factory.mktemp("operator"),
    )
    namespace.create()
    (directory / "kubeconfig").write_text(json.dumps(relay.kubeconfig()))
    options = [f"--namespace={namespace.name}", f"--watch-namespaces={namespace.name}", "--identity=only"]
    options += [f"--broker-image=localhost/klamm:{pytestconfig.getoption('--image-tag')}", "--http-port=0"]
    environment = {"KUBECONFIG": str(directory / "kubeconfig"), "KLAMM_RESYNC_SECONDS": "3600", "PATH": os.defpath}
    log = directory / "log"
    with (
        log.open("w") as output,
        subprocess.Popen([paths.operator(), *options], env=environment, stderr=output) as process,
    ):
        try:
            resource = manifest("quickstart.yaml")[0]
            resource["spec"]["kafka"] |= {"replicas": 1, "config": {}, "storage": {"type": "ephemeral"}}
            namespace.apply(resource)
            kafka = Secured(namespace, resource["metadata"]["name"], directory)
            kafka.settled()
            yield Rig(kafka, relay, process, log)
        finally:
            # An operator that stops while its namespace is being deleted takes its finalizers with it.
            namespace.delete("namespace", namespace.name, "--wait=false")
            process.terminate()
            process.wait(PATIENCE)
            relay.shutdown()
            relay.server_close()


@pytest.fixture
def rig(running: Rig) -> Iterator[Rig]:
    yield running
    running.relay.is_down, running.relay.fault = False, lambda _method, _path: None
    print(running.log.read_text()[-5000:])
    assert running.process.poll() is None


def test_outage_that_outlasts_the_lease_ends_neither_the_process_nor_a_pod(rig: Rig, name: str) -> None:
    namespace, before = rig.kafka.namespace, rig.kafka.lives()
    rig.relay.is_down = True
    rig.relay.cut()
    rig.add_topic(name)
    wait_for("the operator to stand by", lambda: "standing by" in rig.log.read_text())
    rig.relay.is_down = False
    namespace.settled("kafkatopic", name)
    assert rig.kafka.lives() == before


@pytest.mark.parametrize("code", [410, 504], ids=["expired", "restored from a backup"])
def test_changes_that_a_lost_watch_missed_are_found(rig: Rig, name: str, code: int) -> None:
    namespace, bootstrap = rig.kafka.namespace, Kafka(rig.kafka.namespace, rig.kafka.name).bootstrap
    rig.add_topic(name)
    namespace.settled("kafkatopic", name)
    rig.relay.fault = lambda _method, path: 429 if "watch=true" in path else None
    rig.relay.cut()
    namespace.delete("kafkatopic", name, "--wait=false")
    rig.add_topic(f"{name}-new")
    lost = int(namespace.get("kafkatopic", f"{name}-new")["metadata"]["resourceVersion"])

    def refuse_old_watches(_method: str, path: str) -> int | None:
        query = parse_qs(urlsplit(path).query)
        return code if "watch" in query and int(query["resourceVersion"][0]) < lost else None

    rig.relay.fault = refuse_old_watches
    namespace.settled("kafkatopic", f"{name}-new")
    wait_for("the topic to go", lambda: not namespace.find("kafkatopic", name))
    assert not clients.partitions(bootstrap, name)
    assert rig.relay.refused[code]


@pytest.mark.parametrize("code", [429, 409], ids=["throttled", "in conflict"])
def test_write_that_is_refused_at_first_is_made_later_and_is_no_failure(rig: Rig, name: str, code: int) -> None:
    namespace, seen, before = rig.kafka.namespace, Counter[str](), rig.warnings(rig.kafka.name)

    def refuse_each_once(method: str, path: str) -> int | None:
        # A conflict over a KafkaUser itself comes with a change, which a watch reports. Here there is none.
        if method != "PATCH" or (code == 409 and "/secrets/" not in path and "/services/" not in path):
            return None
        seen[path] += 1
        return code if seen[path] == 1 else None

    rig.relay.fault, service = refuse_each_once, f"{rig.kafka.name}-kafka-brokers"
    namespace.delete("service", service)
    rig.kafka.add(rig.kafka.user(name, SCRAM))
    wait_for("the Service to be made again", lambda: namespace.find("service", service))
    rig.kafka.settled()
    assert {"secrets", "services"} <= {path.split("/")[-2] for path in seen.copy()}
    assert rig.warnings(name) + rig.warnings(rig.kafka.name) == before


def test_longest_names_work_or_are_refused_with_an_event(rig: Rig) -> None:
    namespace, fits, longest = rig.kafka.namespace, "t" * 249, "n" * 253
    kafka = manifest("quickstart.yaml")[0]
    kafka["metadata"]["name"] = longest
    namespace.apply(kafka, rig.kafka.topic(fits, replicas=1), rig.kafka.topic(longest), rig.kafka.user(longest, SCRAM))
    namespace.settled("kafkatopic", fits)
    assert namespace.settled("kafkauser", longest)["status"]["secret"] == longest
    for kind, limit in (("kafka", 47), ("kafkatopic", 249)):
        refused = namespace.settled(kind, longest, ready=False, reason="InvalidSpec")
        assert f"at most {limit} characters" in conditions(refused, "Ready")[0]["message"]
    wait_for("an Event for each", lambda: len(rig.warnings(longest)) == 2)
