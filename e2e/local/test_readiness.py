"""A broker that the others cannot find, as when DNS still has the address of its last pod."""

from harness.cluster import Layout
from harness.klamm import ClusterFactory
from harness.ports import HOST
from harness.wait import wait_for

WAIT = "klamm.readiness.reach.wait.ms"


def test_broker_is_unready_until_the_others_have_reached_it_or_the_wait_is_over(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(overrides={WAIT: 600_000}))
    node = cluster[3]
    node.stop()
    # This port is the node's own, and nothing listens on it.
    node.properties["advertised.listeners"] = f"PLAINTEXT://{HOST}:{node.tls_port}"
    node.start(wait=False)
    wait_for("the broker to be active", lambda: node.log().count("this broker is active") == 2)
    wait_for("the reason", lambda: "has not yet reached this one" in node.get("/readyz")[1])
    assert cluster[1].is_ready()

    node.stop()
    node.properties[WAIT] = "100"
    node.start()
