"""`klamm.config.machine`: a node does not start from a file that was written for another machine."""

from harness.clients import metadata
from harness.cluster import Layout
from harness.klamm import ClusterFactory
from harness.wait import wait_for


def test_a_node_waits_for_the_file_of_its_machine(new_cluster: ClusterFactory) -> None:
    node = new_cluster(Layout(brokers=1))[1]
    node.launcher = ["env", "KLAMM_MACHINE=new"]
    node.properties |= {"klamm.config.machine": "old", "advertised.listeners": "PLAINTEXT://old.test:1"}
    waiting = "waiting for the configuration of machine new: klamm.config.machine is old\n"
    node.start(wait=False)
    wait_for("the node to wait", lambda: node.log() == waiting)
    assert (node.get("/healthz")[0], node.get("/readyz")) == (200, (503, waiting))
    assert node.stop() == 0
    assert not any(directory.exists() for directory in node.log_dirs)

    node.start(wait=False)
    wait_for("the node to wait again", lambda: node.log() == 2 * waiting)
    del node.properties["advertised.listeners"]
    node.properties["klamm.config.machine"] = "new"
    # In one step, as the kubelet does it.
    path, node.config_path = node.config_path, node.directory / "next.properties"
    node.write_config()
    node.config_path = node.config_path.replace(path)
    node.wait_until_ready()
    assert metadata(node.address).brokers[1].port == node.port
