"""Format levels, between this build and `klamm-next`, which supports one more."""

import re

from harness import clients, configs, paths
from harness.cluster import Layout
from harness.java import run_tool
from harness.klamm import ClusterFactory, Klamm, KlammNode
from harness.schemas import ask
from harness.wire import Connection, Reader, Request, Writer, pack

FORMAT = "klamm.format.version"
INVALID_REQUEST, INVALID_UPDATE_VERSION = 42, 95


def update(cluster: Klamm, *levels: tuple[str, int], validate_only: bool = False) -> tuple[int, str | None]:
    def read(reader: Reader) -> tuple[int, str | None]:
        return reader.unpack("ih")[1], reader.string()

    writer = Writer(flexible=True)
    updates = writer.structs([writer.string(name) + pack("hb", level, 1) for name, level in levels])
    with Connection(cluster[1].address) as connection:
        return connection.call(Request(57, 2, True, pack("i", 30_000) + updates + pack("?", validate_only), read))


def described(cluster: Klamm) -> dict[str, tuple[int, ...]]:
    """The lowest and highest supported level of each feature, and the finalized one."""
    pattern = r"Feature: (\S+)\s+SupportedMinVersion: (\d+)\s+SupportedMaxVersion: (\d+)\s+FinalizedVersionLevel: (\d+)"
    rows = re.findall(pattern, cluster.tool("features", "describe", through=1))
    return {name: tuple(map(int, levels)) for name, *levels in rows}


def restart(node: KlammNode, *, as_next: bool) -> None:
    assert node.stop() == 0
    node.program = paths.next_broker() if as_next else paths.broker()
    node.start()


def test_level_is_finalized_only_when_every_node_supports_it_and_then_locks_out_the_old_build(
    start_cluster: ClusterFactory,
) -> None:
    cluster = start_cluster(Layout(brokers=2, controllers=3))
    values = clients.numbered(10)
    topic = clients.create_topic(cluster.bootstrap, replicas=2)
    clients.produce(cluster.bootstrap, topic, values)

    def refusal() -> str:
        code, message = update(cluster, (FORMAT, 2))
        assert code == INVALID_UPDATE_VERSION
        return str(message)

    for node_id in (1, 2, 101, 102):
        restart(cluster[node_id], as_next=True)
    assert "node 103 supports only level 1" in refusal()
    cluster[103].stop()
    assert "node 103 is a voter and is not running" in refusal()
    cluster[103].program = paths.next_broker()
    cluster[103].start()

    # The new build has written nothing so far that the old one cannot read.
    clients.create_topic(cluster.bootstrap)
    assert update(cluster, (FORMAT, 2), validate_only=True) == (0, None)
    restart(cluster[2], as_next=False)
    cluster[2].stop()
    assert "node 2 supports only level 1" in refusal()
    cluster[2].program = paths.next_broker()
    cluster[2].start()

    assert "was upgraded to 2" in cluster.tool("features", "upgrade", "--feature", f"{FORMAT}=2", through=1)
    features = described(cluster)
    assert features[FORMAT] == (1, 2, 2)
    assert (features["transaction.version"][2], features["group.version"][2]) == (2, 1)
    lowered = run_tool("features", "--bootstrap-server", cluster.bootstrap, "downgrade", "--feature", f"{FORMAT}=1")
    assert lowered.returncode == 1
    assert "cannot be lowered" in lowered.stdout

    for node, is_wiped in ((cluster[103], False), (cluster[2], False), (cluster[2], True)):
        node.stop()
        if is_wiped:
            node.wipe()
        node.program = paths.broker()
        node.start(wait=False)
        assert node.wait_for_exit() == 1
        assert "has format level 2, and this version of Klamm reads up to level 1" in node.log_tail(1)
        node.program = paths.next_broker()
        node.start()
    assert clients.values_of(clients.consume(cluster.bootstrap, topic)) == values


def test_cluster_is_founded_at_the_highest_level_that_is_common_and_allowed(new_cluster: ClusterFactory) -> None:
    for brokers, newer, overrides, is_at_first_level in [
        (1, [1], {}, False),
        (1, [1], {"klamm.founding.format.level": 1}, True),
        (3, [1, 2], {}, True),
    ]:
        cluster = new_cluster(Layout(brokers=brokers, overrides=overrides))
        for node in newer:
            cluster[node].program = paths.next_broker()
        cluster.start()
        assert (update(cluster, (FORMAT, 1))[0] == 0) == is_at_first_level
        cluster.kill()


def test_founding_settings_are_the_first_dynamic_defaults_and_count_only_once(start_cluster: ClusterFactory) -> None:
    good, bad = "klamm.founding.config.log.retention.ms", "klamm.founding.config.log.segment.bytes"
    cluster = start_cluster(Layout(brokers=1, overrides={good: 1234567, bad: "big"}))
    assert f"{bad}: has no effect" in cluster[1].log()
    cluster[1].properties[good] = "7654321"
    restart(cluster[1], as_next=False)

    defaults = configs.describe(cluster[1].address, configs.BROKER, "")
    assert {name: entry["Value"] for name, entry in defaults.items()} == {"log.retention.ms": "1234567"}


def test_a_downgrade_never_raises_a_level(single: Klamm) -> None:
    # Each version has only one of the two fields that say so.
    updates = [{"Feature": FORMAT, "MaxVersionLevel": 2, "AllowDowngrade": True, "UpgradeType": 2}]
    for version in (0, 2):
        answer = ask(single[1].address, "UpdateFeatures", version, FeatureUpdates=updates)
        assert (answer["ErrorCode"], "would be an upgrade" in answer["ErrorMessage"]) == (INVALID_UPDATE_VERSION, True)


def test_update_that_cannot_be_made_is_refused_with_its_cause(single: Klamm) -> None:
    assert update(single, ("transaction.version", 2), ("share.version", 0), (FORMAT, 1)) == (0, None)
    for levels, code, cause in [
        ([("transaction.version", 1)], INVALID_UPDATE_VERSION, "always 2"),
        ([("metadata.version", 27)], INVALID_UPDATE_VERSION, FORMAT),
        ([("share.version", 1)], INVALID_UPDATE_VERSION, "no feature share.version"),
        ([("shore.version", 0)], INVALID_UPDATE_VERSION, "no feature shore.version"),
        ([(FORMAT, 0)], INVALID_UPDATE_VERSION, "cannot be lowered"),
        ([(FORMAT, -1)], INVALID_UPDATE_VERSION, "below 0"),
        ([(FORMAT, 2)], INVALID_UPDATE_VERSION, "node 1 supports only level 1"),
        ([(FORMAT, 1), (FORMAT, 1)], INVALID_REQUEST, "more than once"),
    ]:
        answer = update(single, *levels)
        assert answer[0] == code
        assert cause in str(answer[1])
