"""A local Apache Kafka cluster: the oracle for tests, and the peer in benchmarks."""

import socket
from pathlib import Path

from harness.cluster import Cluster, Layout
from harness.java import java, kafka_tool
from harness.node import Node
from harness.ports import HOST

CLUSTER_ID = "S2xhbW0ncyBvd24gcGVlcg"

# The heap and collector that kafka-server-start.sh chooses, so that comparisons are with Kafka as it ships.
STOCK_FLAGS = [
    "-Xms1G",
    "-Xmx1G",
    "-server",
    "-XX:+UseG1GC",
    "-XX:MaxGCPauseMillis=20",
    "-XX:InitiatingHeapOccupancyPercent=35",
    "-XX:+ExplicitGCInvokesConcurrent",
    "-XX:MaxInlineLevel=15",
]

_STARTED = "Kafka Server started"


class ApacheKafkaNode(Node):
    jvm_flags = STOCK_FLAGS
    _earlier_starts = 0

    def command(self) -> list[str]:
        if not all((directory / "meta.properties").exists() for directory in self.log_dirs):
            kafka_tool("storage", "format", "--ignore-formatted", "-t", CLUSTER_ID, "-c", self.config_path)
        self._earlier_starts = self.log().count(_STARTED)
        announce_start = "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info"
        return [*java("kafka.Kafka", [*self.jvm_flags, announce_start]), str(self.config_path)]

    def is_ready(self) -> bool:
        if self.log().count(_STARTED) == self._earlier_starts:
            return False
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port if self.is_broker else self.controller_port)) == 0


class ApacheKafka(Cluster[ApacheKafkaNode]):
    def __init__(self, directory: Path, layout: Layout) -> None:
        super().__init__(ApacheKafkaNode, directory, layout)

    def _own_properties(self, node: Node) -> dict[str, object]:
        return {"offsets.topic.replication.factor": min(3, self.layout.brokers)}
