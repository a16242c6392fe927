//! Keeps rustls's settings in step with the files that they were made from.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracing::{info, warn};

use super::TlsError;
use super::store::Contents;
use crate::config::TlsConfig;
use crate::env::{Env, now};

/// The files are looked at before a handshake, this often at most.
pub(super) const CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A stalled disk must not hold up handshakes, so after this long the old settings serve.
const PATIENCE: Duration = Duration::from_millis(250);

type Build<T> = fn(&TlsConfig, &Contents) -> Result<T, TlsError>;

pub(super) struct Reloading<T> {
    env: Env,
    config: TlsConfig,
    build: Build<T>,
    state: Mutex<State<T>>,
}

struct State<T> {
    settings: Arc<T>,
    /// What the last check found, usable or not, so that a bad file is reported once.
    seen: Result<Contents, TlsError>,
    /// `None` while a check runs.
    next_check: Option<Instant>,
}

impl<T: Send + Sync + 'static> Reloading<T> {
    pub fn new(env: &Env, config: &TlsConfig, build: Build<T>) -> Result<Arc<Self>, TlsError> {
        let contents = Contents::read(&*env.disk(), config)?;
        let settings = Arc::new(build(config, &contents)?);
        let state = State { settings, seen: Ok(contents), next_check: Some(now() + CHECK_INTERVAL) };
        Ok(Arc::new(Reloading { env: env.clone(), config: config.clone(), build, state: Mutex::new(state) }))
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
        let found = Contents::read(&*self.env.disk(), &self.config);
        if found == self.state.lock().seen {
            return;
        }
        let built = found.as_ref().map_err(TlsError::clone).and_then(|contents| (self.build)(&self.config, contents));
        let mut state = self.state.lock();
        state.seen = found;
        match built {
            Ok(settings) => {
                state.settings = Arc::new(settings);
                info!("reloaded TLS certificates");
            }
            Err(error) => warn!("keeping the TLS certificates loaded earlier: {error}"),
        }
    }
}
