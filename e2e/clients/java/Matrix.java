import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.AdminClient;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The scenario that test_matrix.py describes, for kafka-clients 2.1 and later. Arguments: servers, name, protocol. */
public final class Matrix {
    private static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");
    private static final int RECORDS = 20;

    private final String servers;
    private final String name;
    private final String protocol;

    private Matrix(String[] args) {
        servers = args[0];
        name = args[1];
        protocol = args[2];
    }

    public static void main(String[] args) throws Exception {
        Matrix matrix = new Matrix(args);
        try (AdminClient admin = AdminClient.create(matrix.config(Map.of()))) {
            matrix.createTopics(admin);
            matrix.produce();
            matrix.consumeInGroup(admin);
            matrix.transact();
            admin.deleteTopics(List.of(matrix.name + "-gone")).all().get();
        }
    }

    private void createTopics(AdminClient admin) throws Exception {
        NewTopic main = new NewTopic(name, CODECS.size(), (short) 3).configs(Map.of("retention.ms", "3600000"));
        NewTopic transactional = new NewTopic(name + "-txn", 1, (short) 3);
        admin.createTopics(List.of(main, transactional, new NewTopic(name + "-gone", 1, (short) 1))).all().get();
    }

    private void produce() {
        for (int partition = 0; partition < CODECS.size(); partition++) {
            String codec = CODECS.get(partition);
            try (var producer = producer(Map.of("compression.type", codec, "enable.idempotence", "true"))) {
                for (int n = 0; n < RECORDS; n++) {
                    producer.send(new ProducerRecord<>(name, partition, "key-" + n, codec.repeat(100)));
                }
            }
        }
    }

    private void consumeInGroup(AdminClient admin) throws Exception {
        try (var consumer = consumer(name)) {
            consumer.subscribe(List.of(name));
            int[] left = {RECORDS * CODECS.size()};
            readUntil(consumer, record -> {
                System.out.println("read " + record.partition() + " " + record.key() + " " + record.value());
                return --left[0] == 0;
            });
            consumer.commitSync();
            var group = admin.describeConsumerGroups(List.of(name)).all().get().get(name);
            System.out.println("members " + group.members().size());
        }
        var offsets = admin.listConsumerGroupOffsets(name).partitionsToOffsetAndMetadata().get().values();
        System.out.println("offsets " + offsets.stream().mapToLong(OffsetAndMetadata::offset).sum());
        ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, name);
        var settings = admin.describeConfigs(List.of(topic)).all().get().get(topic);
        System.out.println("retention " + settings.get("retention.ms").value());
    }

    private void transact() throws Exception {
        String topic = name + "-txn";
        try (var producer = producer(Map.of("transactional.id", topic)); var consumer = consumer(topic)) {
            producer.initTransactions();
            for (String value : List.of("first", "aborted", "last")) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>(topic, value)).get();
                if (value.equals("aborted")) {
                    producer.abortTransaction();
                    continue;
                }
                sendOffsets(producer, consumer, Map.of(new TopicPartition(name, 0), new OffsetAndMetadata(7)));
                producer.commitTransaction();
            }
            consumer.assign(List.of(new TopicPartition(topic, 0)));
            readUntil(consumer, record -> {
                System.out.println("committed " + record.value());
                return record.value().equals("last");
            });
        }
    }

    /** Version 2.5 added the form that takes a consumer's metadata, and 4.0 removed the one that takes a group id. */
    private void sendOffsets(KafkaProducer<?, ?> producer, KafkaConsumer<?, ?> consumer, Map<?, ?> offsets)
            throws ReflectiveOperationException {
        Object group;
        try {
            group = KafkaConsumer.class.getMethod("groupMetadata").invoke(consumer);
        } catch (NoSuchMethodException old) {
            group = name + "-txn";
        }
        var send = KafkaProducer.class.getMethod("sendOffsetsToTransaction", Map.class, group.getClass());
        send.invoke(producer, offsets, group);
    }

    private static void readUntil(KafkaConsumer<String, String> consumer, Predicate<ConsumerRecord<String, String>> isLast) {
        while (true) {
            for (var record : consumer.poll(Duration.ofMillis(100))) {
                if (isLast.test(record)) {
                    return;
                }
            }
        }
    }

    private KafkaProducer<String, String> producer(Map<String, String> settings) {
        return new KafkaProducer<>(config(settings), new StringSerializer(), new StringSerializer());
    }

    private KafkaConsumer<String, String> consumer(String group) {
        var settings = Map.of(
                "group.id", group,
                "group.protocol", protocol,
                "auto.offset.reset", "earliest",
                "enable.auto.commit", "false",
                "isolation.level", "read_committed");
        return new KafkaConsumer<>(config(settings), new StringDeserializer(), new StringDeserializer());
    }

    private Map<String, Object> config(Map<String, String> settings) {
        Map<String, Object> all = new HashMap<>(settings);
        all.put("bootstrap.servers", servers);
        return all;
    }
}
