"""The scenario that test_matrix.py describes, for the two Python clients. Each yields the lines of its report."""

from collections.abc import Iterator
from contextlib import closing

import confluent_kafka as confluent
import kafka
from confluent_kafka.admin import AdminClient
from confluent_kafka.admin._config import ConfigResource
from confluent_kafka.cimpl import NewTopic

from harness.batches import CODECS
from harness.clients import settings
from harness.wait import PATIENCE

RECORDS = 20
TRANSACTIONS = ["first", "aborted", "last"]


def confluent_kafka(servers: str, name: str, protocol: str) -> Iterator[str]:
    admin, txn = AdminClient(settings(servers)), f"{name}-txn"
    main = NewTopic(name, len(CODECS), 3, config={"retention.ms": "3600000"})
    for created in admin.create_topics([main, NewTopic(txn, 1, 3), NewTopic(f"{name}-gone", 1, 1)]).values():
        created.result()

    for partition, codec in enumerate(CODECS):
        producer = confluent.Producer(settings(servers, {"compression.type": codec, "enable.idempotence": True}))
        for n in range(RECORDS):
            producer.produce(name, codec * 100, f"key-{n}", partition)
        assert producer.flush(PATIENCE) == 0

    def new_consumer(group: str) -> confluent.Consumer:
        own = {"group.protocol": protocol, "auto.offset.reset": "earliest", "enable.auto.commit": False}
        return confluent.Consumer(settings(servers, {"group.id": group, **own}))

    def read(consumer: confluent.Consumer) -> tuple[int | None, str, str]:
        message = consumer.poll(PATIENCE)
        assert message is not None
        assert message.error() is None
        return message.partition(), (message.key() or b"").decode(), (message.value() or b"").decode()

    with closing(new_consumer(name)) as consumer:
        consumer.subscribe([name])
        yield from ("read {} {} {}".format(*read(consumer)) for _ in range(RECORDS * len(CODECS)))
        consumer.commit(asynchronous=False)
        yield f"members {len(admin.describe_consumer_groups([name])[name].result().members)}"
    offsets = admin.list_consumer_group_offsets([confluent.ConsumerGroupTopicPartitions(name)])[name].result()
    yield f"offsets {sum(each.offset for each in offsets.topic_partitions)}"
    [described] = admin.describe_configs([ConfigResource("topic", name)]).values()
    yield f"retention {described.result()['retention.ms'].value}"

    producer = confluent.Producer(settings(servers, {"transactional.id": txn}))
    producer.init_transactions(PATIENCE)
    with closing(new_consumer(txn)) as consumer:
        for value in TRANSACTIONS:
            producer.begin_transaction()
            producer.produce(txn, value)
            producer.flush(PATIENCE)
            if value == "aborted":
                producer.abort_transaction(PATIENCE)
                continue
            position = [confluent.TopicPartition(name, 0, 7)]
            producer.send_offsets_to_transaction(position, consumer.consumer_group_metadata(), PATIENCE)
            producer.commit_transaction(PATIENCE)
        consumer.assign([confluent.TopicPartition(txn, 0, 0)])
        yield from (f"committed {read(consumer)[2]}" for _ in range(2))
    admin.delete_topics([f"{name}-gone"])[f"{name}-gone"].result()


def kafka_python(servers: str, name: str) -> Iterator[str]:
    common, txn = {"bootstrap_servers": servers.split(",")}, f"{name}-txn"
    with closing(kafka.KafkaAdminClient(**common)) as admin:
        main = {"num_partitions": len(CODECS), "replication_factor": 3, "configs": {"retention.ms": "3600000"}}
        small = {"num_partitions": 1, "replication_factor": 3}
        admin.create_topics({name: main, txn: small, f"{name}-gone": small})

        for partition, codec in enumerate(CODECS):
            with closing(
                kafka.KafkaProducer(compression_type=None if codec == "none" else codec, **common)
            ) as producer:
                value = codec.encode() * 100
                for sent in [producer.send(name, value, b"key-%d" % n, partition=partition) for n in range(RECORDS)]:
                    sent.get(PATIENCE)

        own = {"auto_offset_reset": "earliest", "enable_auto_commit": False, "isolation_level": "read_committed"}
        reading = {"consumer_timeout_ms": 1000 * PATIENCE, **own, **common}
        with closing(kafka.KafkaConsumer(name, group_id=name, **reading)) as consumer:
            for record in (next(consumer) for _ in range(RECORDS * len(CODECS))):
                yield f"read {record.partition} {record.key.decode()} {record.value.decode()}"
            consumer.commit()
            yield f"members {len(admin.describe_groups([name])[name]['members'])}"
        yield f"offsets {sum(each.offset for each in admin.list_group_offsets(name)[name].values())}"
        described = admin.describe_configs([kafka.admin.ConfigResource("topic", name)])
        yield f"retention {described['topic'][name]['retention.ms']['value']}"

        with closing(kafka.KafkaProducer(transactional_id=txn, **common)) as producer:
            producer.init_transactions()
            for text in TRANSACTIONS:
                producer.begin_transaction()
                producer.send(txn, text.encode()).get(PATIENCE)
                if text == "aborted":
                    producer.abort_transaction()
                    continue
                position = {kafka.TopicPartition(name, 0): kafka.OffsetAndMetadata(7, "", -1)}
                producer.send_offsets_to_transaction(position, txn)
                producer.commit_transaction()
        with closing(kafka.KafkaConsumer(txn, **reading)) as consumer:
            yield from [f"committed {next(consumer).value.decode()}" for _ in range(2)]
        admin.delete_topics([f"{name}-gone"])
