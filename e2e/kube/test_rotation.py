"""Certificates change under a running cluster: no pod restarts, and no write fails."""

import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pytest
from cryptography import x509

from harness import clients
from harness.java import kafka_tool
from harness.wait import eventually, wait_for
from kube.api import PATIENCE, Namespace, Object, conditions, is_ready, name_of
from kube.certificates import Pair, authority, new_rsa_key
from kube.release import Release, scrape, total
from kube.rolls import annotate
from kube.secured import REPLICATION_PORT, TLS, TLS_PORT, Secured, rule, secret

CLUSTER_CA, CLIENTS_CA = "secured-cluster-ca", "secured-clients-ca"
OPERATOR, NODES = "secured-cluster-operator-certs", "secured-kafka-node-certs"


@pytest.fixture(scope="module")
def shared(module_namespace: Namespace, tmp_path_factory: pytest.TempPathFactory) -> Secured:
    cluster = Secured.start(module_namespace, tmp_path_factory.mktemp("clients"), {})
    cluster.add(cluster.user("load", TLS, rule("topic", "orders", "Read", "Write", "Create")))
    return cluster


@pytest.fixture
def cluster(shared: Secured) -> Secured:
    shared.settled()
    return shared


def phase(cluster: Secured) -> str | None:
    status: Object = cluster.namespace.get("kafka", cluster.name)["status"]
    return status.get("certificateRotation")


def served(cluster: Secured, pod: str, context: ssl.SSLContext) -> x509.Certificate:
    with cluster.connect(TLS_PORT, context, pod) as connection:
        assert isinstance(connection.socket, ssl.SSLSocket)
        return x509.load_der_x509_certificate(connection.socket.getpeercert(binary_form=True) or b"")


def operator_pair(cluster: Secured) -> Pair:
    entries = cluster.entries(OPERATOR)
    return Pair.load(entries["cluster-operator.key"], entries["cluster-operator.crt"])


@contextmanager
def undisturbed(cluster: Secured, trust: bytes | None = None) -> Iterator[Callable[[Callable[[], bool]], None]]:
    """Puts a client that never reloads its files under load. Yields what waits for a rotation to have had its effect.

    Connections that are open would outlive any mistake, so that also connects anew to every node, again and again.
    """
    before, user, trust = cluster.lives(), cluster.pair("load"), trust or cluster.trust()
    context = cluster.context(user, trust=trust)
    files = {"-tls-ca": trust, "-tls-cert": user.pem, "-tls-key": user.key_pem}

    def until(has_effect: Callable[[], bool]) -> None:
        def is_over() -> bool:
            is_done = has_effect() and phase(cluster) is None
            assert all(cluster.admits(context, pod=pod) for pod in before)
            return is_done

        wait_for("the rotation to end", is_over, 2 * PATIENCE)

    with cluster.under_load("orders", "-rate=50", *(f"{flag}={cluster.file(pem)}" for flag, pem in files.items())):
        yield until
    assert cluster.lives() == before


def serves_only(cluster: Secured, signer: Pair) -> bool:
    """Whether the nodes trust this CA alone, and present certificates from it."""
    if cluster.entries(NODES)["ca.crt"] != signer.pem:
        return False
    context = cluster.context(cluster.pair("load"))
    return all(served(cluster, pod, context).issuer == signer.certificate.subject for pod in cluster.pods())


def test_both_cas_are_renewed_under_load(cluster: Secured) -> None:
    def everything() -> list[object]:
        certificates = [cluster.signer(role).certificate for role in ("cluster", "clients")]
        context = cluster.context(cluster.pair("load"))
        return [*certificates, cluster.pair("writer").certificate, *(served(cluster, pod, context) for pod in pods)]

    pods = sorted(cluster.pods())
    before, keys = everything(), [cluster.entries(name) for name in (CLUSTER_CA, CLIENTS_CA)]
    with undisturbed(cluster) as until:
        for name in (CLUSTER_CA, CLIENTS_CA):
            annotate(cluster, "secret", f"{name}-cert", "strimzi.io/force-renew")
        until(lambda: all(old != new for old, new in zip(before, everything(), strict=True)))
    assert [cluster.entries(name) for name in (CLUSTER_CA, CLIENTS_CA)] == keys
    assert (
        "strimzi.io/force-renew" not in cluster.namespace.get("secret", f"{CLUSTER_CA}-cert")["metadata"]["annotations"]
    )


def test_cluster_ca_gets_a_new_key_under_load(cluster: Secured) -> None:
    old, old_operator, old_store = (
        cluster.signer("cluster"),
        operator_pair(cluster),
        cluster.entries(f"{CLUSTER_CA}-cert"),
    )
    assert cluster.admits(cluster.context(old_operator), REPLICATION_PORT)
    with undisturbed(cluster) as until:
        annotate(cluster, "secret", CLUSTER_CA, "klamm.io/force-replace")
        until(lambda: (new := cluster.signer("cluster")).pem != old.pem and serves_only(cluster, new))
    assert cluster.signer("cluster").key_pem != old.key_pem
    assert cluster.entries(f"{CLUSTER_CA}-cert").keys() == {"ca.crt", "ca.p12", "ca.password"}
    assert not any(cluster.admits(cluster.context(old_operator), REPLICATION_PORT, pod) for pod in cluster.pods())
    notes = " ".join(each["note"] for each in cluster.namespace.events(cluster.name))
    assert "every node trusts the new cluster CA" in notes
    assert "the old one is dropped" in notes

    user = cluster.entries("writer")
    java = f"""
        security.protocol=SSL
        ssl.truststore.location={cluster.file(old_store["ca.p12"])}
        ssl.truststore.password={old_store["ca.password"].decode()}
        ssl.keystore.location={cluster.file(user["user.p12"])}
        ssl.keystore.password={user["user.password"].decode()}
    """
    options = ["--bootstrap-server", cluster.bootstrap, "--command-config", cluster.file(java.encode())]
    assert kafka_tool("topics", *options, "--list").split() == ["orders"]


def test_clients_ca_gets_a_new_key_under_load(cluster: Secured) -> None:
    old = cluster.pair("writer")
    with undisturbed(cluster) as until:
        annotate(cluster, "secret", CLIENTS_CA, "klamm.io/force-replace")
        wait_for("a new certificate", lambda: cluster.pair("writer").pem != old.pem, PATIENCE)
        new = cluster.pair("writer")
        assert all(cluster.admits(cluster.context(new), pod=pod) for pod in cluster.pods())
        until(lambda: cluster.pair("load").certificate.issuer == new.certificate.issuer)
    assert new.certificate.issuer != old.certificate.issuer
    assert [each["reason"] for each in conditions(cluster.settled(), "Warning")] == ["RetiredAuthority"]

    [dated] = cluster.entries(f"{CLIENTS_CA}-cert").keys() - {"ca.crt", "ca.p12", "ca.password"}
    cluster.namespace.patch("secret", f"{CLIENTS_CA}-cert", {"data": {dated: None}})
    context, pods = cluster.context(old), cluster.pods()
    wait_for("the old CA to go", lambda: not any(cluster.admits(context, pod=pod) for pod in pods), PATIENCE)
    assert cluster.admits(cluster.context(new))


def test_metrics_tell_when_each_kind_of_certificate_ends(cluster: Secured, operator: Release) -> None:
    def check() -> None:
        samples = scrape(operator.leader(), "http")
        bundles = [bundle for key, bundle in cluster.entries(NODES).items() if key.endswith(".pem")]
        first_ends = {
            "cluster-ca": [cluster.signer("cluster")],
            "client-ca": [cluster.signer("clients")],
            "users": [cluster.pair("writer"), cluster.pair("load")],
            "nodes": [operator_pair(cluster), *(Pair.load(bundle, bundle) for bundle in bundles)],
        }
        for kind, pairs in first_ends.items():
            ends = min(pair.certificate.not_valid_after_utc for pair in pairs)
            name, per_second = ("klamm_operator_certificate_expiration_timestamp_seconds", 1)
            if kind.endswith("-ca"):
                name, per_second = ("strimzi_certificate_expiration_timestamp_ms", 1000)
            found = total(samples, name, type=kind, resource_namespace=cluster.namespace.name)
            assert found == ends.timestamp() * per_second

    eventually(check)


@pytest.mark.soak
def test_replacement_resumes_after_the_operator_is_killed_in_each_phase(cluster: Secured, operator: Release) -> None:
    old, killed_in = cluster.signer("cluster"), set[str]()

    def is_replaced() -> bool:
        if (waiting := phase(cluster)) and (task := waiting.rsplit(" to ", 1)[1]) not in killed_in:
            killed_in.add(task)
            operator.namespace.delete("pod", name_of(operator.leader()), "--grace-period=0", "--force")
        return (new := cluster.signer("cluster")).pem != old.pem and serves_only(cluster, new)

    with undisturbed(cluster) as until:
        annotate(cluster, "secret", CLUSTER_CA, "klamm.io/force-replace")
        until(is_replaced)
    print(killed_in)
    assert killed_in


def test_cluster_whose_certificates_all_expired_while_it_was_off_comes_back(
    cluster: Secured, operator: Release
) -> None:
    namespace, values = cluster.namespace, clients.numbered(3)
    [first, *_] = clients.produce(cluster.bootstrap, "orders", values, config=cluster.with_certificate("writer"))
    assert first is not None
    operator.namespace.kubectl("scale", "deployment/klamm-operator", "--replicas=0")
    try:
        wait_for("the operator to stop", lambda: not operator.namespace.all("pods"), PATIENCE)
        ours, theirs = (signer.expired(signer) for signer in map(cluster.signer, ("cluster", "clients")))
        nodes = {
            key: ours.expired(Pair.load(it, it)) for key, it in cluster.entries(NODES).items() if key.endswith(".pem")
        }
        expired = {
            f"{CLUSTER_CA}-cert": {"ca.crt": ours.pem},
            f"{CLIENTS_CA}-cert": {"ca.crt": theirs.pem},
            OPERATOR: {"ca.crt": ours.pem, "cluster-operator.crt": ours.expired(operator_pair(cluster)).pem},
            NODES: {"ca.crt": ours.pem, **{key: pair.key_pem + pair.pem for key, pair in nodes.items()}},
            "writer": {"ca.crt": theirs.pem, "user.crt": theirs.expired(cluster.pair("writer")).pem},
        }
        for name, entries in expired.items():
            namespace.patch("secret", name, {"data": secret(name, entries)["data"]})
        namespace.kubectl("delete", "pods", "--all", "--grace-period=1")

        def cannot_meet() -> None:
            pods = cluster.pods()
            assert [pod["status"]["phase"] for pod in pods.values()] == ["Running"] * 3
            assert not any(map(is_ready, pods.values()))

        eventually(cannot_meet, PATIENCE)
        stranded = cluster.lives()
    finally:
        operator.namespace.kubectl("scale", "deployment/klamm-operator", "--replicas=1")
    wait_for("the nodes to be ready", lambda: all(map(is_ready, cluster.pods().values())), PATIENCE)
    cluster.settled()
    assert cluster.lives() == stranded
    wait_for("the user to be admitted", lambda: cluster.admits(cluster.context(cluster.pair("writer"))), PATIENCE)
    read = clients.consume(cluster.bootstrap, "orders", offset=first, config=cluster.with_password("reader"))
    assert clients.values_of(read) == values


def test_brought_cas_serve_and_are_exchanged_under_load(cluster: Secured) -> None:
    def bring(name: str, signer: Pair) -> list[Object]:
        return [secret(name, {"ca.key": signer.key_pem}), secret(f"{name}-cert", {"ca.crt": signer.pem + root.pem})]

    root, namespace = authority("CN=root"), cluster.namespace
    first, second = authority("CN=one,DC=corp,DC=example", root, new_rsa_key()), authority("CN=two", root)
    theirs, own = authority("CN=clients", root, new_rsa_key()), {"generateCertificateAuthority": False}
    namespace.patch("kafka", cluster.name, {"spec": {"clusterCa": own, "clientsCa": own}})
    cluster.settled()
    namespace.kubectl("delete", "secret", CLUSTER_CA, f"{CLUSTER_CA}-cert", CLIENTS_CA, f"{CLIENTS_CA}-cert")
    namespace.apply(*bring(CLUSTER_CA, first), *bring(CLIENTS_CA, first))
    refused = namespace.settled("kafka", cluster.name, ready=False, reason="InvalidCertificate")
    assert "could pass as a node's" in conditions(refused, "Ready")[0]["message"]
    assert cluster.pair("load").certificate.issuer != first.certificate.subject

    namespace.apply(*bring(CLIENTS_CA, theirs))

    def is_brought() -> bool:
        is_reissued = cluster.pair("load").certificate.issuer == theirs.certificate.subject
        return is_reissued and cluster.entries(NODES)["ca.crt"] == first.pem and phase(cluster) is None

    wait_for("the brought CAs", is_brought, PATIENCE)
    with undisturbed(cluster, root.pem) as until:
        namespace.apply(*bring(CLUSTER_CA, second))
        until(lambda: serves_only(cluster, second))
    # It leads to the same root as the nodes' own, and has their name.
    impostor = cluster.context(theirs.issue("CN=secured-kafka,O=io.klamm"), chain=theirs.pem)
    assert cluster.admits(impostor)
    assert not cluster.admits(impostor, REPLICATION_PORT)
