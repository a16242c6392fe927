//! The simulated machines: their clocks, their network, their disks and the processes that run on them.
//!
//! Everything runs on one thread. Each process has a tokio runtime of its own with a paused clock, so that it can be
//! frozen or dropped as a whole.

mod disk;
mod host;
mod net;
mod scheduler;
mod socket;
mod trace;

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Poll, Waker};

use klamm_broker::config::Config;
use klamm_broker::env::Watch;
use klamm_broker::node::Node;
use klamm_disk::MemoryDisk;
use parking_lot::{Mutex, MutexGuard};
use tokio::time::Instant;

pub use self::disk::{Life, mount_point};
pub use self::host::host_name;
pub use self::net::{Lane, Path, Talk};
use self::net::{Network, SocketId};
pub use self::socket::Socket;
use crate::rng::Rng;

/// Simulated time, from the start of the run.
pub type Millis = u64;

/// A node's machine has the number of its `node.id`.
pub type MachineId = usize;
pub const CLIENTS: MachineId = 0;

/// What the wall clocks show at the start.
pub const EPOCH_MS: i64 = 1_800_000_000_000;

#[derive(Clone)]
pub struct World(Arc<Mutex<State>>);

pub struct State {
    pub rng: Rng,
    pub machines: Vec<Machine>,
    pub network: Network,
    /// The clock of the machine that runs.
    pub now: Millis,
    /// One moment, on the clock of that machine's runtime and on the world's.
    anchor: Option<(Instant, Millis)>,
    scheduled: u64,
    /// The longest that a blocking job usually waits.
    job_delay: Millis,
    pub jobs_run: u64,
}

#[derive(Default)]
pub struct Machine {
    pub process: Option<Process>,
    /// One for each log directory.
    pub disks: Vec<MemoryDisk>,
    pub clock_skew: i64,
    /// Why processes stopped by themselves.
    pub exits: Vec<String>,
    is_unplugged: bool,
    is_paused: bool,
    is_disk_hung: bool,
    inbox: BTreeMap<(Millis, u64), Event>,
    /// Blocking jobs that came due during a pause or a hang.
    frozen: Vec<Job>,
}

#[derive(Clone)]
pub struct Process {
    pub life: Arc<Life>,
    pub node: Watch<Option<Arc<Node>>>,
    pub is_asked_to_stop: Watch<bool>,
    config: Arc<Config>,
}

/// How a process ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// `kill -9`: its connections close, and new ones are refused.
    Killed,
    /// Killed along with its address, as a deleted pod is: its peers hear nothing.
    Vanished,
    /// Silent too, and what was not synced is kept, dropped or torn.
    PowerLost,
    /// The power loss that drops everything that was not synced.
    CacheLost,
}

type Job = Box<dyn FnOnce() + Send>;

enum Event {
    Job(Job),
    Arrival(SocketId),
    Wake(Waker),
}

impl World {
    pub fn new(mut rng: Rng, nodes: usize, disks_each: usize) -> World {
        let machine = |_| Machine { disks: (0..disks_each).map(|_| MemoryDisk::new()).collect(), ..Machine::default() };
        World(Arc::new(Mutex::new(State {
            machines: (0..=nodes).map(machine).collect(),
            network: Network::new(&mut rng),
            now: 0,
            anchor: None,
            scheduled: 0,
            job_delay: rng.pick(&[1, 4, 4, 30]),
            jobs_run: 0,
            rng,
        })))
    }

    /// Only for code that runs on a machine.
    pub fn enter(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.lock();
        if let Some((instant, then)) = state.anchor {
            state.now = then + instant.elapsed().as_millis() as Millis;
        }
        state
    }

    pub fn now(&self) -> Millis {
        self.enter().now
    }

    /// For clients. Unlike a runtime's own timer, this keeps its place among the events of the other machines.
    pub async fn sleep(&self, duration: Millis) {
        let (mut is_set, until) = (false, self.now() + duration);
        poll_fn(|cx| {
            let mut state = self.enter();
            if state.now >= until {
                return Poll::Ready(());
            }
            if !std::mem::replace(&mut is_set, true) {
                state.schedule(CLIENTS, until, Event::Wake(cx.waker().clone()));
            }
            Poll::Pending
        })
        .await
    }
}

impl State {
    fn schedule(&mut self, machine: MachineId, at: Millis, event: Event) {
        self.scheduled += 1;
        self.machines[machine].inbox.insert((at, self.scheduled), event);
    }

    fn spawn_job(&mut self, machine: MachineId, job: Job) {
        let longest = if self.rng.one_in(100) { 400 } else { self.job_delay };
        let at = self.now + self.rng.spread(longest);
        self.schedule(machine, at, Event::Job(job));
    }

    /// The machine must have no process.
    pub fn start(&mut self, machine: MachineId, config: Arc<Config>) {
        let (life, node, is_asked_to_stop) = (Arc::default(), Watch::new(None), Watch::new(false));
        let replaced = self.machines[machine].process.replace(Process { life, node, is_asked_to_stop, config });
        assert!(replaced.is_none(), "node {machine} is running");
        self.machines[machine].is_unplugged = false;
        self.retransmit();
        self.nudge(machine);
    }

    /// Has a process see at once what was done to it from outside.
    pub fn nudge(&mut self, machine: MachineId) {
        self.schedule(machine, self.now, Event::Wake(Waker::noop().clone()));
    }

    /// SIGSTOP and SIGCONT. The kernel goes on accepting connections and bytes.
    pub fn set_paused(&mut self, machine: MachineId, is_paused: bool) {
        self.machines[machine].is_paused = is_paused;
        self.thaw(machine);
    }

    /// Holds up every blocking job: syncs, cold reads, deletions.
    pub fn set_disk_hung(&mut self, machine: MachineId, is_hung: bool) {
        self.machines[machine].is_disk_hung = is_hung;
        self.thaw(machine);
    }

    fn thaw(&mut self, machine: MachineId) {
        for job in std::mem::take(&mut self.machines[machine].frozen) {
            self.spawn_job(machine, job);
        }
        self.nudge(machine);
    }

    /// The node, once it has opened its logs and for as long as it lives.
    pub fn node(&self, machine: MachineId) -> Option<Arc<Node>> {
        self.machines[machine].process.as_ref().filter(|process| !process.life.is_over())?.node.get()
    }

    /// Does to a machine what the end of its process does. It may have ended before.
    pub fn strike(&mut self, id: MachineId, fate: Fate) {
        let machine = &mut self.machines[id];
        machine.is_paused = false;
        machine.is_unplugged |= fate != Fate::Killed;
        for disk in &machine.disks {
            match fate {
                Fate::Killed | Fate::Vanished => disk.end_process(),
                Fate::PowerLost => disk.lose_power(self.rng.next()),
                Fate::CacheLost => disk.lose_all_unsynced(),
            }
        }
        self.close_sockets_of(id, fate);
    }
}
