// The scenario that test_matrix.py describes, for KafkaJS. Arguments: servers, name.
"use strict";

const { CompressionCodecs, CompressionTypes, ConfigResourceTypes, Kafka, logLevel, Partitioners } = require("kafkajs");
// @ts-expect-error It has no types.
const snappy = require("kafkajs-snappy");
// @ts-expect-error It has no types.
const lz4 = require("lz4js");
const zstd = require("@bokuweb/zstd-wasm");

const [servers, name] = process.argv.slice(2);
const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"];
const RECORDS = 20;

// lz4js marks its blocks as dependent, which Kafka's Java code cannot read. A single block is independent.
/** @param {Buffer} buffer */
function compressLz4(buffer) {
  const frame = lz4.compress(buffer);
  frame.set([0x60, 0x70, 0x73], 4);
  return frame;
}

// KafkaJS brings only gzip.
/** @param {Record<"compress" | "decompress", (bytes: Buffer) => Uint8Array>} library */
const codec = (library) => () => ({
  /** @param {{ buffer: Buffer }} encoder */
  compress: async (encoder) => Buffer.from(library.compress(encoder.buffer)),
  /** @param {Buffer} buffer */
  decompress: async (buffer) => Buffer.from(library.decompress(buffer)),
});
CompressionCodecs[CompressionTypes.Snappy] = snappy;
CompressionCodecs[CompressionTypes.LZ4] = codec({ compress: compressLz4, decompress: lz4.decompress });
CompressionCodecs[CompressionTypes.ZSTD] = codec(zstd);

const kafka = new Kafka({
  brokers: servers.split(","),
  logLevel: logLevel.NOTHING,
  connectionTimeout: 30000,
  retry: { initialRetryTime: 50, maxRetryTime: 1000, retries: 60 },
});

/**
 * @template {{ connect(): Promise<void> }} Client
 * @param {Client} client
 */
async function connected(client) {
  await client.connect();
  return client;
}

/** @param {import("kafkajs").ProducerConfig} settings */
const newProducer = (settings) =>
  connected(kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner, idempotent: true, ...settings }));

/**
 * Returns the consumer, still in its group, once `isLast` has said so.
 * @param {string} topic
 * @param {string} groupId
 * @param {(event: import("kafkajs").EachMessagePayload) => boolean} isLast
 */
async function readUntil(topic, groupId, isLast) {
  const consumer = await connected(kafka.consumer({ groupId, maxWaitTimeInMs: 100 }));
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  await new Promise((resolve, reject) => {
    consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error));
    consumer.run({ eachMessage: async (event) => (isLast(event) ? resolve(undefined) : undefined) }).catch(reject);
  });
  return consumer;
}

async function produce() {
  const producer = await newProducer({});
  for (const [partition, codecName] of CODECS.entries()) {
    const value = codecName.repeat(100);
    const messages = Array.from({ length: RECORDS }, (_, n) => ({ partition, key: `key-${n}`, value }));
    await producer.send({ topic: name, compression: partition, messages });
  }
  await producer.disconnect();
}

/** @param {import("kafkajs").Admin} admin */
async function consumeInGroup(admin) {
  let left = RECORDS * CODECS.length;
  const consumer = await readUntil(name, name, ({ partition, message }) => {
    console.log(`read ${partition} ${message.key} ${message.value}`);
    return --left === 0;
  });
  console.log(`members ${(await admin.describeGroups([name])).groups[0].members.length}`);
  await consumer.disconnect();
  const [{ partitions }] = await admin.fetchOffsets({ groupId: name, topics: [name] });
  console.log(`offsets ${partitions.reduce((sum, { offset }) => sum + Number(offset), 0)}`);
  const resources = [{ type: ConfigResourceTypes.TOPIC, name, configNames: ["retention.ms"] }];
  const described = await admin.describeConfigs({ resources, includeSynonyms: false });
  console.log(`retention ${described.resources[0].configEntries[0].configValue}`);
}

async function transact() {
  const topic = `${name}-txn`;
  const producer = await newProducer({ transactionalId: topic, maxInFlightRequests: 1 });
  for (const value of ["first", "aborted", "last"]) {
    const transaction = await producer.transaction();
    await transaction.send({ topic, messages: [{ value }] });
    if (value === "aborted") {
      await transaction.abort();
      continue;
    }
    const topics = [{ topic: name, partitions: [{ partition: 0, offset: "7" }] }];
    await transaction.sendOffsets({ consumerGroupId: topic, topics });
    await transaction.commit();
  }
  await producer.disconnect();
  const consumer = await readUntil(topic, `${name}-reader`, ({ message }) => {
    console.log(`committed ${message.value}`);
    return `${message.value}` === "last";
  });
  await consumer.disconnect();
}

async function main() {
  await zstd.init();
  const admin = await connected(kafka.admin());
  const configEntries = [{ name: "retention.ms", value: "3600000" }];
  const topics = [
    { topic: name, numPartitions: CODECS.length, replicationFactor: 3, configEntries },
    { topic: `${name}-txn`, numPartitions: 1, replicationFactor: 3 },
    { topic: `${name}-gone`, numPartitions: 1, replicationFactor: 1 },
  ];
  await admin.createTopics({ topics, timeout: 30000, waitForLeaders: false });
  await produce();
  await consumeInGroup(admin);
  await transact();
  await admin.deleteTopics({ topics: [`${name}-gone`], timeout: 30000 });
  await admin.disconnect();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
