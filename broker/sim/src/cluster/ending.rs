//! The end of every run: the faults stop, the cluster must recover by itself, and the logs are read once more.

use futures::future::join_all;
use klamm_broker::partitions::PartitionStats;
use klamm_checker::Event;
use klamm_metadata::OFFSETS_TOPIC;
use klamm_types::NodeId;
use tokio::task::JoinHandle;
use tracing::info;

use super::{Cluster, Phase, ROUND, Topic};
use crate::client::Client;
use crate::world::{MachineId, Millis};

/// How long after the last client a transaction may still be open.
const LINGERING: Millis = 15_000;

impl Cluster {
    /// `clients` must each get a write acknowledged after the healing, and end.
    pub async fn finish(&self, clients: Vec<JoinHandle<()>>) {
        self.heal().await;
        self.record(Event::Healed);
        self.phase.set(Phase::Healed);
        self.stir();
        self.in_time("writes to resume", join_all(clients)).await;
        self.until("the replicas to catch up", || self.is_whole()).await;
        if self.has_transactions.get() {
            self.record_stability().await;
        }
        let read = |topic| async move { Client::new(self).read_to_end(topic).await };
        self.in_time("the logs to be read", join_all(self.setup.topics.iter().map(|topic| read(topic.name)))).await;

        for node in self.setup.nodes() {
            self.check_exits(node);
        }
        for topic in self.setup.topics.iter().map(|topic| topic.name) {
            for node in self.partition(topic).replicas.iter().map(|node| node.0 as usize) {
                let (start, records) = self.stored(node, topic);
                self.record(Event::Replica { partition: topic.into(), node: node as u32, start, records });
            }
        }
    }

    async fn record_stability(&self) {
        let replicas = || {
            let of = |id| self.node(id).into_iter().flat_map(|node| node.partitions.stats()).map(move |it| (id, it));
            self.setup.brokers().into_iter().flat_map(of)
        };
        let is_open = |(_, it): (MachineId, PartitionStats)| it.last_stable < it.end;
        let deadline = self.world.now() + LINGERING;
        while replicas().any(is_open) && self.world.now() < deadline {
            self.sleep(ROUND).await;
        }
        for (node, it) in replicas() {
            let (last_stable, high_watermark) = (it.last_stable.0 as u64, it.high_watermark.0 as u64);
            self.record(Event::Stable { partition: it.topic, node: node as u32, last_stable, high_watermark });
        }
    }

    async fn heal(&self) {
        info!("healing");
        for node in self.setup.nodes() {
            let mut state = self.world.enter();
            state.set_paused(node, false);
            state.set_disk_hung(node, false);
        }
        self.world.enter().mend_all();
        self.restart_all();
        // A write that its producer has given up must not land after the last read.
        let delayed_until = self.world.enter().network.delayed_until;
        self.sleep(delayed_until.saturating_sub(self.world.now()) + 2 * ROUND).await;
        let recovery = async {
            let mut admin = Client::new(self);
            while !(self.is_whole() && self.promise().is_paid()) {
                // Rot in bytes that await their sync looks like a lost write, which takes a log offline for that life.
                for node in self.setup.brokers() {
                    let is_offline = |topic: &Topic| self.partition(topic.name).offline.contains(&NodeId(node as i32));
                    if self.setup.topics.iter().any(is_offline) && std::mem::take(&mut self.member(node).had_rot) {
                        self.stop(node).await;
                        self.restart(node);
                    }
                }
                // An unclean election leaves one copy. If its disk is then lost, only another such election helps.
                for topic in self.setup.topics.iter().map(|topic| topic.name).chain([OFFSETS_TOPIC]) {
                    if self.promise().is_waived(topic) && self.leader(topic).is_none() {
                        admin.elect_uncleanly(self.setup.brokers()[0], topic).await.ok();
                    }
                }
                self.sleep(ROUND).await;
            }
        };
        self.in_time("the cluster to recover", recovery).await;
    }
}
