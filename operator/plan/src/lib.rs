//! What the operator decides. Nothing here has a client or a clock: observations go in, and work comes out.
//!
//! A pass over a cluster is [`plan`], which validates the resources and builds the objects that are wanted, then
//! [`roll::next_step`], then [`status`]. A pass over its topics is in [`topic`], and over its users in [`user`].

mod annotation;
pub mod budget;
mod build;
pub mod census;
pub mod complaints;
mod drift;
pub mod finalizer;
pub mod formats;
pub mod hibernation;
pub mod leadership;
pub mod live;
pub mod model;
pub mod names;
mod observed;
mod pki;
mod pods;
mod problem;
mod progress;
pub mod reach;
pub mod requests;
pub mod roll;
pub mod scale;
mod secret;
pub mod security;
mod size;
pub mod status;
pub mod strimzi;
pub mod tenancy;
pub mod topic;
pub mod user;
mod validate;
pub mod volumes;
mod writes;

use k8s_openapi::jiff::Timestamp;
use klamm_api::Group;

pub use build::Object;
pub use drift::{Drift, NodeState};
pub use observed::{Heard, ObjectKind, Observed};
pub use pods::{Phase, RunningPod, running_pods};
pub use problem::{Problem, Reason, Warning, WarningReason};
pub use progress::{Agenda, Progress};
pub use validate::logging_config_map;
pub use writes::Write;

use crate::model::Cluster;
use crate::names::Names;
use crate::security::Certificates;

/// What is the same for all clusters of one operator.
#[derive(Clone, Debug)]
pub struct Platform {
    pub group: Group,
    /// For a `Kafka` that names none.
    pub image: String,
    pub image_pull_policy: Option<String>,
    pub cluster_domain: String,
    /// For pods whose template names none.
    pub image_pull_secrets: Vec<String>,
    /// From where the NetworkPolicies let the operator in.
    pub operator_namespace: String,
}

pub struct Plan {
    pub cluster: Cluster,
    pub warnings: Vec<Warning>,
    /// In an order that is safe to abandon at any point. Empty if everything is as it should be.
    pub writes: Vec<Write>,
    pub nodes: Vec<NodeState>,
    pub certificates: Certificates,
    /// What is still under way once the writes are made. The steps of the pass add to it.
    pub agenda: Agenda,
}

/// A cluster with a problem is left exactly as it is.
pub fn plan(platform: &Platform, observed: &Observed, now: Timestamp) -> Result<Plan, Problem> {
    strimzi::await_pools(&platform.group, observed, now)?;
    let (mut cluster, mut warnings) = validate::cluster(platform, observed)?;
    reach::resolve(platform, &mut cluster, observed)?;
    warnings.extend(cluster.reach.warning.clone());
    let (certificates, credentials) = security::plan(platform, &cluster, observed, now, &mut warnings)?;
    let mut desired = build::objects(platform, &cluster, &credentials, observed);
    size::check(&desired)?;
    let replacements = volumes::Replacements::find(&platform.group, &cluster, &mut desired, observed);
    let replacing = replacements.progress();
    let mut writes = writes::needed(platform, &cluster, &desired, observed);
    replacements.rewrite(&mut writes);
    let mut writes = reach::writes::around(&platform.group, &cluster, &desired, observed, writes);
    // No certificate is handed out before its CA's key is stored.
    writes.splice(..0, build::authority_writes(platform, &cluster, &credentials, observed));
    writes.extend(credentials.reminders);
    let mut nodes = drift::states(platform, &cluster, &desired, observed, now);
    volumes::order_restarts(&cluster, observed, &mut nodes);
    let mut agenda = Agenda::default();
    agenda.add(replacing);
    agenda.add(cluster.reach.progress.clone());
    warnings.extend(budget::warning(observed));
    writes.extend(budget::end_exemptions(&platform.group, observed));
    let (marks, requested) = requests::hand_down(&platform.group, observed);
    writes.extend(marks);
    agenda.add(requested);
    agenda.add(requests::refused_wipe(&platform.group, &cluster, observed));
    agenda.add(hibernation::refusal(&platform.group, observed));
    Ok(Plan { cluster, warnings, writes, nodes, certificates, agenda })
}

/// The label selector for everything that the operator made for one cluster.
pub fn selector(group: &Group, names: &Names) -> String {
    // Such a Kafka is refused and so has nothing. The API server would reject the selector before the plan could say so.
    let cluster = if names.cluster.len() > size::MAX_LABEL { String::new() } else { names.cluster.clone() };
    build::labels::to_selector(&build::labels::of_cluster(group, &Names { cluster, ..names.clone() }))
}
