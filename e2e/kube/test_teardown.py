"""No way of deleting a namespace leaves it waiting for the operator's finalizers."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import pytest

from harness import clients
from harness.wait import wait_for
from kube import solo
from kube.api import PATIENCE, Namespace, RefusedError, name_of
from kube.cluster import Kafka
from kube.release import Release
from kube.rolls import annotate
from kube.sites import finalizers

ALL_THREE = {"klamm.io/topic-operator", "klamm.io/user-operator", "klamm.io/operator-rights"}


@dataclass
class Estate:
    """An operator with `watchNamespaces`, its cluster, and a topic and a user in each namespace."""

    name: str
    image_tag: str

    def __post_init__(self) -> None:
        self.kafka = Kafka(Namespace(self.name), "shared")
        self.operator = Release(self.kafka.namespace)
        self.made: list[Namespace] = []

    def build(self, *teams: str, operator_apart: bool) -> list[Namespace]:
        home, others = self.kafka.namespace, [Namespace(f"{self.name}-{team}") for team in teams]
        watched = [each.name for each in (home, *others)]
        values = {"crds.install": False, "image.tag": self.image_tag, "readNodes": False, "watchNamespaces": watched}
        self.operator = Release(Namespace(f"{self.name}-operator") if operator_apart else home, values)
        self.made = list({home, self.operator.namespace, *others})
        for each in self.made:
            each.create()
        cluster = solo.cluster(self.kafka, allowedNamespaces=[{"name": each.name} for each in others])
        cluster["spec"]["kafka"]["authorization"] = {"type": "simple", "superUsers": ["ANONYMOUS"]}
        home.apply(cluster, solo.pool(self.kafka))
        for each in (home, *others):
            resources = self.kafka.topic(self.topic_of(each), partitions=1), solo.user(self.kafka, "app")
            for resource in resources:
                resource["metadata"]["labels"]["klamm.io/cluster-namespace"] = home.name
            each.apply(*resources)
        self.operator.install()
        self.kafka.settled()
        for each in (home, *others):
            each.settled("kafkatopic", self.topic_of(each))
            each.settled("kafkauser", "app")
            await_finalizers(each, ALL_THREE)
        return others

    @staticmethod
    def topic_of(namespace: Namespace) -> str:
        return f"{namespace.name}.events"

    def has_topic(self, namespace: Namespace) -> bool:
        return self.topic_of(namespace) in clients.metadata(self.kafka.bootstrap).topics

    def rights(self, namespace: Namespace) -> dict[str, set[str]]:
        """What the API server lets the operator do there, and not every other account."""

        def granted(account: str) -> set[tuple[str, str]]:
            review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectRulesReview"}
            question = json.dumps(review | {"spec": {"namespace": namespace.name}})
            answer = namespace.kubectl("create", f"--as={account}", "--validate=false", "-ojson", "-f-", stdin=question)
            rules = json.loads(answer)["status"]["resourceRules"]
            return {(resource, verb) for rule in rules for resource in rule["resources"] for verb in rule["verbs"]}

        own = granted(self.operator.user) - granted(f"{self.operator.user}-not")
        return {resource: {verb for other, verb in own if other == resource} for resource, _ in own}


def await_finalizers(namespace: Namespace, expected: set[str]) -> None:
    wait_for(f"the finalizers {expected} in {namespace.name}", lambda: finalizers(namespace) == expected, PATIENCE)


def delete(namespace: Namespace) -> None:
    namespace.delete("namespace", namespace.name, "--wait=false", "--ignore-not-found")


def await_gone(*namespaces: Namespace) -> None:
    wait_for(f"{namespaces} to go", lambda: not any(each.find("namespace", each.name) for each in namespaces), PATIENCE)


@pytest.fixture
def estate(name: str, pytestconfig: pytest.Config) -> Iterator[Estate]:
    estate = Estate(name, pytestconfig.getoption("--image-tag"))
    yield estate
    with suppress(RefusedError):
        estate.operator.helm("uninstall", "klamm")
    # A release that went with its namespace has left this.
    role = f"klamm-operator:{estate.operator.namespace.name}:finalizers"
    estate.operator.namespace.delete("clusterrole", role, "--ignore-not-found")
    for each in estate.made:
        delete(each)


def test_watched_namespaces_go_though_the_operators_role_goes_with_them(estate: Estate) -> None:
    dropped, doomed, orphaned = estate.build("dropped", "doomed", "orphaned", operator_apart=True)
    home, operator = estate.kafka.namespace, estate.operator
    assert estate.rights(Namespace("default")) == {}
    assert estate.rights(operator.namespace).keys() == {"leases", "namespaces", "deployments/scale"}
    assert "get" in estate.rights(dropped)["secrets"]

    operator.install(watchNamespaces=[home.name, doomed.name, orphaned.name])
    await_finalizers(dropped, set())
    assert estate.rights(dropped) == {}
    assert estate.has_topic(dropped)
    delete(dropped)

    # An operator that runs may win the race for its Role, so this one is down until that is lost.
    with solo.stopped(operator):
        delete(doomed)
        wait_for("the Role to go", lambda: not doomed.all("roles"), PATIENCE)
        wait_for("the topic's deletion", lambda: "deletionTimestamp" in str(doomed.all("kafkatopics")), PATIENCE)
        held = {"kafkas", "kafkatopics", "kafkatopics/status", "kafkausers", "kafkausers/status"}
        assert estate.rights(doomed).keys() == held | {"namespaces", "rolebindings"}
    await_finalizers(doomed, set())
    wait_for("its topic to be deleted", lambda: not estate.has_topic(doomed))

    # The operator is no longer allowed to ask whether the Kafka is there.
    delete(home)
    await_gone(dropped, doomed, home)
    orphaned.patch("kafkatopic", estate.topic_of(orphaned), {"spec": {"partitions": 2}})
    orphaned.settled("kafkatopic", estate.topic_of(orphaned), ready=False, reason="ClusterNotFound")
    await_finalizers(orphaned, set())


def test_operator_that_is_uninstalled_or_goes_with_its_namespace_leaves_no_finalizer(estate: Estate) -> None:
    home, [team] = estate.kafka.namespace, estate.build("team", operator_apart=False)
    estate.operator.helm("uninstall", "klamm", "--wait")
    for each in (home, team):
        assert finalizers(each) == set()
        assert not each.all("rolebindings")
        assert estate.has_topic(each)

    estate.operator.install()
    for each in (home, team):
        await_finalizers(each, ALL_THREE)
    delete(home)
    await_finalizers(team, set())
    await_gone(home)


@pytest.mark.soak
def test_namespace_does_not_wait_for_a_cluster_that_stays_away(estate: Estate) -> None:
    home, (doomed, staying) = estate.kafka.namespace, estate.build("doomed", "staying", operator_apart=True)
    annotate(estate.kafka, "kafka", "shared", "klamm.io/hibernation", "on")
    home.settled("kafka", "shared", ready=False, reason="Hibernated")
    staying.delete("kafkatopic", estate.topic_of(staying), "--wait=false")
    delete(doomed)
    await_gone(doomed)
    # No namespace waits for this one, so it waits for its cluster.
    assert list(map(name_of, staying.all("kafkatopics"))) == [estate.topic_of(staying)]

    annotate(estate.kafka, "kafka", "shared", "klamm.io/hibernation", None)
    estate.kafka.settled()
    wait_for("the other topic to be deleted", lambda: not estate.has_topic(staying), PATIENCE)
    assert estate.has_topic(doomed)
