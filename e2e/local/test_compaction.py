"""What compaction leaves is read by real clients, and valid in Kafka's eyes."""

import re
from collections.abc import Mapping

from confluent_kafka import Producer

from harness.batches import CODECS, stored_batches
from harness.clients import consume, create_topic, kcat, settings, wait_for_isr
from harness.cluster import Cluster, Layout
from harness.configs import BROKER, TOPIC, alter
from harness.java import run_tool
from harness.klamm import ClusterFactory
from harness.node import Node
from harness.wait import PATIENCE, wait_for

COMPACT_SOON = {"cleanup.policy": "compact", "max.compaction.lag.ms": 1, "internal.segment.bytes": 1000}


def write(servers: str, topic: str, codec: str, records: Mapping[str, str | None], batch: int = 10_000) -> None:
    batching = {"compression.type": codec, "linger.ms": 500, "batch.num.messages": batch}
    producer = Producer(settings(servers, {"enable.idempotence": True, **batching}))
    producer.list_topics(topic, timeout=PATIENCE)
    for key, value in records.items():
        producer.produce(topic, value, key, partition=0)
    assert producer.flush(PATIENCE) == 0


def table(servers: str, topic: str) -> list[tuple[str, str | None]]:
    pairs = [(message.key() or b"", message.value()) for message in consume(servers, topic)]
    return [(key.decode(), None if value is None else value.decode()) for key, value in pairs]


def stored_records(node: Node, topic: str) -> int:
    while True:
        try:
            return sum(batch.count for batch in stored_batches(node.segments(topic)))
        except FileNotFoundError:
            continue


def test_thinned_and_emptied_batches_of_every_codec_stay_readable(single: Cluster[Node]) -> None:
    servers = single.bootstrap
    topic = create_topic(servers, config=COMPACT_SOON)
    write(servers, topic, "gzip", {"deleted": "old" * 100, "shared": "old" * 100})
    for codec in CODECS:
        write(servers, topic, codec, {"shared": codec * 100, codec: codec * 100})
    write(servers, topic, "none", {"deleted": None, "shared": "last"})
    kept = [*((codec, codec * 100) for codec in CODECS), ("deleted", ""), ("shared", "last")]

    wait_for("compaction", lambda: len(consume(servers, topic)) == len(kept))
    assert [message.offset() for message in consume(servers, topic)] == [3, 5, 7, 9, 11, 12, 13]
    lines = "".join(f"{key}:{value}\n" for key, value in kept)
    assert kcat(servers, "-C", "-t", topic, "-e", "-q", "-K:", "-X", "check.crcs=true").decode() == lines
    where = ["--bootstrap-server", servers, "--topic", topic, "--partition", 0, "--offset", "earliest"]
    java = run_tool("console-consumer", *where, "--max-messages", len(kept))
    assert java.stdout.split() == [value or "null" for _, value in kept]

    files = ",".join(str(path) for path in single[1].segments(topic))
    dump = run_tool("dump-log", "--files", files, "--deep-iteration")
    batches = re.findall(
        r"^baseOffset: .* count: (\d+) .* compresscodec: (\w+) .* isvalid: true", dump.stdout, re.MULTILINE
    )
    assert batches == [("0", "none"), *(("1", codec) for codec in CODECS), ("2", "none")]


def test_far_more_keys_than_one_pass_holds_are_compacted_without_a_pause(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(brokers=1, overrides={"log.cleaner.backoff.ms": 3_600_000}))
    servers = cluster.bootstrap
    topic = create_topic(servers, config={**COMPACT_SOON, "internal.segment.bytes": 50_000})
    keys = [f"key-{index}" for index in range(3000)]
    for value in ("old", "older", "new"):
        write(servers, topic, "none", dict.fromkeys(keys, value), batch=100)
    assert stored_records(cluster[1], topic) == 3 * len(keys)
    # Room for about 600 keys. With a pause after each of the 15 passes, the wait below would run out.
    alter(servers, BROKER, "", {"log.cleaner.dedupe.buffer.size": 32_000, "log.cleaner.backoff.ms": 5000})
    wait_for("compaction", lambda: stored_records(cluster[1], topic) == len(keys))
    assert table(servers, topic) == [(key, "new") for key in keys]


def test_the_min_lag_holds_compaction_off_and_delete_applies_beside_it(start_cluster: ClusterFactory) -> None:
    often = {"log.cleaner.backoff.ms": 100, "log.retention.check.interval.ms": 100}
    servers = start_cluster(Layout(brokers=1, overrides=often)).bootstrap
    both = {"cleanup.policy": "compact,delete", "segment.ms": 1, "min.cleanable.dirty.ratio": 0}
    lagging = create_topic(servers, config={**both, "min.compaction.lag.ms": 3_600_000})
    prompt = create_topic(servers, config=both)
    for topic in (lagging, prompt):
        write(servers, topic, "none", {"key": "old", "other": "only"})
        write(servers, topic, "none", {"key": "new"})
    compacted = [("other", "only"), ("key", "new")]
    wait_for("the topic without a lag", lambda: table(servers, prompt) == compacted)
    assert table(servers, lagging) == [("key", "old"), *compacted]

    alter(servers, TOPIC, lagging, {"min.compaction.lag.ms": 0})
    wait_for("the other topic", lambda: table(servers, lagging) == compacted)
    alter(servers, TOPIC, lagging, {"retention.ms": 1})
    wait_for("retention", lambda: not table(servers, lagging))


def test_a_deleted_key_does_not_return_with_a_replica_that_was_away(start_cluster: ClusterFactory) -> None:
    cluster = start_cluster(Layout(overrides={"log.cleaner.backoff.ms": 100}))
    topic = create_topic(cluster.bootstrap, assignment=[[1, 2, 3]], config={**COMPACT_SOON, "delete.retention.ms": 0})
    write(cluster.bootstrap, topic, "none", {"doomed": "value", "kept": "0"})
    cluster[3].stop()
    write(cluster.bootstrap, topic, "none", {"doomed": None})
    # Each of these takes a pass, and the second could have dropped the tombstone.
    for value in "123":
        write(cluster.bootstrap, topic, "none", {"kept": value})
        wait_for("a pass", lambda: [stored_records(cluster[it], topic) for it in (1, 2)] == [2, 2])
    assert table(cluster.bootstrap, topic) == [("doomed", None), ("kept", "3")]

    cluster[3].start()
    wait_for_isr(cluster.bootstrap, topic, [1, 2, 3])
    wait_for("the tombstone to go", lambda: all(stored_records(node, topic) == 1 for node in cluster.brokers))
    assert table(cluster.bootstrap, topic) == [("kept", "3")]
