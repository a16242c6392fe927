//! The metrics of connections, logins, refusals and quotas.

use super::exposition::{Family, Page};
use crate::net::limits::ListenerCensus;
use crate::node::Node;

pub(super) fn write(page: &mut Page, node: &Node) {
    let by_listener = |mut family: Family, value: fn(&ListenerCensus) -> u64| {
        for listener in &node.config.listeners {
            family.sample(&[("listener", &listener.name)], value(node.census.of(listener)));
        }
    };
    let help = "Open connections, without links between nodes.";
    by_listener(page.gauge("kafka_server_socket_server_metrics_connection_count", help), |it| it.open() as u64);
    let help = "Connections that were reset for being over a limit.";
    by_listener(page.counter("klamm_connections_refused_total", help), |it| it.turned_away.get());
    let help = "Connections that failed TLS or SASL.";
    by_listener(page.counter("klamm_authentication_failures_total", help), |it| it.failed_logins.get());
    page.counter("klamm_authorization_refusals_total", "Operations that were refused.")
        .value(node.guard.refusals.get());
    page.counter("klamm_throttled_responses_total", "Responses that told a client to wait for its quota.")
        .value(node.guard.meters.throttled.get());
}
