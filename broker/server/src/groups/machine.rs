//! Fits the groups of one partition to the machinery that runs coordinators.

use std::convert::Infallible;
use std::error::Error;
use std::time::Instant;

use klamm_coordinator::{Allowance, Loader, Notice, Now, Outcome, Reply, Settings, Shard, Usage};
use klamm_log::Batch;
use klamm_metadata::OFFSETS_TOPIC;
use tracing::{info, warn};

use crate::config::Config;
use crate::coordinators::{Context, Coordinator, Machine, Refusals, TopicLayout, Work, records_of};

impl Machine for Shard {
    const TOPIC: &str = OFFSETS_TOPIC;
    const HOLDS: &str = "groups";

    type Loader = Loader;
    type Reply = Reply;
    type Errand = Infallible;
    type Means = ();

    fn layout(config: &Config) -> TopicLayout {
        TopicLayout {
            partitions: config.groups.offsets_partitions,
            replicas: config.groups.offsets_replication_factor,
            replicas_property: "offsets.topic.replication.factor",
            segment_bytes: config.groups.offsets_segment_bytes,
            safeguards: |_, _| Vec::new(),
        }
    }

    fn allowance(config: &Config) -> usize {
        config.allowances.groups
    }

    fn replay(loader: &mut Loader, batch: &Batch) -> Result<(), Box<dyn Error>> {
        match (batch.marker(), batch.transaction()) {
            (Some(marker), _) => loader.replay_marker(marker),
            (None, Some(producer)) => {
                records_of(batch)?.try_for_each(|it| loader.replay_in_transaction(&it, producer))?
            }
            (None, None) => records_of(batch)?.try_for_each(|record| loader.replay(&record))?,
        }
        Ok(())
    }

    fn from_loader(loader: Loader, context: &Context, allowance: Allowance, max_write_bytes: usize) -> Shard {
        let groups = &context.config.groups;
        let settings = Settings {
            min_session_timeout: groups.min_session_timeout,
            max_session_timeout: groups.max_session_timeout,
            initial_rebalance_delay: groups.initial_rebalance_delay,
            max_group_size: groups.max_size,
            allowance,
            offsets_retention: groups.offsets_retention,
            retention_check_interval: groups.offsets_retention_check_interval,
            commit_timeout: groups.commit_timeout,
            max_write_bytes,
            consumer: groups.consumer.rules.clone(),
        };
        loader.finish(settings, context.now())
    }

    fn count(&self) -> usize {
        self.list().count()
    }

    fn limit(&mut self, allowance: Allowance, max_write_bytes: usize) {
        self.set_allowance(allowance);
        self.set_max_write_bytes(max_write_bytes);
    }

    fn used(&self) -> Usage {
        self.usage()
    }

    fn drain_work(&mut self, refusals: &Refusals) -> Work<Shard> {
        let klamm_coordinator::Work { replies, writes, notices } = self.take_work();
        for (group, notice) in notices {
            let warn = |unlogged: u64| warn!(group, unlogged, "{notice}");
            match notice {
                Notice::TooLarge { .. } => refusals.too_large.report(warn),
                Notice::NoRoom { .. } => refusals.no_room.report(warn),
                Notice::Rebalancing { .. } | Notice::Stable { .. } => info!(group, "{notice}"),
            }
        }
        Work { replies, writes, errands: Vec::new() }
    }

    fn written(&mut self, outcome: Outcome, now: Now) {
        self.finish_write(outcome, now);
    }

    fn wake_at(&self) -> Option<Instant> {
        self.next_deadline()
    }

    fn wake(&mut self, context: &Context, now: Now) {
        let image = context.control.image();
        self.expire(now, |id| image.topic_by_id(id).map(|topic| topic.name.as_str()));
    }

    async fn run_errand(_: &Coordinator<Shard>, errand: Infallible) {
        match errand {}
    }
}
