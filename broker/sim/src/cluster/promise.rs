//! Tells the checker when the faults exceed what the design promises to survive.
//!
//! An acknowledged write is on at least `min.insync.replicas` nodes, so it survives losses on fewer than that. A node
//! counts as having a loss until a later life of it is in sync everywhere. No number of dead processes is a loss.

use std::collections::{BTreeMap, BTreeSet};

use klamm_checker::{Event, Offset};
use klamm_disk::Disk;
use klamm_metadata::OFFSETS_TOPIC;
use tracing::info;

use super::setup::MIN_ISR;
use super::{Cluster, Kind};
use crate::client::{GROUP, PATIENCE};
use crate::world::{MachineId, Millis, mount_point};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    /// What was not synced: to a power loss, or a failed write.
    Unsynced,
    Disk,
    Rot(&'static str),
}

#[derive(Default)]
struct Debt {
    losses: BTreeSet<Loss>,
    /// Faults that are not over, so that the node's present life does not count.
    ongoing: u32,
}

#[derive(Default)]
pub struct Promise {
    debts: BTreeMap<MachineId, Debt>,
    acknowledged: BTreeMap<String, Offset>,
    /// Below this, every replica has a partition on its device.
    written_back: BTreeMap<String, Offset>,
    /// A moved replica is a new copy, of which nothing need be synced.
    pub replicas_may_move: bool,
    is_exceeded: BTreeSet<&'static str>,
    was_exceeded: BTreeSet<&'static str>,
    /// A request for an unclean election may take effect at any later time.
    waived: BTreeSet<&'static str>,
    whole_since: Option<Millis>,
}

fn scope(topic: &str) -> Option<String> {
    Some(if topic == OFFSETS_TOPIC { GROUP } else { topic }.to_owned())
}

impl Promise {
    pub(super) fn note_acknowledged(&mut self, topic: &str, offset: Offset) {
        self.acknowledged.insert(topic.to_owned(), offset + 1);
    }

    /// Whether a loss on this node would stay within the promise.
    pub fn allows(&self, node: MachineId) -> bool {
        self.debts.keys().filter(|&&other| other != node).count() + 1 < MIN_ISR
    }

    pub fn others_have(&self, node: MachineId, is_meant: impl Fn(Loss) -> bool) -> bool {
        self.debts.iter().any(|(&other, debt)| other != node && debt.losses.iter().copied().any(&is_meant))
    }

    pub fn was_ever_exceeded(&self, topic: &str) -> bool {
        self.was_exceeded.contains(topic)
    }

    pub fn is_waived(&self, topic: &str) -> bool {
        self.waived.contains(topic)
    }

    pub fn begin(&mut self, cluster: &Cluster, node: MachineId, loss: Loss) {
        let debt = self.debts.entry(node).or_default();
        debt.losses.insert(loss);
        debt.ongoing += 1;
        self.whole_since = None;
        if loss != Loss::Unsynced {
            self.written_back.clear();
        }
        let topics = cluster.setup.topics.iter().map(|topic| (topic.name, topic.kind));
        for (topic, kind) in topics.chain([(OFFSETS_TOPIC, Kind::Compacted)]) {
            let harms = |loss: &Loss| match *loss {
                Loss::Unsynced => kind != Kind::Synced,
                Loss::Disk => true,
                Loss::Rot(rotten) => rotten == topic,
            };
            let harmed = cluster.setup.brokers().into_iter().filter_map(|node| self.debts.get(&node));
            if harmed.filter(|debt| debt.losses.iter().any(harms)).count() >= MIN_ISR {
                self.exceed(cluster, topic, self.written_back.get(topic).copied().unwrap_or(0));
            }
        }
    }

    /// Call once the life that the loss befell has ended.
    pub fn end(&mut self, node: MachineId) {
        self.debts.get_mut(&node).expect("the loss has begun").ongoing -= 1;
    }

    pub fn waive(&mut self, cluster: &Cluster, topic: &'static str) {
        self.waived.insert(topic);
        self.exceed(cluster, topic, 0);
    }

    fn exceed(&mut self, cluster: &Cluster, topic: &'static str, from: Offset) {
        info!("{topic} may lose records from offset {from}");
        self.is_exceeded.insert(topic);
        self.was_exceeded.insert(topic);
        cluster.record(Event::Unsafe { scope: scope(topic), from });
    }

    pub(super) fn is_paid(&self) -> bool {
        self.debts.is_empty()
    }

    pub(super) fn review(&mut self, cluster: &Cluster) {
        let is_repaired = |node, loss| !matches!(loss, Loss::Rot(topic) if !cluster.is_sound(node, topic));
        self.debts.retain(|&node, debt| {
            debt.ongoing > 0 || !cluster.has_recovered(node) || !debt.losses.iter().all(|&loss| is_repaired(node, loss))
        });
        if self.is_exceeded.is_empty() || !self.is_paid() || !cluster.is_whole() {
            self.whole_since = None;
            return;
        }
        // By then no client still waits for an answer from a log that was lost.
        let now = cluster.world.now();
        if now > *self.whole_since.get_or_insert(now) + PATIENCE {
            for topic in self.is_exceeded.extract_if(.., |topic| !self.waived.contains(topic)) {
                cluster.record(Event::Safe { scope: scope(topic) });
            }
        }
    }

    /// The kernels write their caches to the devices. No power loss excuses losing what all replicas had by then.
    pub fn write_back(&mut self, cluster: &Cluster) {
        info!("every cache is written back");
        let disks: Vec<_> = cluster.world.enter().machines.iter().map(|machine| machine.disks.clone()).collect();
        let mut all = disks.iter().flat_map(|disks| disks.iter().enumerate());
        let is_synced = all.all(|(number, disk)| disk.sync_file_system(&mount_point(number)).is_ok());
        let is_calm = self.is_paid() && self.was_exceeded.is_empty() && !self.replicas_may_move;
        if is_synced && is_calm && cluster.is_whole() {
            self.written_back.clone_from(&self.acknowledged);
        }
    }
}
