"""A node's health pages."""

import re

from harness.cluster import Layout
from harness.klamm import ClusterFactory
from harness.wait import wait_for


def test_a_node_without_a_quorum_is_alive_and_says_why_it_is_not_ready(new_cluster: ClusterFactory) -> None:
    cluster = new_cluster(Layout())
    alone = cluster[1]
    alone.start(wait=False)
    wait_for("the node to start", lambda: "started" in alone.log())
    assert alone.get("/healthz")[0] == 200
    status, reason = alone.get("/readyz")
    assert (status, bool(re.search("quorum|voter", reason))) == (503, True), reason
    assert alone.metric("klamm_ready") == 0
    assert alone.get("/other")[0] == 404

    cluster.start()
    assert (alone.get("/readyz"), alone.metric("klamm_ready")) == ((200, "ready\n"), 1)
