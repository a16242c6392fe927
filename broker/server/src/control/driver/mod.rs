//! The task that owns the quorum. It never waits for anything but its inbox and its clock.

mod events;
mod publish;

use std::time::{Duration, Instant};

use klamm_quorum::{Fault, LogFile, Quorum, StorageError, Write};
use klamm_types::Uuid;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::time::{sleep, timeout_at};
use tracing::warn;

pub use self::events::Event;
use self::publish::Published;
use super::calls::{Calls, Route, Target};
use super::controller::Controller;
use super::frame::Content;
use super::heartbeat::Pulse;
use super::link::Lanes;
use super::peers::Peers;
use super::sessions::Predecessor;
use super::{Control, Metadata, Update};
use crate::control::vitals::Vitals;
use crate::env::{self, Env};
use crate::net::peer::Dialer;

/// The longest sleep, and so how late a session's end may be noticed.
const MAX_SLEEP: Duration = Duration::from_millis(100);
const MAX_EVENTS_PER_STEP: usize = 1024;
const FULL_DISK_PAUSE: Duration = Duration::from_millis(250);

pub struct Driver {
    control: Control,
    env: Env,
    quorum: Quorum,
    /// `None` while a write has it.
    log: Option<LogFile>,
    metadata: Metadata,
    peers: Peers,
    calls: Calls,
    pulse: Pulse,
    vitals: Vitals,
    /// `Some` while this node leads.
    controller: Option<Controller>,
    predecessor: Option<Predecessor>,
    phase: Phase,
    published: Published,
    last_turn: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Running,
    /// Handing over partitions.
    Stopping,
    /// Passing on the lead.
    Retiring,
}

/// Why the driver ends.
enum Halt {
    Fault(Fault),
    Other(String),
}

impl Driver {
    pub fn new(
        control: Control,
        dialer: Dialer,
        incarnation: Uuid,
        quorum: Quorum,
        log: LogFile,
        metadata: Metadata,
        updates: UnboundedSender<Update>,
    ) -> Driver {
        let (config, env, hello) = (control.0.config.clone(), dialer.env.clone(), quorum.hello());
        let listener = hello.address.as_ref().or_else(|| config.inter_broker_listener()?.advertised.as_ref());
        Driver {
            peers: Peers::new(Lanes::new(control.clone(), dialer), &hello, incarnation, listener, config.formats),
            pulse: Pulse::new(config.node_id, incarnation, config.heartbeat_interval),
            vitals: Vitals::new(config.replica_lag_max),
            control,
            env,
            quorum,
            log: Some(log),
            metadata,
            calls: Calls::default(),
            controller: None,
            predecessor: None,
            phase: Phase::Running,
            published: Published::new(updates),
            last_turn: env::now(),
        }
    }

    pub async fn run(mut self, mut inbox: UnboundedReceiver<Event>) {
        let reason = loop {
            match self.turn(&mut inbox).await {
                Ok(()) => {}
                Err(Halt::Fault(fault @ Fault::Superseded { .. })) => break self.give_up_log(fault, &mut inbox).await,
                Err(Halt::Fault(fault)) => break fault.to_string(),
                Err(Halt::Other(reason)) => break reason,
            }
        };
        self.control.status().update(|status| {
            (status.obstacle, status.fatal) = (Some(reason.clone()), Some(reason));
        });
    }

    async fn turn(&mut self, inbox: &mut UnboundedReceiver<Event>) -> Result<(), Halt> {
        let began = env::now();
        self.forgive_stall(began);
        self.step(began).map_err(Halt::Fault)?;
        let deadlines = [Some(self.quorum.deadline()), self.calls.deadline(), self.pulse.deadline()];
        let deadline = deadlines.into_iter().flatten().fold(began + MAX_SLEEP, Instant::min);
        let first = timeout_at(deadline.into(), inbox.recv()).await.ok().flatten();
        let now = env::now();
        let rest = std::iter::from_fn(|| inbox.try_recv().ok()).take(MAX_EVENTS_PER_STEP);
        first.into_iter().chain(rest).try_for_each(|event| self.handle(event, now))
    }

    /// Heartbeats sent during a stall of this node may still be in the kernel's buffers.
    fn forgive_stall(&mut self, now: Instant) {
        let config = &self.control.0.config;
        let harmless = MAX_SLEEP + (config.session_timeout - config.heartbeat_interval) / 4;
        let gap = now - std::mem::replace(&mut self.last_turn, now);
        self.vitals.forgive(gap.saturating_sub(harmless));
        if gap > harmless {
            self.predecessor = None;
            self.controller.iter_mut().for_each(|controller| controller.sessions.restart(now));
        }
    }

    fn step(&mut self, now: Instant) -> Result<(), Fault> {
        let is_passing_lead = loop {
            self.advance(now)?;
            self.publish_image();
            self.speak_to_controller(now);
            let Some(controller) = &mut self.controller else { break false };
            // With a round in flight, its askers could not be told whether it was committed.
            if self.phase == Phase::Retiring && !controller.is_in_round() && self.quorum.pass_lead(now) {
                self.advance(now)?;
                self.publish_image();
                break true;
            }
            if !controller.begin_round(&mut self.quorum, &self.metadata.image, &self.peers, now) {
                break false;
            }
        };
        self.peers.dial(&self.quorum);
        self.control.meters().observe(&self.quorum, now);
        self.publish_status(is_passing_lead, now);
        self.calls.finish(self.quorum.applied_index());
        Ok(())
    }

    fn advance(&mut self, now: Instant) -> Result<(), Fault> {
        let output = self.quorum.advance(&mut self.metadata, now)?;
        if let Some(hello) = &output.hello {
            self.peers.announce(hello);
        }
        for (to, message) in output.messages {
            match self.peers.link_to(to) {
                Some(link) => self.peers.send(link, Content::Raft(message)),
                None => self.quorum.messages_lost(to),
            }
        }
        if let Some(write) = output.write {
            let log = self.log.take().expect("one write is handed out at a time");
            self.vitals.set_writing(Some(now));
            tokio::spawn(store(self.env.clone(), self.control.clone(), log, write));
        }
        self.follow_term(now);
        let applied = self.quorum.applied_index();
        let unclean = &self.control.0.unclean_elections;
        let replies = self.controller.as_mut().map(|active| active.end_round(applied, &output.confirmed, unclean));
        replies.into_iter().flatten().for_each(|(route, reply)| self.reply(route, reply, now));
        Ok(())
    }

    /// Keeps a controller for exactly the term that this node leads.
    fn follow_term(&mut self, now: Instant) {
        let led = self.quorum.is_leader().then(|| self.quorum.term());
        if let Some(deposed) = self.controller.take_if(|controller| Some(controller.term) != led) {
            deposed.depose().into_iter().for_each(|(route, reply)| self.reply(route, reply, now));
        }
        if let (None, Some(term)) = (&self.controller, led) {
            let (env, config) = (self.env.clone(), self.control.0.config.clone());
            self.controller = Some(Controller::new(env, config, term, self.predecessor.take(), now));
        }
    }

    fn speak_to_controller(&mut self, now: Instant) {
        let route = match self.controller {
            Some(_) => Some(Route::Local),
            None => self.quorum.leader().and_then(|leader| self.peers.link_to(leader.identity.id)).map(Route::Link),
        };
        let target = route.map(|route| Target { term: self.quorum.term(), route });
        let beat =
            self.pulse.take_due(target.filter(|_| !self.vitals.is_stuck(now)), self.phase != Phase::Running, now);
        let questions = self.calls.take_due(target, |link| self.peers.is_open(link), now);
        match route {
            None => {}
            Some(Route::Link(link)) => {
                let contents = beat.map(Content::Heartbeat).into_iter();
                contents
                    .chain(questions.into_iter().map(Content::Question))
                    .for_each(|said| self.peers.send(link, said));
            }
            Some(Route::Local) => {
                if let Some((controller, beat)) = self.controller.as_mut().zip(beat) {
                    controller.sessions.heard(self.control.0.config.node_id, beat, now);
                }
                questions.into_iter().for_each(|question| self.asked(Route::Local, question, true, now));
            }
        }
    }

    /// Returns the reason to stop with.
    async fn give_up_log(&mut self, fault: Fault, inbox: &mut UnboundedReceiver<Event>) -> String {
        let log = loop {
            if let Some(log) = self.log.take() {
                break log;
            }
            if let Some(Event::Written(log, _)) = inbox.recv().await {
                break *log;
            }
        };
        match self.env.blocking(move || log.set_aside()).await {
            Ok(path) => format!("{fault}; the log is now {}, and the next start joins that quorum", path.display()),
            Err(error) => format!("{fault}, which cannot be set aside: {error}"),
        }
    }
}

async fn store(env: Env, control: Control, mut log: LogFile, mut write: Write) {
    let mut has_warned = false;
    loop {
        let outcome;
        (outcome, log, write) = env.blocking(move || (log.write(&write), log, write)).await;
        let Err(error @ StorageError::Full { .. }) = outcome else {
            return control.tell(Event::Written(Box::new(log), outcome));
        };
        if !std::mem::replace(&mut has_warned, true) {
            warn!("{error}; this node's metadata stands still until there is");
        }
        sleep(FULL_DISK_PAUSE).await;
    }
}
