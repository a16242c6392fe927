"""A Kafka resource, as its users see it."""

import json
import signal
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from confluent_kafka.admin import AdminClient
from confluent_kafka.admin._config import ConfigResource, ConfigSource
from cryptography import x509

from harness import clients
from harness.paths import TOOLS
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Namespace, Object, is_ready, name_of


@dataclass(frozen=True)
class Kafka:
    namespace: Namespace
    name: str

    @property
    def label(self) -> dict[str, str]:
        return {f"{self.namespace.group.removeprefix('kafka.')}/cluster": self.name}

    @property
    def host(self) -> str:
        return f"{self.name}-kafka-bootstrap.{self.namespace.name}.svc"

    @property
    def bootstrap(self) -> str:
        return f"{self.host}:9092"

    def settled(self) -> Object:
        """Waits for Ready, and then for kube-proxy, which learns of ready pods later than the operator does."""
        resource = self.namespace.settled("kafka", self.name)
        addresses = [address for each in resource["status"].get("listeners", []) for address in each["addresses"]]
        if port := next((each["port"] for each in addresses if each["host"] == self.host), None):
            self.wait_for_service(port)
        return resource

    def wait_for_service(self, port: int) -> None:
        # Until kube-proxy has seen the Service, a connection hangs, and librdkafka would wait 30 s for it.
        def accepts() -> bool:
            with socket.socket() as probe, suppress(socket.gaierror):
                probe.settimeout(0.5)
                return probe.connect_ex((self.host, port)) == 0
            return False

        wait_for("a connection through the bootstrap Service", accepts, PATIENCE)

    def configure(self, config: Object) -> None:
        self.namespace.patch("kafka", self.name, {"spec": {"kafka": {"config": config}}})

    def authority(self) -> x509.Certificate:
        return x509.load_pem_x509_certificate(self.namespace.secret(f"{self.name}-cluster-ca-cert", "ca.crt"))

    def pods(self) -> dict[str, Object]:
        [selector] = map("=".join, self.label.items())
        return {name_of(pod): pod for pod in self.namespace.all("pods", selector)}

    def lives(self) -> dict[str, tuple[str, int]]:
        """Changes for a pod when it is replaced, or when its container restarts."""
        return {
            name: (pod["metadata"]["uid"], sum(c["restartCount"] for c in pod["status"].get("containerStatuses", [])))
            for name, pod in self.pods().items()
        }

    def wait_for_replacement(self, old: Object) -> None:
        def check() -> None:
            pod = self.namespace.get("pod", name_of(old))
            assert pod["metadata"]["uid"] != old["metadata"]["uid"]
            assert is_ready(pod), pod["status"]

        eventually(check, PATIENCE)

    def topic(self, name: str, **spec: object) -> Object:
        """A KafkaTopic of this cluster."""
        metadata = {"name": name, "labels": self.label}
        return {"apiVersion": f"{self.namespace.group}/v1", "kind": "KafkaTopic", "metadata": metadata, "spec": spec}

    def admin(self) -> AdminClient:
        return AdminClient(clients.settings(self.bootstrap))

    def topic_config(self, topic: str) -> dict[str, str]:
        """The settings made on the topic itself."""
        admin = self.admin()
        [answer] = admin.describe_configs([ConfigResource("topic", topic)]).values()
        own = ConfigSource.DYNAMIC_TOPIC_CONFIG.value
        return {name: entry.value for name, entry in answer.result().items() if entry.source == own}

    @contextmanager
    def under_load(self, topic: str, *options: str) -> Iterator[Object]:
        """Produces throughout the block. Then every record must be acknowledged, and be read back at its offset.

        Yields the load tool's report, which is empty until the block has ended.
        """
        result: Object = {}
        words = [f"{TOOLS}/load", "verify", "-brokers", self.bootstrap, "-topic", topic, *options]
        with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as load:
            try:
                assert load.stderr
                assert (first_line := load.stderr.readline()) == "producing\n", first_line
                yield result
                load.send_signal(signal.SIGTERM)
                report, errors = load.communicate(timeout=PATIENCE)
            finally:
                load.kill()
        print(report)
        assert load.returncode == 0, errors
        result.update(json.loads(report))
        assert result["acknowledged"] > 0
