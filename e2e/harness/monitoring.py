"""What docs/monitoring.md and manifests/monitoring promise, and what Strimzi's users query."""

import json
import re
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from prometheus_client.samples import Sample

from harness.paths import REPOSITORY, TOOLS

SHIPPED = REPOSITORY / "manifests/monitoring"

# The labels of each metric, by its name.
Catalog = dict[str, set[str]]


def program(name: str) -> Path:
    path = TOOLS / "prometheus/bin" / name
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist: run e2e/tools/install-prometheus")
    return path


def rule_file() -> dict[str, Any]:
    return dict(yaml.safe_load((SHIPPED / "alerts.yaml").read_text())["spec"])


def alerts_in(rules: dict[str, Any]) -> list[dict[str, Any]]:
    return [rule for group in rules["groups"] for rule in group["rules"]]


def dashboard() -> dict[str, Any]:
    return dict(json.loads((SHIPPED / "dashboard.json").read_text()))


def expand(*patterns: str) -> set[str]:
    """Expands braces as a shell does."""
    choices = ([part.split(",") for part in re.split(r"[{}]", pattern)] for pattern in patterns)
    return {"".join(parts) for each in choices for parts in product(*each)}


def manual_rows(heading: str) -> list[list[str]]:
    """The cells of the rows that start with code, from a heading to the next of any level."""
    section = (REPOSITORY / "docs/monitoring.md").read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    return [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("| `")]


def code_in(cell: str) -> list[str]:
    return cell.split("`")[1::2]


def documented(*headings: str) -> Catalog:
    rows = [row for heading in headings for row in manual_rows(heading)]
    return {name: set(code_in(labels)) for names, labels, _ in rows for name in expand(*code_in(names))}


def catalog_of(samples: Iterable[Sample]) -> Catalog:
    """A histogram counts as one metric."""
    found = {sample.name: set(sample.labels) for sample in samples}
    for histogram in [name.removesuffix("_bucket") for name, labels in found.items() if "le" in labels]:
        del found[f"{histogram}_bucket"], found[f"{histogram}_sum"]
        found[histogram] = found.pop(f"{histogram}_count")
    return found


def log_lines(log: str) -> list[dict[str, Any]]:
    """Fails unless each is a JSON object with the three common fields, and a field keeps its type, as indexes need."""
    lines = [json.loads(line) for line in log.split("\n")[:-1]]
    assert all({"timestamp", "level", "message"} <= line.keys() for line in lines), log
    types = {(field, type(value)) for line in lines for field, value in line.items()}
    assert len(types) == len(dict(types)), types
    return lines


# What Strimzi's example dashboards and alerts ask of Kafka and its exporter, apart from the JVM's figures.
_TRAFFIC = (
    "{bytesin,bytesout,messagesin,totalproducerequests,totalfetchrequests,failedproducerequests,failedfetchrequests}"
)
_RAFT = "{current_leader,current_vote,current_epoch,high_watermark,log_end_offset,commit_latency_avg}"
_CHANNEL = "{incoming_byte,outgoing_byte,request,response}"
_BOTH = expand(
    "kafka_server_replicamanager_{leadercount,partitioncount,underreplicatedpartitions,underminisrpartitioncount}",
    "kafka_controller_kafkacontroller_{activecontrollercount,offlinepartitionscount}",
    "kafka_cluster_partition_{atminisr,underminisr,replicascount}",
    "kafka_log_{log_size,logmanager_offlinelogdirectorycount}",
    "kafka_server_kafkaserver_linux_disk_{read,write}_bytes",
    "kafka_server_socket_server_metrics_connection_count",
    "process_open_fds",
    "kafka_{broker_info,exporter_build_info,topic_partitions}",
    "kafka_consumergroup_{lag,current_offset}",
    "kafka_topic_partition_{current_offset,oldest_offset,replicas,in_sync_replica}",
    "kafka_topic_partition_{leader_is_preferred,under_replicated_partition}",
)
STRIMZI_JMX = _BOTH | expand(
    f"kafka_server_brokertopicmetrics_{_TRAFFIC}_total",
    "kafka_controller_controllerstats_uncleanleaderelections_total",
    "kafka_network_socketserver_networkprocessoravgidle_percent",
    "kafka_server_kafkarequesthandlerpool_requesthandleravgidle_percent",
    f"kafka_server_raftmetrics_{_RAFT}",
    "kafka_server_raftmetrics_{current_state,append_records_rate,fetch_records_rate}",
    f"kafka_server_raftchannelmetrics_{_CHANNEL}_total",
)
STRIMZI_REPORTER = _BOTH | expand(
    f"kafka_server_brokertopicmetrics_{_TRAFFIC}persec_total",
    "kafka_controller_controllerstats_uncleanleaderelectionspersec_total",
    "kafka_network_socketserver_networkprocessoravgidlepercent",
    "kafka_server_kafkarequesthandlerpool_requesthandleravgidlepercent_total",
    f"kafka_server_raft_metrics_{_RAFT}",
    "kafka_server_raft_metrics_{current_state_info,append_records_rate,fetch_records_rate}",
    f"kafka_server_raft_channel_metrics_{_CHANNEL}",
)
STRIMZI_OPERATOR = expand(
    "strimzi_{resources,certificate_expiration_timestamp_ms}",
    "strimzi_reconciliations_{total,successful_total,failed_total,periodical_total,duration_seconds_max}",
)
