"""A cluster with every kind of resource, in each API group, as GitOps tools apply and judge it."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass

import pytest
import yaml
from cryptography import x509

from harness import clients
from harness.wait import eventually, wait_for
from kube import judges, solo
from kube.api import GROUP, PATIENCE, Namespace, Object, conditions, is_ready, name_of
from kube.certificates import authority
from kube.cluster import Kafka
from kube.judges import assert_judged, passing_wait
from kube.release import STRIMZI_GROUP, Release, install_crds, scrape, total
from kube.secured import secret
from kube.sites import finalizers

# What makes Argo CD, Flux or Helm take an object for its own.
MARKS = {
    "labels": {
        "app.kubernetes.io/instance": "shop",
        "app.kubernetes.io/managed-by": "Helm",
        "argocd.argoproj.io/instance": "shop",
        "kustomize.toolkit.fluxcd.io/name": "shop",
        "kustomize.toolkit.fluxcd.io/namespace": "shop",
        "helm.toolkit.fluxcd.io/name": "shop",
        "applyset.kubernetes.io/part-of": "applyset-shop-v1",
    },
    "annotations": {
        "argocd.argoproj.io/tracking-id": "shop:kafka.klamm.io/Kafka:shop/shop",
        "meta.helm.sh/release-name": "shop",
        "meta.helm.sh/release-namespace": "shop",
    },
}
EVERYTHING = {"kafka/shop", "kafkanodepool/both", "kafkatopic/orders", "kafkauser/alice", "kafkauser/bob"}
PAUSE, READS = "klamm.io/pause-reconciliation", {"get", "list", "watch"}


@dataclass
class Shop:
    """The resources as Git has them, and their operator."""

    operator: Release
    kafka: Kafka
    git: dict[str, Object]
    # How the resources looked at each stage of their arrival.
    stages: dict[str, list[Object]]

    @property
    def namespace(self) -> Namespace:
        return self.kafka.namespace

    def sync(self, *names: str) -> None:
        resources = yaml.safe_dump_all(self.git[name] for name in names or self.git)
        self.namespace.kubectl("apply", "--server-side", "--field-manager=git", "-f", "-", stdin=resources)

    def live(self, *names: str) -> list[Object]:
        return [self.namespace.get(self.git[name]["kind"].lower(), name) for name in names or self.git]

    def settle(self, *names: str, ready: bool = True, reason: str | None = None) -> list[Object]:
        return solo.settle(self.namespace, *(self.git[name] for name in names or self.git), ready=ready, reason=reason)

    def annotate(self, key: str, value: str | None, *names: str) -> None:
        for name in names:
            annotations = self.git[name]["metadata"]["annotations"]
            if value:
                annotations[key] = value
            else:
                del annotations[key]
        self.sync(*names)

    def change_every_spec(self, number: int) -> None:
        """None of the changes restarts a node."""
        self.git["shop"]["spec"]["kafka"]["replicationThrottle"] = f"{number}Mi"
        self.git["both"]["spec"]["storage"]["deleteClaim"] = not self.git["both"]["spec"]["storage"].get("deleteClaim")
        self.git["orders"]["spec"]["config"] = {"retention.ms": 3600000 + number}
        for name in ("alice", "bob"):
            self.git[name]["spec"]["quotas"] = {"producerByteRate": 1000000 + number}
        self.sync()

    def await_verdict(self, verdict: judges.Verdict, *names: str) -> None:
        eventually(lambda: assert_judged(verdict, *self.live(*names)), PATIENCE)


@pytest.fixture(scope="module", params=[GROUP, pytest.param(STRIMZI_GROUP, marks=pytest.mark.soak)])
def shop(request: pytest.FixtureRequest, pytestconfig: pytest.Config) -> Iterator[Shop]:
    """Everything arrives before what it depends on: topics and users, the Kafka, its pool, and last the Secrets."""
    group, name = request.param, f"gitops-{uuid.uuid4().hex[:8]}"
    if group != GROUP:
        install_crds(group)
    namespace = Namespace(name, group)
    values = {"apiGroup": group, "crds.install": False, "image.tag": pytestconfig.getoption("--image-tag")}
    operator = Release(Namespace(f"{name}-operator"), values | {"watchNamespaces": [name]})
    kafka = Kafka(namespace, "shop")
    password = {"valueFrom": {"secretKeyRef": {"name": "passwords", "key": "alice"}}}
    users = solo.user(kafka, "alice", password=password), solo.user(kafka, "bob", "tls")
    resources = [solo.cluster(kafka), solo.pool(kafka), kafka.topic("orders", partitions=1), *users]
    own = {"brokerCertChainAndKey": {"secretName": "issued", "certificate": "tls.crt", "key": "tls.key"}}
    with_tls = {"name": "tls", "port": 9093, "type": "internal", "tls": True, "configuration": own}
    resources[0]["spec"]["kafka"]["listeners"].append(with_tls)
    hosts = [x509.DNSName(host) for host in (kafka.host, f"*.shop-kafka-brokers.{name}.svc")]
    issued = authority("CN=company").issue("CN=kafka", hosts)
    for each in resources:
        each["metadata"] |= {part: each["metadata"].get(part, {}) | marks for part, marks in MARKS.items()}
    shop = Shop(operator, kafka, {name_of(each): each for each in resources}, {})

    namespace.create()
    operator.namespace.create()
    try:
        shop.sync()
        shop.stages["unseen"] = shop.live()
        assert passing_wait(namespace) == set()
        namespace.delete("kafka", "shop")
        operator.install()
        shop.stages["no Kafka"] = shop.settle("both", "orders", "alice", "bob", ready=False, reason="ClusterNotFound")
        namespace.delete("kafkanodepool", "both")
        shop.sync("shop")
        shop.stages["no pool"] = shop.settle("shop", ready=False, reason="NoNodes")
        shop.stages["no pool"] += shop.settle("orders", ready=False, reason="ClusterNotReady")
        shop.sync("both")
        shop.stages["no Secret"] = shop.settle("shop", "both", ready=False, reason="SecretNotFound")
        namespace.apply(secret("issued", {"tls.crt": issued.pem, "tls.key": issued.key_pem}))
        shop.stages["creating"] = shop.settle("shop", ready=False, reason="Creating")
        shop.settle("shop", "both", "orders", "bob")
        shop.stages["no Secret"] += shop.settle("alice", ready=False, reason="SecretNotFound")
        namespace.apply(secret("passwords", {"alice": b"open sesame"}))
        shop.stages["ready"] = shop.settle()
        yield shop
    finally:
        try:
            namespace.delete("namespace", name, "--wait=false")
            namespace.kubectl("delete", namespace.qualified("kafka"), "--all")
            wait_for("the finalizers to go", lambda: not finalizers(namespace))
        finally:
            operator.helm("uninstall", "klamm", "--no-hooks", "--ignore-not-found")
            namespace.delete("namespace", operator.namespace.name, "--wait=false")


@pytest.fixture(autouse=True)
def is_ready_at_first(shop: Shop) -> None:
    shop.settle()


def test_resources_that_arrive_in_reverse_converge_and_never_stall(shop: Shop) -> None:
    for stage in ("unseen", "no Kafka", "no pool", "creating"):
        assert_judged(judges.IN_PROGRESS, *shop.stages[stage])
    assert_judged(judges.FAILING_FOR_NOW, *shop.stages["no Secret"])
    assert_judged(judges.HEALTHY, *shop.stages["ready"])
    assert all(conditions(each, "Reconciling") for each in shop.stages["no Kafka"] + shop.stages["creating"])
    assert passing_wait(shop.namespace) == EVERYTHING
    assert shop.namespace.secret("alice", "password") == b"open sesame"


def test_changed_spec_is_not_healthy_until_the_operator_has_acted_on_it(shop: Shop) -> None:
    with solo.stopped(shop.operator):
        shop.change_every_spec(1)
        assert_judged(judges.NOT_SEEN, *shop.live())
        assert passing_wait(shop.namespace) == set()
    shop.namespace.kubectl("wait", "klamm", "--all", "--for=condition=Ready", f"--timeout={PATIENCE}s")
    assert_judged(judges.HEALTHY, *shop.live())


def test_paused_resource_is_healthy_for_flux_only_while_its_spec_stays(shop: Shop) -> None:
    pausable = ("shop", "orders", "alice", "bob")
    shop.annotate(PAUSE, "true", *pausable)
    try:
        shop.await_verdict(judges.PAUSED)
        shop.change_every_spec(2)
        shop.await_verdict(judges.HELD_BACK)
        assert passing_wait(shop.namespace, "ReconciliationPaused") == EVERYTHING
    finally:
        shop.annotate(PAUSE, None, *pausable)
    assert_judged(judges.HEALTHY, *shop.settle())

    shop.annotate("klamm.io/managed", "false", "orders")
    shop.await_verdict(judges.UNMANAGED, "orders")
    shop.annotate("klamm.io/managed", None, "orders")


def test_refused_spec_fails_at_once_with_its_cause(shop: Shop) -> None:
    acl = {"resource": {"type": "topic", "name": "orders"}, "operations": ["Read"]}
    mistakes: list[tuple[str, Object, str, str]] = [
        ("orders", {"config": {"cleanup.policy": "shred"}}, "cleanup.policy", ""),
        ("bob", {"authorization": {"type": "simple", "acls": [acl]}}, "authorization", ""),
        ("both", {"storage": {"type": "ephemeral"}}, "persistent volume", "shop"),
    ]
    for name, mistake, cause, other in mistakes:
        right = shop.git[name]["spec"]
        shop.git[name]["spec"] = right | mistake
        try:
            shop.sync(name)
            shop.await_verdict(judges.REFUSED, *filter(None, (name, other)))
            [answer] = judges.answers(shop.live(name))
            assert cause in answer["fluxMessage"]
            assert cause in answer["argoMessage"]
        finally:
            shop.git[name]["spec"] = right
            shop.sync(name)
        assert_judged(judges.HEALTHY, *shop.settle())


def test_roll_is_in_progress_until_the_new_pod_is_ready(shop: Shop) -> None:
    [before] = shop.kafka.pods().values()
    reasons: set[str] = set()
    shop.git["shop"]["spec"]["kafka"]["config"] = {"num.partitions": 2}
    shop.sync("shop")

    def is_healthy() -> bool:
        [resource] = shop.live("shop")
        if conditions(resource, "Ready")[0]["status"] == "False":
            reasons.add(conditions(resource, "Ready")[0]["reason"])
            assert_judged(judges.IN_PROGRESS, resource)
            return False
        return bool(judges.answers([resource])[0]["flux"] == "Current")

    wait_for("Flux's verdict", is_healthy, PATIENCE)
    [after] = shop.kafka.pods().values()
    assert is_ready(after)
    assert after["metadata"]["uid"] != before["metadata"]["uid"]
    assert "RollingUpdate" in reasons


def test_hibernated_cluster_is_suspended(shop: Shop) -> None:
    shop.annotate("klamm.io/hibernation", "on", "shop")
    try:
        asleep = shop.settle("shop", "both", ready=False, reason="Hibernated")
        assert_judged(judges.HELD_BACK, *asleep)
        assert not any(conditions(each, "Reconciling") for each in asleep)
        assert passing_wait(shop.namespace, "Hibernated") == {"kafka/shop", "kafkanodepool/both"}
    finally:
        shop.annotate("klamm.io/hibernation", None, "shop")


def test_idle_operator_writes_only_its_lease(shop: Shop) -> None:
    """From a new operator's start, through three passes over everything."""
    shop.operator.install(resyncSeconds=1)
    try:
        pod = shop.operator.leader()

        def has_resynced() -> None:
            samples = scrape(pod, "http")
            for kind in ("Kafka", "KafkaTopic", "KafkaUser"):
                assert total(samples, "strimzi_reconciliations_periodical_total", kind=kind) >= 3

        eventually(has_resynced, PATIENCE)
        requests = shop.operator.requests()
    finally:
        shop.operator.install()
    by = "authentication.kubernetes.io/pod-name"
    own = [each for each in requests if each["user"]["extra"][by] == [name_of(pod)]]
    assert {each["objectRef"]["resource"] for each in own if each["verb"] not in READS} == {"leases"}
    assert {"kafkas", "kafkatopics", "kafkausers"} <= {each.get("objectRef", {}).get("resource") for each in own}


def test_operator_edits_no_spec_and_hands_down_no_mark(shop: Shop) -> None:
    # The one thing besides finalizers and the status that the operator changes in a resource.
    roll = "klamm.io/manual-rolling-update"
    generations = [each["metadata"]["generation"] for each in shop.live()]
    [pod] = shop.kafka.pods().values()
    shop.namespace.kubectl("annotate", shop.namespace.qualified("kafkanodepool"), "both", f"{roll}=true")
    shop.kafka.wait_for_replacement(pod)
    shop.settle()
    shop.sync()

    assert [each["metadata"]["generation"] for each in shop.live()] == generations
    assert {each["metadata"]["generation"] for each in shop.stages["ready"]} == {1}
    for resource in shop.live():
        assert resource["spec"] == shop.git[name_of(resource)]["spec"]
        assert roll not in resource["metadata"]["annotations"]
        managers = resource["metadata"]["managedFields"]
        assert [each["manager"] for each in managers if "f:spec" in each["fieldsV1"]] == ["git"]
        assert [each["subresource"] for each in managers if "f:status" in each["fieldsV1"]] == ["status"]

    made = shop.namespace.all("pvc,pods,statefulsets,secrets,configmaps,services,serviceaccounts,pdb,networkpolicies")
    assert {"alice", "bob", "shop-cluster-ca", "data-shop-both-0"} <= set(map(name_of, made))
    for each in made:
        for part, marks in MARKS.items():
            assert not marks.items() & each["metadata"].get(part, {}).items(), each["metadata"]
        assert "app.kubernetes.io/instance" not in each["metadata"].get("labels", {})


def test_kafka_deleted_before_its_topics_leaves_the_data_whole(shop: Shop) -> None:
    """Even if no operator runs in between, so that the topic's deletion is still pending when the Kafka is back."""
    namespace, values = shop.namespace, clients.numbered(10)
    shop.git["both"]["spec"]["storage"]["deleteClaim"] = False
    shop.sync("both")
    namespace.apply(shop.kafka.topic("early", partitions=1))
    ids = {name: namespace.settled("kafkatopic", name)["status"]["topicId"] for name in ("early", "orders")}
    shop.settle()
    shop.kafka.settled()
    for name in ids:
        clients.produce(shop.kafka.bootstrap, name, values)
    assert not namespace.get("pvc", "data-shop-both-0")["metadata"].get("ownerReferences")

    with solo.stopped(shop.operator):
        namespace.delete("kafka", "shop")
        namespace.delete("kafkatopic", "early", "--wait=false")
        assert_judged(judges.GOING, namespace.get("kafkatopic", "early"))
        wait_for("the pod to go", lambda: not shop.kafka.pods(), PATIENCE)
        shop.sync("shop")
    wait_for("the KafkaTopic to go", lambda: not namespace.find("kafkatopic", "early"), PATIENCE)
    shop.kafka.settled()

    # As Argo CD deletes.
    namespace.delete("kafka", "shop", "--cascade=foreground")
    namespace.delete("kafkatopic", "orders")
    shop.sync()
    assert shop.settle()[2]["status"]["topicId"] == ids["orders"]
    shop.kafka.settled()
    for name in ids:
        assert clients.values_of(clients.consume(shop.kafka.bootstrap, name)) == values
