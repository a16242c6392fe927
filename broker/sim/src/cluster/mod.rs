//! One run: the nodes, the history, and the script that acts on them from the clients' machine.

mod ending;
mod faults;
mod promise;
mod segments;
mod setup;
mod view;

use std::cell::{Cell, RefCell, RefMut};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use klamm_broker::config::Config;
use klamm_checker::{Event, Report, Rule, Value, check};
use klamm_wire::ErrorCode;
use tokio::sync::Notify;
use tokio::task::spawn_local;
use tracing::{debug, info};

pub use self::faults::{Failing, paths};
pub use self::promise::Loss;
use self::promise::Promise;
pub use self::setup::{Kind, Role, Setup, Topic};
use crate::client::Client;
use crate::rng::Rng;
use crate::world::{MachineId, Millis, World};

const ROUND: Millis = 250;
/// How long anything may take that should happen by itself.
const EVENTUALLY: Millis = 60_000;

#[derive(Clone)]
pub struct Cluster(Rc<Shared>);

pub struct Shared {
    pub world: World,
    pub setup: Setup,
    /// Consumers then read committed records only.
    pub has_transactions: Cell<bool>,
    members: RefCell<Vec<Member>>,
    history: RefCell<Vec<Event>>,
    complaints: RefCell<Vec<String>>,
    promise: RefCell<Promise>,
    phase: Cell<Phase>,
    last_value: Cell<Value>,
    stirred: Notify,
}

struct Member {
    config: Arc<Config>,
    /// How many faults keep it from being started.
    holds: u32,
    /// How many faults its disks have.
    disk_faults: u32,
    had_disk_fault_at: Millis,
    had_rot: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Troubled,
    Healed,
}

/// What a run did, and what was wrong with it.
#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    pub failures: Vec<String>,
    pub report: Report,
    pub history: Vec<Event>,
    pub duration: Millis,
    pub messages: u64,
    pub jobs: u64,
    pub digest: u32,
}

impl Deref for Cluster {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

/// Starts the nodes and runs `script`, which must call [`Cluster::finish`] in the end.
pub fn simulate(rng: Rng, setup: Setup, script: impl AsyncFnOnce(Cluster) + 'static) -> Run {
    let world = World::new(rng, setup.roles.len(), setup.log_dirs);
    let member =
        |node| Member { config: setup.config(node), holds: 0, disk_faults: 0, had_disk_fault_at: 0, had_rot: false };
    let cluster = Cluster(Rc::new(Shared {
        world: world.clone(),
        members: RefCell::new(setup.nodes().into_iter().map(member).collect()),
        history: RefCell::new(setup.topics.iter().map(Topic::policy).collect()),
        complaints: RefCell::default(),
        promise: RefCell::default(),
        phase: Cell::new(Phase::Troubled),
        has_transactions: Cell::new(false),
        last_value: Cell::new(0),
        stirred: Notify::new(),
        setup,
    }));
    let (keeper, actor) = (cluster.clone(), cluster.clone());
    let ended = world.run(async move {
        spawn_local(keeper.keep());
        script(actor).await;
    });
    let history = cluster.history.take();
    let report = check(&history);
    // A run that was cut short has no last reads, which would only hide why.
    let violations = report.violations.iter().filter(|it| ended.is_ok() || it.rule != Rule::Incomplete);
    let violations: Vec<_> = violations.map(ToString::to_string).collect();
    let failures = violations.into_iter().chain(cluster.complaints.take()).chain(ended.err()).collect();
    let state = world.enter();
    let (messages, digest) = (state.network.messages, state.network.digest);
    Run { failures, report, history, duration: state.now, messages, jobs: state.jobs_run, digest }
}

impl Cluster {
    pub fn record(&self, event: Event) {
        let mut history = self.history.borrow_mut();
        debug!("line {}: {event:?}", history.len() + 1);
        if let Event::Ack { partition, offset, .. } = &event {
            self.promise().note_acknowledged(partition, *offset);
        }
        history.push(event);
    }

    /// For a topic that is made anew: any of its old records would now be one that nobody sent.
    pub fn forget_writes(&self) {
        self.history.borrow_mut().retain(|event| matches!(event, Event::Policy { .. }));
    }

    /// Fails the run for something that a history does not show.
    pub fn complain(&self, complaint: String) {
        info!("WRONG: {complaint}");
        let mut complaints = self.complaints.borrow_mut();
        if !complaints.contains(&complaint) {
            complaints.push(complaint);
        }
    }

    pub fn next_value(&self) -> Value {
        self.last_value.replace(self.last_value.get() + 1)
    }

    pub fn phase(&self) -> Phase {
        self.phase.get()
    }

    pub fn promise(&self) -> RefMut<'_, Promise> {
        self.promise.borrow_mut()
    }

    fn member(&self, node: MachineId) -> RefMut<'_, Member> {
        RefMut::map(self.members.borrow_mut(), |members| &mut members[node - 1])
    }

    pub async fn sleep(&self, duration: Millis) {
        self.world.sleep(duration).await;
    }

    /// A client's pause, which [`Cluster::stir`] cuts short.
    pub async fn rest(&self, duration: Millis) {
        tokio::select! {
            biased;
            () = self.stirred.notified() => {}
            () = self.sleep(duration) => {}
        }
    }

    /// Has every resting client act now, so that a fault meets requests that are half done.
    pub fn stir(&self) {
        self.stirred.notify_waiters();
    }

    /// Panics if `work` takes longer than anything should.
    pub async fn in_time<T>(&self, what: &str, work: impl Future<Output = T>) -> T {
        tokio::select! {
            biased;
            done = work => done,
            () = self.sleep(EVENTUALLY) => panic!("waited in vain for {what}\n{}", self.describe()),
        }
    }

    pub async fn until(&self, what: &str, is_so: impl Fn() -> bool) {
        let watch = async {
            let mut pause = 2;
            while !is_so() {
                self.sleep(pause).await;
                pause = 50.min(pause + 2);
            }
        };
        self.in_time(what, watch).await;
    }

    pub async fn create_topics(&self) {
        self.until("the cluster to be founded", || self.is_whole()).await;
        let (mut admin, via) = (Client::new(self), self.setup.brokers()[0]);
        for topic in &self.setup.topics {
            let create = async {
                while !matches!(admin.create_topic(via, topic).await, Ok(()) | Err(ErrorCode::TOPIC_ALREADY_EXISTS)) {
                    self.sleep(ROUND).await;
                }
            };
            self.in_time("a topic to be created", create).await;
        }
        self.until("the topics to be served", || self.is_whole()).await;
    }

    /// Restarts what has stopped, as a kubelet would, and watches for what must never be.
    async fn keep(self) {
        loop {
            for node in self.setup.nodes() {
                self.check_exits(node);
                self.check_offsets(node);
                self.revive(node);
            }
            self.promise().review(&self);
            self.sleep(ROUND).await;
        }
    }

    fn check_exits(&self, node: MachineId) {
        let now = self.world.now();
        let mut member = self.member(node);
        if member.disk_faults > 0 {
            member.had_disk_fault_at = now;
        }
        let exits = std::mem::take(&mut self.world.enter().machines[node].exits);
        // A failure that a job met may be acted on a little later.
        if member.had_disk_fault_at == 0 || now > member.had_disk_fault_at + 4 * ROUND {
            exits.into_iter().for_each(|why| self.complain(format!("node {node} exited with sound disks: {why}")));
        }
    }

    fn check_offsets(&self, node: MachineId) {
        for it in self.node(node).iter().flat_map(|node| node.partitions.stats()) {
            if !(it.start <= it.high_watermark && it.high_watermark <= it.end) {
                self.complain(format!("the high watermark of {} is outside its log on node {node}", it.topic));
            }
        }
    }
}
