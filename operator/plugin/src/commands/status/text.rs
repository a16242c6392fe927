//! A status for people.

use k8s_openapi::jiff::Timestamp;
use klamm_api::{Role, ScalingStatus};

use super::report::{Certificate, Node, Operator, Partitions, Quorum, Report};
use crate::output::{Table, age, list, or_dash, printable};

/// One broker that is down leaves thousands short.
const MAX_PARTITIONS_SHOWN: usize = 10;
const UNKNOWN: &str = "unknown";

pub fn of(report: &Report, now: Timestamp) -> String {
    let Report { namespace, name, operator, .. } = report;
    let health = if report.healthy { "healthy" } else { "not healthy" };
    let mut facts = vec![("Kafka", format!("{namespace}/{name}, {health}"))];
    facts.extend(report.cluster_id.clone().map(|id| ("Cluster id", id)));
    facts.push(("Operator", doing(operator, now)));
    facts.extend(operator.scaling.as_ref().map(|it| ("Scaling", scaling(it))));
    facts.extend(operator.certificate_rotation.clone().map(|waiting| ("Rotation", waiting)));
    facts.extend(operator.warnings.iter().map(|it| ("Warning", format!("{}: {}", it.reason, it.message))));
    let count = |nodes: &Vec<Node>| {
        format!("{} of {} ready", nodes.iter().filter(|node| node.state == "Ready").count(), nodes.len())
    };
    facts.push(("Nodes", report.nodes.as_ref().map_or(UNKNOWN.to_owned(), count)));
    facts.push(("Quorum", report.quorum.as_ref().map_or(UNKNOWN.to_owned(), quorum)));
    let counts =
        |it: &Partitions| format!("{}, {} under-replicated, {} offline", it.total, it.under_replicated, it.offline);
    facts.push(("Partitions", report.partitions.as_ref().map_or(UNKNOWN.to_owned(), counts)));

    let facts = facts.iter().map(|(name, fact)| format!("{:<13}{}\n", format!("{name}:"), printable(fact)));
    let mut parts: Vec<String> = vec![facts.collect()];
    parts.extend(report.nodes.iter().filter(|it| !it.is_empty()).map(|it| nodes(it, report.quorum.as_ref(), now)));
    parts.extend(report.partitions.iter().filter(|it| !it.short.is_empty()).map(short));
    parts.extend((!report.certificates.is_empty()).then(|| certificates(&report.certificates, now)));
    parts.join("\n")
}

fn age_of(time: Option<&String>, now: Timestamp) -> Option<String> {
    Some(age(now.duration_since(time?.parse().ok()?)))
}

fn doing(operator: &Operator, now: Timestamp) -> String {
    let lasted = age_of(operator.since.as_ref(), now).map(|age| format!(" for {age}")).unwrap_or_default();
    if operator.ready {
        return format!("nothing to do; Ready{lasted}");
    }
    let lasted = if lasted.is_empty() { lasted } else { format!(" (not Ready{lasted})") };
    format!("{}: {}{lasted}", or_dash(operator.reason.as_ref()), or_dash(operator.message.as_ref()))
}

fn scaling(it: &ScalingStatus) -> String {
    let (adding, removing) = (list(&it.adding_brokers), list(&it.removing_brokers));
    let (partitions, bytes) = (or_dash(it.partitions_left), or_dash(it.bytes_left));
    format!("adding brokers {adding}, removing {removing}; {partitions} partitions and {bytes} bytes left")
}

fn quorum(quorum: &Quorum) -> String {
    let voters: Vec<i32> = quorum.members.iter().filter(|member| member.voter).map(|member| member.id).collect();
    format!("leader {}, voters {}", quorum.leader, list(&voters))
}

fn nodes(nodes: &[Node], quorum: Option<&Quorum>, now: Timestamp) -> String {
    let mut table = Table::new("NODE POD ROLES STATE QUORUM LAG RESTARTS AGE MACHINE");
    let mut remarks = String::new();
    for node @ Node { id, pod, state, container_restarts, .. } in nodes {
        // A node with a new disk is an observer beside its earlier self.
        let members = quorum.iter().flat_map(|quorum| &quorum.members).filter(|member| member.id == *id);
        let member = members.min_by_key(|member| member.lag_ms.unwrap_or(u64::MAX));
        let part = member.map(|member| match member.voter {
            true if quorum.is_some_and(|quorum| quorum.leader == *id) => "leader",
            true => "voter",
            false => "observer",
        });
        let lag = or_dash(member.and_then(|member| member.lag_ms).map(|lag| format!("{lag}ms")));
        let roles = node.roles.iter().map(|role| if *role == Role::Broker { "broker" } else { "controller" });
        let (roles, machine) = (list(&roles.collect::<Vec<_>>()), or_dash(node.kubernetes_node.as_ref()));
        let age = or_dash(age_of(node.created.as_ref(), now));
        table.row(&[id, pod, &roles, state, &or_dash(part), &lag, container_restarts, &age, &machine]);
        let requested = node.restart_requested.then_some("a restart has been asked for");
        for remark in node.message.as_deref().into_iter().chain(requested) {
            remarks += &format!("{pod}: {}\n", printable(remark));
        }
    }
    format!("{table}{remarks}")
}

fn short(partitions: &Partitions) -> String {
    let mut table = Table::new("TOPIC PARTITION LEADER REPLICAS IN-SYNC MIN-IN-SYNC");
    for it in partitions.short.iter().take(MAX_PARTITIONS_SHOWN) {
        let (leader, minimum) = (or_dash(it.leader), or_dash(it.min_in_sync_replicas));
        table.row(&[&it.topic, &it.partition, &leader, &list(&it.replicas), &list(&it.in_sync_replicas), &minimum]);
    }
    match partitions.short.len().saturating_sub(MAX_PARTITIONS_SHOWN) {
        0 => table.to_string(),
        more => format!("{table}and {more} more, which -o json lists\n"),
    }
}

fn certificates(certificates: &[Certificate], now: Timestamp) -> String {
    let mut table = Table::new("CERTIFICATE EXPIRES LEFT");
    for Certificate { kind, not_after } in certificates {
        let left = not_after.parse().ok().map(|end| now.duration_until(end));
        let left = left.map(|left| if left.is_negative() { "EXPIRED".to_owned() } else { age(left) });
        table.row(&[kind, not_after, &or_dash(left)]);
    }
    table.to_string()
}

#[cfg(test)]
mod tests {
    use klamm_api::{DynamicObject, Group};
    use klamm_client::{NodeId, Partition, QuorumMember, Topic};
    use klamm_plan::{Phase, census, model};
    use serde_json::{Value, json};

    use super::*;
    use crate::failure::Failure;
    use crate::output::document;

    fn now() -> Timestamp {
        "2030-01-01T12:00:00Z".parse().unwrap()
    }

    fn kafka(metadata: Value, ready: Value) -> DynamicObject {
        let warning = json!({ "type": "Warning", "status": "True", "reason": "NoEffect", "message": "jvmOptions" });
        let status = json!({
            "observedGeneration": 2,
            "clusterId": "id",
            "conditions": [ready, warning],
            "certificateExpirations": [
                { "kind": "cluster-ca", "notAfter": "2030-03-01T12:00:00Z" },
                { "kind": "listeners", "notAfter": "2030-01-01T11:00:00Z" },
            ],
        });
        serde_json::from_value(json!({ "metadata": metadata, "status": status })).unwrap()
    }

    fn node(id: i32, phase: Phase, trouble: Option<&str>) -> census::Node {
        census::Node {
            id: model::NodeId(id),
            pool: "kafka".to_owned(),
            roles: model::Roles::Both,
            pod: format!("c-kafka-{id}"),
            uid: String::new(),
            phase,
            trouble: trouble.map(str::to_owned),
            machine: Some("m".to_owned()),
            created: "2030-01-01T09:00:00Z".parse().ok(),
            container_restarts: id,
            is_asked_to_restart: id == 0,
        }
    }

    fn degraded() -> Report {
        let ready = json!({
            "type": "Ready", "status": "False", "reason": "RollingUpdate", "message": "waiting for pod c-kafka-1",
            "lastTransitionTime": "2030-01-01T11:55:00Z",
        });
        let kafka = kafka(json!({ "namespace": "ns", "name": "c", "generation": 2 }), ready);
        let nodes = vec![node(0, Phase::Ready, None), node(1, Phase::NotRunning, Some("it ran out of memory"))];
        let member = |id, lag_ms| QuorumMember { id: NodeId(id), dir: Default::default(), is_voter: id == 0, lag_ms };
        let quorum = klamm_client::Quorum { leader: NodeId(0), members: vec![member(1, None), member(0, Some(0))] };
        let partition = |index, replicas: &[i32], in_sync: &[i32]| {
            let [replicas, in_sync]: [Vec<_>; 2] =
                [replicas, in_sync].map(|it| it.iter().copied().map(NodeId).collect());
            Partition { index, leader: in_sync.first().copied(), replicas, in_sync }
        };
        let partitions = vec![partition(0, &[0], &[0]), partition(1, &[0, 1], &[0]), partition(2, &[1], &[])];
        let topics = [("t".to_owned(), Topic { id: Default::default(), internal: false, partitions })].into();
        Report::of(&Group::default(), &kafka, Ok(nodes), Ok(quorum), Ok(Partitions::of(&topics)))
    }

    #[test]
    fn a_degraded_cluster_as_text_and_as_json() {
        insta::assert_snapshot!(format!("{}\n{}", of(&degraded(), now()), document("Status", &degraded())));
    }

    #[test]
    fn a_ready_condition_that_the_operator_no_longer_keeps_is_not_believed() {
        let paused = json!({ "generation": 2, "annotations": { "strimzi.io/pause-reconciliation": "true" } });
        for (metadata, said) in [
            (json!({ "generation": 2 }), "nothing to do"),
            (json!({ "generation": 3 }), "Unobserved: "),
            (paused, "Paused: "),
        ] {
            let (kafka, down) =
                (kafka(metadata, json!({ "type": "Ready", "status": "True" })), Failure::Passing("down".into()));
            let report = Report::of(&Group::default(), &kafka, Ok(Vec::new()), Err(down.clone()), Err(down));
            assert!(doing(&report.operator, now()).starts_with(said), "{said}");
            assert_eq!((report.healthy, report.errors), (false, vec!["down".to_owned()]));
        }
    }
}
