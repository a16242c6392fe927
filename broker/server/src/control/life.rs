//! The two ends of a node's life: registering its broker, and handing over its duties.

use std::time::Duration;

use klamm_metadata::{BrokerDefaults, Capacity, Registration, Request, Response};
use klamm_types::Uuid;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use super::driver::Event;
use super::{CallError, Control, LocalState};

const REGISTRATION_PATIENCE: Duration = Duration::from_secs(60);
const REGISTRATION_PAUSE: Duration = Duration::from_millis(200);

impl Control {
    /// A broker that is unregistered while it runs registers again.
    pub(super) async fn stay_registered(self, incarnation: Uuid, local: LocalState) {
        let config = &self.0.config;
        let advertised = config.listeners.iter().filter_map(|own| Some((own.name.clone(), own.advertised.clone()?)));
        let mut registration = Registration {
            id: config.node_id,
            incarnation,
            rack: config.rack.clone(),
            listeners: advertised.collect(),
            has_failed_dir: local.log_dirs.len() < config.log_dirs.len(),
            dirs: local.log_dirs,
            clean_epoch: local.clean_epoch,
            formats: config.formats,
            defaults: BrokerDefaults::from_properties(&config.properties),
            capacity: Some(Capacity {
                replicas: config.allowances.replicas as u32,
                metadata_bytes: config.allowances.metadata as i64,
            }),
        };
        while self.status().get().fatal.is_none() {
            match self.call(Request::Register(registration.clone()), REGISTRATION_PATIENCE).await {
                Ok(Response::Registered(_)) => registration.clean_epoch = None,
                Ok(Response::Refused(refusal)) => self.tell(Event::Fatal(format!("cannot register: {refusal}"))),
                Err(error @ CallError::Unreadable(_)) => warn!(%error, "cannot register"),
                Ok(_) | Err(_) => {}
            }
            self.status().wait_for(|status| status.broker_epoch.is_none()).await;
            sleep(REGISTRATION_PAUSE).await;
        }
    }

    /// Moves this broker's partitions to others, and then the lead of the quorum. Each step is given long enough for
    /// an election, and is skipped when no majority is left to take it.
    pub async fn hand_over(&self) {
        let config = &self.0.config;
        let patience = config.session_timeout + config.election_timeout * 2;
        self.tell(Event::Stop);
        if config.controlled_shutdown {
            let hopeless = self.status().wait_for(|status| !status.is_majority_in_reach || status.fatal.is_some());
            tokio::select! {
                biased;
                outcome = self.hand_over_partitions(patience) => {
                    if let Err(error) = outcome {
                        warn!(%error, "stopping without handing over partitions");
                    }
                }
                _ = hopeless => info!("stopping without handing over partitions: the quorum has no majority left"),
            }
        }
        self.tell(Event::Retire);
        let retired = self.status().wait_for(|status| status.has_retired || status.fatal.is_some());
        if timeout(config.election_timeout * 2, retired).await.is_err() {
            warn!("stopping without passing on the lead of the quorum");
        }
    }

    async fn hand_over_partitions(&self, patience: Duration) -> Result<(), CallError> {
        let node = self.0.config.node_id;
        let Some(epoch) = self.status().get().broker_epoch else { return Ok(()) };
        let steps = async {
            self.call(Request::BeginShutdown { node, epoch }, patience).await?;
            self.status().wait_for(|status| status.has_acted).await;
            // Clients would otherwise be sent here until the session ran out, where an address vanishes with its pod.
            self.call(Request::Fence { node, epoch }, patience).await.map(drop)
        };
        timeout(patience, steps).await.unwrap_or(Err(CallError::Timeout))
    }
}
