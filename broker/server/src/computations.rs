//! Runs what a client can make too slow for a network thread.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::config::Config;
use crate::env::Env;

/// Only a few jobs run at a time, which bounds their memory and leaves the pool's other threads to the disks.
#[derive(Clone)]
pub struct Computations {
    env: Env,
    turns: Arc<Semaphore>,
}

impl Computations {
    pub fn new(env: Env, config: &Config) -> Computations {
        let at_a_time = config.network_threads.min(config.allowances.computations);
        Computations { env, turns: Semaphore::new(at_a_time).into() }
    }

    pub async fn run<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static) -> T {
        let turn = self.turns.clone().acquire_owned().await;
        // The turn goes with the job, which runs on if its client hangs up.
        self.env.blocking(move || (job(), drop(turn)).0).await
    }
}
