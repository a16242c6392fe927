"""The operator beside an API server that restarts, throttles, forgets its history and finds conflicts.

In most tests the operator is a plain process, and reaches the API server through a relay that plays those faults.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from urllib.parse import parse_qs, urlsplit

import pytest

from harness.wait import wait_for
from kube.api import PATIENCE, SANDBOX, Object, conditions, is_ready, manifest, name_of, run
from kube.cluster import Kafka
from kube.release import Release
from kube.rig import EPHEMERAL, Rig, one_node, started
from kube.rolls import annotate, edit, roll
from kube.secured import REPLICATION_PORT, SCRAM


@pytest.fixture(scope="module")
def running(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Rig]:
    with started(pytestconfig, tmp_path_factory.mktemp("operator"), EPHEMERAL) as rig:
        yield rig


@pytest.fixture
def rig(running: Rig) -> Iterator[Rig]:
    yield from running.lend()


def test_outage_that_outlasts_the_lease_ends_neither_the_process_nor_a_pod(rig: Rig, name: str) -> None:
    namespace, before = rig.kafka.namespace, rig.kafka.lives()
    rig.relay.is_down = True
    rig.relay.cut()
    rig.add_topic(name)
    wait_for("the operator to stand by", lambda: "standing by" in rig.log.read_text())
    rig.relay.is_down = False
    namespace.settled("kafkatopic", name)
    assert rig.kafka.lives() == before


@pytest.mark.parametrize("code", [410, 504], ids=["expired", "restored from a backup"])
def test_changes_that_a_lost_watch_missed_are_found(rig: Rig, name: str, code: int) -> None:
    namespace = rig.kafka.namespace
    rig.add_topic(name)
    namespace.settled("kafkatopic", name)
    rig.relay.fault = lambda _method, path: 429 if "watch=true" in path else None
    rig.relay.cut()
    namespace.delete("kafkatopic", name, "--wait=false")
    rig.add_topic(f"{name}-new")
    lost = int(namespace.get("kafkatopic", f"{name}-new")["metadata"]["resourceVersion"])

    def refuse_old_watches(_method: str, path: str) -> int | None:
        query = parse_qs(urlsplit(path).query)
        return code if "watch" in query and int(query["resourceVersion"][0]) < lost else None

    rig.relay.fault = refuse_old_watches
    namespace.settled("kafkatopic", f"{name}-new")
    wait_for("the topic to go", lambda: not namespace.find("kafkatopic", name))
    assert not rig.has_topic(name)
    assert rig.relay.refused[code]


@pytest.mark.parametrize("code", [429, 409], ids=["throttled", "in conflict"])
def test_write_that_is_refused_at_first_is_made_later_and_is_no_failure(rig: Rig, name: str, code: int) -> None:
    namespace, seen, before = rig.kafka.namespace, Counter[str](), rig.warnings(rig.kafka.name)

    def refuse_each_once(method: str, path: str) -> int | None:
        # A conflict over a KafkaUser itself comes with a change, which a watch reports. Here there is none.
        if method != "PATCH" or (code == 409 and "/secrets/" not in path and "/services/" not in path):
            return None
        seen[path] += 1
        return code if seen[path] == 1 else None

    rig.relay.fault, service = refuse_each_once, f"{rig.kafka.name}-kafka-brokers"
    namespace.delete("service", service)
    rig.kafka.add(rig.kafka.user(name, SCRAM))
    wait_for("the Service to be made again", lambda: namespace.find("service", service))
    rig.kafka.settled()
    assert {"secrets", "services"} <= {path.split("/")[-2] for path in seen.copy()}
    assert rig.warnings(name) + rig.warnings(rig.kafka.name) == before


@pytest.mark.parametrize(
    ("code", "asked"),
    [(403, ("/kafkas/my-cluster", "/readyz")), (500, ("/api/v1/namespaces/{namespace}",))],
    ids=["no rights loaded yet", "no word of the namespace"],
)
def test_deletion_waits_while_the_api_server_cannot_say_what_is_there(
    rig: Rig, name: str, code: int, asked: tuple[str, ...]
) -> None:
    namespace, refusals = rig.kafka.namespace, rig.relay.refused[code]
    rig.add_topic(name)
    namespace.settled("kafkatopic", name)
    endings = tuple(each.format(namespace=namespace.name) for each in asked)
    rig.relay.fault = lambda _method, path: code if urlsplit(path).path.endswith(endings) else None
    namespace.delete("kafkatopic", name, "--wait=false")
    wait_for("a second try", lambda: rig.relay.refused[code] >= refusals + 2 * len(asked))
    assert namespace.find("kafkatopic", name)
    assert rig.has_topic(name)
    rig.relay.fault = lambda _method, _path: None
    wait_for("the topic to be deleted", lambda: not rig.has_topic(name))


@pytest.mark.soak
def test_cluster_is_not_forgotten_while_the_operator_lacks_its_rights(rig: Rig) -> None:
    namespace, service, refusals = rig.kafka.namespace, f"{rig.kafka.name}-kafka-brokers", rig.relay.refused[403]
    rig.relay.fault = lambda _method, path: 403 if "/kafka" in path and "watch=true" not in path else None
    namespace.delete("service", service)
    wait_for("a pass to be refused", lambda: rig.relay.refused[403] >= refusals + 3)
    rig.relay.fault = lambda _method, _path: None
    wait_for("the Service to be made again", lambda: namespace.find("service", service))


@pytest.mark.soak
def test_connections_that_go_silent_are_given_up_and_nothing_is_missed(rig: Rig, name: str) -> None:
    """All watches, and a request of a pass, which is abandoned only long after this test would fail."""
    namespace, service = rig.kafka.namespace, f"{rig.kafka.name}-kafka-brokers"

    def mute_during_a_pass(_method: str, path: str) -> None:
        if "/statefulsets?" in path and "watch=true" not in path and not rig.relay.muted:
            rig.relay.mute()

    rig.relay.fault = mute_during_a_pass
    annotate(rig.kafka, "kafka", rig.kafka.name, "example.com/touched")
    wait_for("a pass", lambda: rig.relay.muted)
    namespace.delete("service", service)
    rig.add_topic(name)
    namespace.settled("kafkatopic", name)
    wait_for("the Service to be made again", lambda: namespace.find("service", service), PATIENCE)
    assert len(rig.relay.muted) > 10
    wait_for("the operator to hang up on each", lambda: not rig.relay.muted & rig.relay.connections, PATIENCE)


@contextmanager
def hung(pod: Object) -> Iterator[None]:
    """The operator's connections to the pod open, and get no answer. Its probes pass, so nothing restarts it."""
    table = f"ip hung-{pod['metadata']['uid']}"
    answers = f"ip saddr {pod['status']['podIP']} tcp sport {REPLICATION_PORT} tcp flags & psh == psh"
    chain = f"chain input {{ type filter hook input priority 0; {answers} drop; }}"
    run("nft", "--file", "-", stdin=f"table {table} {{\n{chain}\n}}\n")
    try:
        yield
    finally:
        run("nft", f"delete table {table}")


@pytest.mark.soak
def test_cluster_that_hangs_delays_no_other(rig: Rig) -> None:
    healthy, namespace, rounds = rig.kafka, rig.kafka.namespace, count()
    stuck = replace(healthy, name="stuck")
    namespace.apply(one_node(namespace, stuck.name, EPHEMERAL))
    stuck.settled()

    def is_overtaken() -> bool:
        """Whether the healthy cluster does all of this while the passes that began first are still waiting."""
        turn = next(rounds)
        first, second = f"first-{turn}", f"second-{turn}"
        namespace.apply(stuck.topic(first, replicas=1), stuck.user(first, SCRAM))
        stuck.configure({"log.retention.ms": 1_000_000 + turn})
        namespace.apply(healthy.topic(second, replicas=1), healthy.user(second, SCRAM))
        healthy.configure({"log.retention.ms": 1_000_000 + turn})
        named = [("kafkatopic", first, second), ("kafkauser", first, second), ("kafka", stuck.name, healthy.name)]
        for kind, _, name in named:
            namespace.settled(kind, name)
        waiting = [namespace.get(kind, name) for kind, name, _ in named]
        for kind, name, _ in named:
            namespace.settled(kind, name, ready=False)
        return all(each["status"]["observedGeneration"] < each["metadata"]["generation"] for each in waiting)

    with hung(*stuck.pods().values()):
        wait_for("the healthy cluster to overtake", is_overtaken, PATIENCE)
        roll(healthy, lambda: annotate(healthy, "pod", f"{healthy.name}-kafka-0", "klamm.io/manual-rolling-update"))
    stuck.settled()
    namespace.settled("kafkatopic", "first-0")
    namespace.settled("kafkauser", "first-0")
    namespace.delete("kafka", stuck.name)


@pytest.mark.soak
@pytest.mark.alone
def test_roll_under_load_outlasts_a_restart_of_the_real_api_server(kafka: Kafka, operator: Release, name: str) -> None:
    leader, restarts = operator.leader(), list[str]()

    def restart_once_a_pod_is_down(_resource: Object, pods: dict[str, Object]) -> None:
        if not restarts and not all(map(is_ready, pods.values())):
            # For longer than the Lease lasts.
            restarts.append(run(SANDBOX, "restart-api", 16))

    with kafka.under_load("my-topic"):
        template = {"pod": {"metadata": {"annotations": {"example.com/rolled": name}}}}
        roll(kafka, lambda: edit(kafka, template=template), meanwhile=restart_once_a_pod_is_down)
    kafka.namespace.apply(kafka.topic(name))
    kafka.namespace.settled("kafkatopic", name)
    assert restarts
    assert "standing by" in operator.namespace.kubectl("logs", name_of(leader))
    [container] = operator.leader()["status"]["containerStatuses"]
    assert container["containerID"] == leader["status"]["containerStatuses"][0]["containerID"]


def test_longest_names_work_or_are_refused_with_an_event(rig: Rig) -> None:
    namespace, fits, longest = rig.kafka.namespace, "t" * 249, "n" * 253
    kafka = manifest("quickstart.yaml")[0]
    kafka["metadata"]["name"] = longest
    namespace.apply(kafka, rig.kafka.topic(fits, replicas=1), rig.kafka.topic(longest), rig.kafka.user(longest, SCRAM))
    namespace.settled("kafkatopic", fits)
    assert namespace.settled("kafkauser", longest)["status"]["secret"] == longest
    for kind, limit in (("kafka", 47), ("kafkatopic", 249)):
        refused = namespace.settled(kind, longest, ready=False, reason="InvalidSpec")
        assert f"at most {limit} characters" in conditions(refused, "Ready")[0]["message"]
    wait_for("an Event for each", lambda: len(rig.warnings(longest)) == 2)
