//! `restart`: annotates pods, and watches the operator replace them by the rules of a roll. It deletes none itself.

use std::time::Duration;

use clap::{ArgAction, ArgGroup, Args};
use futures::{StreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use klamm_api::ApiResource;
use klamm_plan::census::Node;
use klamm_plan::status::ready_condition;
use klamm_plan::{Phase, Reason, requests};
use serde::Serialize;

use super::{Session, fail_on};
use crate::cli;
use crate::failure::{BRIEFLY, Failure, PATIENTLY, retry};
use crate::kubernetes::Cluster;
use crate::output::Progress;

const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
const PATCHES_AT_ONCE: usize = 16;
/// With these the operator may have no plan, and then takes no step until somebody removes the cause.
const DEAD_ENDS: &[Reason] = &[
    Reason::Hibernated,
    Reason::Hibernating,
    Reason::InvalidCertificate,
    Reason::InvalidSpec,
    Reason::NamespaceTerminating,
    Reason::NoNodes,
    Reason::NotSupported,
    Reason::ResourceConflict,
    Reason::SecretNotFound,
    Reason::UnsafeChange,
];

#[derive(Args)]
#[command(group(ArgGroup::new("which").required(true).multiple(true)))]
pub struct Options {
    /// A node's id, or its pod's name
    #[arg(value_name = "NODE", group = "which")]
    nodes: Vec<String>,
    /// The nodes of this pool; may be repeated
    #[arg(long = "pool", value_name = "NAME", group = "which")]
    pools: Vec<String>,
    /// Every node
    #[arg(long, group = "which", conflicts_with_all = ["nodes", "pools"])]
    all: bool,
    /// Follow the restart to its end
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, default_value_t = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    wait: bool,
    /// Fail if it is not over after this long, while the operator goes on; 0 is no limit
    #[arg(long, value_name = "DURATION", value_parser = cli::limit, default_value = "0")]
    timeout: Duration,
}

#[derive(Serialize)]
struct Outcome<'a> {
    namespace: &'a str,
    kafka: &'a str,
    nodes: Vec<Target>,
    errors: Vec<String>,
}

#[derive(Serialize)]
struct Target {
    id: i32,
    pod: String,
    state: State,
    /// Of the pod that is to go.
    #[serde(skip)]
    uid: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
enum State {
    Requested,
    Restarting,
    Restarted,
    /// Its pool shrank meanwhile.
    Removed,
}

pub async fn run(session: &Session, options: Options) -> Result<(), Failure> {
    let (cluster, progress) = (session.choice.one(&session.api).await?, &session.progress);
    require_attention(&cluster)?;
    let mut targets = choose(&options, &cluster.nodes().await?).map_err(Failure::Final)?;
    request(&cluster, progress, &targets).await?;
    let mut errors = Vec::new();
    if options.wait {
        let pods: Vec<&str> = targets.iter().map(|target| target.pod.as_str()).collect();
        progress.say(&format!("The operator restarts {}, one at a time. Ctrl-C does not stop it.", pods.join(", ")));
        match tokio::time::timeout(options.timeout, follow(&cluster, progress, &mut targets)).await {
            Ok(followed) => errors.extend(followed.err().map(|failure| failure.to_string())),
            Err(_) => errors.push(format!("the restart is not over after {:?}, and goes on", options.timeout)),
        }
    }
    let outcome =
        Outcome { namespace: &cluster.names.namespace, kafka: &cluster.names.cluster, nodes: targets, errors };
    let line = |target: &Target| format!("pod/{} {}\n", target.pod, target.state.words());
    session.print("Restart", &outcome, || outcome.nodes.iter().map(line).collect())?;
    fail_on(&outcome.errors)
}

/// A request that nobody acts on would lie in wait, and restart the pod at some later surprise.
fn require_attention(cluster: &Cluster) -> Result<(), Failure> {
    let idle = |why: &str| Err(Failure::Final(format!("Kafka {} cannot be restarted now: {why}", cluster.names)));
    if cluster.group.is_paused(&cluster.resource.metadata) {
        return idle("it has the pause-reconciliation annotation");
    }
    let status = cluster.status();
    let ready = ready_condition(&status.conditions);
    match ready.filter(|_| status.observed_generation == cluster.resource.metadata.generation) {
        Some(ready) if DEAD_ENDS.iter().any(|reason| Some(reason.to_string()) == ready.reason) => {
            idle(ready.message.as_deref().unwrap_or_default())
        }
        _ => Ok(()),
    }
}

fn choose(options: &Options, nodes: &[Node]) -> Result<Vec<Target>, String> {
    let is_named =
        |node: &Node, name: &str| node.id.to_string() == name || node.pod == name.strip_prefix("pod/").unwrap_or(name);
    let known = |name: fn(&Node) -> String| {
        let mut names: Vec<String> = nodes.iter().map(name).collect();
        names.dedup();
        names.join(", ")
    };
    if nodes.is_empty() {
        return Err("the Kafka has no pods that Klamm made".to_owned());
    }
    if let Some(name) = options.nodes.iter().find(|name| !nodes.iter().any(|node| is_named(node, name))) {
        return Err(format!("the Kafka has no node {name}, only {}", known(|node| node.id.to_string())));
    }
    if let Some(name) = options.pools.iter().find(|name| !nodes.iter().any(|node| node.pool == **name)) {
        return Err(format!("the Kafka has no pool {name}, only {}", known(|node| node.pool.clone())));
    }
    let chosen = nodes.iter().filter(|node| {
        options.all || options.pools.contains(&node.pool) || options.nodes.iter().any(|name| is_named(node, name))
    });
    let target =
        |node: &Node| Target { id: node.id.0, pod: node.pod.clone(), state: State::Requested, uid: node.uid.clone() };
    Ok(chosen.map(target).collect())
}

/// Side by side, so that the operator sees the whole roll early and can leave the active controller for last.
async fn request(cluster: &Cluster, progress: &Progress, targets: &[Target]) -> Result<(), Failure> {
    let annotate = async |target: &Target| {
        let mut patch = requests::restart_patch(&cluster.group);
        // A pod that has been replaced since it was read has had its restart.
        patch["metadata"]["uid"] = target.uid.clone().into();
        cluster.api.merge(&ApiResource::erase::<Pod>(&()), &cluster.names.namespace, &target.pod, &patch).await
    };
    let persist = async |target| {
        let attempt = async || match annotate(target).await {
            Err(Failure::Passing(_)) if target.state_among(&cluster.nodes().await?) != State::Requested => Ok(()),
            outcome => outcome,
        };
        retry(BRIEFLY, progress, attempt).await
    };
    let present = targets.iter().filter(|target| !target.uid.is_empty());
    let outcomes: Vec<_> = stream::iter(present).map(persist).buffered(PATCHES_AT_ONCE).collect().await;
    match (outcomes.iter().filter(|outcome| outcome.is_ok()).count(), outcomes.into_iter().find_map(Result::err)) {
        (_, None) => Ok(()),
        (0, Some(failure)) => Err(failure),
        (asked, Some(failure)) => Err(Failure::Final(format!("{failure}; {asked} of the pods restart all the same"))),
    }
}

async fn follow(cluster: &Cluster, progress: &Progress, targets: &mut [Target]) -> Result<(), Failure> {
    loop {
        let look =
            async || tokio::try_join!(Cluster::read(&cluster.api, &cluster.group, &cluster.names), cluster.nodes());
        let (now, nodes) = retry(PATIENTLY, progress, look).await?;
        require_attention(&now).map_err(|why| Failure::Final(format!("{why}; the requests stay on the pods")))?;
        for target in targets.iter_mut().filter(|target| !target.state.is_over()) {
            let state = target.state_among(&nodes);
            if std::mem::replace(&mut target.state, state) != state {
                progress.say(&format!("pod {} {}", target.pod, state.words()));
            }
            if state == State::Requested && nodes.iter().any(|node| node.uid == target.uid && !node.is_asked_to_restart)
            {
                return Err(Failure::Final(format!("somebody has taken the request off pod {}", target.pod)));
            }
        }
        let done = targets.iter().filter(|target| target.state.is_over()).count();
        if done == targets.len() {
            return Ok(());
        }
        let status = now.status();
        let doing = ready_condition(&status.conditions).and_then(|ready| ready.message.as_deref());
        progress.count(done, targets.len());
        progress.set(doing.unwrap_or("waiting for the operator"));
        tokio::time::sleep(BETWEEN_LOOKS).await;
    }
}

impl Target {
    fn state_among(&self, nodes: &[Node]) -> State {
        let Some(node) = nodes.iter().find(|node| node.pod == self.pod) else { return State::Removed };
        match (node.phase, node.uid == self.uid) {
            (Phase::Missing | Phase::Stopping | Phase::StuckStopping, _) => State::Restarting,
            (_, true) => State::Requested,
            (Phase::Ready, false) => State::Restarted,
            (_, false) => State::Restarting,
        }
    }
}

impl State {
    fn is_over(self) -> bool {
        matches!(self, State::Restarted | State::Removed)
    }

    fn words(self) -> &'static str {
        match self {
            State::Requested => "is due for a restart",
            State::Restarting => "is restarting",
            State::Restarted => "restarted",
            State::Removed => "was removed",
        }
    }
}

#[cfg(test)]
mod tests {
    use klamm_plan::model::{NodeId, Roles};

    use super::*;

    fn node(pool: &str, id: i32, uid: &str, phase: Phase) -> Node {
        Node {
            id: NodeId(id),
            pool: pool.to_owned(),
            roles: Roles::Both,
            pod: format!("c-{pool}-{id}"),
            uid: uid.to_owned(),
            phase,
            trouble: None,
            machine: None,
            created: None,
            container_restarts: 0,
            is_asked_to_restart: false,
        }
    }

    fn chosen(line: &str) -> Result<Vec<Target>, String> {
        let cli::Command::Restart(options) = cli::parse(&format!("restart {line}")).unwrap().command else { panic!() };
        choose(&options, &[("a", 0), ("a", 1), ("b", 1000)].map(|(pool, id)| node(pool, id, "old", Phase::Ready)))
    }

    #[test]
    fn nodes_are_chosen_by_id_pod_or_pool_and_one_wrong_name_chooses_none() {
        let ids = |line| chosen(line).map(|targets| targets.iter().map(|target| target.id).collect::<Vec<_>>());
        assert_eq!(ids("1 c-a-1 pod/c-b-1000"), Ok(vec![1, 1000]));
        assert_eq!(ids("--pool a"), Ok(vec![0, 1]));
        assert_eq!(ids("0 --pool b"), Ok(vec![0, 1000]));
        assert_eq!(ids("--all"), Ok(vec![0, 1, 1000]));
        assert_eq!(ids("0 7").unwrap_err(), "the Kafka has no node 7, only 0, 1, 1000");
        assert_eq!(ids("--pool a --pool c").unwrap_err(), "the Kafka has no pool c, only a, b");
    }

    #[test]
    fn a_restart_is_over_only_when_a_new_pod_is_ready() {
        let target = chosen("0").unwrap().remove(0);
        for (uid, phase, state) in [
            ("old", Phase::Ready, State::Requested),
            ("old", Phase::Stopping, State::Restarting),
            ("", Phase::Missing, State::Restarting),
            ("new", Phase::Unready, State::Restarting),
            ("new", Phase::Ready, State::Restarted),
        ] {
            assert_eq!(target.state_among(&[node("a", 0, uid, phase)]), state);
        }
        assert_eq!(target.state_among(&[]), State::Removed);
    }
}
