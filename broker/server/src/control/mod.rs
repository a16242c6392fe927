//! A node's part in the metadata quorum: its copy of the image, its broker's session, and the controller.
//!
//! One task, the driver, owns all of that and runs on the control thread. [`Control`] is the way to reach it.

mod calls;
mod controller;
mod driver;
mod figures;
mod frame;
mod heartbeat;
mod levels;
mod life;
mod link;
mod machine;
pub mod offline;
mod peers;
mod questions;
mod sessions;
mod status;
mod vitals;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use klamm_metadata::{Changes, Image, Request, Response};
use klamm_quorum::{Fault, LogFile, Quorum, Settings, StorageError};
use klamm_types::{BrokerEpoch, DirId, NodeId};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;
use tokio::time::timeout;

use self::driver::{Driver, Event};
pub use self::figures::{QuorumFigures, QuorumMeters};
use self::frame::{Answer, Ask, Seat};
pub use self::frame::{MemberReport, QuorumReport, SeatRefusal, SeatRefusalKind, StopReport};
use self::machine::Metadata;
pub use self::status::Status;
use crate::config::Config;
use crate::env::{self, Env, Watch};
use crate::net::peer::{Dialer, Link};

/// The name of the quorum's directory, and of the topic that Kafka's tools take its log to be.
pub const METADATA_LOG: &str = "__cluster_metadata";

/// What a starting node found on its disks.
pub struct LocalState {
    pub metadata_dir: PathBuf,
    pub metadata_dir_id: DirId,
    /// The log directories that work.
    pub log_dirs: Vec<DirId>,
    /// The cluster that the directories are already bound to.
    pub cluster_id: Option<String>,
    pub clean_epoch: Option<BrokerEpoch>,
}

/// The image after the entry at `index`, and how it differs from that of the update before.
pub struct Update {
    pub index: u64,
    pub image: Arc<Image>,
    pub changes: Changes,
    /// `None` while this process is not registered. The image may then be older than the partitions on disk.
    pub broker_epoch: Option<BrokerEpoch>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Storage(#[from] StorageError),
    #[error(transparent)]
    Quorum(#[from] Fault),
}

/// After `Timeout` or `Lost` the request may still have taken effect.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    #[error("No active controller answered in time.")]
    Timeout,
    #[error("The active controller was lost before it answered.")]
    Lost,
    #[error("This node and the active controller do not understand each other: {0}.")]
    Unreadable(String),
}

#[derive(Clone)]
pub struct Control(Arc<Shared>);

struct Shared {
    config: Arc<Config>,
    events: UnboundedSender<Event>,
    images: Watch<Arc<Image>>,
    status: Watch<Status>,
    unclean_elections: AtomicU64,
    meters: QuorumMeters,
}

fn log_path(metadata_dir: &Path) -> PathBuf {
    metadata_dir.join(METADATA_LOG)
}

impl Control {
    /// The node's listeners must be bound already: a refused connection would say that it is dead.
    pub async fn start(
        env: Env,
        config: Arc<Config>,
        dialer: Dialer,
        local: LocalState,
    ) -> Result<(Control, UnboundedReceiver<Update>), StartError> {
        let (disk, dir, random) = (env.disk(), log_path(&local.metadata_dir), env.random());
        let (node, dir_id) = (config.node_id, local.metadata_dir_id);
        let (log, stored) = env.blocking(move || LogFile::open(disk, &dir, node, dir_id, random)).await?;
        let settings = Settings {
            voters: config.voters.clone(),
            witnesses: config.witnesses.clone(),
            address: config.voters.get(&node).cloned(),
            cluster_id: local.cluster_id.clone().or_else(|| config.cluster_id.clone()),
            has_data: local.cluster_id.is_some(),
            election_timeout: config.election_timeout,
            takeover_after: config.session_timeout,
            snapshot_after: config.snapshot_after,
            random: env.random_uuid(),
        };
        let mut metadata = Metadata::new(config.formats);
        let quorum = Quorum::new(settings, stored, &mut metadata, env::now())?;

        let (events, inbox) = mpsc::unbounded_channel();
        let (updates, outbox) = mpsc::unbounded_channel();
        let status = Watch::new(Status { obstacle: Some("starting".to_owned()), ..Status::default() });
        let (images, unclean_elections, meters) = (Watch::new(Arc::default()), AtomicU64::new(0), Default::default());
        let control = Control(Arc::new(Shared { config, events, images, status, unclean_elections, meters }));
        let incarnation = env.random_uuid();
        let driver = Driver::new(control.clone(), dialer, incarnation, quorum, log, metadata, updates);
        env.spawn_control(Box::pin(driver.run(inbox)));
        if control.0.config.roles.broker {
            env.spawn_control(Box::pin(control.clone().stay_registered(incarnation, local)));
        }
        Ok((control, outbox))
    }

    pub fn accept(&self, link: Link) {
        self.tell(Event::Accepted(Box::new(link)));
    }

    pub fn image(&self) -> Arc<Image> {
        self.0.images.get()
    }

    pub fn images(&self) -> &Watch<Arc<Image>> {
        &self.0.images
    }

    pub fn status(&self) -> &Watch<Status> {
        &self.0.status
    }

    pub fn meters(&self) -> &QuorumMeters {
        &self.0.meters
    }

    /// How many this process has held as the active controller.
    pub fn unclean_elections(&self) -> u64 {
        self.0.unclean_elections.load(Ordering::Relaxed)
    }

    /// What keeps the node from serving, as far as the quorum and its registration go.
    pub fn readiness(&self) -> Result<(), String> {
        self.0.status.get().obstacle.map_or(Ok(()), Err)
    }

    /// Says that the partitions have acted on the [`Update`] with this index.
    pub fn applied(&self, index: u64) {
        self.tell(Event::Acted(index));
    }

    /// Says that the partitions have come through their periodic work, and so are not stuck on a disk.
    pub fn tended(&self) {
        self.tell(Event::Tended);
    }

    /// Has the active controller decide, and returns once this node's image shows the result.
    pub async fn call(&self, request: Request, patience: Duration) -> Result<Response, CallError> {
        match self.ask(Ask::Decide(request.encode().into()), request.is_repeatable(), patience).await? {
            Answer::Decided(bytes) => {
                Response::decode(&bytes).map_err(|error| CallError::Unreadable(error.to_string()))
            }
            _ => Err(unexpected()),
        }
    }

    pub async fn describe_quorum(&self, patience: Duration) -> Result<QuorumReport, CallError> {
        match self.ask(Ask::Describe(()), true, patience).await? {
            Answer::Quorum(report) => Ok(report),
            _ => Err(unexpected()),
        }
    }

    /// Without a node, asks whether any one broker may stop.
    pub async fn check_stop(&self, node: Option<NodeId>, patience: Duration) -> Result<StopReport, CallError> {
        let ask = node.map_or(Ask::CheckAnyStop(()), |node| Ask::CheckStop(node.0));
        match self.ask(ask, true, patience).await? {
            Answer::Stop(report) => Ok(report),
            _ => Err(unexpected()),
        }
    }

    /// Gives or takes a node's vote, and returns once that has happened.
    pub async fn set_voter(
        &self,
        node: NodeId,
        dir: DirId,
        votes: bool,
        patience: Duration,
    ) -> Result<Result<(), SeatRefusal>, CallError> {
        let change = async {
            let seat = Seat { node: node.0, dir: dir.0.to_bytes().to_vec(), votes };
            match self.ask(Ask::Seat(seat), false, patience).await? {
                Answer::Seated(()) => {}
                Answer::SeatRefused(refusal) => return Ok(Err(refusal)),
                _ => return Err(unexpected()),
            }
            // A removed leader passes the lead first, so the vote follows the seat after a while.
            self.status().wait_for(|status| status.voters.contains_key(&node) == votes).await;
            Ok(Ok(()))
        };
        timeout(patience, change).await.unwrap_or(Err(CallError::Timeout))
    }

    async fn ask(&self, ask: Ask, is_repeatable: bool, patience: Duration) -> Result<Answer, CallError> {
        let (reply, answer) = oneshot::channel();
        self.tell(Event::Call(calls::Call::new(ask, is_repeatable, reply)));
        match timeout(patience, answer).await {
            Err(_) => Err(CallError::Timeout),
            Ok(Err(_) | Ok(Answer::Lost(()))) => Err(CallError::Lost),
            Ok(Ok(Answer::Unreadable(reason))) => Err(CallError::Unreadable(reason)),
            Ok(Ok(answer)) => Ok(answer),
        }
    }

    /// The driver ends only with a fatal status, on which the node stops.
    fn tell(&self, event: Event) {
        let _ = self.0.events.send(event);
    }
}

fn unexpected() -> CallError {
    CallError::Unreadable("the answer is of another kind than the question".to_owned())
}
