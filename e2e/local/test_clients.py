"""Round trips with real clients and every codec, and Kafka's own verdict on the segments that they leave."""

import re

import pytest
from confluent_kafka import Producer

from harness.batches import CODECS, now_ms, stored_batches
from harness.clients import consume, create_topic, kcat, numbered, produce, settings, values_of
from harness.cluster import Cluster
from harness.java import run_tool
from harness.node import Node
from harness.wait import PATIENCE

pytestmark = pytest.mark.like_kafka

# Each is large enough to shrink, since librdkafka sends a batch that would not uncompressed.
VALUES = numbered(500, size=300)


def codecs_stored(cluster: Cluster[Node], topic: str) -> list[set[str]]:
    return [{batch.codec for batch in stored_batches(node.segments(topic))} for node in cluster.brokers]


@pytest.mark.parametrize("codec", CODECS)
def test_kcat_reads_back_what_it_wrote(cluster: Cluster[Node], codec: str) -> None:
    topic = create_topic(cluster.bootstrap, replicas=3)
    lines = b"".join(b"key-%d:%s\n" % pair for pair in enumerate(VALUES))
    kcat(cluster.bootstrap, "-P", "-t", topic, "-K:", "-X", f"compression.codec={codec}", stdin=lines)
    quick = ["-X", "check.crcs=true", "-X", "fetch.wait.max.ms=10"]
    assert kcat(cluster.bootstrap, "-C", "-t", topic, "-K:", "-e", "-q", *quick) == lines
    assert codecs_stored(cluster, topic) == [{codec}] * 3


@pytest.mark.parametrize("codec", CODECS)
def test_confluent_kafka_reads_back_keys_headers_times_and_nulls(cluster: Cluster[Node], codec: str) -> None:
    topic = create_topic(cluster.bootstrap, replicas=3)
    producer = Producer(settings(cluster.bootstrap, {"compression.type": codec, "enable.idempotence": True}))
    producer.list_topics(topic, timeout=PATIENCE)
    start = now_ms()
    sent = [(b"key", value) for value in VALUES] + [(None, VALUES[0]), (VALUES[0], None), (VALUES[0], b"")]
    for index, (key, value) in enumerate(sent):
        producer.produce(topic, value, key, timestamp=start + index, headers=[("index", b"%d" % index), ("no", None)])
    assert producer.flush(PATIENCE) == 0

    read = consume(cluster.bootstrap, topic)
    assert [(message.key(), message.value()) for message in read] == sent
    assert [(each.offset(), each.timestamp()[1], each.headers()) for each in read] == [
        (index, start + index, [("index", b"%d" % index), ("no", None)]) for index in range(len(sent))
    ]
    assert codecs_stored(cluster, topic) == [{codec}] * 3


def test_a_record_of_many_megabytes_is_replicated_and_read_back(cluster: Cluster[Node]) -> None:
    topic = create_topic(cluster.bootstrap, replicas=3, config={"max.message.bytes": 9_000_000})
    values = [b"before", bytes(range(256)) * 32_000, b"after"]
    produce(cluster.bootstrap, topic, values, config={"message.max.bytes": 9_000_000})
    assert values_of(consume(cluster.bootstrap, topic)) == values


def test_kcat_starts_from_an_offset_or_a_time(single: Cluster[Node]) -> None:
    topic = create_topic(single.bootstrap)
    producer = Producer(settings(single.bootstrap))
    producer.list_topics(topic, timeout=PATIENCE)
    start = now_ms()
    for index in range(10):
        producer.produce(topic, b"%d" % index, timestamp=start + 1000 * index)
    assert producer.flush(PATIENCE) == 0
    for position in ("7", "-3", f"s@{start + 6001}"):
        read = kcat(single.bootstrap, "-C", "-t", topic, "-o", position, "-e", "-q", "-X", "fetch.wait.max.ms=10")
        assert read.split() == [b"7", b"8", b"9"], position


def test_java_reads_what_the_broker_recompressed_and_kcat_reads_javas_snappy(single: Cluster[Node]) -> None:
    topics = {
        codec: create_topic(single.bootstrap, name=f"recompressed-{codec}", config={"compression.type": codec})
        for codec in CODECS[1:]
    }
    for codec, topic in topics.items():
        produce(single.bootstrap, topic, VALUES[:50])
        assert codecs_stored(single, topic) == [{codec}]
    options = ["--include", "recompressed-.*", "--from-beginning", "--max-messages", 200]
    assert sorted(single.tool("console-consumer", *options).encode().split()) == sorted(VALUES[:50] * 4)

    # Java frames its snappy blocks, and librdkafka does not.
    topic = create_topic(single.bootstrap)
    lines = b"".join(value + b"\n" for value in VALUES)
    single.tool("console-producer", "--topic", topic, "--compression-codec", "snappy", stdin=lines.decode())
    assert codecs_stored(single, topic) == [{"snappy"}]
    assert kcat(single.bootstrap, "-C", "-t", topic, "-e", "-q") == lines


def test_dump_log_segments_finds_every_replicas_segments_valid(cluster: Cluster[Node]) -> None:
    topic = create_topic(cluster.bootstrap, replicas=3, config={"internal.segment.bytes": 8000})
    for codec in CODECS:
        produce(cluster.bootstrap, topic, VALUES[:60], config={"compression.type": codec, "batch.num.messages": 20})
    files = [str(path) for node in cluster.brokers for path in node.segments(topic)]
    assert len(files) > 3

    dump = run_tool("dump-log", "--files", ",".join(files), "--deep-iteration", "--print-data-log")
    # The tool sees a gap before the first record of each later segment, in Kafka's own files too.
    complaints = re.sub(r"Non-consecutive offsets in \S+/0*(\d+)\.log\n  -1 is followed by \1\n", "", dump.stderr)
    assert (dump.returncode, complaints) == (0, "")
    assert "invalid bytes" not in dump.stdout
    verdicts = re.findall(r"^baseOffset: .* compresscodec: (\w+) .* isvalid: (\w+)", dump.stdout, re.MULTILINE)
    assert set(verdicts) == {(codec, "true") for codec in CODECS}
    records = re.findall(r"^\| offset: (\d+) .* payload: (\S+)", dump.stdout, re.MULTILINE)
    assert [(int(offset), value.encode()) for offset, value in records] == list(enumerate(VALUES[:60] * 5)) * 3
