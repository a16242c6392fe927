//! This node's part in the metadata quorum.

use klamm_types::NodeId;
use parking_lot::Mutex;

use super::exposition::Page;
use super::window::Window;
use crate::control::{QuorumFigures, Status};
use crate::env;
use crate::node::Node;

pub(super) fn write(page: &mut Page, node: &Node, status: &Status, window: &Mutex<Window<QuorumFigures>>) {
    page.gauge("kafka_controller_kafkacontroller_activecontrollercount", "1 on the active controller.")
        .value(u8::from(status.is_active_controller));
    let unclean = page.either(
        "kafka_controller_controllerstats_uncleanleaderelections_total",
        "kafka_controller_controllerstats_uncleanleaderelectionspersec_total",
    );
    page.counter(unclean, "Elections held here that may have lost records.").value(node.control.unclean_elections());
    page.gauge("klamm_quorum_applied_index", "The last metadata entry that this node has applied.")
        .value(status.applied_index);

    let meters = node.control.meters();
    for (what, help, counter) in [
        ("incoming_byte", "Bytes received on control links.", &meters.bytes_in),
        ("outgoing_byte", "Bytes sent on control links.", &meters.bytes_out),
        ("request", "Messages sent on control links.", &meters.frames_out),
        ("response", "Messages received on control links.", &meters.frames_in),
    ] {
        let (prefix, suffix) = page.either(("raftchannelmetrics", "_total"), ("raft_channel_metrics", ""));
        page.counter(&format!("kafka_server_{prefix}_{what}{suffix}"), help).value(counter.get());
    }

    let Some(figures) = meters.figures() else { return };
    let prefix = page.either("kafka_server_raftmetrics", "kafka_server_raft_metrics");
    let state = format!("{prefix}_current_state{}", page.either("", "_info"));
    page.gauge(&state, "This node's role in the quorum.").sample(&[("current_state", &figures.state)], 1);

    let (before, seconds) = window.lock().earlier(figures, env::now());
    // Another scrape may have put later figures into the window since these were read.
    let since = |total: fn(&QuorumFigures) -> u64| total(&figures).saturating_sub(total(&before)) as f64;
    let commit_millis = since(|it| it.commit_time.as_micros() as u64) / 1000.0 / since(|it| it.committed);
    let id = |node: Option<NodeId>| node.map_or(-1.0, |node| node.0.into());
    for (what, help, value) in [
        ("current_leader", "The quorum's leader, or -1.", id(status.leader)),
        ("current_vote", "The node that this one voted for in the present term, or -1.", id(figures.vote)),
        ("current_epoch", "The term, which rises with each election.", status.term as f64),
        ("high_watermark", "The last metadata entry known to be committed.", status.commit_index as f64),
        ("log_end_offset", "The last metadata entry that this node holds.", figures.last_index as f64),
        ("append_records_rate", "Recent entries a second, added as the leader.", since(|it| it.appended) / seconds),
        ("fetch_records_rate", "Recent entries a second, taken from the leader.", since(|it| it.fetched) / seconds),
        ("commit_latency_avg", "Milliseconds to commit a recent entry as the leader, or NaN.", commit_millis),
    ] {
        page.gauge(&format!("{prefix}_{what}"), help).value(value);
    }
}
