//! One node, from opening its disks to closing them.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::future::AbortHandle;
use klamm_metadata::Image;
use klamm_types::Address;
use tokio::sync::oneshot;
use tracing::info;

use crate::access::{Guard, Meters};
use crate::computations::Computations;
use crate::config::{Config, ListenerConfig, TlsConfig};
use crate::control::Control;
use crate::coordinators::Context;
use crate::env::{Env, Watch};
use crate::fetch_sessions::FetchSessions;
use crate::groups::{self, Groups};
use crate::metrics::Latencies;
use crate::net::budget::Budget;
use crate::net::buffers::BufferPool;
use crate::net::holdings::Holdings;
use crate::net::limits::Census;
use crate::net::listener::Endpoint;
use crate::net::loans::Loans;
use crate::net::login::Sasl;
use crate::net::peer::Dialer;
use crate::partitions::{Partitions, Storage, StorageError};
use crate::replication::Replication;
use crate::tls::{Stores, TlsError};
use crate::transactions::Transactions;

/// After the handover, clients get this long to hear where their partitions went.
const FAREWELL: Duration = Duration::from_millis(100);

pub struct Node {
    pub env: Env,
    pub config: Arc<Config>,
    pub control: Control,
    pub partitions: Arc<Partitions>,
    pub groups: Arc<Groups>,
    pub replication: Arc<Replication>,
    pub transactions: Arc<Transactions>,
    pub fetch_sessions: FetchSessions,
    pub guard: Guard,
    pub census: Census,
    pub latencies: Latencies,
    pub dialer: Dialer,
    pub tls: Stores,
    pub pool: BufferPool,
    pub request_memory: Budget,
    pub holdings: Arc<Holdings>,
    /// For the records that answers hold copies of.
    pub copies: Loans,
    pub read_ahead: Loans,
    computations: Computations,
    /// Each accepted connection holds a clone.
    pub connections: Arc<()>,
    pub socket_budget: usize,
}

/// Why a node does not start, or stops by itself.
#[derive(Debug, thiserror::Error)]
pub enum NodeError {
    #[error("{property}: cannot listen on {address}: {source}")]
    Listen { property: &'static str, address: Address, source: io::Error },
    #[error(transparent)]
    Tls(#[from] TlsError),
    #[error(transparent)]
    Storage(#[from] StorageError),
    #[error("{0}")]
    Quorum(String),
    #[error("cannot set up the process: {0}")]
    System(io::Error),
}

impl Node {
    pub fn image(&self) -> Arc<Image> {
        self.control.image()
    }

    /// Runs what a client can make too slow for a network thread.
    pub async fn compute<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static) -> T {
        self.computations.run(job).await
    }

    /// What keeps the node from serving, if anything does.
    pub fn readiness(&self) -> Result<(), String> {
        self.control.readiness()?;
        if self.config.roles.broker {
            self.partitions.readiness().and_then(|()| self.replication.readiness())
        } else {
            Ok(())
        }
    }
}

/// Runs a node until `stop` resolves. `published` gets the node once its logs are open.
pub async fn run(
    env: Env,
    config: Arc<Config>,
    published: Watch<Option<Arc<Node>>>,
    stop: impl Future<Output = ()>,
) -> Result<(), NodeError> {
    let allowances = config.allowances;
    let mut stores = Stores::default();
    let dialer = dialer(&env, &config, &mut stores)?;
    let storage = Storage::open(&env, &config).await?;
    // Before the quorum is joined, or a second process with the same id would take the first one's place and then fail.
    let mut listeners = Vec::new();
    for listener in &config.listeners {
        listeners.push(listen(&env, listener, &mut stores, published.clone()).await?);
    }

    let (control, updates) = Control::start(env.clone(), config.clone(), dialer.clone(), storage.local_state())
        .await
        .map_err(|error| NodeError::Quorum(error.to_string()))?;
    let partitions =
        Partitions::start(env.clone(), config.clone(), control.clone(), dialer.pool.clone(), storage, updates);
    let context =
        Context { env: env.clone(), config: config.clone(), control: control.clone(), partitions: partitions.clone() };
    let groups = groups::start(context.clone());
    let node = Arc::new(Node {
        transactions: Transactions::start(context, groups.clone(), dialer.clone()),
        groups,
        replication: Replication::start(
            config.clone(),
            control.clone(),
            partitions.clone(),
            dialer.clone(),
            allowances.stream,
        ),
        fetch_sessions: FetchSessions::new(config.fetch_sessions, allowances.fetch_sessions),
        tls: stores,
        guard: Guard::start(&control, Meters::new(config.quota_windows)),
        census: Census::new(&config),
        latencies: Latencies::new(crate::api::keys()),
        pool: dialer.pool.clone(),
        request_memory: Budget::new(allowances.requests),
        holdings: Holdings::new(allowances.holdings),
        copies: Loans::new(allowances.copies),
        read_ahead: Loans::new(allowances.read_ahead),
        computations: Computations::new(env.clone(), &config),
        connections: Arc::default(),
        socket_budget: env.socket_budget(),
        env,
        config,
        control,
        partitions,
        dialer,
    });
    published.set(Some(node.clone()));
    info!(node = node.config.node_id.0, version = env!("CARGO_PKG_VERSION"), "started");

    let ended = serve(&node, stop).await;
    listeners.iter().for_each(AbortHandle::abort);
    node.partitions.shut_down().await;
    info!("stopped");
    ended
}

fn dialer(env: &Env, config: &Config, stores: &mut Stores) -> Result<Dialer, TlsError> {
    let mut connector = |tls: Option<&TlsConfig>| tls.map(|tls| stores.connector(env, tls).map(Arc::new)).transpose();
    Ok(Dialer {
        env: env.clone(),
        node: config.node_id,
        pool: BufferPool::new(config.allowances.spare_buffers),
        control_tls: connector(config.controller_tls.as_ref())?,
        control_login: config.controller_login.clone(),
        replication_login: config.inter_broker_listener().and_then(|it| it.sasl.as_ref()?.node_login.clone()),
        replication_tls: connector(config.inter_broker_listener().and_then(|listener| listener.tls.as_ref()))?,
    })
}

async fn serve(node: &Node, stop: impl Future<Output = ()>) -> Result<(), NodeError> {
    tokio::select! {
        biased;
        () = pin!(stop) => {}
        status = node.control.status().wait_for(|status| status.fatal.is_some()) => {
            return Err(NodeError::Quorum(status.fatal.clone().unwrap_or_default()));
        }
        error = node.partitions.fatal_error() => return Err(error.into()),
    }
    info!("stopping");
    node.control.hand_over().await;
    tokio::time::sleep(FAREWELL).await;
    Ok(())
}

/// Binds a listener, which starts to accept once the node is there.
async fn listen(
    env: &Env,
    config: &ListenerConfig,
    stores: &mut Stores,
    node: Watch<Option<Arc<Node>>>,
) -> Result<AbortHandle, NodeError> {
    let tls = config.tls.as_ref().map(|tls| stores.acceptor(env, tls)).transpose()?;
    let sasl = config.sasl.as_ref().map(|sasl| Sasl::start(env, sasl).map(Arc::new)).transpose()?;
    let (report, bound) = oneshot::channel();
    let (binding, endpoint_config) = (env.listen(config.bind.clone()), Arc::new(config.clone()));
    let (accepting, handle) = futures::future::abortable(async move {
        let listener = match binding.await {
            Ok(listener) => listener,
            Err(error) => return drop(report.send(error)),
        };
        drop(report);
        if let Some(node) = node.wait_for(Option::is_some).await {
            Endpoint { node, config: endpoint_config, tls, sasl }.accept_from(listener).await;
        }
    });
    let task = Box::pin(async move { accepting.await.unwrap_or(()) });
    // A socket belongs to the thread that binds it, and the quorum's must not wait behind data.
    if config.is_controller {
        env.spawn_control(task);
    } else {
        tokio::spawn(task);
    }
    match bound.await {
        Ok(source) => Err(NodeError::Listen { property: "listeners", address: config.bind.clone(), source }),
        Err(_) => Ok(handle),
    }
}
