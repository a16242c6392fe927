//! What reaches the driver, and where it goes.

use std::time::Instant;

use bytes::Bytes;
use klamm_quorum::{LogFile, Malformed, RaftId, StorageError};
use klamm_types::Uuid;
use tokio::sync::mpsc::Sender;
use tracing::warn;

use super::{Driver, Halt, Phase};
use crate::control::calls::{Call, Route};
use crate::control::controller::Asker;
use crate::control::frame::{Answer, Content, Question, Reply};
use crate::control::link::LinkId;
use crate::control::sessions::Predecessor;
use crate::net::peer::Link;

pub enum Event {
    Accepted(Box<Link>),
    Opened(LinkId, Sender<Bytes>),
    Frame(LinkId, Content),
    Closed(LinkId),
    /// Nothing listens where that process did.
    Refused(RaftId, Uuid),
    Written(Box<LogFile>, Result<(), StorageError>),
    Call(Call),
    /// The partitions have acted on the update with this index.
    Acted(u64),
    Tended,
    Stop,
    Retire,
    Fatal(String),
}

impl Driver {
    pub(super) fn handle(&mut self, event: Event, now: Instant) -> Result<(), Halt> {
        match event {
            Event::Accepted(link) => drop(tokio::spawn(self.peers.lanes.clone().serve(*link))),
            Event::Opened(link, sender) => self.peers.opened(link, sender),
            Event::Frame(link, content) => {
                if let Err(error) = self.heard(link, content, now) {
                    warn!(%error, "closing a control link");
                    self.peers.closed(link, &mut self.quorum);
                }
            }
            Event::Closed(link) => self.peers.closed(link, &mut self.quorum),
            Event::Refused(peer, incarnation) => self.peers.refused(peer, incarnation, &mut self.quorum, now),
            Event::Written(log, outcome) => {
                outcome.map_err(|error| Halt::Other(error.to_string()))?;
                self.log = Some(*log);
                self.vitals.set_writing(None);
                self.quorum.written();
            }
            Event::Call(call) => self.calls.add(call),
            Event::Acted(index) => self.pulse.acted = self.pulse.acted.max(index),
            Event::Tended => self.vitals.tended(now),
            Event::Stop => {
                self.phase = Phase::Stopping;
                self.quorum.begin_stopping();
            }
            Event::Retire => self.phase = Phase::Retiring,
            Event::Fatal(reason) => return Err(Halt::Other(reason)),
        }
        Ok(())
    }

    fn heard(&mut self, link: LinkId, content: Content, now: Instant) -> Result<(), Malformed> {
        if let Content::Greeting(greeting) = content {
            return self.peers.greeted(link, greeting, &mut self.quorum, now);
        }
        let Some((peer, node)) = self.peers.sender_of(link) else { return Ok(()) };
        // This keeps out a node of another cluster, and a second process that claims a running node's id.
        let is_member = self.quorum.is_connected_member(peer);
        let leads = self.quorum.leader().is_some_and(|leader| leader.identity.id == peer);
        if leads || self.predecessor.is_some_and(|it| it.node == node) {
            self.predecessor = Some(Predecessor { node, heard: now });
        }
        match content {
            Content::Greeting(_) => {}
            Content::Raft(message) => {
                self.quorum.receive(peer, message, now)?;
                self.follow_term(now);
            }
            Content::Heartbeat(beat) => {
                if let Some(controller) = self.controller.as_mut().filter(|_| is_member) {
                    controller.sessions.heard(node, beat, now);
                }
            }
            Content::Question(question) => self.asked(Route::Link(link), question, is_member, now),
            Content::Reply(reply) => self.calls.answered(Route::Link(link), reply, now),
        }
        Ok(())
    }

    pub(super) fn asked(&mut self, route: Route, question: Question, is_member: bool, now: Instant) {
        let asker = Asker { route, id: question.id };
        let controller = self.controller.as_mut().filter(|controller| is_member && !controller.is_full());
        let answer = match (controller, question.ask) {
            (Some(controller), Some(ask)) => return controller.enqueue(asker, ask),
            (Some(_), None) => Answer::Unreadable("the question is of an unknown kind".to_owned()),
            (None, _) => Answer::NotNow(()),
        };
        self.reply(route, asker.reply(0, answer).1, now);
    }

    pub(super) fn reply(&mut self, route: Route, reply: Reply, now: Instant) {
        match route {
            Route::Local => self.calls.answered(route, reply, now),
            Route::Link(link) => self.peers.send(link, Content::Reply(reply)),
        }
    }
}
