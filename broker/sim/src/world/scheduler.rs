//! Runs whichever machine has the earliest event.
//!
//! tokio does not tell when a runtime's next timer is due, so a machine with no event is also run every so often. Its
//! clock may lag behind the others' by that much, which to them is a delay on the network.

use std::cell::RefCell;
use std::panic;
use std::sync::{Arc, Once};
use std::time::Duration;

use futures::FutureExt;
use klamm_broker::env::Env;
use klamm_broker::node;
use tokio::runtime::{Builder, Runtime};
use tokio::task::LocalSet;
use tokio::time::{Instant, advance, sleep, sleep_until};
use tracing::info;

use super::host::SimHost;
use super::{CLIENTS, Event, Fate, Life, MachineId, Millis, Process, World, trace};

const LONGEST_LAG: Millis = 40;

thread_local! {
    static PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

#[derive(Default)]
struct Slot {
    /// How far the machine has been run.
    time: Millis,
    was_paused: bool,
    running: Option<Running>,
}

struct Running {
    /// Before the runtime, which its tasks need when they drop.
    clients: Option<LocalSet>,
    runtime: Runtime,
    anchor: (Instant, Millis),
    life: Arc<Life>,
}

impl Running {
    fn new(life: Arc<Life>, now: Millis) -> Running {
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build().expect("a runtime");
        let started = runtime.block_on(async { Instant::now() });
        Running { clients: None, runtime, anchor: (started, now), life }
    }

    fn block_on(&self, turn: impl Future<Output = ()>) {
        match &self.clients {
            Some(clients) => clients.block_on(&self.runtime, turn),
            None => self.runtime.block_on(turn),
        }
    }
}

/// tokio catches a task's panic, where the real broker would abort.
fn note_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            PANIC.set(PANIC.take().or_else(|| Some(panic.to_string())));
            report(panic);
        }));
    });
    PANIC.take();
}

impl World {
    /// Runs `script` on the clients' machine until it ends, or until anything panics.
    pub fn run<T: 'static>(&self, script: impl Future<Output = T> + 'static) -> Result<T, String> {
        note_panics();
        trace::install();
        let mut slots: Vec<Slot> = self.0.lock().machines.iter().map(|_| Slot::default()).collect();
        let (clients, life) = (LocalSet::new(), Arc::<Life>::default());
        let script = clients.spawn_local(script);
        slots[CLIENTS].running = Some(Running { clients: Some(clients), ..Running::new(life, 0) });
        while !script.is_finished() && PANIC.with_borrow(Option::is_none) {
            let (machine, at) = self.next_turn(&slots);
            self.take_turn(machine, &mut slots[machine], at);
            self.bury(&mut slots);
        }
        let outcome = match PANIC.take() {
            Some(panic) => Err(panic),
            None => Ok(script.now_or_never().and_then(Result::ok).expect("the script has ended")),
        };
        self.0.lock().machines.iter().flat_map(|machine| &machine.process).for_each(|it| it.life.end(Fate::Killed));
        self.bury(&mut slots);
        drop(slots);
        outcome
    }

    fn next_turn(&self, slots: &[Slot]) -> (MachineId, Millis) {
        let state = self.0.lock();
        let due = |(machine, slot): (&super::Machine, &Slot)| {
            let event = machine.inbox.first_key_value().map_or(Millis::MAX, |((at, _), _)| *at);
            event.min(slot.time + LONGEST_LAG).max(slot.time)
        };
        state.machines.iter().zip(slots).map(due).enumerate().min_by_key(|(_, at)| *at).expect("there are machines")
    }

    fn take_turn(&self, machine: MachineId, slot: &mut Slot, at: Millis) {
        let mut state = self.0.lock();
        if slot.running.is_none()
            && let Some(process) = state.machines[machine].process.clone()
        {
            slot.running = Some(self.launch(machine, process, state.machines[machine].disks.clone(), at));
        }
        slot.time = at;
        let is_paused = state.machines[machine].is_paused;
        let was_paused = std::mem::replace(&mut slot.was_paused, is_paused);
        let running = slot.running.as_ref().filter(|_| !is_paused);
        (state.anchor, state.now) = (running.map(|running| running.anchor), at);
        drop(state);
        let Some(running) = running else {
            self.deliver(machine, at);
            return;
        };
        trace::enter(machine, running.anchor);
        let until = running.anchor.0 + Duration::from_millis(at - running.anchor.1);
        running.block_on(async {
            if was_paused {
                // In one jump, or the timers would fire on time.
                advance(until - Instant::now()).await;
            } else if until > Instant::now() {
                sleep_until(until).await;
            }
            if self.deliver(machine, at) {
                // A paused clock moves only once every task waits.
                sleep(Duration::from_millis(1)).await;
                slot.time += 1;
            }
        });
    }

    fn launch(&self, machine: MachineId, process: Process, disks: Vec<klamm_disk::MemoryDisk>, at: Millis) -> Running {
        let Process { life, node: published, is_asked_to_stop, config } = process;
        let running = Running::new(life.clone(), at);
        let (world, env) = (self.clone(), Env::new(SimHost::new(self.clone(), machine, life.clone(), disks)));
        running.runtime.spawn(async move {
            let stop = is_asked_to_stop.wait_for(|&asked| asked).map(drop);
            if let Err(error) = node::run(env, config, published, stop).await
                && !life.is_over()
            {
                info!(%error, "the process exits");
                world.enter().machines[machine].exits.push(error.to_string());
            }
            life.end(Fate::Killed);
        });
        running
    }

    /// Hands a machine the events that are due, in any order. Says whether there were any.
    fn deliver(&self, machine: MachineId, at: Millis) -> bool {
        let mut state = self.enter();
        let mut events = Vec::new();
        while let Some(entry) = state.machines[machine].inbox.first_entry().filter(|entry| entry.key().0 <= at) {
            events.push(entry.remove());
        }
        state.rng.shuffle(&mut events);
        let any = !events.is_empty();
        for event in events {
            let it = &mut state.machines[machine];
            match event {
                Event::Job(job) if it.is_paused || it.is_disk_hung => it.frozen.push(job),
                Event::Job(job) => {
                    state.jobs_run += 1;
                    parking_lot::MutexGuard::unlocked(&mut state, job);
                }
                Event::Arrival(socket) => state.arrive(socket),
                Event::Wake(waker) => waker.wake(),
            }
        }
        any
    }

    /// Clears away the processes that have ended. They can no longer reach anything, so the order in which their
    /// tasks drop does not matter.
    fn bury(&self, slots: &mut [Slot]) {
        for (id, slot) in slots.iter_mut().enumerate().skip(1) {
            if slot.running.as_ref().is_some_and(|running| !running.life.is_over()) {
                continue;
            }
            let mut state = self.0.lock();
            let machine = &mut state.machines[id];
            let Some(process) = machine.process.take_if(|process| process.life.is_over()) else { continue };
            let jobs: Vec<_> = machine.inbox.extract_if(.., |_, event| matches!(event, Event::Job(_))).collect();
            let frozen = std::mem::take(&mut machine.frozen);
            state.now = slot.time;
            state.anchor = None;
            state.strike(id, process.life.fate());
            drop(state);
            process.node.set(None);
            drop((jobs, frozen, process, slot.running.take()));
        }
    }
}
