//! Keeps each log directory's record of high watermarks, and gives up a directory that can no longer be written.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use klamm_log::{DirError, LogError};
use tokio::time::sleep;
use tracing::{error, info};

use super::{Dir, Partitions, StorageError};

const POLL: Duration = Duration::from_secs(1);
const POLLS_PER_SAVE: usize = 5;

impl Partitions {
    pub(super) async fn watch_dir(self: Arc<Self>, dir: Arc<Dir>) {
        self.has_joined.wait_for(|&joined| joined).await;
        self.claim_once_there_is_room(&dir).await;
        let (mut saved, mut saved_after_visits) = (Vec::new(), None);
        for poll in (1..).take_while(|_| dir.works()) {
            sleep(POLL).await;
            let (is_suspect, visits) = (dir.take_suspicion(), Some(self.visits()));
            if !is_suspect && (poll % POLLS_PER_SAVE != 0 || visits == saved_after_visits) {
                continue;
            }
            let is_open = self.is_open.read().await;
            if !*is_open {
                return;
            }
            let in_dir = self.in_dir(&dir).into_iter();
            let marks: Vec<_> = in_dir
                .filter_map(|partition| partition.peek(|replica| (partition.id, replica.high_watermark)))
                .collect();
            if marks == saved && !is_suspect {
                saved_after_visits = visits;
                continue;
            }
            let (saving, content) = (dir.clone(), marks.clone());
            match self.shared.env.blocking(move || saving.logs.save_high_watermarks(content)).await {
                Ok(()) => (saved, saved_after_visits) = (marks, visits),
                Err(LogError::Full { .. }) => dir.note_full(self.shared.env.wall_clock()),
                Err(error) => self.lose_dir(&dir, &error).await,
            }
        }
    }

    async fn claim_once_there_is_room(&self, dir: &Arc<Dir>) {
        while dir.works() && !dir.logs.is_claimed() {
            sleep(POLL).await;
            let (is_open, claiming) = (self.is_open.read().await, dir.clone());
            if !*is_open {
                return;
            }
            match self.shared.env.blocking(move || claiming.logs.claim()).await {
                Ok(()) => info!(dir = %dir.logs.path().display(), "the new log directory has room now"),
                Err(DirError::Disk(LogError::Full { .. })) => dir.note_full(self.shared.env.wall_clock()),
                Err(error) => self.lose_dir(dir, &error).await,
            }
        }
    }

    async fn lose_dir(&self, dir: &Arc<Dir>, cause: &(impl Display + Sync)) {
        error!(dir = %dir.logs.path().display(), %cause, "the log directory failed, and its partitions are offline");
        dir.mark_failed();
        for partition in self.in_dir(dir) {
            let _at_hand = partition.loan.lock().await;
            partition.fail(cause);
        }
        if !self.dirs.iter().any(|dir| dir.works()) {
            self.fatal.set(Some(StorageError(format!("every directory has failed: {cause}"))));
        }
    }

    /// Marks the directories as this cluster's, before anything is stored in them.
    pub(super) async fn bind_dirs(&self, cluster_id: &str) -> Result<(), DirError> {
        for dir in self.dirs.iter().chain(&self.metadata_dir) {
            let (binding, cluster_id) = (dir.clone(), cluster_id.to_owned());
            let is_vital = dir.logs.path() == self.shared.config.metadata_dir;
            match self.shared.env.blocking(move || binding.logs.bind_cluster(&cluster_id)).await {
                Err(DirError::Disk(LogError::Full { .. })) if !is_vital => dir.note_full(self.shared.env.wall_clock()),
                Err(DirError::Disk(error)) if !is_vital => self.lose_dir(dir, &error).await,
                bound => bound?,
            }
        }
        Ok(())
    }
}
