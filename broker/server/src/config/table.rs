//! The properties that a node honours. Defaults for topics are in `klamm-metadata`'s table.

use klamm_auth::sasl::Mechanism;
use klamm_metadata::settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property {
    pub name: &'static str,
    pub kind: Kind,
    /// `None` if there is none, or if it depends on other settings or on the machine.
    pub default: Option<&'static str>,
}

/// Kafka's types, as DescribeConfigs reports them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    String,
    Int { min: i32 },
    Short { min: i16 },
    Long { min: i64 },
    List,
    Password,
}

use Kind::{Boolean, Int, List, Long, Password, Short};

const fn with(name: &'static str, kind: Kind, default: &'static str) -> Property {
    Property { name, kind, default: Some(default) }
}

const fn unset(name: &'static str, kind: Kind) -> Property {
    Property { name, kind, default: None }
}

pub const PROPERTIES: &[Property] = &[
    unset("node.id", Int { min: 0 }),
    unset("broker.id", Int { min: -1 }),
    with("process.roles", List, "broker,controller"),
    unset("cluster.id", Kind::String),
    unset("klamm.founding.format.level", Short { min: 1 }),
    unset("broker.rack", Kind::String),
    unset("klamm.config.machine", Kind::String),
    unset("log.dirs", List),
    with("log.dir", List, "/tmp/kafka-logs"),
    unset("metadata.log.dir", Kind::String),
    unset("klamm.http.listener", Kind::String),
    with("klamm.log.level", Kind::String, "info"),
    with("klamm.log.format", Kind::String, "text"),
    // Metrics
    with("klamm.metrics.names", Kind::String, "jmx"),
    with("klamm.metrics.exporter.enable", Boolean, "false"),
    unset("klamm.metrics.exporter.topic.regex", Kind::String),
    unset("klamm.metrics.exporter.topic.exclude.regex", Kind::String),
    unset("klamm.metrics.exporter.group.regex", Kind::String),
    unset("klamm.metrics.exporter.group.exclude.regex", Kind::String),
    with("klamm.metrics.exporter.show.all.offsets", Boolean, "true"),
    // Listeners
    with("listeners", List, "PLAINTEXT://:9092"),
    unset("advertised.listeners", List),
    unset("listener.security.protocol.map", List),
    unset("inter.broker.listener.name", Kind::String),
    with("security.inter.broker.protocol", Kind::String, "PLAINTEXT"),
    unset("controller.listener.names", List),
    unset("num.network.threads", Int { min: 1 }),
    with("socket.request.max.bytes", Int { min: 1 }, "104857600"),
    unset("queued.max.request.bytes", Long { min: -1 }),
    with("connections.max.idle.ms", Long { min: -1 }, "600000"),
    with("fetch.max.bytes", Int { min: 1024 }, "57671680"),
    with("max.incremental.fetch.session.cache.slots", Int { min: 0 }, "1000"),
    unset("replica.selector.class", Kind::String),
    // TLS
    unset("ssl.keystore.location", Kind::String),
    unset("ssl.keystore.type", Kind::String),
    unset("ssl.keystore.password", Password),
    unset("ssl.key.password", Password),
    unset("ssl.keystore.key", Password),
    unset("ssl.keystore.certificate.chain", Password),
    unset("ssl.truststore.location", Kind::String),
    unset("ssl.truststore.type", Kind::String),
    unset("ssl.truststore.password", Password),
    unset("ssl.truststore.certificates", Password),
    with("ssl.client.auth", Kind::String, "none"),
    with("ssl.endpoint.identification.algorithm", Kind::String, "https"),
    with("ssl.enabled.protocols", List, "TLSv1.2,TLSv1.3"),
    unset("ssl.cipher.suites", List),
    // SASL
    unset("sasl.enabled.mechanisms", List),
    unset("sasl.jaas.config", Password),
    unset("sasl.server.callback.handler.class", Kind::String),
    unset("sasl.mechanism.inter.broker.protocol", Kind::String),
    unset("sasl.mechanism.controller.protocol", Kind::String),
    with("sasl.server.max.receive.size", Int { min: 1024 }, "65000"),
    with("klamm.sasl.timeout.ms", Int { min: 1 }, "10000"),
    with("connection.failed.authentication.delay.ms", Int { min: 0 }, "100"),
    with("connections.max.reauth.ms", Long { min: 0 }, "0"),
    unset("sasl.oauthbearer.jwks.endpoint.url", Kind::String),
    with("sasl.oauthbearer.jwks.endpoint.refresh.ms", Long { min: 1 }, "3600000"),
    unset("sasl.oauthbearer.expected.issuer", Kind::String),
    unset("sasl.oauthbearer.expected.audience", List),
    with("sasl.oauthbearer.allow.unverified.issuer", Boolean, "false"),
    with("sasl.oauthbearer.allow.unverified.audience", Boolean, "false"),
    with("sasl.oauthbearer.sub.claim.name", Kind::String, "sub"),
    with("sasl.oauthbearer.clock.skew.seconds", Int { min: 0 }, "30"),
    with("klamm.oauthbearer.truststore.location", Kind::String, "/etc/ssl/certs/ca-certificates.crt"),
    // Quotas and limits
    with("quota.window.num", Int { min: 1 }, "11"),
    with("quota.window.size.seconds", Int { min: 1 }, "1"),
    with("controller.quota.window.num", Int { min: 1 }, "11"),
    with("controller.quota.window.size.seconds", Int { min: 1 }, "1"),
    with("max.connections", Int { min: 0 }, "2147483647"),
    with("max.connection.creation.rate", Int { min: 1 }, "2147483647"),
    with("klamm.groups.max.bytes", Long { min: 1 }, "1073741824"),
    with("klamm.transactions.max.bytes", Long { min: 1 }, "1073741824"),
    with("klamm.max.producers.per.partition", Int { min: 1 }, "100000"),
    with("klamm.max.producers.per.broker", Int { min: 1 }, "10000000"),
    with("klamm.max.partitions.per.broker", Int { min: 1 }, "200000"),
    with("klamm.metadata.max.bytes", Long { min: 1 }, "1073741824"),
    with("max.connections.per.ip", Int { min: 0 }, "2147483647"),
    unset("max.connections.per.ip.overrides", List),
    // Access
    unset("klamm.node.listeners", List),
    with("ssl.principal.mapping.rules", Kind::String, "DEFAULT"),
    unset("authorizer.class.name", Kind::String),
    unset("super.users", Kind::String),
    with("allow.everyone.if.no.acl.found", Boolean, "false"),
    // The quorum and replication
    unset("controller.quorum.voters", List),
    unset("controller.quorum.bootstrap.servers", List),
    unset("klamm.quorum.witnesses", List),
    with("controller.quorum.election.timeout.ms", Int { min: 10 }, "1000"),
    with("metadata.log.max.record.bytes.between.snapshots", Long { min: 1 }, "1048576"),
    with("broker.session.timeout.ms", Int { min: 1 }, "3000"),
    with("broker.heartbeat.interval.ms", Int { min: 1 }, "500"),
    with("replica.lag.time.max.ms", Long { min: 1 }, "30000"),
    with("klamm.readiness.reach.wait.ms", Long { min: 0 }, "0"),
    with("controlled.shutdown.enable", Boolean, "true"),
    with("auto.leader.rebalance.enable", Boolean, "true"),
    with("leader.imbalance.check.interval.seconds", Long { min: 1 }, "300"),
    // Topics
    with("auto.create.topics.enable", Boolean, "true"),
    with("delete.topic.enable", Boolean, "true"),
    with("num.partitions", Int { min: 1 }, "1"),
    with("default.replication.factor", Int { min: 1 }, "1"),
    with("log.retention.check.interval.ms", Long { min: 1 }, "300000"),
    with("klamm.scrub.interval.ms", Long { min: 1 }, "86400000"),
    // Transactions
    with("transaction.state.log.num.partitions", Int { min: 1 }, "50"),
    unset("transaction.state.log.replication.factor", Short { min: 1 }),
    unset("transaction.state.log.min.isr", Int { min: 1 }),
    with("transaction.state.log.segment.bytes", Int { min: 1024 * 1024 }, "104857600"),
    with("transaction.max.timeout.ms", Int { min: 1 }, "900000"),
    with("transactional.id.expiration.ms", Int { min: 1 }, "604800000"),
    // Groups
    with("offsets.topic.num.partitions", Int { min: 1 }, "50"),
    unset("offsets.topic.replication.factor", Short { min: 1 }),
    with("offsets.topic.segment.bytes", Int { min: 1024 * 1024 }, "104857600"),
    with("offsets.retention.minutes", Int { min: 1 }, "10080"),
    with("offsets.retention.check.interval.ms", Long { min: 1 }, "600000"),
    with("offsets.commit.timeout.ms", Int { min: 1 }, "5000"),
    with("offset.metadata.max.bytes", Int { min: 0 }, "4096"),
    with("group.min.session.timeout.ms", Int { min: 0 }, "6000"),
    with("group.max.session.timeout.ms", Int { min: 1 }, "1800000"),
    with("group.initial.rebalance.delay.ms", Int { min: 0 }, "3000"),
    with("group.max.size", Int { min: 1 }, "2147483647"),
    with("group.consumer.session.timeout.ms", Int { min: 1 }, "45000"),
    with("group.consumer.min.session.timeout.ms", Int { min: 1 }, "45000"),
    with("group.consumer.max.session.timeout.ms", Int { min: 1 }, "60000"),
    with("group.consumer.heartbeat.interval.ms", Int { min: 1 }, "5000"),
    with("group.consumer.min.heartbeat.interval.ms", Int { min: 1 }, "5000"),
    with("group.consumer.max.heartbeat.interval.ms", Int { min: 1 }, "15000"),
    with("group.consumer.max.size", Int { min: 1 }, "2147483647"),
    with("group.consumer.assignors", Kind::List, "uniform,range"),
    with("group.consumer.migration.policy", Kind::String, "bidirectional"),
];

/// Also finds a property under a `listener.name.<name>.` prefix, if it can be set for one listener.
pub fn find(name: &str) -> Option<&'static Property> {
    let name = match split_listener_prefix(name) {
        Some((_, rest)) if is_for_one_listener(rest) => rest,
        _ => name,
    };
    PROPERTIES.iter().find(|property| property.name == name)
}

/// Whether a value must be kept from clients. A property outside the table might hold anything, so it is.
pub fn is_sensitive(name: &str) -> bool {
    find(name).is_none_or(|property| property.kind == Password)
}

/// Splits `listener.name.<name>.<property>`. A SASL mechanism may stand before one of its own properties.
pub(super) fn split_listener_prefix(name: &str) -> Option<(&str, &str)> {
    let (listener, rest) = name.strip_prefix("listener.name.")?.split_once('.')?;
    let is_mechanism = |word: &str| Mechanism::ALL.iter().any(|it| it.name().to_ascii_lowercase() == word);
    let narrowed = rest.split_once('.').filter(|&(word, rest)| is_mechanism(word) && is_for_one_mechanism(rest));
    Some((listener, narrowed.map_or(rest, |(_, rest)| rest)))
}

fn is_for_one_listener(name: &str) -> bool {
    let others =
        ["sasl.enabled.mechanisms", "sasl.server.max.receive.size", "max.connections", "max.connection.creation.rate"];
    name.starts_with("ssl.") || is_for_one_mechanism(name) || others.contains(&name)
}

fn is_for_one_mechanism(name: &str) -> bool {
    let others = ["sasl.jaas.config", "sasl.server.callback.handler.class", "connections.max.reauth.ms"];
    name.starts_with("sasl.oauthbearer.") || name.starts_with("klamm.oauthbearer.") || others.contains(&name)
}

impl Kind {
    /// Says what is wrong with `value`, if anything is.
    pub fn check(self, value: &str) -> Result<(), String> {
        let kind = match self {
            Boolean => settings::Kind::Boolean,
            Kind::String | List | Password => settings::Kind::Text,
            Short { min } => settings::Kind::Int { min: min.into(), max: i16::MAX.into() },
            Int { min } => settings::Kind::Int { min, max: i32::MAX },
            Long { min } => settings::Kind::Long { min },
        };
        kind.check(value)
    }
}
