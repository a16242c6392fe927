"""How nodes know each other, and that no client can pass as one."""

import ssl
from datetime import UTC, datetime, timedelta

import pytest

from harness.access import AUTHORIZER, acl, add_listeners, credential, grant, jaas, sasl_address, with_password
from harness.clients import consume, numbered, produce, values_of
from harness.cluster import Layout
from harness.klamm import ClusterFactory, Klamm
from harness.pki import Authority
from harness.ports import HOST
from harness.sasl import AUTHENTICATION_FAILED, Session
from harness.wait import wait_for
from harness.wire import Reader, Request, Writer, framed, pack

CONTROL, REPLICATION, TRANSACTIONS = range(3)
CHECK_STOP, REVOKE_CERTIFICATES = 19533, 19540
FOR_EVER = 2**63 - 1


def hello(session: Session, lane: int) -> str:
    """Asks for a link as node 9 would, and returns the text in the answer."""
    session.socket.sendall(framed(b"KL" + bytes([0x08, 1, 0x10, 1, 0x18, lane, 0x20, 9])))
    return session.receive_frame().decode(errors="replace")


def revoke(principal: str, issued_before_ms: int) -> Request[dict[str | None, int]]:
    def response(read: Reader) -> dict[str | None, int]:
        assert (read.unpack("h"), read.string()) == ((0,), None)
        return dict(read.structs(lambda: (read.string(), read.unpack("q")[0])))

    write = Writer(True)
    return Request(
        REVOKE_CERTIFICATES, 0, True, write.structs([write.string(principal) + pack("q", issued_before_ms)]), response
    )


def log_in_everywhere(cluster: Klamm, mechanism: str) -> None:
    """One SASL listener for clients and replication alike, and SASL between the controllers."""
    login = jaas(mechanism, username="kafka", password="nodes-secret", user_kafka="nodes-secret", user_ann="pw")
    for node in cluster.nodes.values():
        node.properties["listeners"] = node.properties["listeners"].replace("PLAINTEXT:", "SASL:")
        node.properties |= {
            "listener.security.protocol.map": "SASL:SASL_PLAINTEXT,CONTROLLER:SASL_SSL",
            "inter.broker.listener.name": "SASL",
            "sasl.enabled.mechanisms": mechanism,
            "sasl.mechanism.inter.broker.protocol": mechanism,
            "sasl.mechanism.controller.protocol": mechanism,
            **{f"listener.name.{name}.{mechanism.lower()}.sasl.jaas.config": login for name in ("sasl", "controller")},
            "ssl.keystore.location": str(cluster.authority.issue(f"node-{node.id}").path),
            "ssl.truststore.location": str(cluster.authority.path),
            "super.users": "User:kafka",
        }


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_nodes_log_in_to_each_other_from_their_first_start(new_cluster: ClusterFactory, mechanism: str) -> None:
    cluster = new_cluster(Layout(overrides=AUTHORIZER))
    log_in_everywhere(cluster, mechanism)
    cluster.start()
    with Session(cluster[1].address).as_user(mechanism, "kafka", "nodes-secret") as admin:
        configs = [{"Name": "min.insync.replicas", "Value": "3"}]
        topic = {"Name": "t", "NumPartitions": 1, "ReplicationFactor": 3, "Configs": configs}
        admin.ask("CreateTopics", Topics=[topic], timeoutMs=60_000)
        admin.ask("AlterUserScramCredentials", Upsertions=[credential("SCRAM-SHA-512", "ann", "pw")])
        admin.ask("CreateAcls", Creations=[acl("ann", "All", "Topic", "t"), acl("ann", "Read", "Group")])
    for node in cluster.brokers:
        with Session(node.address).as_user(mechanism, "kafka", "nodes-secret") as admin:
            # It returns once this node has seen all that came before.
            admin.ask("CreateAcls", Creations=[acl("ann", "Read", "Group", f"group-{node.id}")])

    # A node with a new disk has no metadata to check a password against, and the others have new decoys by now.
    cluster[2].kill()
    cluster[2].wipe()
    cluster[2].start()
    login, values = with_password(mechanism, "ann", "pw"), numbered(100)
    produce(cluster.bootstrap, "t", values, config=login)
    assert values_of(consume(cluster.bootstrap, "t", config=login)) == values

    trusting = cluster.authority.client_context()
    for address, tls, lane in [
        (cluster[1].address, None, REPLICATION),
        (cluster[1].address, None, TRANSACTIONS),
        (cluster[1].controller_address, trusting, CONTROL),
    ]:
        with Session(address, tls).as_user(mechanism, "ann", "pw") as client:
            assert "User:ann is not allowed ClusterAction" in hello(client, lane)
        with Session(address, tls) as guesser, Session(address, tls) as stranger:
            assert guesser.log_in(mechanism, "kafka", "guess")["ErrorCode"] == AUTHENTICATION_FAILED
            with pytest.raises(ConnectionError):
                hello(stranger, lane)

    cluster[3].stop()
    cluster[3].properties = {name: it.replace("nodes-secret", "mistyped") for name, it in cluster[3].properties.items()}
    cluster[3].start(wait=False)
    wait_for("the node to say why", lambda: f"cannot log in as kafka with {mechanism}" in cluster[3].log())
    assert not cluster[3].is_ready()
    assert not any("nodes-secret" in node.log() for node in cluster.brokers)


def test_nodes_move_to_a_new_login_in_a_rolling_restart(new_cluster: ClusterFactory) -> None:
    mechanism, cluster = "SCRAM-SHA-256", new_cluster(Layout())
    log_in_everywhere(cluster, mechanism)
    cluster.start()
    both = [credential(mechanism, "kafka", "nodes-secret"), credential(mechanism, "next", "next-secret")]
    for node in cluster.brokers:
        with Session(node.address).as_user(mechanism, "kafka", "nodes-secret") as admin:
            admin.ask("AlterUserScramCredentials", Upsertions=both)
    for node in cluster.brokers:
        node.stop()
        login = jaas(mechanism, username="next", password="next-secret")
        node.properties |= {name: login for name in node.properties if name.endswith("sasl.jaas.config")}
        node.start()
    with Session(cluster[1].address).as_user(mechanism, "next", "next-secret") as admin:
        deletion = [{"Name": "kafka", "Mechanism": 1}]
        assert admin.ask("AlterUserScramCredentials", Deletions=deletion)["Results"][0]["ErrorCode"] == 0
    with Session(cluster[1].address) as former:
        assert former.log_in(mechanism, "kafka", "nodes-secret")["ErrorCode"] == AUTHENTICATION_FAILED


def test_a_client_listener_serves_no_request_of_a_node_even_to_a_super_user(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(Layout(brokers=1, overrides={**AUTHORIZER, "super.users": "User:ANONYMOUS;User:root"}))
    add_listeners(cluster, {"root": "pw"})
    cluster.start()
    grant(cluster.bootstrap, acl("root", "ClusterAction", "Cluster"))
    for lane in (CONTROL, REPLICATION, TRANSACTIONS):
        with Session(sasl_address(cluster[1])).as_user("PLAIN", "root", "pw") as root:
            assert "does not serve that traffic between nodes" in hello(root, lane)
    for request in (Request(CHECK_STOP, 0, True, pack("i", 1), lambda _: None), revoke("User:x", 1)):
        with Session(sasl_address(cluster[1])).as_user("PLAIN", "root", "pw") as root:
            root.socket.sendall(request.frame())
            assert root.is_closed_without_a_response()


@pytest.mark.parametrize("authorizer", [{}, {**AUTHORIZER, "super.users": ""}], ids=["open", "acls"])
def test_nodes_are_known_by_their_listener_and_clients_can_be_revoked(
    new_cluster: ClusterFactory, authorizer: dict[str, str]
) -> None:
    cluster = new_cluster(Layout(brokers=2, tls=True, overrides=authorizer))
    nodes, clients = cluster.authority, Authority(cluster.directory / "clients", "clients")
    for node in cluster.brokers:
        node.properties |= {
            "klamm.node.listeners": "CONTROLLER,REPLICATION",
            "listener.name.ssl.ssl.client.auth": "required",
            "listener.name.ssl.ssl.truststore.location": str(clients.path),
        }
    cluster.start()
    for_nodes, for_clients = f"{HOST}:{cluster[1].replication_port}", f"{HOST}:{cluster[2].tls_port}"
    impostor = nodes.client_context(clients.issue("node-1", age=timedelta(hours=2)))
    with Session(for_nodes, impostor) as refused, Session(for_clients, impostor) as admitted:
        assert not refused.is_served()
        assert "User:CN=node-1 is not a node" in hello(admitted, REPLICATION)

    def is_admitted(context: ssl.SSLContext) -> bool:
        with Session(for_clients, context) as session:
            return session.is_served()

    with (
        Session(for_nodes, nodes.client_context(nodes.issue("operator"))) as operator,
        Session(for_clients, impostor) as client,
    ):
        assert operator.ask("DescribeClientQuotas")["ErrorCode"] == 0
        assert bool(client.ask("DescribeClientQuotas")["ErrorCode"]) == bool(authorizer)
        assert operator.call(revoke("User:CN=node-1", FOR_EVER)) == {"User:CN=node-1": FOR_EVER}
        assert client.is_closed_without_a_response()
        successor = nodes.client_context(clients.issue("node-1"))
        assert [is_admitted(impostor), is_admitted(successor)] == [False, False]

        operator.call(revoke("User:CN=node-1", int((datetime.now(UTC) - timedelta(minutes=90)).timestamp() * 1000)))
        wait_for("the newer certificate to work", lambda: is_admitted(successor))
        assert not is_admitted(impostor)
        assert operator.call(revoke("User:CN=node-1", 0)) == {}
        wait_for("the older one to work", lambda: is_admitted(impostor))
    assert all(node.is_ready() for node in cluster.brokers)
