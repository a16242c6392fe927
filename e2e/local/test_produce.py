"""What the broker accepts, refuses and rewrites in a produce request."""

import pytest

from harness.batches import CONTROL, LOG_APPEND_TIME, Sender, encode_batch, now_ms
from harness.protocol import (
    LATEST,
    PRODUCE,
    Error,
    OpenTopic,
    Produced,
    api_versions,
    fetch,
    list_offset,
    new_sender,
    produce,
    topic_id,
)

pytestmark = pytest.mark.like_kafka

ONE = encode_batch([b"one"])


def test_every_advertised_version_from_3_appends(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    identity = connection.call(topic_id(topic))
    for offset, version in enumerate(connection.call(api_versions())[1][PRODUCE][3:]):
        request = produce(identity if version >= 13 else topic, ONE, version=version)
        assert connection.call(request) == Produced(Error.NONE, offset)


BAD_RECORDS = {
    "two batches": (ONE + ONE, Error.INVALID_RECORD),
    "no batch": (b"", Error.INVALID_RECORD),
    "wrong CRC": (ONE[:-2] + b"??", Error.CORRUPT_MESSAGE),
    "control batch": (encode_batch([b"x"], flags=CONTROL), Error.INVALID_RECORD),
    "fewer records than counted": (encode_batch([b"x"], count=2), Error.INVALID_RECORD),
    "more records than counted": (encode_batch([b"x", b"y"], count=1), Error.INVALID_RECORD),
    "miscounted and compressed": (encode_batch([b"x"], count=2, codec="gzip"), Error.INVALID_RECORD),
    "a year ahead": (encode_batch([b"x"], timestamps=[now_ms() + 365 * 86_400_000]), Error.INVALID_TIMESTAMP),
    "too large": (encode_batch([b"x" * 2000]), Error.MESSAGE_TOO_LARGE),
}


def test_bad_records_are_refused_and_take_no_offset(open_topic: OpenTopic) -> None:
    topic, connection = open_topic({"max.message.bytes": 2000})
    errors = {name: connection.call(produce(topic, records)).error for name, (records, _) in BAD_RECORDS.items()}
    assert errors == {name: error for name, (_, error) in BAD_RECORDS.items()}
    # Apache Kafka refuses this one with UNKNOWN_SERVER_ERROR.
    assert connection.call(produce(topic, encode_batch([b"x", b"y"], offset_deltas=[0, 5], codec="gzip"))).error
    assert connection.call(produce(topic, ONE)) == Produced(Error.NONE, 0)


def test_a_write_to_the_wrong_place_says_which_part_is_wrong(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    assert connection.call(produce("absent", ONE)).error == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert connection.call(produce(topic, ONE, partition=1)).error == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert connection.call(produce(topic, ONE, partition=-1)).error == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert connection.call(produce(b"\7" * 16, ONE, version=13)).error == Error.UNKNOWN_TOPIC_ID
    assert connection.call(produce(topic, ONE, acks=2)).error == Error.INVALID_REQUIRED_ACKS


def test_a_compacted_topic_refuses_a_record_without_a_key(open_topic: OpenTopic) -> None:
    topic, connection = open_topic({"cleanup.policy": "compact"})
    assert connection.call(produce(topic, ONE)).error == Error.INVALID_RECORD


def test_zstd_needs_version_7(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    batch = encode_batch([b"x"], codec="zstd")
    assert connection.call(produce(topic, batch, version=6)).error == Error.UNSUPPORTED_COMPRESSION_TYPE
    assert connection.call(produce(topic, batch, version=7)).error == Error.NONE


def test_acks_0_gets_no_response(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    connection.send(produce(topic, ONE, acks=0))
    assert connection.call(produce(topic, ONE, acks=1)).base_offset == 1


def test_a_failed_write_with_acks_0_closes_the_connection(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    connection.send(produce(topic, ONE, partition=1, acks=0))
    assert connection.is_closed_without_a_response()


@pytest.mark.parametrize("codec", ["none", "gzip"])
def test_the_leader_epoch_and_the_max_timestamp_are_the_brokers_to_set(open_topic: OpenTopic, codec: str) -> None:
    topic, connection = open_topic()
    now = now_ms()
    sent = encode_batch([b"x"] * 3, timestamps=[now, now + 9, now + 4], codec=codec, leader_epoch=77, max_timestamp=-1)
    assert connection.call(produce(topic, sent)).error == Error.NONE
    [stored] = connection.call(fetch(topic, {0: 0}))[0].batches
    assert (stored.leader_epoch, stored.max_timestamp, stored.has_valid_crc) == (0, now + 9, True)


def test_log_append_time_replaces_the_producers(open_topic: OpenTopic) -> None:
    topic, connection = open_topic({"message.timestamp.type": "LogAppendTime"})
    before = now_ms()
    stamped = connection.call(produce(topic, encode_batch([b"x", b"y"], timestamps=[5, 6]))).append_time
    assert before <= stamped <= now_ms()
    [stored] = connection.call(fetch(topic, {0: 0}))[0].batches
    assert (stored.attributes, stored.max_timestamp, stored.has_valid_crc) == (LOG_APPEND_TIME, stamped, True)
    found = connection.call(list_offset(topic, 6))
    assert (found.offset, found.timestamp) == (0, stamped)


def test_pipelined_writes_are_appended_and_answered_in_order(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    values = [b"value-%03d" % index for index in range(300)]
    acks = [-1, 1, -1] * 100
    responses = [connection.send(produce(topic, encode_batch([v]), acks=a)) for v, a in zip(values, acks, strict=True)]
    assert [response().base_offset for response in responses] == list(range(300))
    stored = connection.call(fetch(topic, {0: 0}))[0].batches
    assert all(value in batch.raw for value, batch in zip(values, stored, strict=True))


def test_the_last_five_batches_may_be_retried_without_a_duplicate(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    sender = new_sender(connection)
    batches = [encode_batch([b"x", b"y"], sender=Sender(sender.id, sender.epoch, 2 * index)) for index in range(6)]
    answers = [connection.call(produce(topic, batch)) for batch in batches]
    assert [answer.base_offset for answer in answers] == [0, 2, 4, 6, 8, 10]
    retried = [connection.call(produce(topic, batch)) for batch in batches]
    assert [(each.error, each.base_offset) for each in retried[1:]] == [(Error.NONE, at) for at in (2, 4, 6, 8, 10)]
    assert retried[0].error == Error.OUT_OF_ORDER_SEQUENCE_NUMBER
    assert connection.call(list_offset(topic, LATEST)).offset == 12


def test_sequences_and_epochs_follow_kafkas_rules(open_topic: OpenTopic) -> None:
    topic, connection = open_topic()
    connection.call(produce(topic, ONE))
    producer = new_sender(connection).id
    steps = [
        ("an unknown producer starts anywhere", 0, 2**31 - 1, Error.NONE),
        ("the sequence wraps", 0, 0, Error.NONE),
        ("a gap", 0, 2, Error.OUT_OF_ORDER_SEQUENCE_NUMBER),
        ("a new epoch that does not start at 0", 1, 1, Error.OUT_OF_ORDER_SEQUENCE_NUMBER),
        ("a new epoch", 1, 0, Error.NONE),
        ("the old epoch", 0, 1, Error.INVALID_PRODUCER_EPOCH),
    ]
    for step, epoch, sequence, error in steps:
        batch = encode_batch([b"x"], sender=Sender(producer, epoch, sequence))
        assert connection.call(produce(topic, batch)).error == error, step
