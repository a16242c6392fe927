"""What a client outside the pods sees, and stand-ins for the controllers that the sandbox lacks."""

import ssl
from collections.abc import Iterable
from dataclasses import dataclass

import yaml

from harness.wait import eventually
from harness.wire import Connection, Reader, Request, pack
from kube.api import PATIENCE, Namespace, Object, name_of
from kube.cluster import Kafka

METADATA = 3
POD_NAME = "statefulset.kubernetes.io/pod-name"


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    rack: str | None = None


def brokers_at(address: str, *, trust: str | None = None, server_name: str | None = None) -> dict[int, Broker]:
    """The brokers that are advertised at `address`. With `trust`, its certificate must be good for `server_name`."""

    def read(reader: Reader) -> dict[int, Broker]:
        def broker() -> tuple[int, Broker]:
            return reader.unpack("i")[0], Broker(str(reader.string()), reader.unpack("i")[0], reader.string())

        brokers = dict(reader.structs(broker))
        reader.take(len(reader.rest))
        return brokers

    def ask() -> dict[int, Broker]:
        try:
            with Connection(address) as connection:
                if trust:
                    context, name = ssl.create_default_context(cadata=trust), server_name or address.rsplit(":", 1)[0]
                    connection.socket = context.wrap_socket(connection.socket, server_hostname=name)
                return connection.call(Request(METADATA, 1, False, pack("i", 0), read))
        except OSError as error:
            # kube-proxy learns of a pod a moment after it is ready.
            raise AssertionError(f"{address}: {error}") from error

    return eventually(ask)


def listener_status(kafka: Kafka, name: str) -> Object:
    """Once every broker has loaded the certificate with its newest names."""

    def check() -> Object:
        status = kafka.settled()["status"]
        assert "certificateRotation" not in status
        [listener] = (each for each in status["listeners"] if each["name"] == name)
        return dict(listener)

    return eventually(check, PATIENCE)


def set_statuses(namespace: Namespace, statuses: Iterable[tuple[Object, Object]]) -> None:
    """Gives each object its status, as a controller would."""
    changes = [
        {"apiVersion": each["apiVersion"], "kind": each["kind"], "metadata": {"name": name_of(each)}, "status": status}
        for each, status in statuses
    ]
    namespace.kubectl("apply", "--server-side", "--subresource=status", "-f", "-", stdin=yaml.safe_dump_all(changes))


def minimal_definition(group: str, kind: str) -> Object:
    """Serves a kind under its real name, with a status and no schema."""
    plural, anything = f"{kind.lower()}s", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved, a test"}},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [version | {"schema": {"openAPIV3Schema": anything}}],
        },
    }
