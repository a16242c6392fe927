"""The cluster of manifests/secured.yaml, its users, and clients that log in with their Secrets."""

import base64
import ssl
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import access
from harness.sasl import Session
from kube.api import Namespace, Object, manifest, name_of
from kube.certificates import Pair
from kube.cluster import Kafka

TLS_PORT, SCRAM_PORT, REPLICATION_PORT = 9093, 9094, 9091
TLS, SCRAM = {"type": "tls"}, {"type": "scram-sha-512"}


def rule(kind: str, name: str, *operations: str, **more: object) -> Object:
    return {"resource": {"type": kind, "name": name}, "operations": list(operations), **more}


def secret(name: str, entries: Mapping[str, bytes], kind: str = "Opaque") -> Object:
    data = {key: base64.b64encode(content).decode() for key, content in entries.items()}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "type": kind, "data": data}


def from_secret(name: str) -> Object:
    return SCRAM | {"password": {"valueFrom": {"secretKeyRef": {"name": name, "key": "word"}}}}


def held(admin: Session, user: str) -> tuple[set[tuple[str, int]], dict[str, float]]:
    """The names and operations of a user's ACLs, and its quotas."""
    resources = admin.ask("DescribeAcls", **access.acl_filter(PrincipalFilter=f"User:{user}"))["Resources"]
    named = [{"EntityType": "user", "MatchType": 0, "Match": user}]
    entries = admin.ask("DescribeClientQuotas", Components=named, Strict=True)["Entries"]
    acls = {(resource["ResourceName"], acl["Operation"]) for resource in resources for acl in resource["Acls"]}
    return acls, {each["Key"]: each["Value"] for entry in entries for each in entry["Values"]}


@dataclass(frozen=True)
class Secured(Kafka):
    # Where clients keep their files.
    directory: Path

    @staticmethod
    def start(namespace: Namespace, directory: Path, nodes: Object, **spec: object) -> "Secured":
        """`nodes` replaces fields of spec.kafka, and `spec` adds others beside it."""
        resource, *others = manifest("secured.yaml")
        resource["spec"] = {"kafka": resource["spec"]["kafka"] | nodes, **spec}
        namespace.apply(resource, *others)
        for each in (resource, *others):
            namespace.settled(each["kind"].lower(), name_of(each))
        return Secured(namespace, name_of(resource), directory)

    @staticmethod
    def with_admin(namespace: Namespace, directory: Path) -> "Secured":
        """One node that creates no topic by itself, with the super user `admin`."""
        nodes = {
            "replicas": 1,
            "authorization": {"type": "simple", "superUsers": ["admin"]},
            "config": {"auto.create.topics.enable": False},
        }
        started = Secured.start(namespace, directory, nodes)
        started.add(started.user("admin", SCRAM))
        started.settled()
        return started

    @property
    def bootstrap(self) -> str:
        return f"{self.host}:{TLS_PORT}"

    def user(self, name: str, authentication: Object | None, *acls: Object, **spec: object) -> Object:
        """A KafkaUser of this cluster."""
        if authentication:
            spec["authentication"] = authentication
        if acls:
            spec["authorization"] = {"type": "simple", "acls": list(acls)}
        metadata = {"name": name, "labels": self.label}
        return {"apiVersion": f"{self.namespace.group}/v1", "kind": "KafkaUser", "metadata": metadata, "spec": spec}

    def add(self, *users: Object) -> list[Object]:
        self.namespace.apply(*users)
        return [self.namespace.settled("kafkauser", name_of(user)) for user in users]

    def entries(self, name: str) -> dict[str, bytes]:
        return {key: base64.b64decode(text) for key, text in self.namespace.get("secret", name)["data"].items()}

    def signer(self, role: str) -> Pair:
        """The `cluster` CA or the `clients` CA."""
        name = f"{self.name}-{role}-ca"
        return Pair.load(self.entries(name)["ca.key"], self.entries(f"{name}-cert")["ca.crt"])

    def pair(self, user: str) -> Pair:
        entries = self.entries(user)
        return Pair.load(entries["user.key"], entries["user.crt"])

    def file(self, content: bytes) -> str:
        path = self.directory / uuid.uuid4().hex
        path.write_bytes(content)
        return str(path)

    def trust(self) -> bytes:
        return self.entries(f"{self.name}-cluster-ca-cert")["ca.crt"]

    def with_certificate(self, user: str) -> Object:
        """librdkafka's settings, from the PEM files of the user's Secret."""
        entries = self.entries(user)
        return {
            "bootstrap.servers": self.bootstrap,
            "security.protocol": "SSL",
            "ssl.ca.location": self.file(self.trust()),
            "ssl.certificate.location": self.file(entries["user.crt"]),
            "ssl.key.location": self.file(entries["user.key"]),
        }

    def with_password(self, user: str, password: str | None = None) -> Object:
        """librdkafka's settings. The password is that of the user's Secret unless it is given."""
        return {
            "bootstrap.servers": f"{self.host}:{SCRAM_PORT}",
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": self.file(self.trust()),
            "sasl.mechanism": "SCRAM-SHA-512",
            "group.id": "billing-tests",
            "sasl.username": user,
            "sasl.password": password or self.entries(user)["password"].decode(),
        }

    def context(self, pair: Pair | None = None, *, trust: bytes | None = None, chain: bytes = b"") -> ssl.SSLContext:
        context = ssl.create_default_context(cadata=(trust or self.trust()).decode())
        if pair:
            context.load_cert_chain(self.file(pair.key_pem + pair.pem + chain))
        return context

    def connect(self, port: int, context: ssl.SSLContext, pod: str | None = None) -> Session:
        host = f"{pod}.{self.name}-kafka-brokers.{self.namespace.name}.svc" if pod else self.host
        connection = Session(f"{host}:{port}")
        connection.socket = context.wrap_socket(connection.socket, server_hostname=self.host)
        return connection

    def log_in(self, user: str) -> Session:
        password = self.entries(user)["password"].decode()
        return self.connect(SCRAM_PORT, self.context()).as_user("SCRAM-SHA-512", user, password)

    def admits_password(self, user: str, password: str) -> bool:
        with self.connect(SCRAM_PORT, self.context()) as connection:
            return connection.log_in("SCRAM-SHA-512", user, password)["ErrorCode"] == 0 and connection.is_served()

    def admits(self, context: ssl.SSLContext, port: int = TLS_PORT, pod: str | None = None) -> bool:
        with self.connect(port, context, pod) as connection:
            return connection.is_served()
