//! What a simulated process is given in place of the operating system.

use std::io;
use std::sync::Arc;

use futures::future::BoxFuture;
use klamm_broker::env::{Host, Listener, Stream};
use klamm_disk::{Disk, MemoryDisk};
use klamm_types::{Address, Timestamp};

use super::disk::Mounts;
use super::socket::{Port, Socket};
use super::{EPOCH_MS, Lane, Life, MachineId, World};

/// Small, so that segments are closed and opened again all the time.
const OPEN_FILES: usize = 8;

pub fn host_name(machine: MachineId) -> String {
    format!("n{machine}")
}

fn machine_named(host: &str) -> MachineId {
    host.strip_prefix('n').and_then(|number| number.parse().ok()).expect("a simulated host's name")
}

pub(super) struct SimHost {
    world: World,
    machine: MachineId,
    life: Arc<Life>,
    disk: Arc<dyn Disk>,
}

impl SimHost {
    pub fn new(world: World, machine: MachineId, life: Arc<Life>, disks: Vec<MemoryDisk>) -> SimHost {
        SimHost { world, machine, disk: Arc::new(Mounts { disks, life: life.clone() }), life }
    }
}

impl Host for SimHost {
    fn disk(&self) -> Arc<dyn Disk> {
        self.disk.clone()
    }

    fn open_file_budget(&self) -> usize {
        OPEN_FILES
    }

    fn listen(&self, address: Address) -> BoxFuture<'static, io::Result<Box<dyn Listener>>> {
        let (world, life, place) = (self.world.clone(), self.life.clone(), (self.machine, Lane::of(address.port)));
        Box::pin(async move { Ok(Box::new(Port::bind(world, life, place)) as Box<dyn Listener>) })
    }

    fn connect(&self, address: Address) -> BoxFuture<'static, io::Result<Box<dyn Stream>>> {
        let to = (machine_named(&address.host), Lane::of(address.port));
        let connecting = Socket::connect(self.world.clone(), self.life.clone(), self.machine, to);
        Box::pin(async move { Ok(Box::new(connecting.await?) as Box<dyn Stream>) })
    }

    fn wall_clock(&self) -> Timestamp {
        let state = self.world.enter();
        Timestamp(EPOCH_MS + state.now as i64 + state.machines[self.machine].clock_skew)
    }

    fn random(&self) -> u64 {
        self.world.enter().rng.next()
    }

    fn spawn_blocking(&self, job: Box<dyn FnOnce() + Send>) {
        if !self.life.is_over() {
            self.world.enter().spawn_job(self.machine, job);
        }
    }

    fn spawn_control(&self, task: BoxFuture<'static, ()>) {
        tokio::spawn(task);
    }
}
