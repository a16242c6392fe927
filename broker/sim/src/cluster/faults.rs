//! What can be done to a node.

use std::path::PathBuf;
use std::sync::Arc;

use klamm_disk::MemoryDisk;
use tracing::info;

use super::{Cluster, Loss};
use crate::world::{Fate, Lane, Life, MachineId, Millis, Path};

/// How long a process gets to stop by itself.
const GRACE: Millis = 10_000;

#[derive(Clone, Copy, Debug)]
pub enum Failing {
    Everything,
    /// Only for the present process.
    Syncs,
}

/// From each of some machines to each of others.
pub fn paths(from: &[MachineId], to: &[MachineId], lanes: &[Lane]) -> Vec<Path> {
    let pairs = from.iter().flat_map(|&from| to.iter().map(move |&to| (from, to))).filter(|(from, to)| from != to);
    pairs.flat_map(|(from, to)| lanes.iter().map(move |&lane| Path { from, to, lane })).collect()
}

impl Cluster {
    fn life(&self, node: MachineId) -> Option<Arc<Life>> {
        self.world.enter().machines[node].process.as_ref().map(|process| process.life.clone())
    }

    pub(super) fn revive(&self, node: MachineId) {
        if self.member(node).holds == 0 && self.life(node).is_none() {
            self.world.enter().start(node, self.member(node).config.clone());
        }
    }

    /// Lets a node start again, after each call that ended it.
    pub fn restart(&self, node: MachineId) {
        info!("node {node} may start");
        self.member(node).holds -= 1;
        self.revive(node);
    }

    pub(super) fn restart_all(&self) {
        for node in self.setup.nodes() {
            self.member(node).holds = 0;
            self.revive(node);
        }
    }

    /// Ends a process, and keeps it down until [`Cluster::restart`].
    pub async fn crash(&self, node: MachineId, fate: Fate) {
        self.crash_after(node, fate, None).await;
    }

    /// The same, but just before one of the process's next changes to a disk, if it makes that many soon.
    pub async fn crash_after(&self, node: MachineId, fate: Fate, changes: Option<u64>) {
        info!("FAULT: node {node} {fate:?} after {changes:?} changes");
        let is_lossy = matches!(fate, Fate::PowerLost | Fate::CacheLost);
        if is_lossy {
            self.promise().begin(self, node, Loss::Unsynced);
        }
        self.member(node).holds += 1;
        match self.life(node) {
            Some(life) => {
                changes.into_iter().for_each(|changes| life.end_after(changes, fate));
                self.outlive(node, &life, changes.map_or(0, |_| 1_500), fate).await;
            }
            None => self.world.enter().strike(node, fate),
        }
        if is_lossy {
            self.promise().end(node);
        }
    }

    /// SIGTERM, and `kill -9` if that takes too long. The node stays down until [`Cluster::restart`].
    pub async fn stop(&self, node: MachineId) {
        info!("FAULT: node {node} is asked to stop");
        self.member(node).holds += 1;
        let process = self.world.enter().machines[node].process.clone();
        if let Some(process) = process {
            process.is_asked_to_stop.set(true);
            self.world.enter().nudge(node);
            self.outlive(node, &process.life, GRACE, Fate::Killed).await;
        }
    }

    async fn outlive(&self, node: MachineId, life: &Arc<Life>, patience: Millis, fate: Fate) {
        let deadline = self.world.now() + patience;
        while !life.is_over() && self.world.now() < deadline {
            self.sleep(20).await;
        }
        life.end(fate);
        while self.life(node).is_some_and(|present| Arc::ptr_eq(&present, life)) {
            self.sleep(1).await;
        }
    }

    /// Kills a node and replaces some of its disks with empty ones. It stays down until [`Cluster::restart`].
    pub async fn wipe(&self, node: MachineId, disks: &[usize], fate: Fate) {
        self.promise().begin(self, node, Loss::Disk);
        self.crash(node, fate).await;
        info!("FAULT: node {node} loses disks {disks:?}");
        disks.iter().for_each(|&disk| self.disk(node, disk).wipe());
        self.promise().end(node);
    }

    fn disk(&self, node: MachineId, disk: usize) -> MemoryDisk {
        self.world.enter().machines[node].disks[disk].clone()
    }

    /// Leaves only `room` more bytes on a disk for as long as `meanwhile` runs.
    pub async fn with_full_disk(&self, node: MachineId, disk: usize, room: u64, meanwhile: impl Future<Output = ()>) {
        info!("FAULT: disk {disk} of node {node} is full in {room} bytes");
        let disk = self.disk(node, disk);
        disk.set_capacity(Some(disk.used() + room));
        self.with_disk_fault(node, meanwhile).await;
        info!("node {node} has room again");
        disk.set_capacity(None);
    }

    /// Fails what is under a path for as long as `meanwhile` runs. Then stops the node, since a failed log stays
    /// offline until it is restarted.
    pub async fn with_failing_disk(
        &self,
        node: MachineId,
        (disk, path): (usize, PathBuf),
        failing: Failing,
        meanwhile: impl Future<Output = ()>,
    ) {
        info!("FAULT: {failing:?} under {} of node {node} will fail", path.display());
        self.promise().begin(self, node, Loss::Unsynced);
        match (failing, self.life(node)) {
            (Failing::Syncs, Some(life)) => *life.failing_syncs.lock() = Some(path),
            _ => self.disk(node, disk).fail_under(path),
        }
        let until_stopped = async {
            meanwhile.await;
            info!("the disk of node {node} works again");
            self.disk(node, disk).heal();
            if self.world.enter().rng.one_in(2) { self.stop(node).await } else { self.crash(node, Fate::Killed).await }
        };
        self.with_disk_fault(node, until_stopped).await;
        self.promise().end(node);
        self.restart(node);
    }

    async fn with_disk_fault(&self, node: MachineId, meanwhile: impl Future<Output = ()>) {
        self.member(node).disk_faults += 1;
        meanwhile.await;
        let mut member = self.member(node);
        (member.disk_faults, member.had_disk_fault_at) = (member.disk_faults - 1, self.world.now());
    }

    pub fn set_paused(&self, node: MachineId, is_paused: bool) {
        info!("FAULT: node {node} is paused: {is_paused}");
        self.world.enter().set_paused(node, is_paused);
    }

    pub fn set_disk_hung(&self, node: MachineId, is_hung: bool) {
        info!("FAULT: the disks of node {node} hang: {is_hung}");
        self.world.enter().set_disk_hung(node, is_hung);
    }

    /// Returns the paths, for [`Cluster::mend`].
    pub fn cut(&self, paths: Vec<Path>) -> Vec<Path> {
        info!("FAULT: cut {}", describe(&paths));
        paths.iter().for_each(|&path| self.world.enter().network.cut(path));
        paths
    }

    pub fn cut_between(&self, some: &[MachineId], others: &[MachineId], lanes: &[Lane]) -> Vec<Path> {
        self.cut([paths(some, others, lanes), paths(others, some, lanes)].concat())
    }

    pub fn mend(&self, paths: &[Path]) {
        info!("mend {}", describe(paths));
        self.world.enter().mend(paths);
    }
}

fn describe(paths: &[Path]) -> String {
    let pairs = paths.chunk_by(|a, b| (a.from, a.to) == (b.from, b.to));
    let pair = |lanes: &[Path]| match lanes {
        [Path { from, to, lane }] => format!("{from}>{to} {lane:?}"),
        _ => format!("{}>{}", lanes[0].from, lanes[0].to),
    };
    pairs.map(pair).collect::<Vec<_>>().join(", ")
}
