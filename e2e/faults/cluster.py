"""Three nodes, each on a machine of its own, joined by a bridge that the clients are on too."""

import os
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

from harness.cluster import Cluster, Layout
from harness.klamm import KlammNode, http_get
from harness.machine import Machine
from harness.node import Node
from harness.ports import Ports

SUBNET = "10.0.0"
CLIENTS = f"{SUBNET}.254"
BRIDGE = "switch"

OVERRIDES = {
    "min.insync.replicas": 2,
    "offsets.topic.num.partitions": 3,
    # A follower that is cut off from its leader, but not from the controller, is dropped only after this long.
    "replica.lag.time.max.ms": 3000,
    # Leadership keeps moving back, so every node has something to lose.
    "leader.imbalance.check.interval.seconds": 2,
}


def ip(script: str) -> None:
    subprocess.run(["ip", "-batch", "-"], input=script, text=True, check=True)


class RemoteNode(KlammNode):
    machine: Machine

    def __init__(self, node_id: int, directory: Path, ports: Ports, *, broker: bool, controller: bool) -> None:
        super().__init__(node_id, directory, ports, broker=broker, controller=controller)
        self.host = f"{SUBNET}.{node_id}"
        self.address = f"{self.host}:{self.port}"
        self.controller_address = f"{self.host}:{self.controller_port}"
        self.disk = directory / "disk"
        self._is_meant_to_run = False

    @property
    def log_dirs(self) -> list[Path]:
        return [self.machine.path(directory) for directory in super().log_dirs]

    def get(self, path: str) -> tuple[int, str]:
        return http_get(self.http_port, path, host=self.host)

    def start(self, *, wait: bool = True) -> None:
        super().start(wait=wait)
        self._is_meant_to_run = True

    def check_alive(self) -> None:
        assert self.is_running or not self._is_meant_to_run, f"node {self.id} ended by itself"

    def bring_up(self) -> None:
        """Does nothing if another fault has done it already."""
        self.check_alive()
        if not self.is_running:
            self.start(wait=False)

    def bring_down(self, how: signal.Signals) -> None:
        self.check_alive()
        self._is_meant_to_run = False
        if self.is_running:
            self.send(how)
            self.resume()

    def replace_disk(self) -> None:
        self.bring_down(signal.SIGKILL)
        self.wait_for_exit()
        self.wipe()


class RemoteCluster(Cluster[RemoteNode]):
    def __init__(self, directory: Path, disk_bytes: int, machines: ExitStack) -> None:
        # This process is the first of its namespaces only under `run`. Anywhere else it would rewire the host.
        assert os.getpid() == 1, "start this with e2e/faults/run"
        ip(f"link set lo up\nlink add {BRIDGE} up type bridge\naddress add {CLIENTS}/24 dev {BRIDGE}")
        super().__init__(RemoteNode, directory, Layout(overrides=OVERRIDES))
        for node in self.brokers:
            node.machine = machines.enter_context(Machine(node.disk, disk_bytes, own_network=True))
            node.launcher = node.machine.launcher
            ip(f"link add node{node.id} up master {BRIDGE} type veth peer name eth0 netns {node.machine.pid}")
            inside = f"link set lo up\nlink set eth0 up\naddress add {node.host}/24 dev eth0"
            node.machine.run("ip", "-batch", "-", stdin=inside)

    def _own_properties(self, node: Node) -> dict[str, object]:
        own = self[node.id]
        return {
            "listeners": f"PLAINTEXT://{own.address},CONTROLLER://{own.controller_address}",
            "klamm.http.listener": f"{own.host}:{own.http_port}",
            "log.dirs": own.disk / "data",
        }

    def isr_sizes(self, nodes: list[RemoteNode]) -> list[float]:
        """Of the partitions that these nodes lead."""
        samples = [sample for node in nodes for sample in node.samples()]
        return [sample.value for sample in samples if sample.name == "kafka_cluster_partition_insyncreplicascount"]

    def is_whole(self) -> bool:
        """Every node is ready, which includes having its vote, and every partition has a leader and a full ISR."""
        for node in self.brokers:
            node.check_alive()
        if not all(node.is_ready() for node in self.brokers):
            return False
        return self.isr_sizes(self.brokers) == [len(self.brokers)] * int(
            self[1].metric("kafka_server_replicamanager_partitioncount")
        )
