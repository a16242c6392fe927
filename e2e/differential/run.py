"""Makes two clusters alike, and runs an API's cases on them."""

import random
from collections import defaultdict
from collections.abc import Iterable

from differential import scram
from differential.case import GENERATORS, NODES, Case, EndOfCase, Twins, Unlike
from differential.side import PASSWORD, STRANGER, Side
from harness.cluster import Cluster, Layout
from harness.node import Node
from harness.ports import HOST
from harness.schemas import api_names, error_codes
from harness.wait import wait_for

LAYOUT = Layout(
    racks=["a", "b", "c"],
    overrides={
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_PLAINTEXT",
        "sasl.enabled.mechanisms": scram.MECHANISM,
        "listener.name.sasl.scram-sha-256.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
        "replica.selector.class": "org.apache.kafka.common.replica.RackAwareReplicaSelector",
        "num.partitions": 2,
        "log.retention.hours": 5,
        "auto.leader.rebalance.enable": False,
        "offsets.topic.num.partitions": len(NODES),
        "transaction.state.log.num.partitions": len(NODES),
        # The rest keep an overloaded machine from causing an election, and Kafka from waiting or working unasked.
        "broker.session.timeout.ms": 60_000,
        "controller.quorum.fetch.timeout.ms": 30_000,
        "connection.failed.authentication.delay.ms": 0,
        "group.initial.rebalance.delay.ms": 0,
        "group.consumer.assignment.interval.ms": 0,
        "group.consumer.assignor.offload.enable": False,
        "group.consumer.session.timeout.ms": 3_600_000,
        "group.consumer.max.session.timeout.ms": 3_600_000,
        "offsets.retention.check.interval.ms": 86_400_000,
        "replica.fetch.backoff.ms": 20,
        "replica.fetch.wait.max.ms": 100,
    },
)

_COORDINATED = {"__consumer_offsets": 0, "__transaction_state": 1}


def side_of(cluster: Cluster[Node]) -> Side:
    """Gives the nodes, which must not be running yet, a second listener."""
    sasl = {node.id: f"{HOST}:{node.tls_port}" for node in cluster.brokers}
    for node in cluster.brokers:
        node.properties["listeners"] += f",SASL://{sasl[node.id]}"
    return Side(type(cluster).__name__, {node.id: node.address for node in cluster.brokers}, sasl)


def advertised(side: Side) -> dict[str, range]:
    """Kafka's APIs, without those between Klamm's own nodes. Produce is advertised from 0 and served from 3."""
    names = api_names()
    return {
        names[it["ApiKey"]]: range(3 if names[it["ApiKey"]] == "Produce" else it["MinVersion"], it["MaxVersion"] + 1)
        for it in side.ask(1, "ApiVersions", 0)["ApiKeys"]
        if it["ApiKey"] in names
    }


def pair(klamm: Side, kafka: Side) -> Twins:
    for side in (klamm, kafka):
        _prepare(side)
    return Twins(klamm, kafka, advertised(klamm))


def _prepare(side: Side) -> None:
    wait_for("all brokers", lambda: len(side.ask(1, "Metadata", 1, Topics=[])["Brokers"]) == len(NODES))
    side.ask(1, "AlterUserScramCredentials", 0, Upsertions=[scram.credential(STRANGER, PASSWORD)])
    for topic, key_type in _COORDINATED.items():
        _align(side, topic, key_type)


def _align(side: Side, topic: str, key_type: int) -> None:
    """Has node 1 lead partition 0 and so on, so that a group or a transaction has the same coordinator in both."""
    wait_for(topic, lambda: not side.ask(1, "FindCoordinator", 1, Key="any", KeyType=key_type)["ErrorCode"])
    moves = [{"PartitionIndex": index, "Replicas": [*NODES[index:], *NODES[:index]]} for index in range(len(NODES))]
    assert not any(
        error_codes(side.ask(1, "AlterPartitionReassignments", 0, Topics=[{"Name": topic, "Partitions": moves}]))
    )

    def is_aligned(node: int) -> bool:
        side.ask(node, "ElectLeaders", 0, TopicPartitions=[{"Topic": topic, "Partitions": list(range(len(NODES)))}])
        partitions = side.ask(node, "Metadata", 1, Topics=[{"Name": topic}])["Topics"][0]["Partitions"]
        return bool(partitions) and all(it["LeaderId"] == NODES[it["PartitionIndex"]] for it in partitions)

    wait_for(f"the leaders of {topic}", lambda: all(map(is_aligned, NODES)))


def run_api(twins: Twins, api: str, seed: int, *, thorough: bool) -> list[str]:
    """Returns what differed. Every variant runs at the oldest and the newest version, and unless `thorough` a sample
    of them runs at each version in between."""
    failures: dict[str, list[str]] = defaultdict(list)
    versions = twins.versions[api]
    for version in versions:
        variants: Iterable[str] = _run(Case(twins, api, version, "", seed), failures)
        if not thorough and version not in (versions[0], versions[-1]):
            dice = random.Random(f"{seed} {api} {version}")
            variants = [variant for variant in variants if dice.random() < 0.2]
        for variant in variants:
            _run(Case(twins, api, version, variant, seed), failures)
    return [f"{', '.join(where):.160}\n{what}" for what, where in failures.items()]


def _run(case: Case, failures: dict[str, list[str]]) -> list[str]:
    has_diverged = True
    try:
        GENERATORS[case.api](case)
        has_diverged = False
    except EndOfCase as end:
        has_diverged = end.has_diverged
    except Unlike as unlike:
        failures["\n".join(f"    {line}" for line in unlike.lines[:6])].append(f"v{case.version} ({case.variant})")
    except TimeoutError as silence:
        failures[f"    {silence}"].append(f"v{case.version} ({case.variant})")
    except Exception as error:
        error.add_note(f"in {case.api} v{case.version} ({case.variant})")
        raise
    finally:
        for side in (case.twins.klamm, case.twins.kafka):
            side.close_all(but_shared=not has_diverged)
    if has_diverged:
        case.twins.stock = {purpose: topic for purpose, topic in case.twins.stock.items() if topic.is_read_only}
    return case.variants
