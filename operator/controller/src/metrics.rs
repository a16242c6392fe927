//! The operator's own metrics.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use klamm_api::Kind;
use klamm_plan::names::Names;
use prometheus::core::Collector;
use prometheus::{HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, TextEncoder};

const CLUSTER: &[&str] = &["namespace", "cluster"];

pub struct Metrics {
    registry: Registry,
    pub leader: IntGauge,
    passes: IntCounterVec,
    durations: HistogramVec,
    restarts: IntCounterVec,
    expiration: IntGaugeVec,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Metrics> {
        let passes = Opts::new(
            "reconciliations_total",
            "Passes over a cluster, its topics or its users, by whether they finished.",
        );
        let durations = HistogramOpts::new("reconciliation_duration_seconds", "How long those passes took.");
        let restarts = Opts::new("pod_restarts_total", "Pods that the operator evicted.");
        let expiration = Opts::new("certificate_expiration_timestamp_seconds", "When the first of a kind ends.");
        let metrics = Metrics {
            registry: Registry::new_custom(Some("klamm_operator".to_owned()), None)?,
            leader: IntGauge::new("leader", "Whether this replica holds the Lease.")?,
            passes: IntCounterVec::new(passes, &["kind", "result"])?,
            durations: HistogramVec::new(durations, &["kind"])?,
            restarts: IntCounterVec::new(restarts, CLUSTER)?,
            expiration: IntGaugeVec::new(expiration, &["namespace", "cluster", "kind"])?,
        };
        let collectors: [Box<dyn Collector>; 5] = [
            Box::new(metrics.leader.clone()),
            Box::new(metrics.passes.clone()),
            Box::new(metrics.durations.clone()),
            Box::new(metrics.restarts.clone()),
            Box::new(metrics.expiration.clone()),
        ];
        collectors.into_iter().try_for_each(|collector| metrics.registry.register(collector))?;
        Ok(metrics)
    }

    pub fn page(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }

    pub fn count_pass(&self, kind: Kind, finished: bool, took: Duration) {
        self.passes.with_label_values(&[kind.name(), if finished { "success" } else { "error" }]).inc();
        self.durations.with_label_values(&[kind.name()]).observe(took.as_secs_f64());
    }

    pub fn count_restart(&self, names: &Names) {
        self.restarts.with_label_values(&labels(names)).inc();
    }

    pub fn set_expiration(&self, names: &Names, kind: &str, ends: Option<Timestamp>) {
        let labels = [&names.namespace, &names.cluster, kind];
        match ends {
            Some(ends) => self.expiration.with_label_values(&labels).set(ends.as_second()),
            None => drop(self.expiration.remove_label_values(&labels)),
        }
    }

    /// Otherwise a deleted cluster's certificate would one day raise an alert.
    pub fn forget(&self, names: &Names) {
        let _ = self.restarts.remove_label_values(&labels(names));
        klamm_plan::security::EXPIRING.iter().for_each(|kind| self.set_expiration(names, kind, None));
    }
}

fn labels(names: &Names) -> [&str; 2] {
    [&names.namespace, &names.cluster]
}
