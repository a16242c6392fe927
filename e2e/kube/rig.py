"""An operator as a plain process behind a relay, with a cluster of one node."""

import json
import os
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import clients, paths
from kube.api import GROUP, PATIENCE, Namespace, Object, manifest
from kube.cluster import Kafka
from kube.relay import Relay
from kube.secured import Secured

EPHEMERAL = {"type": "ephemeral"}


def one_node(namespace: Namespace, name: str, storage: Object) -> Object:
    resource = manifest("quickstart.yaml")[0]
    resource |= {"apiVersion": f"{namespace.group}/v1", "metadata": {"name": name}}
    resource["spec"]["kafka"] |= {"replicas": 1, "config": {}, "storage": storage}
    return resource


@dataclass(frozen=True)
class Rig:
    kafka: Secured
    relay: Relay
    process: subprocess.Popen[bytes]
    log: Path

    def add_topic(self, name: str) -> None:
        self.kafka.namespace.apply(self.kafka.topic(name, replicas=1))

    def has_topic(self, name: str) -> bool:
        return bool(clients.partitions(Kafka(self.kafka.namespace, self.kafka.name).bootstrap, name))

    def warnings(self, name: str) -> list[str]:
        return [each["note"] for each in self.kafka.namespace.events(name) if each["type"] == "Warning"]

    def lend(self) -> Iterator["Rig"]:
        """For a fixture. The next test finds no fault in place."""
        yield self
        self.relay.is_down, self.relay.fault = False, lambda _method, _path: None
        print(self.log.read_text()[-5000:])
        assert self.process.poll() is None


@contextmanager
def started(config: pytest.Config, directory: Path, storage: Object, group: str = GROUP) -> Iterator[Rig]:
    """No other operator watches its namespace, and it never resyncs, so only a watch can tell it of a change."""
    namespace, relay = Namespace(f"test-{uuid.uuid4().hex[:8]}", group), Relay()
    namespace.create()
    (directory / "kubeconfig").write_text(json.dumps(relay.kubeconfig()))
    options = [f"--namespace={namespace.name}", f"--watch-namespaces={namespace.name}", "--identity=only"]
    options += [f"--broker-image=localhost/klamm:{config.getoption('--image-tag')}", "--http-port=0"]
    options += [f"--api-group={group}"]
    environment = {"KUBECONFIG": str(directory / "kubeconfig"), "KLAMM_RESYNC_SECONDS": "3600", "PATH": os.defpath}
    log = directory / "log"
    with (
        log.open("w") as output,
        subprocess.Popen([paths.operator(), *options], env=environment, stderr=output) as process,
    ):
        try:
            kafka = Secured(namespace, "my-cluster", directory)
            namespace.apply(one_node(namespace, kafka.name, storage))
            kafka.settled()
            yield Rig(kafka, relay, process, log)
        finally:
            # An operator that stops while its namespace is being deleted takes its finalizers with it.
            namespace.delete("namespace", namespace.name, "--wait=false", "--ignore-not-found")
            process.terminate()
            process.wait(PATIENCE)
            relay.shutdown()
            relay.server_close()
