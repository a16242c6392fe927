"""TLS for clients, mutual TLS between nodes, and certificates that are renewed in place."""

import socket
import ssl
from pathlib import Path

import pytest

from harness.clients import consume, create_topic, kcat, metadata, numbered, produce, values_of, wait_for_isr
from harness.cluster import Layout
from harness.java import kafka_tool
from harness.klamm import ClusterFactory
from harness.pki import Authority
from harness.ports import HOST
from harness.protocol import api_versions
from harness.wait import PATIENCE, wait_for
from harness.wire import Connection


def certificate_served(port: int, context: ssl.SSLContext) -> bytes | None:
    """None unless a request is answered: under TLS 1.3 a client hears of its refusal only after the handshake."""
    with socket.create_connection((HOST, port), timeout=PATIENCE) as plain:
        try:
            with context.wrap_socket(plain, server_hostname=HOST) as secured:
                secured.sendall(api_versions().frame())
                return secured.getpeercert(binary_form=True) if secured.recv(1) else None
        except (ssl.SSLError, ConnectionError):
            return None


def test_clients_use_tls_while_nodes_replicate_over_mutual_tls(start_cluster: ClusterFactory, tmp_path: Path) -> None:
    cluster = start_cluster(Layout(tls=True))
    secured = {"security.protocol": "ssl", "ssl.ca.location": str(cluster.authority.path)}
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2, 3]], config={"min.insync.replicas": 2})
    values = numbered(3000, size=1000)
    produce(cluster.tls_bootstrap, topic, values, config=secured)
    cluster[1].kill()
    assert values_of(consume(cluster.tls_bootstrap, topic, config=secured)) == values

    options = [part for name, value in secured.items() for part in ("-X", f"{name}={value}")]
    assert kcat(cluster.tls_bootstrap, *options, "-C", "-t", topic, "-o", "-1", "-e", "-q").split() == values[-1:]

    java = tmp_path / "client.properties"
    java.write_text(f"security.protocol=SSL\nssl.truststore.type=PEM\nssl.truststore.location={cluster.authority.path}")
    options = ["--bootstrap-server", cluster.tls_bootstrap, "--command-config", str(java), "--topic", topic]
    assert kafka_tool("get-offsets", *options).split() == [f"{topic}:0:3000"]


def test_listeners_between_nodes_answer_only_the_clusters_own_certificates(
    start_cluster: ClusterFactory, tmp_path: Path
) -> None:
    cluster = start_cluster(Layout(brokers=1, tls=True))
    node, ours = cluster[1], cluster.authority
    member, stranger = ours.issue("member"), Authority(tmp_path / "other", "other").issue("stranger")
    for port in (node.replication_port, node.controller_port):
        answered = [bool(certificate_served(port, ours.client_context(who))) for who in (member, stranger, None)]
        assert answered == [True, False, False]
    for version in (ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3):
        context = ours.client_context()
        context.minimum_version = context.maximum_version = version
        assert certificate_served(node.tls_port, context)

    with Connection(f"{HOST}:{node.tls_port}") as plain, pytest.raises(ConnectionError):
        plain.call(api_versions())


def test_a_node_from_another_authority_joins_once_its_certificate_is_replaced(
    start_cluster: ClusterFactory, tmp_path: Path
) -> None:
    cluster = start_cluster(Layout(brokers=1, tls=True))
    newcomer = cluster.add_node(2)
    Authority(tmp_path / "other", "other").issue("stranger").path.replace(newcomer.properties["ssl.keystore.location"])
    newcomer.start(wait=False)
    wait_for("the refusal to be logged", lambda: "UnknownIssuer" in cluster[1].log())
    assert not newcomer.is_ready()
    assert list(metadata(cluster[1].address).brokers) == [1]

    cluster.authority.issue("node-2")
    newcomer.wait_until_ready()
    topic = create_topic(cluster.bootstrap, replicas=2)
    produce(cluster.bootstrap, topic, [b"x"])
    wait_for_isr(cluster.bootstrap, topic, [1, 2])


def test_a_renewed_certificate_is_served_and_a_broken_one_is_not(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1, tls=True))
    node = cluster[1]
    context = cluster.authority.client_context(cluster.authority.issue("client"))

    def served() -> set[bytes | None]:
        return {
            certificate_served(port, context) for port in (node.tls_port, node.replication_port, node.controller_port)
        }

    renewed = cluster.authority.issue("node-1")
    wait_for("the new certificate", lambda: served() == {renewed.certificate})

    renewed.path.write_text("not a key store")
    complaint = f"ssl.keystore.location: {renewed.path} is neither PEM nor PKCS#12"
    wait_for("the complaint", lambda: served() and complaint in node.log())
    assert served() == {renewed.certificate}
