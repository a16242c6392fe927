//! Closes every log, and records that the stop was clean.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use futures::future::join_all;
use tracing::warn;

use super::Partitions;

impl Partitions {
    pub async fn shut_down(&self) {
        *self.is_open.write().await = false;
        let mut closing = Vec::new();
        for dir in self.dirs.iter().filter(|dir| dir.logs.is_claimed()) {
            let (mut flushes, mut marks) = (Vec::new(), BTreeMap::new());
            for partition in self.in_dir(dir) {
                if let Some((mut log, Some(high_watermark))) = partition.close().await {
                    flushes.extend(log.final_flush());
                    marks.insert(partition.id, high_watermark);
                }
            }
            // A life that never got to its logs has left them as the one before did.
            let (dir, has_served) = (dir.clone(), self.has_adopted_logs.load(Ordering::Relaxed));
            let epoch = self.shared.broker_epoch.lock().or(dir.logs.clean_epoch().filter(|_| !has_served));
            closing.push(async move {
                let close = move || {
                    if has_served && let Err(error) = dir.logs.save_high_watermarks(marks) {
                        warn!(%error, "cannot save the high watermarks");
                    }
                    dir.logs.shut_down(flushes, epoch)
                };
                if let Err(error) = self.shared.env.blocking(close).await {
                    warn!(%error, "the stop is not clean, so the next start will check the logs");
                }
            });
        }
        self.leadership_changes.set(());
        join_all(closing).await;
    }
}
