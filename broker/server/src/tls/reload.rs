//! Keeps rustls's settings in step with the files that they were made from.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracing::{info, warn};

use super::TlsError;
use super::store::Contents;
use crate::config::{Source, TlsConfig};
use crate::env::{Env, now};

/// The files are looked at before a handshake, this often at most.
pub(super) const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A stalled disk must not hold up handshakes, so after this long the old settings serve.
const PATIENCE: Duration = Duration::from_millis(250);

type Build<T> = fn(&TlsConfig, &Contents) -> Result<T, TlsError>;

/// A file, as one listener or dialler uses it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loaded {
    pub path: String,
    /// Of the content in use, in hex.
    pub sha256: String,
    /// Why newer content is not.
    pub problem: Option<String>,
}

pub(super) trait Refresh: Send + Sync {
    /// Looks at the files now, and so may wait for the disk.
    fn refresh(&self) -> Vec<Loaded>;
}

pub(super) struct Reloading<T> {
    env: Env,
    config: TlsConfig,
    build: Build<T>,
    /// Held throughout a check, so that a slow one cannot put back what a later one has replaced.
    checking: Mutex<()>,
    state: Mutex<State<T>>,
}

struct State<T> {
    settings: Arc<T>,
    /// Of the key store and the trust store that `settings` were made from.
    digests: [String; 2],
    problem: Option<TlsError>,
    /// What the last check found, usable or not, so that a bad file is reported once.
    seen: Result<Contents, TlsError>,
    /// `None` while a check runs.
    next_check: Option<Instant>,
}

impl<T: Send + Sync + 'static> Reloading<T> {
    pub fn new(env: &Env, config: &TlsConfig, build: Build<T>) -> Result<Arc<Self>, TlsError> {
        let contents = Contents::read(&*env.disk(), config)?;
        let settings = Arc::new(build(config, &contents)?);
        let (digests, problem) = (contents.digests(), None);
        let state = State { settings, digests, problem, seen: Ok(contents), next_check: Some(now() + CHECK_INTERVAL) };
        Ok(Arc::new(Reloading {
            env: env.clone(),
            config: config.clone(),
            build,
            checking: Mutex::new(()),
            state: Mutex::new(state),
        }))
    }

    pub async fn current(self: &Arc<Self>) -> Arc<T> {
        let started = now();
        let is_due = self.state.lock().next_check.take_if(|due| *due <= started).is_some();
        if is_due {
            let this = self.clone();
            let check = self.env.blocking(move || {
                this.check();
                this.state.lock().next_check = Some(started + CHECK_INTERVAL);
            });
            let _ = tokio::time::timeout(PATIENCE, check).await;
        }
        self.state.lock().settings.clone()
    }

    fn check(&self) {
        let _alone = self.checking.lock();
        let found = Contents::read(&*self.env.disk(), &self.config);
        if found == self.state.lock().seen {
            return;
        }
        let build = |contents: &Contents| Ok(((self.build)(&self.config, contents)?, contents.digests()));
        let built = found.as_ref().map_err(TlsError::clone).and_then(build);
        let mut state = self.state.lock();
        state.seen = found;
        state.problem = built.as_ref().err().cloned();
        match built {
            Ok((settings, digests)) => {
                (state.settings, state.digests) = (Arc::new(settings), digests);
                info!("reloaded TLS certificates");
            }
            Err(error) => warn!("keeping the TLS certificates loaded earlier: {error}"),
        }
    }
}

impl<T: Send + Sync + 'static> Refresh for Reloading<T> {
    fn refresh(&self) -> Vec<Loaded> {
        self.check();
        let state = self.state.lock();
        let stores = [&self.config.keystore, &self.config.truststore].into_iter().zip(&state.digests);
        let loaded = stores.filter_map(|(store, sha256)| {
            let Source::File(path) = &store.as_ref()?.source else { return None };
            let problem = state.problem.as_ref().map(TlsError::to_string);
            Some(Loaded { path: path.display().to_string(), sha256: sha256.clone(), problem })
        });
        loaded.collect()
    }
}
