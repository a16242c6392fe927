"""A local Klamm cluster."""

from collections.abc import Callable
from http.client import HTTPConnection
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from harness import paths
from harness.cluster import Cluster, Layout
from harness.node import Node
from harness.ports import HOST
from harness.wait import wait_for


def http_get(port: int, path: str, timeout: float = 10, host: str = HOST) -> tuple[int, str]:
    connection = HTTPConnection(host, port, timeout=timeout)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


class KlammNode(Node):
    # Another build for the next start.
    program: Path | None = None

    def command(self) -> list[str]:
        return [str(self.program or paths.broker()), "start", "--config", str(self.config_path)]

    def is_ready(self) -> bool:
        try:
            return self.get("/readyz")[0] == 200
        except OSError:
            return False

    def get(self, path: str) -> tuple[int, str]:
        """The status and body of a health or metrics page."""
        return http_get(self.http_port, path)

    def samples(self) -> list[Sample]:
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return [sample for family in families for sample in family.samples]

    def metric(self, name: str, **labels: object) -> float:
        """The sum of the samples that have these labels."""
        wanted = {label: str(value) for label, value in labels.items()}.items()
        return sum(each.value for each in self.samples() if each.name == name and wanted <= each.labels.items())


class Klamm(Cluster[KlammNode]):
    def __init__(self, directory: Path, layout: Layout) -> None:
        super().__init__(KlammNode, directory, layout)

    def active_controller(self) -> KlammNode:
        """Asks every running controller, so none may be paused."""

        def probe() -> KlammNode | None:
            active = [
                node
                for node in self.controllers
                if node.is_running and node.metric("kafka_controller_kafkacontroller_activecontrollercount")
            ]
            return active[0] if len(active) == 1 else None

        return wait_for("one active controller", probe)

    def _own_properties(self, node: Node) -> dict[str, object]:
        return {"klamm.http.listener": f"{HOST}:{node.http_port}"}


# The type of the `new_cluster` and `start_cluster` fixtures.
ClusterFactory = Callable[[Layout], Klamm]
