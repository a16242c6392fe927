//! What the operator decides. Nothing here has a client or a clock: observations go in, and work comes out.
//!
//! A pass over a cluster is [`plan`], which validates the resources and builds the objects that are wanted, then
//! [`roll::next_step`], then [`status`]. A pass over its topics is in [`topic`].

mod build;
pub mod model;
pub mod names;
mod observed;
mod pki;
mod pods;
mod problem;
pub mod roll;
pub mod status;
pub mod topic;
mod validate;
mod writes;

use k8s_openapi::jiff::Timestamp;
use klamm_api::Group;

pub use build::Object;
pub use observed::{ObjectKind, Observed};
pub use pods::{Drift, NodeState, Phase, RunningPod, running_pods};
pub use problem::{Problem, Reason, Warning, WarningReason};
pub use writes::Write;

use crate::model::Cluster;
use crate::names::Names;
use crate::pki::Authority;

/// What is the same for all clusters of one operator.
#[derive(Clone, Debug)]
pub struct Platform {
    pub group: Group,
    /// For a `Kafka` that names none.
    pub image: String,
    pub image_pull_policy: Option<String>,
    pub cluster_domain: String,
}

pub struct Plan {
    pub cluster: Cluster,
    pub warnings: Vec<Warning>,
    /// In an order that is safe to abandon at any point. Empty if everything is as it should be.
    pub writes: Vec<Write>,
    pub nodes: Vec<NodeState>,
    pub authority: AuthorityState,
}

/// The cluster CA once the plan's writes are made.
pub struct AuthorityState {
    /// In PEM.
    pub certificate: String,
    pub expires: Timestamp,
    /// Why this pass issues the certificate, if it does.
    pub issued_because: Option<&'static str>,
}

/// A cluster with a problem is left exactly as it is.
pub fn plan(platform: &Platform, observed: &Observed, now: Timestamp) -> Result<Plan, Problem> {
    let (cluster, warnings) = validate::cluster(platform, observed)?;
    let authority = Authority::ensure(&cluster, observed, now)?;
    let desired = build::objects(platform, &cluster, &authority, observed)?;
    let writes = writes::needed(platform, &cluster, &desired, observed);
    let nodes = pods::states(platform, &cluster, &desired, observed, now);
    Ok(Plan { cluster, warnings, writes, nodes, authority: authority.into_state() })
}

/// The label selector for everything that the operator made for one cluster.
pub fn selector(group: &Group, names: &Names) -> String {
    build::labels::to_selector(&build::labels::of_cluster(group, names))
}
