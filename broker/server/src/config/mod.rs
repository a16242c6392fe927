//! A node's settings, from a `server.properties` with Apache Kafka's names. Nothing here does I/O.

mod access;
mod allowances;
mod build;
mod consumers;
mod file;
mod founding;
mod ignored;
mod limits;
mod listeners;
mod metrics;
mod oauth;
mod quorum;
mod review;
mod sasl;
pub mod table;
#[cfg(test)]
mod tests;
mod tls;
mod transactions;
mod values;

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use klamm_auth::{Authorizer, MappingRules};
use klamm_logging::LogFormat;
use klamm_metadata::FormatLevels;
use klamm_types::{Address, NodeId};

pub use allowances::Allowances;
pub use consumers::{Adjustable, ConsumerGroups};
pub use file::{SyntaxError, format_properties, parse_properties, property_lines};
pub use founding::Founding;
pub use limits::{ConnectionLimit, ConnectionLimits, QuotaWindows};
pub use metrics::{ExporterConfig, MetricNames, MetricsConfig, NameFilter, log_format};
pub use oauth::{KeySource, OAuthConfig};
pub use sasl::{NodeLogin, SaslConfig};
pub use tls::{ClientAuth, Secret, Source, Store, TlsConfig, TlsVersion};
pub use transactions::TransactionSettings;

#[derive(Clone, Debug)]
pub struct Config {
    pub node_id: NodeId,
    pub roles: Roles,
    pub cluster_id: Option<String>,
    /// The levels that this program supports. No property changes them.
    pub formats: FormatLevels,
    pub founding: Founding,
    pub rack: Option<String>,
    /// Empty in a cluster of one, which needs no controller listener.
    pub voters: BTreeMap<NodeId, Address>,
    /// Plain brokers that must be empty too before a cluster is founded.
    pub witnesses: Vec<NodeId>,
    pub listeners: Vec<ListenerConfig>,
    /// For dialling the voters. A plain broker has this too, though it has no controller listener.
    pub controller_tls: Option<TlsConfig>,
    pub controller_login: Option<NodeLogin>,
    pub log_dirs: Vec<PathBuf>,
    /// The directory that holds `__cluster_metadata`. It may be one of `log_dirs`.
    pub metadata_dir: PathBuf,
    /// Where health and metrics are served.
    pub http: Option<Address>,
    pub metrics: MetricsConfig,
    pub log_level: tracing::Level,
    pub log_format: LogFormat,
    /// As given, secrets included. Topic defaults and DescribeConfigs read these.
    pub properties: BTreeMap<String, String>,

    pub authorizer: Option<Authorizer>,
    /// Links are then accepted only through the listeners that are for nodes.
    pub has_node_listeners: bool,
    pub connections: ConnectionLimits,
    pub quota_windows: QuotaWindows,

    pub network_threads: usize,
    pub allowances: Allowances,
    pub idle_timeout: Duration,
    pub fetch_max_bytes: usize,
    pub fetch_sessions: usize,
    /// A leader refers a consumer to a follower in the consumer's rack.
    pub prefers_near_replicas: bool,

    pub session_timeout: Duration,
    pub heartbeat_interval: Duration,
    pub election_timeout: Duration,
    /// How far the metadata log grows, in bytes, before a snapshot replaces it.
    pub snapshot_after: usize,
    pub replica_lag_max: Duration,
    /// How long a started broker stays unready for another that has not reached it.
    pub reach_wait: Duration,
    pub retention_check_interval: Duration,
    pub scrub_interval: Duration,
    pub controlled_shutdown: bool,
    /// How often leadership returns to the preferred replicas, if it does so by itself.
    pub auto_leader_rebalance: Option<Duration>,

    pub auto_create_topics: bool,
    pub delete_topics: bool,
    pub num_partitions: i32,
    pub default_replication_factor: i16,
    pub groups: GroupSettings,
    pub transactions: TransactionSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Roles {
    pub broker: bool,
    pub controller: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListenerConfig {
    /// In upper case.
    pub name: String,
    pub bind: Address,
    /// What clients are told. The inter-broker listener always has one, and a controller's never. An empty host
    /// stands for this machine's name, which [`Config::name_this_host`] fills in before the node starts.
    pub advertised: Option<Address>,
    pub tls: Option<TlsConfig>,
    pub sasl: Option<SaslConfig>,
    pub mapping: MappingRules,
    pub limit: ConnectionLimit,
    pub is_controller: bool,
    pub is_inter_broker: bool,
    /// Whoever gets in is a node or the operator, whatever its certificate's name.
    pub is_for_nodes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupSettings {
    pub offsets_partitions: i32,
    /// Unset means 3, or fewer in a smaller cluster.
    pub offsets_replication_factor: Option<i16>,
    pub offsets_segment_bytes: i32,
    pub offsets_retention: Duration,
    pub offsets_retention_check_interval: Duration,
    pub min_session_timeout: Duration,
    pub max_session_timeout: Duration,
    pub initial_rebalance_delay: Duration,
    pub max_size: usize,
    pub consumer: ConsumerGroups,
    pub metadata_max_bytes: usize,
    pub commit_timeout: Duration,
}

/// A setting that stops the start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{property}: {problem}")]
pub struct ConfigError {
    pub property: String,
    pub problem: String,
}

/// A setting that is accepted and does nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub property: String,
    pub problem: String,
}

impl Config {
    pub fn from_properties(properties: BTreeMap<String, String>) -> Result<(Config, Vec<Warning>), ConfigError> {
        let mut warnings = review::each_property(&properties)?;
        let config = build::build(properties)?;
        warnings.extend(review::unused(&config));
        Ok((config, warnings))
    }

    /// Lowers the limits that are not set by name to what this much memory allows.
    pub fn fit_into(&mut self, memory: usize) {
        let fitted = allowances::read(values::Values(&self.properties), Some(memory));
        self.allowances = fitted.expect("the same properties have been read before");
        self.connections.all.count = self.allowances.connections;
        self.network_threads = self.network_threads.min(self.allowances.network_threads);
    }

    /// Puts `host` into each advertised address that names none.
    pub fn name_this_host(&mut self, host: &str) {
        let advertised = self.listeners.iter_mut().filter_map(|listener| listener.advertised.as_mut());
        for address in advertised.filter(|address| address.host.is_empty()) {
            host.clone_into(&mut address.host);
        }
    }

    /// `None` on a node that is only a controller.
    pub fn inter_broker_listener(&self) -> Option<&ListenerConfig> {
        self.listeners.iter().find(|listener| listener.is_inter_broker)
    }
}

impl ConfigError {
    fn new(property: impl Into<String>, problem: impl Into<String>) -> ConfigError {
        ConfigError { property: property.into(), problem: problem.into() }
    }
}

/// As `process.roles` gives them.
impl fmt::Display for Roles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.broker, self.controller) {
            (true, true) => "broker,controller",
            (true, false) => "broker",
            (false, _) => "controller",
        })
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.property, self.problem)
    }
}
