"""The shipped PodMonitors, dashboard and alerts on a real Prometheus, and the logs as JSON."""

import re
from collections.abc import Callable, Iterator
from string import Template

import pytest
import yaml

from harness import monitoring
from harness.consumers import Member
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Namespace, manifest, name_of, run
from kube.cluster import Kafka
from kube.prometheus import Prometheus, run_prometheus
from kube.release import Release, scrape
from kube.sites import Site

ALERT = "KlammUnderReplicatedPartitions"
# A metric's name, or a pattern for one, with its matchers.
SELECTOR = re.compile(r"\{__name__[^}]*\}|\b(?:up\b|(?:klamm|kafka|process|strimzi(?!_io))_\w+)(?:\{[^}]*\})?")


@pytest.fixture(scope="module")
def watched(module_namespace: Namespace) -> Kafka:
    """The quickstart's cluster, with the exporter's series and JSON logs."""
    kafka, topic = manifest("quickstart.yaml")
    kafka["spec"]["kafkaExporter"] = {"topicExcludeRegex": r"^__\w+"}
    kafka["spec"]["kafka"]["config"] |= {"klamm.log.format": "json", "offsets.topic.num.partitions": 3}
    module_namespace.apply(kafka, topic)
    cluster = Kafka(module_namespace, name_of(kafka))
    cluster.settled()
    module_namespace.settled("kafkatopic", name_of(topic))
    return cluster


@pytest.fixture(scope="module")
def prometheus(watched: Kafka, site: Site, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Prometheus]:
    """The shipped rules, except that one waits for seconds and not minutes."""
    rules = monitoring.rule_file()
    [impatient] = (rule for rule in monitoring.alerts_in(rules) if rule["alert"] == ALERT)
    impatient["for"] = "3s"
    namespaces = [watched.namespace.name, site.operator.namespace.name]
    with run_prometheus(tmp_path_factory.mktemp("prometheus"), namespaces, rules) as started:
        yield started


def until_all_answer(queries: list[str], ask: Callable[[str], object]) -> None:
    def check() -> None:
        queries[:] = [query for query in queries if not ask(query)]
        assert not queries, "\n".join(queries)

    eventually(check)


def test_every_query_of_the_dashboard_and_the_alerts_finds_data(watched: Kafka, prometheus: Prometheus) -> None:
    dashboard, namespace = monitoring.dashboard(), watched.namespace.name
    chosen = {"namespace": namespace, "cluster": watched.name, "__rate_interval": "1m"}
    variables = [each for each in dashboard["templating"]["list"] if each["type"] == "query"]
    chosen |= {each["name"]: each["allValue"] for each in variables if "allValue" in each}
    choices = [
        re.sub(r"label_values\((.*), (\w+)\)", r"count by (\2) (\1) unless on (\2) vector(1)", each["query"])
        for each in variables
    ]
    panels = [target["expr"] for panel in dashboard["panels"] for target in panel.get("targets", [])]
    of_alerts = [SELECTOR.findall(rule["expr"]) for rule in monitoring.alerts_in(monitoring.rule_file())]
    assert all(of_alerts)
    queries = [Template(query).substitute(chosen) for query in choices + panels]
    queries += [selector for each in of_alerts for selector in each]

    # As Strimzi's dashboards select them.
    labels = f'namespace="{namespace}", strimzi_io_cluster="{watched.name}", strimzi_io_name="{watched.name}-kafka"'
    strimzis = [f'{name}{{{labels}, kubernetes_pod_name=~"{watched.name}-.*"}}' for name in monitoring.STRIMZI_JMX]

    with watched.under_load("my-topic"), Member(watched.bootstrap, "readers", "my-topic"):
        until_all_answer(queries, prometheus.numbers)
        until_all_answer([*strimzis, *monitoring.STRIMZI_OPERATOR], prometheus.query)

    def is_counted_once() -> None:
        assert prometheus.numbers("count(kafka_consumergroup_lag)") == [3]
        assert prometheus.numbers("count(kafka_topic_partition_current_offset)") == [3]
        assert prometheus.numbers("kafka_topic_partitions") == [3]
        assert prometheus.numbers(f'strimzi_resources{{exported_namespace="{namespace}"}} > 0') == [1, 1]

    eventually(is_counted_once)


def test_the_manual_lists_the_operators_metrics(watched: Kafka, operator: Release) -> None:
    def check() -> None:
        assert monitoring.catalog_of(scrape(operator.leader(), "http")) == monitoring.documented(
            "The operator's metrics"
        )

    eventually(check)


def test_the_under_replication_alert_fires_while_a_broker_is_away(watched: Kafka, prometheus: Prometheus) -> None:
    def firing() -> list[str]:
        alerts = prometheus.query(f'ALERTS{{alertname="{ALERT}", alertstate="firing"}}')
        return [f"{each['metric']['namespace']}/{each['metric']['strimzi_io_cluster']}" for each in alerts]

    def pause(is_paused: bool) -> None:
        annotations = {"klamm.io/pause-reconciliation": str(is_paused).lower()}
        watched.namespace.patch("kafka", watched.name, {"metadata": {"annotations": annotations}})

    def is_paused() -> bool:
        return "ReconciliationPaused" in str(watched.namespace.get("kafka", watched.name)["status"])

    counts = "kafka_server_replicamanager_underreplicatedpartitions"
    wait_for("a healthy cluster", lambda: prometheus.numbers(counts) == [0, 0, 0] and not firing(), PATIENCE)
    pause(True)
    wait_for("the operator to let go", is_paused, PATIENCE)
    watched.namespace.patch("statefulset", f"{watched.name}-kafka", {"spec": {"replicas": 2}})
    assert wait_for("the alert to fire", firing, PATIENCE) == [f"{watched.namespace.name}/{watched.name}"]
    watched.namespace.patch("statefulset", f"{watched.name}-kafka", {"spec": {"replicas": 3}})
    wait_for("the alert to end", lambda: prometheus.numbers(counts) == [0, 0, 0] and not firing(), PATIENCE)
    pause(False)


def test_the_nodes_and_the_operator_log_json(watched: Kafka, changed_operator: Release) -> None:
    for pod in watched.pods():
        assert "started" in [line["message"] for line in monitoring.log_lines(watched.namespace.kubectl("logs", pod))]

    changed_operator.install(logFormat="json", logLevel="debug")
    awkward = 'a"b\\c\n{"level":"ERROR"} é'
    watched.namespace.apply(watched.topic("awkward", config={awkward: "1"}))

    def check() -> None:
        log = changed_operator.namespace.kubectl("logs", name_of(changed_operator.leader()))
        assert any('a"b' in line["message"] or 'a\\"b' in line["message"] for line in monitoring.log_lines(log))

    watched.namespace.settled("kafkatopic", "awkward", ready=False)
    eventually(check)


def test_the_kustomization_holds_every_shipped_file() -> None:
    built = list(yaml.safe_load_all(run("kubectl", "kustomize", monitoring.SHIPPED)))
    assert sorted(each["kind"] for each in built) == ["ConfigMap", "PodMonitor", "PodMonitor", "PrometheusRule"]
    assert [each["data"] for each in built if "data" in each] == [
        {"klamm.json": (monitoring.SHIPPED / "dashboard.json").read_text()}
    ]
