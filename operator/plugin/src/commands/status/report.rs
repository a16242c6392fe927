//! The status of one cluster. The fields' names are those of the JSON output.

use std::collections::BTreeMap;

use klamm_api::{Condition, DynamicObject, Group, KafkaStatus, Role, ScalingStatus, status_of};
use klamm_client::Topic;
use klamm_plan::status::ready_condition;
use klamm_plan::{Phase, census};
use kube::ResourceExt;
use serde::Serialize;

use crate::commands::ids;
use crate::failure::Failure;

/// A part is `None` if it could not be found out, and `errors` then says why.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub namespace: String,
    pub name: String,
    api_group: String,
    pub cluster_id: Option<String>,
    /// The operator has nothing to do, every node is ready, the quorum answers, and no partition is short.
    pub healthy: bool,
    pub operator: Operator,
    pub nodes: Option<Vec<Node>>,
    pub quorum: Option<Quorum>,
    pub partitions: Option<Partitions>,
    pub certificates: Vec<Certificate>,
    pub errors: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Operator {
    pub ready: bool,
    pub reason: Option<String>,
    pub message: Option<String>,
    pub since: Option<String>,
    pub scaling: Option<ScalingStatus>,
    pub certificate_rotation: Option<String>,
    pub warnings: Vec<Warning>,
}

#[derive(Serialize)]
pub struct Warning {
    pub reason: String,
    pub message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub id: i32,
    pub pod: String,
    pub pool: String,
    pub roles: Vec<Role>,
    pub state: &'static str,
    pub message: Option<String>,
    pub restart_requested: bool,
    pub container_restarts: i32,
    pub kubernetes_node: Option<String>,
    pub created: Option<String>,
}

#[derive(Serialize)]
pub struct Quorum {
    pub leader: i32,
    pub members: Vec<Member>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub id: i32,
    pub voter: bool,
    pub lag_ms: Option<u64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Partitions {
    pub total: usize,
    pub under_replicated: usize,
    pub offline: usize,
    /// Those without a leader first.
    pub short: Vec<Short>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Short {
    pub topic: String,
    pub partition: i32,
    pub leader: Option<i32>,
    pub replicas: Vec<i32>,
    pub in_sync_replicas: Vec<i32>,
    pub min_in_sync_replicas: Option<i32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Certificate {
    pub kind: String,
    pub not_after: String,
}

impl Report {
    pub fn of(
        group: &Group,
        kafka: &DynamicObject,
        nodes: Result<Vec<census::Node>, Failure>,
        quorum: Result<klamm_client::Quorum, Failure>,
        partitions: Result<Partitions, Failure>,
    ) -> Report {
        let failures = [nodes.as_ref().err(), quorum.as_ref().err(), partitions.as_ref().err()];
        let mut errors: Vec<String> = failures.into_iter().flatten().map(ToString::to_string).collect();
        errors.dedup();
        let status: KafkaStatus = status_of(kafka);
        let operator = Operator::of(group, kafka, &status);
        let ends = status.certificate_expirations.into_iter().flatten();
        Report {
            namespace: kafka.namespace().unwrap_or_default(),
            name: kafka.name_any(),
            api_group: group.to_string(),
            cluster_id: status.cluster_id,
            healthy: operator.ready
                && errors.is_empty()
                && nodes.iter().flatten().all(|node| node.phase == Phase::Ready)
                && partitions.iter().all(|partitions| partitions.short.is_empty()),
            operator,
            nodes: nodes.ok().map(|nodes| nodes.into_iter().map(Node::of).collect()),
            quorum: quorum.ok().map(Quorum::of),
            partitions: partitions.ok(),
            certificates: ends.map(|end| Certificate { kind: end.kind, not_after: end.not_after }).collect(),
            errors,
        }
    }
}

impl Operator {
    fn of(group: &Group, kafka: &DynamicObject, status: &KafkaStatus) -> Operator {
        let own = |reason: &str, message: &str| Condition {
            reason: Some(reason.to_owned()),
            message: Some(message.to_owned()),
            ..Default::default()
        };
        let is_current = status.observed_generation == kafka.metadata.generation;
        let condition = match ready_condition(&status.conditions).filter(|_| is_current) {
            _ if kafka.metadata.deletion_timestamp.is_some() => own("Deleting", "the Kafka is being deleted"),
            _ if group.is_paused(&kafka.metadata) => own("Paused", "it has the pause-reconciliation annotation"),
            // A status about an earlier spec would say Ready for as long as the operator is down.
            None => own("Unobserved", "the operator has not seen the present spec; if this lasts, see that it runs"),
            Some(ready) => ready.clone(),
        };
        let warnings = status.conditions.iter().flatten().filter(|condition| condition.kind == "Warning").cloned();
        let warnings = warnings
            .map(|it| Warning { reason: it.reason.unwrap_or_default(), message: it.message.unwrap_or_default() });
        Operator {
            ready: condition.status == "True",
            reason: condition.reason,
            message: condition.message,
            since: condition.last_transition_time,
            scaling: status.scaling.clone(),
            certificate_rotation: status.certificate_rotation.clone(),
            warnings: warnings.collect(),
        }
    }
}

impl Node {
    fn of(node: census::Node) -> Node {
        Node {
            id: node.id.0,
            pod: node.pod,
            pool: node.pool,
            roles: node.roles.list(),
            state: match node.phase {
                Phase::Missing => "Missing",
                Phase::Stopping => "Stopping",
                Phase::StuckStopping => "StuckStopping",
                Phase::NotRunning => "NotRunning",
                Phase::Unready => "NotReady",
                Phase::Ready => "Ready",
            },
            message: node.trouble,
            restart_requested: node.is_asked_to_restart,
            container_restarts: node.container_restarts,
            kubernetes_node: node.machine,
            created: node.created.map(|time| time.to_string()),
        }
    }
}

impl Quorum {
    fn of(quorum: klamm_client::Quorum) -> Quorum {
        let members = quorum.members.iter().map(|it| Member { id: it.id.0, voter: it.is_voter, lag_ms: it.lag_ms });
        let mut members: Vec<Member> = members.collect();
        members.sort_by_key(|member| member.id);
        Quorum { leader: quorum.leader.0, members }
    }
}

impl Partitions {
    pub fn of(topics: &BTreeMap<String, Topic>) -> Partitions {
        let all = || topics.iter().flat_map(|(name, topic)| topic.partitions.iter().map(move |it| (name, it)));
        let short = all().filter(|(_, it)| it.leader.is_none() || it.in_sync.len() < it.replicas.len());
        let short = short.map(|(name, it)| Short {
            topic: name.clone(),
            partition: it.index,
            leader: it.leader.map(|leader| leader.0),
            replicas: ids(&it.replicas),
            in_sync_replicas: ids(&it.in_sync),
            min_in_sync_replicas: None,
        });
        let mut short: Vec<Short> = short.collect();
        short.sort_by_key(|it| it.leader.is_some());
        Partitions {
            total: all().count(),
            under_replicated: short.iter().filter(|it| it.in_sync_replicas.len() < it.replicas.len()).count(),
            offline: short.iter().filter(|it| it.leader.is_none()).count(),
            short,
        }
    }
}
