//! Keeps a token issuer's keys up to date.

use std::sync::Arc;
use std::time::{Duration, Instant};

use klamm_auth::oauth::KeySet;
use tokio::sync::Notify;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};
use tracing::{info, warn};

use super::download::download;
use crate::config::{KeySource, OAuthConfig};
use crate::env::{self, Env, Watch};
use crate::tls::{Connector, TlsError};

/// Anyone can send a token with an unknown key, and must not be able to flood the issuer that way.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Issuer {
    known: Watch<Known>,
    wanted: Arc<Notify>,
    task: AbortHandle,
}

#[derive(Clone, Default)]
struct Known {
    /// They outlast a failed attempt, so that an outage of the issuer is not one of the cluster.
    keys: Arc<KeySet>,
    /// When the last attempt that has ended began.
    attempted_at: Option<Instant>,
    problem: Option<String>,
}

impl Issuer {
    pub fn start(env: &Env, config: &OAuthConfig) -> Result<Issuer, TlsError> {
        let tls = match &config.keys {
            KeySource::Web { tls: Some(tls), .. } => Some(Connector::new(env, tls)?),
            _ => None,
        };
        let (known, wanted) = (Watch::new(Known::default()), Arc::new(Notify::new()));
        let task = tokio::spawn(follow(env.clone(), config.clone(), tls, known.clone(), wanted.clone()));
        Ok(Issuer { known, wanted, task: task.abort_handle() })
    }

    /// Asks the issuer again if the token's key may be new. Fails if that cannot be found out.
    pub async fn keys_for(&self, token: &str) -> Result<Arc<KeySet>, String> {
        let (known, now) = (self.known.get(), env::now());
        if !known.keys.may_be_too_old_for(token) {
            return Ok(known.keys);
        }
        self.wanted.notify_one();
        let known = self.known.wait_for(|known| known.attempted_at >= Some(now)).await;
        known.problem.map_or(Ok(known.keys), Err)
    }
}

impl Drop for Issuer {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn follow(env: Env, config: OAuthConfig, tls: Option<Connector>, known: Watch<Known>, wanted: Arc<Notify>) {
    let source = &config.keys;
    loop {
        let (before, attempted_at) = (known.get(), Some(env::now()));
        let loaded = timeout(PATIENCE, load(&env, source, tls.as_ref())).await;
        let pause = match loaded.unwrap_or_else(|_| Err("no answer came in time".to_owned())) {
            Ok(keys) => {
                if keys != *before.keys || before.problem.is_some() {
                    info!(%source, keys = keys.count(), "loaded the keys for OAUTHBEARER");
                }
                known.set(Known { keys: Arc::new(keys), attempted_at, problem: None });
                config.refresh
            }
            Err(problem) => {
                if before.problem.as_ref() != Some(&problem) {
                    warn!(%source, problem, "cannot load the keys for OAUTHBEARER; any earlier ones stay in force");
                }
                known.set(Known { keys: before.keys, attempted_at, problem: Some(problem) });
                config.refresh.min(PAUSE_AFTER_FAILURE)
            }
        };
        sleep(SHORTEST_PAUSE).await;
        let _ = timeout(pause.saturating_sub(SHORTEST_PAUSE), wanted.notified()).await;
    }
}

async fn load(env: &Env, source: &KeySource, tls: Option<&Connector>) -> Result<KeySet, String> {
    let content = match source {
        KeySource::File(path) => {
            let (disk, path) = (env.disk(), path.clone());
            let read = env.blocking(move || disk.read(&path)).await;
            read.map_err(|error| error.to_string())?.ok_or("the file does not exist")?
        }
        KeySource::Web { address, authority, path, .. } => {
            download(env, address, authority, path, tls).await.map_err(|error| error.to_string())?
        }
    };
    KeySet::parse(&content)
}
