//! Runs a log's slow work on other threads.

use std::sync::Arc;

use klamm_log::Job;

use super::partition::{Partition, Replica};
use crate::env;

impl Partition {
    /// Runs a job and all that follow from it. Says whether they succeeded.
    pub(super) async fn run_job(&self, job: Job) -> bool {
        let mut next = Some(job);
        while let Some(job) = next {
            let done = self.shared.env.blocking(move || job.run()).await;
            next = match self.when_at_hand(|replica| replica.log.finish(done)).await {
                Some(Ok(next)) => next,
                Some(Err(error)) => {
                    self.report(&error);
                    return false;
                }
                None => return false,
            };
        }
        true
    }

    /// Starts the sync that `flush.messages` calls for. What is appended during one sync shares the next.
    pub(super) fn flush_if_required(self: &Arc<Self>, replica: &mut Replica) {
        let unsynced = (replica.log.end_offset() - replica.log.synced_offset()) as u64;
        if replica.log.config().flush_messages.is_some_and(|limit| unsynced >= limit) {
            self.start_due_flush(replica);
        }
    }

    /// Spares a sync or a checkpoint the wait for the next tick, unless one is under way.
    pub(super) fn start_due_flush(self: &Arc<Self>, replica: &mut Replica) {
        if replica.flushing_since.is_none()
            // Not a plain flush, or a log that is never idle would never get its checkpoint.
            && let Some(job) = replica.log.background_flush(self.shared.env.wall_clock())
        {
            replica.flushing_since = Some(env::now());
            tokio::spawn(self.clone().flush(job));
        }
    }

    /// The caller has set `flushing_since`.
    pub(super) async fn flush(self: Arc<Self>, job: Job) {
        let succeeded = self.run_job(job).await;
        let resume = |replica: &mut Replica| {
            replica.flushing_since = None;
            if succeeded {
                self.flush_if_required(replica);
            }
            self.settle(replica);
            replica.acknowledge();
        };
        self.when_at_hand(resume).await;
    }
}
