"""Produce and DeleteRecords."""

from dataclasses import replace

from differential.case import NODES, Case, PerSide, generates
from differential.cases.props import (
    FOREVER,
    TRANSACTIONAL,
    UNKNOWN_PRODUCER,
    Producer,
    Topic,
    batch,
    elsewhere,
    reading,
    topic_or_not,
    writing,
    written_topic,
)
from harness.batches import CONTROL, LOG_APPEND_TIME, Sender, encode_batch, now_ms

HOUR = 3_600_000
FIRST_WITH_SECOND_TRANSACTIONS = 12


@generates("Produce")
def produce(case: Case) -> None:
    _plain(case)
    _idempotent(case)
    _transactional(case)


def _records(case: Case) -> object:
    now = now_ms()
    sound = encode_batch([b"one", b"two"])
    return case.pick(
        "records",
        batch(case, codec=case.dice.choice(["none", "gzip"])),
        empty=b"",
        cut_short=sound[:-1],
        only_a_prefix=sound[:10],
        trailing_bytes=sound + b"\0",
        wrong_crc=sound[:-2] + b"?\0",
        two_batches=sound + sound,
        magic_1=batch(case, magic=1),
        magic_3=batch(case, magic=3),
        unknown_codec=batch(case, flags=7),
        not_really_gzip=batch(case, flags=1),
        zstd=batch(case, codec="zstd"),
        control=batch(case, flags=CONTROL),
        transactional_without_a_producer=batch(case, flags=TRANSACTIONAL),
        claims_log_append_time=batch(case, flags=LOG_APPEND_TIME),
        too_high_a_count=encode_batch([b"one"], count=2),
        too_low_a_count=encode_batch([b"one", b"two"], count=1),
        count_of_0=encode_batch([b"one"], count=0),
        offsets_out_of_order=encode_batch([b"one", b"two"], offset_deltas=[1, 0]),
        wrong_max_timestamp=batch(case, max_timestamp=5),
        no_timestamp=encode_batch([b"one"], timestamps=[-1]),
        from_the_future=encode_batch([b"one", b"two"], timestamps=[now, now + 2 * HOUR]),
        any_leader_epoch=batch(case, leader_epoch=9),
    )


def _plain(case: Case) -> None:
    settings: dict[str, object]
    settings, records = case.pick(
        "setting",
        ({}, _records(case)),
        log_append_time=({"message.timestamp.type": "LogAppendTime"}, batch(case)),
        recompressed=({"compression.type": "gzip"}, batch(case)),
        decompressed=({"compression.type": "uncompressed"}, batch(case, codec="gzip")),
        too_large=({"max.message.bytes": 200}, batch(case, values=[bytes(200)])),
        keyless_and_compacted=({"cleanup.policy": "compact"}, batch(case, values=[b"", b""], keys=[b"key", None])),
        too_old=({"message.timestamp.before.max.ms": HOUR}, encode_batch([b"one"], timestamps=[1])),
    )
    topic, index = written_topic(case, settings), case.dice.randrange(len(NODES))
    target = case.pick("topic", topic_or_not(case, topic), internal=Topic("__consumer_offsets", bytes(16)))
    acks = case.pick("acks", -1, 0, 1, 2, -2)
    request = writing(target, case.pick("partition", index, 9, -1), records, Acks=acks)
    if case.maybe("acks 0 to a follower"):
        request["Acks"], index = 0, (index + 1) % len(NODES)
    request["TopicData"] = case.pick("topics", request["TopicData"], [])
    answer = case.send(case.pick("node", NODES[index], not_the_leader=elsewhere(NODES[index])), **request)
    for written in (it for each in answer.get("Responses", []) for it in each["PartitionResponses"]):
        if not written["ErrorCode"]:
            case.ask(NODES[index], "Fetch", Topics=reading(topic, {index: written["BaseOffset"]}))


def _idempotent(case: Case) -> None:
    topic = written_topic(case)
    given = case.ask(1, "InitProducerId", TransactionalId=None, TransactionTimeoutMs=FOREVER)
    first = Sender(given["ProducerId"], 1, case.pick("first sequence", 0, 7, -1))
    records = batch(case, first, count=2)
    case.send(1, **writing(topic, 0, records))
    second = case.pick(
        "second batch",
        batch(case, replace(first, sequence=first.sequence + 2)),
        repeated=records,
        overlapping=batch(case, replace(first, sequence=1)),
        after_a_gap=batch(case, replace(first, sequence=3)),
        older_epoch=batch(case, replace(first, epoch=0, sequence=2)),
        negative_epoch=batch(case, replace(first, epoch=-1, sequence=2)),
        newer_epoch=batch(case, replace(first, epoch=2)),
        newer_epoch_not_from_0=batch(case, replace(first, epoch=2, sequence=2)),
    )
    case.send(1, **writing(topic, 0, second))


def _transactional(case: Case) -> None:
    # It takes longer than all the rest, so it is left out of the runs that are about those.
    if case.variant and not case.variant.startswith("transaction"):
        return
    topic, producer = written_topic(case), Producer(case, is_modern=case.version >= FIRST_WITH_SECOND_TRANSACTIONS)
    producer.restart()
    if not case.maybe("transaction lacks the partition") and not producer.is_modern:
        producer.add(topic, [1])
    sender = Sender(producer.id, producer.epoch, 0)
    records: PerSide = case.pick(
        "transaction's batch",
        producer.next_batch(topic, 1),
        fenced=batch(case, replace(sender, epoch=0), flags=TRANSACTIONAL),
        of_another_producer=batch(case, replace(sender, id=UNKNOWN_PRODUCER), flags=TRANSACTIONAL),
        not_from_0=batch(case, replace(sender, sequence=4), flags=TRANSACTIONAL),
    )
    name = case.pick("transaction's id", producer.name, None, unknown=producer.name + "-other")
    case.send(2, **writing(topic, 1, records, TransactionalId=name))
    if case.maybe("transaction is interrupted by a plain batch"):
        case.send(2, **writing(topic, 1, batch(case, replace(sender, sequence=2))))
    producer.describe()
    producer.abandon()


@generates("DeleteRecords")
def delete_records(case: Case) -> None:
    policy = case.pick("policy", "delete", "compact", "compact,delete", "")
    topic, index = written_topic(case, {"cleanup.policy": policy}), case.dice.randrange(len(NODES))
    node = NODES[index]
    written = case.ask(node, "Produce", **writing(topic, index, batch(case, count=4)))
    base = written["Responses"][0]["PartitionResponses"][0]["BaseOffset"]
    offset = case.pick("offset", base + case.dice.randrange(4), -1, -2, 0, the_end=base + 4, past_the_end=base + 5)
    partitions = [{"PartitionIndex": case.pick("partition", index, 9), "Offset": offset}]
    partitions += [{"PartitionIndex": index, "Offset": base + 4}] * case.maybe("twice")
    name = case.pick("topic", topic_or_not(case, topic).name, internal="__consumer_offsets")
    topics = [{"Name": name, "Partitions": case.pick("partitions", partitions, [])}]
    case.send(case.pick("node", node, not_the_leader=elsewhere(node)), Topics=topics, TimeoutMs=FOREVER)
    case.ask(node, "Fetch", Topics=reading(topic, {index: base + 1}))
