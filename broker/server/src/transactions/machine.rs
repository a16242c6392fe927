//! Fits the transactional ids of one partition to the machinery that runs coordinators.

use std::error::Error;
use std::time::Instant;

use futures::future::join_all;
use klamm_coordinator::transactions::{self, Decision, Ending, Loader, Notice, Reply, Settings, Shard};
use klamm_coordinator::{Allowance, Entry, Now, Outcome, Usage};
use klamm_log::Batch;
use klamm_metadata::TRANSACTIONS_TOPIC;
use klamm_types::Marker;
use tracing::{info, warn};

use super::Courier;
use crate::config::Config;
use crate::coordinators::{Context, Coordinator, Machine, Refusals, TopicLayout, Work, records_of};

impl Machine for Shard {
    const TOPIC: &str = TRANSACTIONS_TOPIC;
    const HOLDS: &str = "transactions";

    type Loader = Loader;
    type Reply = Reply;
    type Errand = Ending;
    type Means = Courier;

    fn layout(config: &Config) -> TopicLayout {
        TopicLayout {
            partitions: config.transactions.partitions,
            replicas: config.transactions.replication_factor,
            replicas_property: "transaction.state.log.replication.factor",
            segment_bytes: config.transactions.segment_bytes,
            safeguards: |config, replicas| {
                // A stale replica would abort a transaction that is already committed in some of its partitions.
                let mut settings = vec![("unclean.leader.election.enable", "false".to_owned())];
                let min_isr = config.transactions.min_isr.or((replicas >= 3).then_some(2));
                settings.extend(min_isr.map(|count| ("min.insync.replicas", count.to_string())));
                settings
            },
        }
    }

    fn allowance(config: &Config) -> usize {
        config.allowances.transactions
    }

    fn replay(loader: &mut Loader, batch: &Batch) -> Result<(), Box<dyn Error>> {
        Ok(records_of(batch)?.try_for_each(|record| loader.replay(&record))?)
    }

    fn from_loader(loader: Loader, context: &Context, allowance: Allowance, max_write_bytes: usize) -> Shard {
        loader.finish(
            Settings { id_expiry: context.config.transactions.id_expiry, allowance, max_write_bytes },
            context.now(),
        )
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
        let transactions::Work { replies, writes, endings, notices } = self.take_work();
        for (transactional_id, notice) in notices {
            let warn = |unlogged: u64| warn!(?transactional_id, unlogged, "{notice}");
            match notice {
                Notice::TimedOut(_) => info!(?transactional_id, "{notice}"),
                Notice::TooLarge { .. } => refusals.too_large.report(warn),
                Notice::NoRoom { .. } => refusals.no_room.report(warn),
            }
        }
        let writes = writes.into_iter().map(|record| Entry::Plain(vec![record])).collect();
        Work { replies, writes, errands: endings }
    }

    fn written(&mut self, outcome: Outcome, now: Now) {
        self.finish_write(outcome, now);
    }

    fn wake_at(&self) -> Option<Instant> {
        self.next_deadline()
    }

    fn wake(&mut self, _: &Context, now: Now) {
        self.expire(now);
    }

    async fn run_errand(coordinator: &Coordinator<Shard>, Ending { id, decision, partitions }: Ending) {
        let Decision { verdict, producer, is_bumped } = decision;
        let marker = Marker { producer, verdict, coordinator: coordinator.epoch(), is_bumped };
        join_all(partitions.into_iter().map(|partition| coordinator.means.deliver(partition, marker))).await;
        let reported = coordinator.with_machine(|shard, now| shard.finish_markers(&id, now));
        reported.expect("an errand ends with its machine");
    }
}
