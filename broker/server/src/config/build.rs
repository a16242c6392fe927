//! Turns properties that are each well-formed into a [`Config`], and checks them against each other.

use std::collections::BTreeMap;
use std::path::PathBuf;

use klamm_types::Address;

use super::values::{CENTURY, Values};
use super::{Config, ConfigError, GroupSettings, ListenerConfig, access, limits, listeners, quorum};

pub(super) fn build(properties: BTreeMap<String, String>) -> Result<Config, ConfigError> {
    let values = Values(&properties);
    let roles = quorum::roles(values)?;
    let listeners = listeners::listeners(values, roles)?;
    let (node_id, voters) = quorum::members(values, roles, &listeners)?;
    let (controller_tls, controller_login) =
        listeners::reach_other_nodes(values, roles, &listeners, !voters.is_empty())?;
    let log_dirs = log_dirs(values)?;
    let metadata_dir = values.given("metadata.log.dir").map_or_else(|| log_dirs[0].clone(), absolute);
    let rebalance_interval = values.seconds("leader.imbalance.check.interval.seconds")?;

    let config = Config {
        node_id,
        roles,
        cluster_id: cluster_id(values)?,
        formats: Default::default(),
        founding: super::founding::founding(values)?,
        rack: values.given("broker.rack").map(str::to_owned),
        voters,
        witnesses: quorum::witnesses(values)?,
        has_node_listeners: access::has_node_listeners(values, &listeners)?,
        connections: limits::connections(values)?,
        quota_windows: limits::quota_windows(values)?,
        http: http(values, &listeners)?,
        listeners,
        controller_tls,
        controller_login,
        log_dirs,
        metadata_dir,
        metrics: super::metrics::read(values)?,
        log_level: log_level(values)?,
        log_format: super::log_format(&properties)?,
        authorizer: access::authorizer(values)?,
        network_threads: values.given_number("num.network.threads")?.unwrap_or_else(default_network_threads),
        allowances: super::allowances::read(values, None)?,
        idle_timeout: match values.number::<i64>("connections.max.idle.ms")? {
            ..0 => CENTURY,
            _ => values.millis("connections.max.idle.ms")?,
        },
        fetch_max_bytes: values.number("fetch.max.bytes")?,
        fetch_sessions: values.number("max.incremental.fetch.session.cache.slots")?,
        prefers_near_replicas: prefers_near_replicas(values)?,
        session_timeout: values.millis("broker.session.timeout.ms")?,
        heartbeat_interval: values.millis("broker.heartbeat.interval.ms")?,
        snapshot_after: values.number("metadata.log.max.record.bytes.between.snapshots")?,
        election_timeout: values.millis("controller.quorum.election.timeout.ms")?,
        replica_lag_max: values.millis("replica.lag.time.max.ms")?,
        reach_wait: values.millis("klamm.readiness.reach.wait.ms")?,
        retention_check_interval: values.millis("log.retention.check.interval.ms")?,
        scrub_interval: values.millis("klamm.scrub.interval.ms")?,
        controlled_shutdown: values.flag("controlled.shutdown.enable"),
        auto_leader_rebalance: values.flag("auto.leader.rebalance.enable").then_some(rebalance_interval),
        auto_create_topics: values.flag("auto.create.topics.enable"),
        delete_topics: values.flag("delete.topic.enable"),
        num_partitions: values.number("num.partitions")?,
        default_replication_factor: values.number("default.replication.factor")?,
        groups: groups(values)?,
        transactions: super::transactions::read(values)?,
        properties,
    };
    if config.heartbeat_interval >= config.session_timeout {
        let session = config.session_timeout.as_millis();
        let problem = format!("must be less than broker.session.timeout.ms, which is {session}");
        return Err(ConfigError::new("broker.heartbeat.interval.ms", problem));
    }
    Ok(config)
}

const MAX_CLUSTER_ID_BYTES: usize = 255;

fn default_network_threads() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| (cores.get() / 2).clamp(1, 8))
}

fn cluster_id(values: Values) -> Result<Option<String>, ConfigError> {
    match values.given("cluster.id") {
        Some(id) if id.len() > MAX_CLUSTER_ID_BYTES || !id.bytes().all(|byte| byte.is_ascii_graphic()) => {
            let problem = format!("`{id}` is not up to {MAX_CLUSTER_ID_BYTES} ASCII characters without spaces");
            Err(ConfigError::new("cluster.id", problem))
        }
        id => Ok(id.map(str::to_owned)),
    }
}

fn prefers_near_replicas(values: Values) -> Result<bool, ConfigError> {
    const RACK_AWARE: &str = "org.apache.kafka.common.replica.RackAwareReplicaSelector";
    let property = "replica.selector.class";
    match values.given(property) {
        None => Ok(false),
        Some(RACK_AWARE) => Ok(true),
        Some(other) => {
            Err(ConfigError::new(property, format!("Klamm cannot load `{other}`; the only selector is {RACK_AWARE}")))
        }
    }
}

fn log_dirs(values: Values) -> Result<Vec<PathBuf>, ConfigError> {
    // An empty `log.dirs` is an error: falling back on /tmp would lose the data of whoever mistyped a template.
    let property = if values.raw("log.dirs").is_some() { "log.dirs" } else { "log.dir" };
    let dirs: Vec<PathBuf> = values.list(property).into_iter().map(absolute).collect();
    if dirs.is_empty() {
        return Err(ConfigError::new(property, "names no directory"));
    }
    for (index, dir) in dirs.iter().enumerate() {
        if let Some(other) = dirs[..index].iter().find(|other| dir.starts_with(other) || other.starts_with(dir)) {
            return Err(ConfigError::new(property, format!("{} and {} overlap", other.display(), dir.display())));
        }
    }
    Ok(dirs)
}

/// DescribeLogDirs shows these paths and AlterReplicaLogDirs names them, and Kafka's tools take only absolute ones.
fn absolute(path: &str) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

fn http(values: Values, listeners: &[ListenerConfig]) -> Result<Option<Address>, ConfigError> {
    let property = "klamm.http.listener";
    let Some(text) = values.given(property) else { return Ok(None) };
    let address = listeners::address(property, text)?;
    match listeners.iter().find(|listener| listeners::collide(&listener.bind, &address)) {
        Some(other) => Err(ConfigError::new(property, format!("listener {} has port {}", other.name, address.port))),
        None => Ok(Some(address)),
    }
}

fn log_level(values: Values) -> Result<tracing::Level, ConfigError> {
    let text = values.text("klamm.log.level");
    let unknown = |_| ConfigError::new("klamm.log.level", format!("`{text}` is not error, warn, info, debug or trace"));
    text.parse().map_err(unknown)
}

fn groups(values: Values) -> Result<GroupSettings, ConfigError> {
    let groups = GroupSettings {
        offsets_partitions: values.number("offsets.topic.num.partitions")?,
        offsets_replication_factor: values.given_number("offsets.topic.replication.factor")?,
        offsets_segment_bytes: values.number("offsets.topic.segment.bytes")?,
        offsets_retention: (values.seconds("offsets.retention.minutes")? * 60).min(CENTURY),
        offsets_retention_check_interval: values.millis("offsets.retention.check.interval.ms")?,
        min_session_timeout: values.millis("group.min.session.timeout.ms")?,
        max_session_timeout: values.millis("group.max.session.timeout.ms")?,
        initial_rebalance_delay: values.millis("group.initial.rebalance.delay.ms")?,
        max_size: values.number("group.max.size")?,
        consumer: super::consumers::read(values)?,
        metadata_max_bytes: values.number("offset.metadata.max.bytes")?,
        commit_timeout: values.millis("offsets.commit.timeout.ms")?,
    };
    if groups.min_session_timeout > groups.max_session_timeout {
        let max = groups.max_session_timeout.as_millis();
        let problem = format!("must not exceed group.max.session.timeout.ms, which is {max}");
        return Err(ConfigError::new("group.min.session.timeout.ms", problem));
    }
    Ok(groups)
}
