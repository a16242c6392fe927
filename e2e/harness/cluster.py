"""What local Klamm and Apache Kafka clusters have in common, which is everything but how a node is run."""

import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Self, TypeVar

from harness.java import kafka_tool
from harness.node import Node
from harness.pki import Authority
from harness.ports import HOST, Ports

N = TypeVar("N", bound=Node, covariant=True)

FIRST_SEPARATE_CONTROLLER = 101


@dataclass(frozen=True, kw_only=True)
class Layout:
    # Their ids start at 1.
    brokers: int = 3
    # Nodes that are only controllers, with ids from 101. Without any, the first three brokers are controllers too.
    controllers: int = 0
    overrides: Mapping[str, object] = field(default_factory=dict)
    # Dealt out to the brokers in turn.
    racks: Sequence[str] = ()
    log_dirs: int = 1
    # As on Kubernetes: mutual TLS between nodes, and a TLS listener for clients beside the plain one.
    tls: bool = False


class Cluster(Generic[N]):
    """`with` starts the nodes, waits until they are ready, and kills them at the end."""

    def __init__(self, node_type: type[N], directory: Path, layout: Layout) -> None:
        self.directory = directory
        self.layout = layout
        self.authority = Authority(directory / "tls")
        self.nodes: dict[int, N] = {}
        self._node_type = node_type
        self._ports = Ports()
        for node_id in range(1, layout.brokers + 1):
            self._create(node_id, broker=True, controller=node_id <= 3 and not layout.controllers)
        for index in range(layout.controllers):
            self._create(FIRST_SEPARATE_CONTROLLER + index, broker=False, controller=True)
        for node in self.nodes.values():
            node.properties = self._properties(node)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException as error:
            error.add_note(self.log_tails())
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getitem__(self, node_id: int) -> N:
        return self.nodes[node_id]

    @property
    def brokers(self) -> list[N]:
        return [node for node in self.nodes.values() if node.is_broker]

    @property
    def controllers(self) -> list[N]:
        return [node for node in self.nodes.values() if node.is_controller]

    @property
    def bootstrap(self) -> str:
        """The plain listeners of the brokers that are running."""
        return ",".join(node.address for node in self.brokers if node.is_running)

    @property
    def tls_bootstrap(self) -> str:
        return ",".join(f"{HOST}:{node.tls_port}" for node in self.brokers if node.is_running)

    def start(self) -> None:
        """Starts the nodes that are not running, and waits until all are ready."""
        for node in self.nodes.values():
            if not node.is_running:
                node.start(wait=False)
        for node in self.nodes.values():
            node.wait_until_ready()

    def stop(self) -> list[int]:
        """Sends SIGTERM to all running nodes at once, and returns their exit statuses."""
        return self._end(signal.SIGTERM)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._ports.release()

    def add_node(self, node_id: int, *, broker: bool = True, controller: bool = False) -> N:
        """Configures one more node, for the caller to start. The others' properties stay as they are."""
        node = self._create(node_id, broker=broker, controller=controller)
        node.properties = self._properties(node)
        return node

    def tool(self, name: str, *arguments: object, stdin: str = "", through: int | None = None) -> str:
        """Runs `kafka-<name>.sh --bootstrap-server ...`, against one broker if `through` names it."""
        servers = self.bootstrap if through is None else self[through].address
        return kafka_tool(name, "--bootstrap-server", servers, *arguments, stdin=stdin)

    def log_tails(self) -> str:
        return "\n".join(f"--- {node.log_path}\n{node.log_tail()}" for node in self.nodes.values())

    def _end(self, number: signal.Signals) -> list[int]:
        running = [node for node in self.nodes.values() if node.is_running]
        for node in running:
            node.send(number)
        return [node.wait_for_exit() for node in running]

    def _create(self, node_id: int, *, broker: bool, controller: bool) -> N:
        directory = self.directory / f"node-{node_id}"
        self.nodes[node_id] = self._node_type(node_id, directory, self._ports, broker=broker, controller=controller)
        return self.nodes[node_id]

    def _properties(self, node: Node) -> dict[str, str]:
        layout = self.layout
        listeners = {"PLAINTEXT": node.port} if node.is_broker else {}
        if node.is_broker and layout.tls:
            listeners |= {"SSL": node.tls_port, "REPLICATION": node.replication_port}
        if node.is_controller:
            listeners["CONTROLLER"] = node.controller_port
        roles = ["broker"] * node.is_broker + ["controller"] * node.is_controller
        properties: dict[str, object] = {
            "node.id": node.id,
            "process.roles": ",".join(roles),
            "listeners": ",".join(f"{name}://{HOST}:{port}" for name, port in listeners.items()),
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": ",".join(f"{each.id}@{each.controller_address}" for each in self.controllers),
            "log.dirs": ",".join(str(node.directory / f"data-{index}") for index in range(layout.log_dirs)),
        }
        if layout.racks and node.is_broker:
            properties["broker.rack"] = layout.racks[(node.id - 1) % len(layout.racks)]
        if layout.tls:
            properties |= self._tls_properties(node)
        properties |= {**self._own_properties(node), **layout.overrides}
        return {name: str(value).lower() if type(value) is bool else str(value) for name, value in properties.items()}

    def _tls_properties(self, node: Node) -> dict[str, object]:
        properties: dict[str, object] = {
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SSL:SSL,REPLICATION:SSL,CONTROLLER:SSL",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.authority.issue(f"node-{node.id}").path,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.authority.path,
            "listener.name.controller.ssl.client.auth": "required",
        }
        if node.is_broker:
            properties["inter.broker.listener.name"] = "REPLICATION"
            properties["listener.name.replication.ssl.client.auth"] = "required"
        return properties

    def _own_properties(self, node: Node) -> dict[str, object]:
        """What only this kind of broker needs."""
        return {}


# The type of the `run_cluster` fixture.
RunCluster = Callable[[Layout], AbstractContextManager[Cluster[Node]]]
