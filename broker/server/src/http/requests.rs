//! How long requests take, and how much time the threads that serve them have to spare.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::runtime::RuntimeMetrics;

use super::exposition::Page;
use super::window::Window;
use crate::env;
use crate::metrics::BOUNDS_MICROS;
use crate::node::Node;

pub(super) fn latencies(page: &mut Page, node: &Node) {
    let help = "From reading a request to having its answer, with any wait for replicas, records or members.";
    let mut family = page.histogram("klamm_request_duration_seconds", help);
    for distribution in node.latencies.read() {
        let (api, [.., count]) = (distribution.api.name(), distribution.at_most);
        if count == 0 {
            continue;
        }
        for (bound, count) in BOUNDS_MICROS.into_iter().zip(distribution.at_most) {
            family.part("_bucket", &[("api", &api), ("le", &(bound as f64 / 1e6))], count);
        }
        family.part("_bucket", &[("api", &api), ("le", &"+Inf")], count);
        family.part("_sum", &[("api", &api)], distribution.sum.as_secs_f64());
        family.part("_count", &[("api", &api)], count);
    }
}

/// The data threads do the work of both of Kafka's pools, so both figures are theirs.
pub(super) fn idleness(page: &mut Page, threads: &RuntimeMetrics, started: Instant, window: &Mutex<Window<Duration>>) {
    let workers = threads.num_workers();
    let busy = (0..workers).map(|worker| threads.worker_total_busy_duration(worker)).sum::<Duration>() / workers as u32;
    let now = env::now();
    let (before, seconds) = window.lock().earlier(busy, now);
    let idle = (1.0 - busy.saturating_sub(before).as_secs_f64() / seconds).clamp(0.0, 1.0);

    let help = "The share of recent time, from 0 to 1, in which the data threads had no work.";
    let network = page.either(
        "kafka_network_socketserver_networkprocessoravgidle_percent",
        "kafka_network_socketserver_networkprocessoravgidlepercent",
    );
    page.gauge(network, help).value(idle);
    if page.either(true, false) {
        page.gauge("kafka_server_kafkarequesthandlerpool_requesthandleravgidle_percent", help).value(idle);
    } else {
        let name = "kafka_server_kafkarequesthandlerpool_requesthandleravgidlepercent_total";
        page.counter(name, "Nanoseconds in which the average data thread had no work.")
            .value((now - started).saturating_sub(busy).as_nanos());
    }
}
