import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Commits, aborts, copies with offsets under both group protocols, fences, and times out. Prints what it saw. */
public final class Transactions {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final int PATIENCE_MS = 60_000;

    private Transactions() {}

    public static void main(String[] arguments) throws Exception {
        String servers = arguments[0];
        String source = arguments[1];
        String sink = arguments[2];
        try (var producer = producer(servers, source, PATIENCE_MS);
                var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", servers))) {
            for (int number = 0; number < 4; number++) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>(source, String.valueOf(number))).get();
                if (number % 2 == 0) {
                    producer.commitTransaction();
                } else {
                    producer.abortTransaction();
                }
            }
            int epoch = admin.describeTransactions(List.of(source)).description(source).get().producerEpoch();
            System.out.println("epoch after 4 transactions: " + epoch);
            System.out.println("committed: " + readAll(servers, source));

            for (String protocol : List.of("classic", "consumer")) {
                copyOne(servers, protocol, producer, source, sink);
                System.out.println("copied by " + protocol + ": " + readAll(servers, sink));
            }

            producer.beginTransaction();
            producer.send(new ProducerRecord<>(source, "zombie")).get();
            producer(servers, source, PATIENCE_MS).close();
            try {
                producer.commitTransaction();
            } catch (ProducerFencedException expected) {
                System.out.println("the zombie is fenced");
            }
            commitTooLate(servers, admin, sink);
        }
    }

    /** Kafka Streams recovers from this exception, and from no InvalidTxnStateException. */
    private static void commitTooLate(String servers, Admin admin, String topic) throws Exception {
        try (var producer = producer(servers, topic, 3_000)) {
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(topic, "late")).get();
            while (admin.describeTransactions(List.of(topic)).description(topic).get().state()
                    != TransactionState.COMPLETE_ABORT) {
                Thread.sleep(POLL.toMillis());
            }
            producer.commitTransaction();
        } catch (ProducerFencedException expected) {
            System.out.println("a commit after the timeout is fenced");
        }
    }

    private static void copyOne(
            String servers, String protocol, KafkaProducer<String, String> producer, String source, String sink) {
        try (var consumer = consumer(servers, source, protocol)) {
            consumer.subscribe(List.of(source));
            var records = consumer.poll(POLL);
            while (records.isEmpty()) {
                records = consumer.poll(POLL);
            }
            ConsumerRecord<String, String> first = records.iterator().next();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(sink, first.value()));
            var position = Map.of(new TopicPartition(source, 0), new OffsetAndMetadata(first.offset() + 1));
            producer.sendOffsetsToTransaction(position, consumer.groupMetadata());
            producer.commitTransaction();
        }
    }

    /** Waits for the markers of whatever is in the log now. */
    private static List<String> readAll(String servers, String topic) {
        var partition = new TopicPartition(topic, 0);
        long end;
        Map<String, Object> plain = Map.of("bootstrap.servers", servers);
        try (var uncommitted = new KafkaConsumer<>(plain, new StringDeserializer(), new StringDeserializer())) {
            end = uncommitted.endOffsets(List.of(partition)).get(partition);
        }
        var values = new ArrayList<String>();
        try (var consumer = consumer(servers, "reader-" + topic, "classic")) {
            consumer.assign(List.of(partition));
            while (consumer.position(partition) < end) {
                consumer.poll(POLL).forEach(record -> values.add(record.value()));
            }
        }
        return values;
    }

    private static KafkaProducer<String, String> producer(String servers, String id, int timeoutMs) {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", servers, "transactional.id", id, "transaction.timeout.ms", timeoutMs);
        var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        producer.initTransactions();
        return producer;
    }

    private static KafkaConsumer<String, String> consumer(String servers, String group, String protocol) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", servers,
                "group.id", group,
                "group.protocol", protocol,
                "isolation.level", "read_committed",
                "auto.offset.reset", "earliest",
                "enable.auto.commit", false);
        return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    }
}
