//! Connections to a cluster's nodes. A node is found by its id among the pods, so what it advertises plays no part.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use klamm_client::{Address, Admin, Endpoint, Error, ErrorCode, NodeId, Topic};
use klamm_plan::{RunningPod, running_pods};
use klamm_wire::Request;

use super::{Access, scram};
use crate::failure::Failure;
use crate::kubernetes::{Cluster, Tunnels};

/// If this many fail, the rest would only add their timeouts.
const MAX_TRIED: usize = 3;

pub struct Brokers<'a> {
    pub cluster: &'a Cluster,
    access: Access,
    /// Read again after every failure.
    pods: RefCell<Option<Vec<RunningPod>>>,
    idle: RefCell<BTreeMap<NodeId, Admin>>,
    /// Which of the ready nodes is asked first.
    turn: Cell<usize>,
}

impl<'a> Brokers<'a> {
    pub fn new(cluster: &'a Cluster, access: Access) -> Brokers<'a> {
        Brokers { cluster, access, pods: RefCell::default(), idle: RefCell::default(), turn: Cell::new(0) }
    }

    /// How long a broker may hold a request, so that its answer comes within the request's limit.
    pub fn hold_ms(&self, at_most: Duration) -> i32 {
        (self.cluster.api.timeout / 3 * 2).min(at_most).as_millis() as i32
    }

    pub async fn send<R: Request>(&self, node: NodeId, request: R) -> Result<R::Response, Failure> {
        self.call(node, async |admin| admin.send(request).await).await
    }

    /// Asks any broker.
    pub async fn any<T>(&self, ask: impl AsyncFn(&mut Admin) -> Result<T, Error>) -> Result<T, Failure> {
        self.first_answer(false, ask).await
    }

    /// Like `any`, but the operator's certificate also reaches the nodes that are only controllers.
    pub async fn any_node<T>(&self, ask: impl AsyncFn(&mut Admin) -> Result<T, Error>) -> Result<T, Failure> {
        self.first_answer(self.access.is_operator(), ask).await
    }

    /// Has the next question go to another node, since one that is cut off would repeat its outdated answer.
    pub fn ask_another(&self) {
        self.turn.set(self.turn.get() + 1);
    }

    /// Never creates it.
    pub async fn topic(&self, name: &str) -> Result<Topic, Failure> {
        let mut found = self.any(async |admin| admin.describe_topics(&[name]).await).await?;
        found.remove(name).expect("the client checks that each topic is answered").map_err(|it| match it.code {
            ErrorCode::UNKNOWN_TOPIC_OR_PARTITION => {
                Failure::Final(format!("Kafka {} has no topic {name}", self.cluster.names))
            }
            _ => Failure::refused(it, "Describe", &format!("topic {name}")),
        })
    }

    /// The present leaders of a topic that is in use. Offsets and sequences mean nothing in another of its name.
    pub async fn same_topic(&self, name: &str, known: &Topic) -> Result<Topic, Failure> {
        let topic = Some(self.topic(name).await?).filter(|topic| topic.id == known.id);
        topic.ok_or_else(|| Failure::Final(format!("topic {name} has been deleted and made again")))
    }

    async fn first_answer<T>(
        &self,
        with_controllers: bool,
        ask: impl AsyncFn(&mut Admin) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        let mut pods = self.pods().await?;
        pods.retain(|pod| pod.is_broker || with_controllers);
        let ready = pods.iter().take_while(|pod| pod.is_ready).count();
        pods[..ready].rotate_left(self.turn.get() % ready.max(1));
        let mut failure = Failure::Passing(format!("no broker of Kafka {} is running", self.cluster.names));
        for pod in pods.iter().take(MAX_TRIED) {
            match self.call(NodeId(pod.id.0), &ask).await {
                Err(passing @ Failure::Passing(_)) => failure = passing,
                outcome => return outcome,
            }
            self.ask_another();
        }
        self.pods.take();
        Err(failure)
    }

    /// A connection that has failed is dropped, for its client would open the next one without logging in.
    async fn call<T>(&self, node: NodeId, ask: impl AsyncFnOnce(&mut Admin) -> Result<T, Error>) -> Result<T, Failure> {
        let idle = self.idle.borrow_mut().remove(&node);
        let attempt = async {
            let mut admin = match idle {
                Some(admin) => admin,
                None => self.connect(node).await?,
            };
            let answer = ask(&mut admin).await?;
            self.idle.borrow_mut().insert(node, admin);
            Ok(answer)
        };
        attempt.await.inspect_err(|_| drop(self.pods.take()))
    }

    async fn connect(&self, node: NodeId) -> Result<Admin, Failure> {
        let pod = self.pods().await?.into_iter().find(|pod| pod.id.0 == node.0);
        let pod = pod.ok_or_else(|| Failure::Passing(format!("node {node} is not running")))?;
        let Cluster { api, names, .. } = self.cluster;
        let name = pod.host.split('.').next().unwrap_or_default().to_owned();
        let endpoint = Endpoint {
            transport: Arc::new(Tunnels { api: api.clone(), namespace: names.namespace.clone() }),
            address: Address { host: name, port: self.access.port.unwrap_or(pod.port) },
            server_name: pod.host,
            tls: self.access.tls.clone(),
            connect_timeout: api.timeout,
        };
        let mut admin = Admin::connect_to(endpoint).await?;
        admin.set_timeout(api.timeout);
        if let Some((user, password)) = &self.access.login {
            scram::log_in(&mut admin, user, password).await?;
        }
        Ok(admin)
    }

    /// Ready ones first.
    async fn pods(&self) -> Result<Vec<RunningPod>, Failure> {
        if let Some(known) = self.pods.borrow().clone() {
            return Ok(known);
        }
        let running = running_pods(&self.cluster.group, &self.cluster.names, &self.cluster.pods().await?);
        self.pods.replace(Some(running.clone()));
        Ok(running)
    }
}
