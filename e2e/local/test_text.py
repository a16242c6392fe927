"""Users' text stays text: in paths, in the log, and in files as people save them."""

from harness.clients import consume, create_topic, metadata, produce, values_of
from harness.cluster import Layout
from harness.klamm import ClusterFactory
from harness.wait import wait_for
from local.quorum_tools import broker_command


def test_topics_named_like_a_nodes_own_files_keep_their_records_over_a_crash(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1))
    names = ["...", "-", "--0", "a", "a-0", "A", ".lock", "deleted", "set-aside", "__cluster_metadata-0", "x" * 249]
    for name in names:
        produce(cluster.bootstrap, create_topic(cluster.bootstrap, name=name), [name.encode()], config={"acks": "all"})
    cluster.kill()
    cluster.start()
    for name in names:
        assert values_of(consume(cluster.bootstrap, name)) == [name.encode()]
    assert "set aside" not in cluster[1].log()


def test_a_file_from_windows_starts_a_node_and_a_mistake_is_named_by_its_line(new_cluster: ClusterFactory) -> None:
    node = new_cluster(Layout(brokers=1))[1]
    lines = [f"  {name} : \\\r\n    {value} " for name, value in node.properties.items()]
    text = "\r\n".join(["# Z\u00fcrich", "cluster.id\u00a0=\u00a0from-windows", "num.partitons = 2", *lines])
    # A node writes its file at each start, so this one takes its place on the way.
    saved = node.directory / "saved.properties"
    node.launcher = ["sh", "-c", 'cp "$0" "$4" && exec "$@"', str(saved)]

    saved.write_bytes(text.replace("cluster.id", "num.partitions").encode("utf-16"))
    node.start(wait=False)
    assert node.wait_for_exit() == 1
    wait_for("the refusal", lambda: "num.partitions: `from-windows` is not a whole number (line 2)" in node.log())
    for command in ("inspect", "recover-quorum"):
        assert "is not a whole number (line 2)" in broker_command(command, "--config", saved).stderr

    saved.write_bytes(text.encode("utf-8-sig"))
    node.start()
    assert metadata(node.address).cluster_id == "from-windows"
    assert "num.partitons: unknown property, ignored (line 3)" in node.log()
