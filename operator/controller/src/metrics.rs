//! The operator's own metrics, under Strimzi's names wherever it measures the same thing.
//!
//! `resource_namespace` is not called `namespace`, which Prometheus takes for that of the operator's pod.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use k8s_openapi::jiff::Timestamp;
use klamm_api::Kind;
use klamm_plan::Reason;
use klamm_plan::names::Names;
use klamm_plan::status::State;
use kube::api::DynamicObject;
use prometheus::core::Collector;
use prometheus::{
    GaugeVec, HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, TextEncoder,
};

use crate::queue::Round;

const PASS: &[&str] = &["kind", "namespace"];
const CERTIFICATE: &[&str] = &["resource_namespace", "cluster", "type"];
const PASS_SECONDS: [f64; 10] = [0.01, 0.05, 0.1, 0.5, 1.0, 5.0, 10.0, 30.0, 60.0, 300.0];
/// The longest pass is remembered for one to two of these.
const PEAK_PERIOD: Duration = Duration::from_secs(120);

pub struct Metrics {
    registry: Registry,
    pub leader: IntGauge,
    passes: IntCounterVec,
    successes: IntCounterVec,
    failures: IntCounterVec,
    resyncs: IntCounterVec,
    durations: HistogramVec,
    longest: GaugeVec,
    resources: IntGaugeVec,
    unready: IntGaugeVec,
    restarts: IntCounterVec,
    authorities: IntGaugeVec,
    certificates: IntGaugeVec,
    started: Instant,
    /// By kind and cluster. The three gauges of resources and passes are made from it at each scrape.
    tallies: Mutex<BTreeMap<(&'static str, Names), Tally>>,
}

#[derive(Default)]
struct Tally {
    resources: usize,
    unready: usize,
    /// The pass under way has found a Kafka that needs its owner's attention.
    has_failed: bool,
    /// The longest pass of the last two periods that had any, with the period's number.
    peaks: [(u64, Duration); 2],
}

impl Metrics {
    pub fn new() -> prometheus::Result<Metrics> {
        let registry = Registry::new();
        let counter = |name, help, labels| listed(&registry, IntCounterVec::new(Opts::new(name, help), labels));
        let gauge = |name, help, labels| listed(&registry, IntGaugeVec::new(Opts::new(name, help), labels));
        let durations = HistogramOpts::new("strimzi_reconciliations_duration_seconds", "How long passes took.");
        let longest = Opts::new("strimzi_reconciliations_duration_seconds_max", "The longest recent pass.");
        Ok(Metrics {
            leader: listed(&registry, IntGauge::new("klamm_operator_leader", "1 if this replica holds the Lease."))?,
            passes: counter("strimzi_reconciliations_total", "Passes over a cluster, its topics or its users.", PASS)?,
            successes: counter("strimzi_reconciliations_successful_total", "Passes that did not fail.", PASS)?,
            failures: counter("strimzi_reconciliations_failed_total", "Passes that failed.", PASS)?,
            resyncs: counter("strimzi_reconciliations_periodical_total", "Passes that checked everything.", PASS)?,
            durations: listed(&registry, HistogramVec::new(durations.buckets(PASS_SECONDS.into()), PASS))?,
            longest: listed(&registry, GaugeVec::new(longest, PASS))?,
            resources: gauge("strimzi_resources", "Custom resources.", PASS)?,
            unready: gauge(
                "klamm_operator_unready_resources",
                "Custom resources that are not ready.",
                &["kind", "resource_namespace", "cluster"],
            )?,
            restarts: counter(
                "klamm_operator_pod_restarts_total",
                "Pods that the operator evicted.",
                &["resource_namespace", "cluster"],
            )?,
            authorities: gauge("strimzi_certificate_expiration_timestamp_ms", "When a CA ends.", CERTIFICATE)?,
            certificates: gauge(
                "klamm_operator_certificate_expiration_timestamp_seconds",
                "When the first certificate of nodes, listeners or users ends.",
                CERTIFICATE,
            )?,
            started: Instant::now(),
            tallies: Mutex::default(),
            registry,
        })
    }

    pub fn page(&self) -> String {
        self.resources.reset();
        self.unready.reset();
        self.longest.reset();
        let period = self.period();
        for ((kind, Names { namespace, cluster }), tally) in &*self.tallies() {
            self.resources.with_label_values(&[kind, &**namespace]).add(tally.resources as i64);
            // A pool has no passes, and no readiness, apart from its Kafka's.
            if *kind != Kind::KafkaNodePool.name() {
                self.unready.with_label_values(&[kind, &**namespace, cluster]).set(tally.unready as i64);
                let longest = self.longest.with_label_values(&[kind, &**namespace]);
                let recent = tally.peaks.iter().filter(|(when, _)| when + 1 >= period);
                longest.set(recent.map(|(_, took)| took.as_secs_f64()).fold(longest.get(), f64::max));
            }
        }
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }

    pub fn count_pass(&self, kind: Kind, names: &Names, round: Round, finished: bool, took: Duration) {
        let period = self.period();
        let has_failed = self.change(kind, names, |tally| {
            let peak = &mut tally.peaks[period as usize % 2];
            *peak = (period, took).max(*peak);
            std::mem::take(&mut tally.has_failed) || !finished
        });
        let labels = [kind.name(), &names.namespace];
        // Adding nothing still makes the series, so that its first rise shows as one.
        let count = |counter: &IntCounterVec, counts: bool| counter.with_label_values(&labels).inc_by(counts.into());
        count(&self.passes, true);
        count(&self.successes, !has_failed);
        count(&self.failures, has_failed);
        count(&self.resyncs, round == Round::Everything);
        self.durations.with_label_values(&labels).observe(took.as_secs_f64());
    }

    /// Takes all of a cluster's topics, users or pools.
    pub fn count_resources<'a>(&self, kind: Kind, names: &Names, all: impl IntoIterator<Item = &'a DynamicObject>) {
        let count = |(all, unready), resource| (all + 1, unready + usize::from(!is_at_rest(resource)));
        let counts = all.into_iter().fold((0, 0), count);
        self.change(kind, names, |tally| (tally.resources, tally.unready) = counts);
    }

    pub fn note_kafka(&self, names: &Names, state: &State) {
        self.restarts.with_label_values(&[&names.namespace, &names.cluster]).inc_by(0);
        let problem = match state {
            State::NotReady(problem) if problem.reason != Reason::Hibernated => Some(problem),
            _ => None,
        };
        self.change(Kind::Kafka, names, |tally| {
            (tally.resources, tally.unready) = (1, problem.is_some().into());
            tally.has_failed = problem.is_some_and(|problem| problem.reason.is_failure());
        });
    }

    pub fn count_restart(&self, names: &Names) {
        self.restarts.with_label_values(&[&names.namespace, &names.cluster]).inc();
    }

    /// Only the CAs have Strimzi's name: its alert fires 30 days ahead, and other certificates may be made for less.
    pub fn set_expiration(&self, names: &Names, kind: &str, ends: Option<Timestamp>) {
        let (gauge, kind, per_second) = match kind {
            "cluster-ca" => (&self.authorities, kind, 1000),
            "clients-ca" => (&self.authorities, "client-ca", 1000),
            _ => (&self.certificates, kind, 1),
        };
        let labels = [&names.namespace, &names.cluster, kind];
        match ends {
            Some(ends) => gauge.with_label_values(&labels).set(ends.as_second() * per_second),
            None => drop(gauge.remove_label_values(&labels)),
        }
    }

    /// What it knew of the resources would go stale beside the new leader's figures.
    pub fn stand_by(&self) {
        self.leader.set(0);
        self.tallies().clear();
        self.authorities.reset();
        self.certificates.reset();
    }

    /// For a Kafka that is gone, whose certificates would otherwise raise an alert one day.
    pub fn forget(&self, names: &Names) {
        let _ = self.restarts.remove_label_values(&[&names.namespace, &names.cluster]);
        klamm_plan::security::EXPIRING.iter().for_each(|kind| self.set_expiration(names, kind, None));
        self.forget_kind(Kind::KafkaNodePool, names);
    }

    /// Namespaces come and go, so the series of one end with its last resource of that kind.
    pub fn forget_kind(&self, kind: Kind, names: &Names) {
        let mut tallies = self.tallies();
        tallies.remove(&(kind.name(), names.clone()));
        if !tallies.keys().any(|(other, of)| *other == kind.name() && of.namespace == names.namespace) {
            let labels = [kind.name(), &names.namespace];
            let _ = self.durations.remove_label_values(&labels);
            for counter in [&self.passes, &self.successes, &self.failures, &self.resyncs] {
                let _ = counter.remove_label_values(&labels);
            }
        }
    }

    fn change<T>(&self, kind: Kind, names: &Names, change: impl FnOnce(&mut Tally) -> T) -> T {
        change(self.tallies().entry((kind.name(), names.clone())).or_default())
    }

    fn tallies(&self) -> MutexGuard<'_, BTreeMap<(&'static str, Names), Tally>> {
        self.tallies.lock().expect("a panic ends the process")
    }

    fn period(&self) -> u64 {
        self.started.elapsed().as_secs() / PEAK_PERIOD.as_secs()
    }
}

fn listed<T: Collector + Clone + 'static>(registry: &Registry, made: prometheus::Result<T>) -> prometheus::Result<T> {
    made.and_then(|metric| registry.register(Box::new(metric.clone())).map(|()| metric))
}

/// Ready, or left alone at its owner's wish.
fn is_at_rest(resource: &DynamicObject) -> bool {
    let conditions = resource.data["status"]["conditions"].as_array().into_iter().flatten();
    let mut holding = conditions.filter(|condition| condition["status"] == "True");
    holding.any(|condition| matches!(condition["type"].as_str(), Some("Ready" | "ReconciliationPaused" | "Unmanaged")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn cluster(name: &str) -> Names {
        Names { namespace: "shop".to_owned(), cluster: name.to_owned() }
    }

    fn assert_served(metrics: &Metrics, samples: &[&str]) {
        let page = metrics.page();
        samples.iter().for_each(|sample| assert!(page.lines().any(|line| line == *sample), "{sample} in\n{page}"));
    }

    #[test]
    fn a_pass_fails_with_its_kafka_but_not_for_waiting() {
        let (metrics, names) = (Metrics::new().unwrap(), cluster("a"));
        for (reason, round, seconds) in
            [(Reason::InvalidSpec, Round::Everything, 3), (Reason::Scaling, Round::Changes, 1)]
        {
            metrics.note_kafka(&names, &State::NotReady(reason.because("")));
            metrics.count_pass(Kind::Kafka, &names, round, true, Duration::from_secs(seconds));
        }
        metrics.count_pass(Kind::Kafka, &names, Round::Changes, false, Duration::ZERO);
        assert_served(
            &metrics,
            &[
                r#"strimzi_reconciliations_total{kind="Kafka",namespace="shop"} 3"#,
                r#"strimzi_reconciliations_failed_total{kind="Kafka",namespace="shop"} 2"#,
                r#"strimzi_reconciliations_successful_total{kind="Kafka",namespace="shop"} 1"#,
                r#"strimzi_reconciliations_periodical_total{kind="Kafka",namespace="shop"} 1"#,
                r#"strimzi_reconciliations_duration_seconds_max{kind="Kafka",namespace="shop"} 3"#,
                r#"klamm_operator_unready_resources{cluster="a",kind="Kafka",resource_namespace="shop"} 1"#,
            ],
        );
    }

    #[test]
    fn a_hibernating_kafka_raises_no_alert() {
        let metrics = Metrics::new().unwrap();
        metrics.note_kafka(&cluster("a"), &State::NotReady(Reason::Hibernated.because("")));
        let unready = r#"klamm_operator_unready_resources{cluster="a",kind="Kafka",resource_namespace="shop"} 0"#;
        assert_served(&metrics, &[unready]);
    }

    #[test]
    fn resources_add_up_over_a_namespace_and_their_series_end_with_the_last() {
        let topic = |(kind, status)| -> DynamicObject {
            let conditions = json!([{ "type": kind, "status": status }]);
            serde_json::from_value(json!({ "metadata": {}, "status": { "conditions": conditions } })).unwrap()
        };
        let topics = [("Ready", "True"), ("Ready", "False"), ("ReconciliationPaused", "True")].map(topic);
        let metrics = Metrics::new().unwrap();
        for names in ["a", "b"].map(cluster) {
            metrics.count_resources(Kind::KafkaTopic, &names, &topics);
            metrics.count_pass(Kind::KafkaTopic, &names, Round::Changes, true, Duration::ZERO);
        }
        let unready = r#"klamm_operator_unready_resources{cluster="b",kind="KafkaTopic",resource_namespace="shop"} 1"#;
        assert_served(&metrics, &[r#"strimzi_resources{kind="KafkaTopic",namespace="shop"} 6"#, unready]);
        metrics.forget_kind(Kind::KafkaTopic, &cluster("a"));
        assert_served(&metrics, &[r#"strimzi_reconciliations_total{kind="KafkaTopic",namespace="shop"} 2"#]);
        metrics.forget_kind(Kind::KafkaTopic, &cluster("b"));
        assert_eq!(metrics.page(), Metrics::new().unwrap().page());
    }
}
