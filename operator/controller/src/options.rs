//! The command line. The chart sets each option through its environment variable.

use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use klamm_api::Group;
use klamm_logging::LogFormat;
use klamm_plan::Platform;

use crate::watch::Scope;

/// Turns Kafka, KafkaNodePool, KafkaTopic and KafkaUser resources into running clusters.
#[derive(clap::Parser)]
#[command(version)]
pub struct Options {
    /// The API group of the custom resources
    #[arg(long, env = "KLAMM_API_GROUP", default_value_t)]
    pub api_group: Group,
    /// The namespaces to manage, separated by commas [default: all]
    #[arg(long, env = "KLAMM_WATCH_NAMESPACES", value_delimiter = ',')]
    watch_namespaces: Vec<String>,
    /// The nodes' image, for a Kafka that names none
    #[arg(long, env = "KLAMM_BROKER_IMAGE", value_parser = NonEmptyStringValueParser::new())]
    broker_image: String,
    /// The nodes' imagePullPolicy [default: that of Kubernetes]
    #[arg(long, env = "KLAMM_BROKER_IMAGE_PULL_POLICY", value_parser = ["Always", "IfNotPresent", "Never"])]
    broker_image_pull_policy: Option<String>,
    /// The pull secrets of the nodes' pods, separated by commas, for a template that names none
    #[arg(long, env = "KLAMM_BROKER_IMAGE_PULL_SECRETS", value_delimiter = ',', value_parser = NonEmptyStringValueParser::new())]
    broker_image_pull_secrets: Vec<String>,
    /// How often everything is checked though nothing changed
    #[arg(long, env = "KLAMM_RESYNC_SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    resync_seconds: u32,
    /// The DNS domain of the Kubernetes cluster, for the nodes' certificates
    #[arg(long, env = "KLAMM_CLUSTER_DOMAIN", default_value = "cluster.local")]
    cluster_domain: String,
    /// error, warn, info, debug or trace
    #[arg(long, env = "KLAMM_LOG_LEVEL", default_value = "info")]
    pub log_level: tracing::Level,
    /// With json, each line of the log is an object
    #[arg(long, env = "KLAMM_LOG_FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    /// The Lease by which replicas of the operator choose a leader
    #[arg(long, env = "KLAMM_LEASE_NAME", default_value = "klamm-operator")]
    pub lease_name: String,
    /// The operator's own namespace, which holds that Lease and which the NetworkPolicies let in
    #[arg(long, env = "KLAMM_NAMESPACE", value_parser = NonEmptyStringValueParser::new())]
    pub namespace: String,
    /// What tells this replica from the others, such as its pod's name
    #[arg(long, env = "KLAMM_IDENTITY", value_parser = NonEmptyStringValueParser::new())]
    pub identity: String,
    /// The RoleBinding, in each watched namespace, that is kept until the operator's finalizers there are gone
    #[arg(long, env = "KLAMM_RIGHTS_BINDING", value_parser = NonEmptyStringValueParser::new())]
    pub rights_binding: Option<String>,
    /// Only stop the operator that this Deployment runs, and remove all its finalizers
    #[arg(long, value_name = "DEPLOYMENT", value_parser = NonEmptyStringValueParser::new())]
    pub uninstall: Option<String>,
    /// The port of /healthz, /readyz and /metrics
    #[arg(long, env = "KLAMM_HTTP_PORT", default_value_t = 8080)]
    pub http_port: u16,
}

impl Options {
    pub fn platform(&self) -> Platform {
        Platform {
            group: self.api_group.clone(),
            image: self.broker_image.clone(),
            image_pull_policy: self.broker_image_pull_policy.clone(),
            cluster_domain: self.cluster_domain.trim_matches('.').to_owned(),
            image_pull_secrets: self.broker_image_pull_secrets.clone(),
            operator_namespace: self.namespace.clone(),
        }
    }

    pub fn resync(&self) -> Duration {
        Duration::from_secs(self.resync_seconds.into())
    }

    /// None twice: two passes over one cluster could each take a node down.
    pub fn scopes(&self) -> Vec<Scope> {
        let mut names: Vec<&str> = self.watch_namespaces.iter().map(|name| name.trim()).collect();
        names.retain(|name| !name.is_empty());
        names.sort_unstable();
        names.dedup();
        if names.is_empty() {
            return vec![Scope::All];
        }
        names.into_iter().map(|name| Scope::Namespace(name.to_owned())).collect()
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn scopes(namespaces: &str) -> Vec<Scope> {
        let required = ["klamm-operator", "--broker-image=i", "--namespace=n", "--identity=me", "--watch-namespaces"];
        Options::parse_from(required.into_iter().chain([namespaces])).scopes()
    }

    #[test]
    fn a_namespace_is_watched_once_however_it_is_listed() {
        assert_eq!(scopes("b, a,b,"), ["a", "b"].map(|name| Scope::Namespace(name.to_owned())));
        assert_eq!(scopes(""), [Scope::All]);
    }
}
