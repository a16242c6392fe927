//! Talking to a cluster's nodes, over mutual TLS.

use std::collections::BTreeSet;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{Pod, Secret};
use klamm_client::{Address, Admin, tls};
use klamm_plan::model::NodeId;
use klamm_plan::names::{Names, key};
use klamm_plan::roll::Answer;
use klamm_plan::{Observed, Problem, Reason, RunningPod, running_pods};
use kube::Api;
use rustls::ClientConfig;

use crate::context::{Context, Doing};
use crate::unused;

/// If this many fail, the rest would only add their timeouts.
const MAX_TRIED: usize = 3;
const QUESTION_LIMIT: Duration = Duration::from_secs(8);

pub struct Nodes {
    tls: Arc<ClientConfig>,
    pods: Vec<RunningPod>,
}

pub struct Description {
    pub cluster_id: String,
    pub unused_configs: BTreeSet<String>,
}

impl Nodes {
    pub async fn new(context: &Context, names: &Names, pods: &[Pod]) -> Result<Nodes, Problem> {
        let name = names.operator_secret();
        let api = Api::<Secret>::namespaced(context.client.clone(), &names.namespace);
        let secret = api.get(&name).await.doing(format_args!("read Secret {name}"))?;
        let entry = |key: &str| Some(secret.data.as_ref()?.get(key)?.0.clone());
        Nodes::with_credentials(context, names, pods, entry)
    }

    /// From what a pass has read already.
    pub fn of(context: &Context, observed: &Observed) -> Result<Nodes, Problem> {
        let names = observed.names();
        let entry = |key: &str| observed.secret_bytes(&names.operator_secret(), key);
        Nodes::with_credentials(context, &names, &observed.pods, entry)
    }

    fn with_credentials(
        context: &Context,
        names: &Names,
        pods: &[Pod],
        entry: impl Fn(&str) -> Option<Vec<u8>>,
    ) -> Result<Nodes, Problem> {
        let name = names.operator_secret();
        let unusable = |error| Reason::InvalidCertificate.because(format!("Secret {name} is unusable: {error}"));
        Ok(Nodes { tls: Arc::new(tls(entry).map_err(unusable)?), pods: running_pods(context.group(), names, pods) })
    }

    /// Ready ones first.
    pub fn running(&self) -> &[RunningPod] {
        &self.pods
    }

    /// A connection to a ready broker: the same one each time, so that a pass sees what the last one did.
    pub async fn broker(&self) -> Result<(NodeId, Admin), String> {
        let mut failure = "no broker is ready".to_owned();
        for pod in self.pods.iter().filter(|pod| pod.is_broker && pod.is_ready).take(MAX_TRIED) {
            match self.dial(pod).await {
                Ok(admin) => return Ok((pod.id, admin)),
                Err(error) => failure = error.to_string(),
            }
        }
        Err(failure)
    }

    pub async fn describe(&self) -> Result<Description, String> {
        let (node, mut admin) = self.broker().await?;
        admin.set_timeout(QUESTION_LIMIT);
        let cluster = admin.describe_cluster().await.map_err(|error| error.to_string())?;
        let unused = unused::of_broker(&mut admin, node).await;
        Ok(Description { cluster_id: cluster.id, unused_configs: unused.map_err(|error| error.to_string())? })
    }

    /// Any node passes the question on to the active controller.
    pub async fn may_stop(&self, node: NodeId) -> Answer {
        let node = klamm_client::NodeId(node.0);
        let mut failure = "no node is running".to_owned();
        for pod in self.pods.iter().take(MAX_TRIED) {
            let ask = async {
                let mut admin = self.dial(pod).await?;
                admin.set_timeout(QUESTION_LIMIT);
                admin.check_stop(node).await
            };
            match ask.await {
                Ok(check) => {
                    let is_active_controller = check.active_controller == Some(node);
                    return Answer::Given { is_active_controller, blockers: check.blockers };
                }
                Err(error) => failure = error.to_string(),
            }
        }
        Answer::NoQuorum(failure)
    }

    /// By address, since DNS may still hold that of the pod's predecessor.
    pub async fn dial(&self, pod: &RunningPod) -> Result<Admin, klamm_client::Error> {
        Admin::connect_as(&Address { host: pod.ip.clone(), port: pod.port }, &pod.host, Some(self.tls.clone())).await
    }
}

fn tls(entry: impl Fn(&str) -> Option<Vec<u8>>) -> Result<ClientConfig, Box<dyn Error + Send + Sync>> {
    let entry = |key: &str| entry(key).ok_or_else(|| format!("it has no {key}"));
    let (certificates, key) = (entry(key::OPERATOR_CERTIFICATE)?, entry(key::OPERATOR_KEY)?);
    tls::config(&entry(key::CA_CERTIFICATE)?, Some(tls::Identity { certificates: &certificates, key: &key }))
}
