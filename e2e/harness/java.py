"""Apache Kafka's command-line tools, run from its jars."""

import subprocess
import uuid
from pathlib import Path

from harness import paths

# By the names of Kafka's scripts, without `kafka-` and `.sh`.
MAIN_CLASSES = {
    "acls": "org.apache.kafka.tools.AclCommand",
    "broker-api-versions": "org.apache.kafka.tools.BrokerApiVersionsCommand",
    "cluster": "org.apache.kafka.tools.ClusterTool",
    "configs": "org.apache.kafka.tools.ConfigCommand",
    "console-consumer": "org.apache.kafka.tools.consumer.ConsoleConsumer",
    "console-producer": "org.apache.kafka.tools.ConsoleProducer",
    "consumer-groups": "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
    "delete-records": "org.apache.kafka.tools.DeleteRecordsCommand",
    "dump-log": "org.apache.kafka.tools.DumpLogSegments",
    "features": "org.apache.kafka.tools.FeatureCommand",
    "get-offsets": "org.apache.kafka.tools.GetOffsetShell",
    "leader-election": "org.apache.kafka.tools.LeaderElectionCommand",
    "log-dirs": "org.apache.kafka.tools.LogDirsCommand",
    "metadata-quorum": "org.apache.kafka.tools.MetadataQuorumCommand",
    "producer-perf-test": "org.apache.kafka.tools.ProducerPerformance",
    "reassign-partitions": "org.apache.kafka.tools.reassign.ReassignPartitionsCommand",
    "storage": "kafka.tools.StorageTool",
    "topics": "org.apache.kafka.tools.TopicCommand",
    "transactions": "org.apache.kafka.tools.TransactionsCommand",
}

# A tool lives for a second or two, too short for the optimizing compiler or a parallel collector to pay off.
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms64m", "-Xlog:disable"]


def java(main_class: str, flags: list[str]) -> list[str]:
    """The command that runs a class from Kafka's jars."""
    jars = ":".join(str(jar) for jar in sorted((paths.kafka() / "libs").glob("*.jar")))
    return ["java", *flags, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", jars, main_class]


def run_tool(tool: str, *arguments: object, stdin: str = "", timeout: float = 120) -> subprocess.CompletedProcess[str]:
    """Runs `kafka-<tool>.sh`, whether it succeeds or not."""
    # The first run of each tool saves its parsed classes, and later runs start from them.
    archive = paths.kafka() / f"{tool}.jsa"
    draft = Path(f"{archive}.{uuid.uuid4().hex}")
    sharing = f"-XX:SharedArchiveFile={archive}" if archive.exists() else f"-XX:ArchiveClassesAtExit={draft}"
    command = [*java(MAIN_CLASSES[tool], [*QUICK_START, sharing]), *map(str, arguments)]
    try:
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=timeout, check=False)
        if result.returncode == 0 and draft.exists():
            draft.replace(archive)
        return result
    finally:
        draft.unlink(missing_ok=True)


def kafka_tool(tool: str, *arguments: object, stdin: str = "", timeout: float = 120) -> str:
    """Runs `kafka-<tool>.sh`, which must succeed, and returns its standard output."""
    result = run_tool(tool, *arguments, stdin=stdin, timeout=timeout)
    if result.returncode != 0:
        command = " ".join(map(str, arguments))
        raise AssertionError(f"kafka-{tool} {command} ended with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout
