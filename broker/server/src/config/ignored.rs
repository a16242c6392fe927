//! Apache Kafka's properties that Klamm knows and does not honour. A name that ends in `*` is a prefix.

/// These stop the start, because going on would leave open what the administrator meant to close.
const REFUSED: &[(&str, &[&str])] = &[
    (
        "Klamm cannot load Java classes, and will not start without one that guards the cluster",
        &[
            "alter.config.policy.class.name",
            "create.topic.policy.class.name",
            "principal.builder.class",
            "sasl.oauthbearer.jwt.validator.class",
            "security.providers",
            "ssl.engine.factory.class",
        ],
    ),
    ("Klamm would take `${...}` in other values literally; pass them with --override", &["config.providers"]),
];

const NO_EFFECT: &[(&str, &[&str])] = &[
    (
        "Klamm sizes its own threads and buffers",
        &[
            "group.coordinator.append.*",
            "group.coordinator.threads",
            "log.cleaner.io.max.bytes.per.second",
            "num.replica.alter.log.dirs.threads",
            "offsets.load.buffer.size",
            "queued.max.requests",
            "socket.listen.backlog.size",
            "socket.receive.buffer.bytes",
            "socket.send.buffer.bytes",
        ],
    ),
    (
        "Klamm's nodes talk to each other in a protocol of their own",
        &[
            "controller.quorum.append.linger.ms",
            "controller.quorum.auto.join.enable",
            "controller.quorum.election.backoff.max.ms",
            "controller.quorum.fetch.timeout.ms",
            "controller.quorum.request.timeout.ms",
            "controller.quorum.retry.backoff.ms",
            "controller.socket.timeout.ms",
            "initial.broker.registration.timeout.ms",
            "inter.broker.protocol.version",
            "replica.fetch.*",
            "replica.socket.*",
            "request.timeout.ms",
            "socket.connection.setup.*",
        ],
    ),
    (
        "Klamm does this housekeeping in its own way",
        &[
            "controlled.shutdown.max.retries",
            "controlled.shutdown.retry.backoff.ms",
            "delete.records.purgatory.*",
            "early.start.listeners",
            "fetch.purgatory.*",
            "leader.imbalance.per.broker.percentage",
            "log.cleaner.enable",
            "log.dir.failure.timeout.ms",
            "log.flush.offset.checkpoint.interval.ms",
            "log.flush.scheduler.interval.ms",
            "log.flush.start.offset.checkpoint.interval.ms",
            "log.initial.task.delay.ms",
            "log.message.format.version",
            "max.request.partition.size.limit",
            "metadata.log.max.snapshot.interval.ms",
            "metadata.log.segment.*",
            "metadata.max.*",
            "offsets.commit.required.acks",
            "offsets.topic.compression.codec",
            "producer.id.expiration.check.interval.ms",
            "producer.purgatory.*",
            "replica.high.watermark.checkpoint.interval.ms",
        ],
    ),
    (
        "Klamm measures rates in its own way",
        &["alter.log.dirs.replication.quota.*", "client.quota.callback.*", "replication.quota.*"],
    ),
    (
        "each transaction has a timer of its own, and no request sleeps between attempts",
        &["add.partitions.to.txn.*", "transaction.abort.timed.out.*", "transaction.remove.expired.*"],
    ),
    ("Klamm reads its logs in pieces of a fixed size", &["transaction.state.log.load.buffer.size"]),
    ("Klamm verifies every transactional write", &["transaction.partition.verification.enable"]),
    ("Klamm has no two-phase commit", &["transaction.two.phase.commit.enable"]),
    ("Klamm has no share groups or Streams groups", &["group.share.*", "group.streams.*", "share.*"]),
    ("Klamm always serves the classic and the consumer protocol", &["group.coordinator.rebalance.protocols"]),
    (
        "Klamm updates a group's assignment and patterns at its next heartbeat",
        &[
            "group.consumer.assignment.interval.ms",
            "group.consumer.assignor.offload.enable",
            "group.consumer.max.assignment.interval.ms",
            "group.consumer.min.assignment.interval.ms",
            "group.consumer.regex.refresh.interval.ms",
        ],
    ),
    ("Klamm has no tiered storage", &["remote.*"]),
    ("Klamm has no delegation tokens", &["delegation.token.*"]),
    ("Klamm has no Kerberos", &["sasl.kerberos.*"]),
    (
        "Klamm's nodes log in with a password, and never fetch a token",
        &[
            "sasl.client.callback.handler.class",
            "sasl.login.*",
            "sasl.oauthbearer.assertion.*",
            "sasl.oauthbearer.client.*",
            "sasl.oauthbearer.jwt.retriever.class",
            "sasl.oauthbearer.scope*",
            "sasl.oauthbearer.token.endpoint.url",
        ],
    ),
    (
        "Klamm asks an issuer again after 10 s, or when a client needs a key",
        &["sasl.oauthbearer.jwks.endpoint.retry.*"],
    ),
    (
        "it configures Java's TLS, which Klamm does not use",
        &[
            "ssl.allow.*",
            "ssl.keymanager.algorithm",
            "ssl.protocol",
            "ssl.provider",
            "ssl.secure.random.implementation",
            "ssl.trustmanager.algorithm",
        ],
    ),
    (
        "metrics are served at klamm.http.listener",
        &["auto.include.jmx.reporter", "kafka.metrics.*", "metric.reporters", "metrics.*", "telemetry.max.bytes"],
    ),
    ("Klamm does not use ZooKeeper", &["broker.id.generation.enable", "reserved.broker.max.id", "zookeeper.*"]),
];

/// Naming Kafka's default class asks for nothing more than leaving the property out.
const DEFAULT_CLASSES: &[&str] = &[
    "org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder",
    "org.apache.kafka.common.security.oauthbearer.BrokerJwtValidator",
    "org.apache.kafka.common.security.oauthbearer.DefaultJwtValidator",
    "org.apache.kafka.common.security.ssl.DefaultSslEngineFactory",
];

pub(super) enum Verdict {
    Refused(&'static str),
    NoEffect(&'static str),
}

pub(super) fn verdict(name: &str, value: &str) -> Option<Verdict> {
    match reason(REFUSED, name) {
        Some(_) if value.is_empty() || DEFAULT_CLASSES.contains(&value) => Some(Verdict::NoEffect("it is the default")),
        Some(why) => Some(Verdict::Refused(why)),
        None => reason(NO_EFFECT, name).map(Verdict::NoEffect),
    }
}

fn reason(groups: &[(&'static str, &[&str])], name: &str) -> Option<&'static str> {
    let covers = |pattern: &&str| pattern.strip_suffix('*').map_or(*pattern == name, |prefix| name.starts_with(prefix));
    groups.iter().find(|(_, patterns)| patterns.iter().any(covers)).map(|(why, _)| *why)
}

#[cfg(test)]
pub(super) fn patterns() -> impl Iterator<Item = &'static str> {
    REFUSED.iter().chain(NO_EFFECT).flat_map(|(_, patterns)| patterns.iter().copied())
}
