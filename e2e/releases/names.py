"""The names that properties files, topics' settings, dashboards and probes rely on."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import configs, monitoring
from harness.clients import create_topic
from harness.cluster import Layout
from harness.klamm import Klamm, KlammNode

UNKNOWN_TYPE = 0
METRIC_TABLES = ("The nodes' metrics", "Topics and consumer lag", "The operator's metrics")
# A node lists these only if they are set.
ALIASES = {"log.retention.hours": 1, "log.retention.minutes": 1, "log.roll.hours": 1}


def offers() -> list[str]:
    layout = Layout(brokers=1, overrides=ALIASES)
    with tempfile.TemporaryDirectory() as scratch, Klamm(Path(scratch), layout) as cluster:
        return [*_settings(cluster[1]), *_routes(cluster[1]), *_metrics()]


def _settings(node: KlammNode) -> Iterator[str]:
    topic = create_topic(node.address, config={"internal.segment.bytes": 1000})
    owners = {"node": (configs.BROKER, "1"), "topic": (configs.TOPIC, topic), "group": (configs.GROUP, "g")}
    for owner, (kind, name) in owners.items():
        for setting, described in configs.describe(node.address, kind, name).items():
            # A property that the node does not know is listed too, but without a type.
            if described["ConfigType"] != UNKNOWN_TYPE:
                yield f"a {owner} has {setting}"
                if owner == "node" and not described["ReadOnly"]:
                    yield f"a running node can change {setting}"


def _routes(node: KlammNode) -> Iterator[str]:
    paths = [path for row in monitoring.manual_rows("Endpoints") for path in monitoring.code_in(row[0])]
    yield from (f"a node serves {path}" for path in paths if node.get(path)[0] == 200)


def _metrics() -> Iterator[str]:
    """From the manual, which other tests hold to what is served."""
    for name, labels in sorted(monitoring.documented(*METRIC_TABLES).items()):
        yield f"metric {name}"
        yield from (f"metric {name} has the label {label}" for label in sorted(labels))
    for old, new in monitoring.manual_rows("The reporter's names"):
        yield f"the reporter calls {monitoring.code_in(old)[0]} {monitoring.code_in(new)[0]}"
