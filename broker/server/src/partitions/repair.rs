//! Looks for batches that have rotted on disk, and fetches them again from another replica.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use klamm_log::{Batch, Damage};
use klamm_types::Offset;
use tokio::time::sleep;
use tracing::warn;

use super::partition::Replica;
use super::{Partition, Partitions};
use crate::replication::Outlet;
use crate::replication::message::{FromFollower, FromLeader, Session};

const FIRST_ROUND_AFTER: Duration = Duration::from_secs(3);
/// A step and its pause hold a round to about 4 MiB/s.
const STEP_BYTES: u64 = 1 << 20;
const STEP_PAUSE: Duration = Duration::from_millis(250);
/// A step costs CPU however little it reads, and a round must not keep a node with many small logs busy.
const SHORTEST_STEP_PAUSE: Duration = Duration::from_millis(40);
/// Lets a reader that keeps meeting the same damage cause only so many checks.
const SUSPECT_PAUSE: Duration = Duration::from_millis(200);
/// A copy travels as one frame, which must not exhaust memory or hold up the stream for long.
const MAX_COPY: usize = 32 << 20;
const COPY_CHUNK: usize = 64 << 10;

impl Partitions {
    pub(super) fn start_repairs(self: &Arc<Self>) {
        tokio::spawn(self.clone().scrub_in_rounds());
        let shared = self.shared.clone();
        tokio::spawn(async move {
            loop {
                let mut suspects = shared.suspects.take().await;
                suspects.sort_by_key(|partition| partition.id);
                suspects.dedup_by_key(|partition| partition.id);
                for partition in suspects {
                    partition.scrub_step(Offset(i64::MAX)).await;
                }
                sleep(SUSPECT_PAUSE).await;
            }
        });
    }

    async fn scrub_in_rounds(self: Arc<Self>) {
        self.has_joined.wait_for(|&joined| joined).await;
        sleep(FIRST_ROUND_AFTER).await;
        loop {
            // Fixed now, or a round could never get past a partition that grows faster than it is read.
            let extent = |replica: &Replica| (replica.high_watermark, replica.log.size_bytes());
            let extents = self.all().into_iter().filter_map(|partition| Some((partition.peek(extent)?, partition)));
            for ((high_watermark, size), partition) in extents.collect::<Vec<_>>() {
                let pause = STEP_PAUSE.mul_f64(size.min(STEP_BYTES) as f64 / STEP_BYTES as f64);
                while partition.scrub_step(high_watermark).await {
                    sleep(pause.max(SHORTEST_STEP_PAUSE)).await;
                }
            }
            sleep(self.shared.config.scrub_interval).await;
        }
    }
}

impl Partition {
    /// False once there is no more to check below `upto`.
    async fn scrub_step(&self, upto: Offset) -> bool {
        match self.with(|replica| replica.log.scrub(upto.min(replica.high_watermark), STEP_BYTES)).flatten() {
            Some(job) => self.run_job(job).await,
            None => false,
        }
    }

    /// Asks one other replica for a copy. Each `turn` picks the next, since that one may be down or damaged too.
    pub(super) fn ask_for_copy(&self, Damage { from, to }: Damage, turn: usize) {
        let (image, node) = (self.shared.control.image(), self.shared.config.node_id);
        let replicas = image.partition(self.id).into_iter().flat_map(|partition| &partition.replicas);
        let others: Vec<_> = replicas.filter(|&&other| other != node && image.is_active(other)).collect();
        if let Some(place) = turn.checked_rem(others.len()) {
            let session = Session { partition: self.id, number: 0 };
            self.shared.inlet(*others[place]).send(session, FromFollower::AskCopy { from, to });
        }
    }

    /// Stays silent unless this replica has the whole range, committed and sound.
    pub async fn send_copy(self: Arc<Self>, outlet: Arc<Outlet>, session: Session, range: Range<Offset>) {
        // The request is repeated every second, so it may be dropped while the stream is busy.
        let Some(_turn) = outlet.copying.try_lock().ok().filter(|_| outlet.has_room_to_catch_up()) else { return };
        let (mut copy, mut next) = (BytesMut::new(), range.start);
        while next < range.end {
            let read = self.with(|replica| {
                let has_it = replica.log.start_offset() <= next && range.end <= replica.high_watermark;
                // Past the range if need be: after compaction, no batch may end just where it does.
                has_it.then(|| replica.log.read(next, replica.high_watermark, COPY_CHUNK, true))
            });
            let Some(read) = read.flatten() else { return };
            let Some((bytes, reached)) = self.read_checked(read, next, false).await else { return };
            copy.extend_from_slice(&bytes);
            next = reached;
            if copy.len() > MAX_COPY && next < range.end {
                return warn!(partition = %self, follower = outlet.follower.0, "too much is damaged to send a copy");
            }
        }
        outlet.send(session, FromLeader::Copy, &copy.freeze());
    }

    pub(super) async fn repair_with(self: Arc<Self>, copy: Bytes) {
        let Ok(copy) =
            Batch::split(copy).inspect_err(|error| warn!(partition = %self, %error, "a replica sent a bad copy"))
        else {
            return;
        };
        match self.when_at_hand(|replica| replica.log.repair(&copy)).await {
            Some(Ok(Some(job))) => drop(self.run_job(job).await),
            Some(Err(error)) => self.report(&error),
            _ => {}
        }
    }
}
