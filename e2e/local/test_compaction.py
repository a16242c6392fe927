"""What compaction leaves is read by real clients, and valid in Kafka's eyes."""

import re

from confluent_kafka import Producer

from harness.batches import CODECS
from harness.clients import consume, create_topic, kcat, settings
from harness.cluster import Cluster
from harness.java import run_tool
from harness.node import Node
from harness.wait import PATIENCE, wait_for

COMPACT_SOON = {"cleanup.policy": "compact", "max.compaction.lag.ms": 1, "internal.segment.bytes": 1000}


def write(servers: str, topic: str, codec: str, records: dict[str, str | None]) -> None:
    producer = Producer(settings(servers, {"enable.idempotence": True, "compression.type": codec, "linger.ms": 500}))
    producer.list_topics(topic, timeout=PATIENCE)
    for key, value in records.items():
        producer.produce(topic, value, key, partition=0)
    assert producer.flush(PATIENCE) == 0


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
