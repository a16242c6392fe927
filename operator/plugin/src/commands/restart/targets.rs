//! The pods that are to restart, and how far each has got.

use klamm_plan::Phase;
use klamm_plan::census::Node;
use serde::Serialize;

use super::Options;
use crate::failure::Failure;

#[derive(Serialize)]
pub struct Target {
    id: i32,
    pub pod: String,
    pub state: State,
    /// Of the pod that is to go.
    #[serde(skip)]
    pub uid: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum State {
    Requested,
    Restarting,
    Restarted,
    /// Its pool shrank meanwhile.
    Removed,
}

pub fn choose(options: &Options, nodes: &[Node]) -> Result<Vec<Target>, String> {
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

impl Target {
    /// Its new state, if that has changed.
    pub fn advance(&mut self, nodes: &[Node]) -> Result<Option<State>, Failure> {
        let state = self.state_among(nodes);
        if state == State::Requested && nodes.iter().any(|node| node.uid == self.uid && !node.is_asked_to_restart) {
            return Err(Failure::Final(format!("somebody has taken the request off pod {}", self.pod)));
        }
        Ok((std::mem::replace(&mut self.state, state) != state).then_some(state))
    }

    pub fn state_among(&self, nodes: &[Node]) -> State {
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
    pub fn is_over(self) -> bool {
        matches!(self, State::Restarted | State::Removed)
    }

    pub fn words(self) -> &'static str {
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
    use crate::cli;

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

    #[test]
    fn a_request_that_was_taken_off_is_not_waited_for() {
        let mut target = chosen("0").unwrap().remove(0);
        let unasked = node("a", 0, "old", Phase::Ready);
        assert_eq!(target.advance(&[Node { is_asked_to_restart: true, ..unasked.clone() }]), Ok(None));
        let failure = target.advance(&[unasked]).unwrap_err();
        assert_eq!(failure.to_string(), "somebody has taken the request off pod c-a-0");
        // The request goes with the pod, so its successor has none.
        assert_eq!(target.advance(&[node("a", 0, "new", Phase::Ready)]), Ok(Some(State::Restarted)));
    }
}
