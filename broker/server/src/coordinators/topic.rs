//! Creates an internal topic when the first client looks for a coordinator.

use std::time::{Duration, Instant};

use klamm_metadata::{Layout, NewTopic, RefusalKind, Request, Response};
use tokio::sync::Mutex;
use tokio::time::timeout;
use tracing::{info, warn};

use super::Context;
use crate::config::Config;
use crate::env;

const PATIENCE: Duration = Duration::from_secs(5);
const DEFAULT_REPLICAS: usize = 3;
/// How long after its start a node expects more brokers to register.
const STARTUP: Duration = Duration::from_secs(30);

pub struct TopicLayout {
    pub partitions: i32,
    /// Unset means 3, or fewer in a smaller cluster.
    pub replicas: Option<i16>,
    pub replicas_property: &'static str,
    pub segment_bytes: i32,
    /// For a replica count: the settings that are not left to the cluster's defaults.
    pub safeguards: fn(&Config, i16) -> Vec<(&'static str, String)>,
}

pub struct StateTopic {
    context: Context,
    name: &'static str,
    holds: &'static str,
    layout: TopicLayout,
    started_at: Instant,
    /// Held for each attempt. Clients ask again many times a second, so only a new complaint is logged.
    last_complaint: Mutex<String>,
}

impl StateTopic {
    pub fn new(context: Context, name: &'static str, holds: &'static str, layout: TopicLayout) -> StateTopic {
        StateTopic { context, name, holds, layout, started_at: env::now(), last_complaint: Mutex::default() }
    }

    pub async fn ensure(&self) -> Result<(), String> {
        if self.exists() {
            return Ok(());
        }
        if self.context.control.status().get().broker_epoch.is_none() {
            return Err("This broker is still starting.".to_owned());
        }
        let turn = timeout(PATIENCE, self.last_complaint.lock()).await;
        let mut last_complaint = turn.map_err(|_| format!("{} is still being created.", self.name))?;
        if self.exists() {
            return Ok(());
        }
        let Err(cause) = self.create().await else { return Ok(()) };
        let complaint = format!("The topic for {}, {}, cannot be created yet: {cause}", self.holds, self.name);
        if *last_complaint != complaint {
            warn!("{complaint}");
            last_complaint.clone_from(&complaint);
        }
        Err(complaint)
    }

    fn exists(&self) -> bool {
        self.context.control.image().topic(self.name).is_some()
    }

    async fn create(&self) -> Result<(), String> {
        let Context { config, control, .. } = &self.context;
        let replication_factor = match self.layout.replicas {
            Some(given) => given,
            None => {
                default_replicas(control.image().brokers().count(), config.voters.len(), env::now() - self.started_at)?
            }
        };
        let partitions = self.layout.partitions;
        let configs = [
            ("cleanup.policy", "compact".to_owned()),
            ("compression.type", "producer".to_owned()),
            ("segment.bytes", self.layout.segment_bytes.to_string()),
        ];
        let configs = configs.into_iter().chain((self.layout.safeguards)(config, replication_factor));
        let topic = NewTopic {
            name: self.name.to_owned(),
            layout: Layout::Placed { partitions, replication_factor },
            configs: configs.map(|(name, value)| (name.to_owned(), value)).collect(),
        };
        let request = Request::CreateTopics { topics: vec![topic], validate_only: false };
        let refusal = match control.call(request, PATIENCE).await.map_err(|cause| cause.to_string())? {
            Response::TopicsCreated(outcomes) => outcomes.into_iter().find_map(Result::err),
            Response::Refused(refusal) => Some(refusal),
            other => return Err(format!("the controller answered {other:?}")),
        };
        match refusal {
            None => info!(partitions, replication_factor, "created {}", self.name),
            Some(refusal) if refusal.kind == RefusalKind::TopicExists => {}
            Some(refusal) if refusal.kind == RefusalKind::InvalidReplicationFactor => {
                return Err(format!("{refusal} See {}.", self.layout.replicas_property));
            }
            Some(refusal) => return Err(refusal.message),
        }
        Ok(())
    }
}

/// The replica count is for good, so a client that beats the other brokers to a new cluster must not lower it.
fn default_replicas(brokers: usize, voters: usize, uptime: Duration) -> Result<i16, String> {
    let expected = voters.min(DEFAULT_REPLICAS);
    if brokers < expected && uptime < STARTUP {
        return Err(format!("only {brokers} broker(s) have registered, and {expected} may be starting."));
    }
    Ok(brokers.clamp(1, DEFAULT_REPLICAS) as i16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_internal_topic_gets_three_replicas_or_one_on_every_broker() {
        let replicas = [(1, 0), (1, 1), (2, 2), (3, 5), (9, 3)].map(|(b, v)| default_replicas(b, v, Duration::ZERO));
        assert_eq!(replicas, [1, 1, 2, 3, 3].map(Ok));
    }

    #[test]
    fn a_starting_cluster_waits_for_its_brokers_but_not_forever() {
        assert!(default_replicas(2, 3, STARTUP / 2).is_err());
        assert_eq!(default_replicas(2, 3, STARTUP), Ok(2));
    }
}
