"""Topics and users in other namespaces than their Kafka's, as those namespaces' clients meet them."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
from confluent_kafka import KafkaException

from harness import clients
from harness.java import kafka_tool
from harness.sasl import Session
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Namespace, Object, conditions
from kube.rolls import annotate
from kube.secured import SCRAM, SCRAM_PORT, TLS, Secured, from_secret, rule, secret
from kube.sites import Site

LIBRDKAFKA = {
    "cluster-ca.crt": "ssl.ca.location",
    "user.crt": "ssl.certificate.location",
    "user.key": "ssl.key.location",
}
VALUES = clients.numbered(3)


@dataclass(frozen=True)
class Team(Secured):
    """The cluster as seen from another namespace. Nothing here reads the Kafka's."""

    home: str

    @property
    def label(self) -> dict[str, str]:
        return super().label | {"klamm.io/cluster-namespace": self.home}

    def own(self, name: str) -> str:
        return f"{self.namespace.name}.{name}"

    def everything(self, kind: str) -> Object:
        return {"resource": {"type": kind, "name": self.own(""), "patternType": "prefix"}, "operations": ["All"]}

    def create(self, topic: str) -> Object:
        self.namespace.apply(self.topic(topic))
        return self.namespace.settled("kafkatopic", topic)

    def refusal(self, resource: Object, reason: str = "NotAllowed") -> str:
        self.namespace.apply(resource)
        found = self.namespace.settled(
            resource["kind"].lower(), resource["metadata"]["name"], ready=False, reason=reason
        )
        return str(conditions(found, "Ready")[0]["message"])

    def client(self, user: str) -> Object:
        """librdkafka's settings, from the user's Secret and its name alone."""
        entries = self.entries(user)
        settings = {key: entries[key].decode() for key in ("bootstrap.servers", "security.protocol")}
        settings |= {setting: self.file(entries[key]) for key, setting in LIBRDKAFKA.items() if key in entries}
        if "password" in entries:
            login = {"sasl.username": f"{self.namespace.name}/{user}", "sasl.password": entries["password"].decode()}
            settings |= {"sasl.mechanism": "SCRAM-SHA-512", **login}
        return {**settings, "group.id": self.own("tests"), "log_level": 0}

    def write(self, user: str, topic: str) -> list[int | None]:
        return clients.produce("", topic, VALUES, config=self.client(user) | {"acks": -1})

    def read(self, user: str, topic: str) -> list[bytes | None]:
        return clients.values_of(clients.consume("", topic, config=self.client(user)))


@pytest.fixture(scope="module")
def cluster(module_namespace: Namespace, tmp_path_factory: pytest.TempPathFactory) -> Secured:
    return Secured.with_admin(module_namespace, tmp_path_factory.mktemp("clients"))


@pytest.fixture(scope="module")
def outsiders(site: Site, cluster: Secured) -> Iterator[list[Team]]:
    """The name of one namespace starts with that of the other."""
    home = cluster.namespace.name
    with ExitStack() as stack:
        namespaces = [Namespace(f"{home}-a"), Namespace(f"{home}-a-b")]
        for namespace in namespaces:
            site.open(namespace)
            stack.callback(site.close, namespace)
        yield [Team(namespace, cluster.name, cluster.directory, home) for namespace in namespaces]


def allow(cluster: Secured, *entries: Object) -> None:
    cluster.namespace.patch("kafka", cluster.name, {"spec": {"allowedNamespaces": list(entries)}})


@pytest.fixture
def teams(cluster: Secured, outsiders: list[Team]) -> list[Team]:
    allow(cluster, *({"name": team.namespace.name} for team in outsiders))
    return outsiders


def log_in(cluster: Secured, team: Team, user: str) -> Session:
    login, connection = team.client(user), cluster.connect(SCRAM_PORT, cluster.context())
    return connection.as_user("SCRAM-SHA-512", login["sasl.username"], login["sasl.password"])


def sees(connection: Session, topic: str) -> bool:
    return bool(connection.ask("Metadata", 4, Topics=[{"Name": topic}])["Topics"][0]["ErrorCode"] == 0)


def topics(cluster: Secured) -> set[str]:
    with cluster.log_in("admin") as admin:
        return {each["Name"] for each in admin.ask("Metadata", 4, Topics=None)["Topics"]}


def test_namespace_is_served_once_it_is_allowed_and_needs_only_its_secret(
    cluster: Secured, outsiders: list[Team], name: str
) -> None:
    team, _ = outsiders
    topic, before = team.own(name), cluster.lives()
    allow(cluster)
    for resource in (team.topic(topic), team.user(name, TLS, team.everything("topic"))):
        assert "spec.allowedNamespaces" in team.refusal(resource)
    assert topic not in topics(cluster)
    assert not team.namespace.find("secret", name)

    allow(cluster, {"name": team.namespace.name})
    team.namespace.settled("kafkatopic", topic)
    assert team.namespace.settled("kafkauser", name)["status"]["username"] == f"CN={team.namespace.name}/{name}"
    assert team.write(name, topic) == [0, 1, 2]
    assert not cluster.namespace.find("secret", name)
    assert cluster.lives() == before

    team.namespace.apply(secret(f"{name}-source", {"word": b"from beside the user"}))
    team.add(team.user(f"{name}-java", from_secret(f"{name}-source"), *map(team.everything, ("topic", "group"))))
    entries = team.entries(f"{name}-java")
    java = f"""
        security.protocol={entries["security.protocol"].decode()}
        sasl.mechanism=SCRAM-SHA-512
        sasl.jaas.config={entries["sasl.jaas.config"].decode()}
        ssl.truststore.location={team.file(entries["cluster-ca.p12"])}
        ssl.truststore.password={entries["cluster-ca.password"].decode()}
    """
    options = [
        "--bootstrap-server",
        entries["bootstrap.servers"].decode(),
        "--command-config",
        team.file(java.encode()),
    ]
    options += ["--topic", topic, "--group", team.own(name), "--from-beginning", "--max-messages", "3"]
    assert kafka_tool("console-consumer", *options).encode().split() == VALUES

    team.namespace.delete("kafkatopic", topic)
    assert topic not in topics(cluster)


def test_namespace_gets_neither_anothers_topics_nor_its_users(cluster: Secured, teams: list[Team], name: str) -> None:
    one, other = teams
    theirs = other.own(name)
    # It is older than the owner's resource.
    assert f"`{one.own('')}`" in one.refusal(one.topic(name, topicName=theirs))
    other.create(theirs)
    for team in teams:
        team.add(team.user("admin", SCRAM, team.everything("topic"), team.everything("group")))
    other.write("admin", theirs)
    one.refusal(one.topic("orders"))
    one.namespace.kubectl("delete", one.namespace.qualified("kafkatopic"), name, "orders")
    assert {theirs, "orders"} <= topics(cluster)

    # All three users named `admin` are apart, and only the cluster's own is the super user.
    assert len({each.entries("admin")["password"] for each in (one, other, cluster)}) == 3
    for topic in (theirs, "orders"):
        with pytest.raises(KafkaException, match="TOPIC_AUTHORIZATION_FAILED"):
            one.write("admin", topic)
    wide = {"resource": {"type": "topic", "name": one.namespace.name, "patternType": "prefix"}, "operations": ["Read"]}
    assert "acls[0]" in one.refusal(one.user(name, SCRAM, wide))
    one.namespace.delete("kafkauser", "admin")
    assert other.read("admin", theirs) == VALUES

    cluster.namespace.apply(secret(f"{name}-home", {"word": b"not theirs"}))
    one.refusal(one.user(name, from_secret(f"{name}-home")), "SecretNotFound")
    one.namespace.delete("kafkauser", name)


def test_topic_of_the_clusters_namespace_stays_its_own_until_it_is_handed_over(
    cluster: Secured, outsiders: list[Team], name: str
) -> None:
    team, _ = outsiders
    topic = team.own(name)
    allow(cluster)
    cluster.namespace.apply(cluster.topic(topic))
    held = cluster.namespace.settled("kafkatopic", topic)["status"]["topicId"]
    allow(cluster, {"name": team.namespace.name})
    team.add(team.user(name, SCRAM, team.everything("topic")))
    assert f"{cluster.namespace.name}/{topic}" in team.refusal(team.topic(topic), "ResourceConflict")
    with pytest.raises(KafkaException, match="TOPIC_AUTHORIZATION_FAILED"):
        team.write(name, topic)

    annotate(cluster, "kafkatopic", topic, "klamm.io/managed", "false")
    assert team.namespace.settled("kafkatopic", topic)["status"]["topicId"] == held
    with log_in(cluster, team, name) as connection:
        wait_for("the denial to be lifted", lambda: sees(connection, topic))


def test_withdrawal_takes_the_access_and_leaves_the_data(cluster: Secured, teams: list[Team], name: str) -> None:
    team, other = teams
    topic, shared, allowance = team.own(name), other.own(name), {"name": team.namespace.name}
    allow(cluster, allowance | {"readableTopics": [shared]}, {"name": other.namespace.name})
    other.create(shared)
    team.create(topic)
    team.add(team.user(name, SCRAM, *map(team.everything, ("topic", "group")), rule("topic", shared, "Read")))
    team.write(name, topic)
    assert team.read(name, shared) == []

    # A pause preserves nothing that is no longer allowed.
    annotate(team, "kafkauser", name, "klamm.io/pause-reconciliation")
    wait_for("the pause", lambda: conditions(team.namespace.get("kafkauser", name), "ReconciliationPaused"))
    with log_in(cluster, team, name) as connection:
        allow(cluster, allowance)
        wait_for("the shared topic to be closed", lambda: not sees(connection, shared))
        assert sees(connection, topic)
        allow(cluster)
        wait_for("the connection to be closed", lambda: not connection.is_served())
    for kind, each in (("kafkauser", name), ("kafkatopic", topic)):
        assert not team.namespace.settled(kind, each, ready=False, reason="NotAllowed")["metadata"].get("finalizers")
    team.namespace.delete("kafkatopic", topic)

    before = team.entries(name)
    allow(cluster, allowance | {"readableTopics": [shared]})
    annotate(team, "kafkauser", name, "klamm.io/pause-reconciliation", None)
    team.namespace.settled("kafkauser", name)
    assert team.entries(name) == before
    assert team.read(name, topic) == VALUES


def test_secret_follows_the_cluster_cas_new_key(cluster: Secured, teams: list[Team], name: str) -> None:
    team, _ = teams
    team.create(team.own(name))
    team.add(team.user(name, TLS, team.everything("topic")))
    old = team.entries(name)["cluster-ca.crt"]
    assert old == cluster.trust()
    annotate(cluster, "secret", f"{cluster.name}-cluster-ca", "klamm.io/force-replace")

    def check() -> None:
        assert old not in cluster.trust()
        assert team.entries(name)["cluster-ca.crt"] == cluster.trust()

    eventually(check, PATIENCE)
    assert team.write(name, team.own(name)) == [0, 1, 2]
