//! The active controller's view of which brokers are alive.

use std::collections::BTreeMap;
use std::mem;
use std::time::{Duration, Instant};

use klamm_metadata::{Broker, BrokerState, Image, Request};
use klamm_types::{BrokerEpoch, NodeId};
use tracing::{info, warn};

use super::frame::Heartbeat;

pub struct Sessions {
    timeout: Duration,
    /// No silence counts from before this: the controller was not listening.
    since: Instant,
    /// The exception: this node was listening to the controller before it.
    predecessor: Option<Predecessor>,
    beats: BTreeMap<NodeId, (Heartbeat, Instant)>,
    /// Each broker's present life, and when this controller first saw it.
    lives: BTreeMap<NodeId, (BrokerEpoch, Instant)>,
}

/// The last other node that led the quorum, and when anything last came from it.
#[derive(Clone, Copy)]
pub struct Predecessor {
    pub node: NodeId,
    pub heard: Instant,
}

impl Sessions {
    pub fn new(timeout: Duration, predecessor: Option<Predecessor>, now: Instant) -> Sessions {
        Sessions { timeout, since: now, predecessor, beats: BTreeMap::new(), lives: BTreeMap::new() }
    }

    pub fn restart(&mut self, now: Instant) {
        (self.since, self.predecessor) = (now, None);
    }

    pub fn heard(&mut self, node: NodeId, heartbeat: Heartbeat, now: Instant) {
        self.beats.insert(node, (heartbeat, now));
    }

    /// When this life of the broker last sent a heartbeat to this controller.
    pub fn last_heard(&self, broker: &Broker) -> Option<Instant> {
        self.beats.get(&broker.id).filter(|(beat, _)| BrokerEpoch(beat.epoch) == broker.epoch).map(|(_, at)| *at)
    }

    fn silence(&self, broker: &Broker, now: Instant) -> Duration {
        match (self.last_heard(broker), self.predecessor.filter(|it| it.node == broker.id)) {
            (Some(at), _) => now - at.max(self.since),
            // Or a silent controller would keep its partitions for an election and then a whole session. The cap
            // leaves one that runs the time to find its successor.
            (None, Some(it)) => now - self.since + (self.since - it.heard).min(self.timeout * 2 / 3),
            (None, None) => now - self.since,
        }
    }

    fn age_of(&mut self, broker: &Broker, now: Instant) -> Duration {
        let life = self.lives.entry(broker.id).or_insert((broker.epoch, now));
        if life.0 != broker.epoch {
            *life = (broker.epoch, now);
        }
        now - life.1
    }

    /// The brokers to fence and to unfence.
    pub fn take_due(&mut self, image: &Image, is_dead: impl Fn(&Broker) -> bool, now: Instant) -> Vec<Request> {
        let mut due = Vec::new();
        for broker in image.brokers() {
            let (node, epoch, heard) = (broker.id, broker.epoch, self.last_heard(broker));
            // Taken whatever the state, so that an old wish cannot undo a later fencing.
            let is_wanted = self.beats.get_mut(&node).is_some_and(|(beat, _)| mem::take(&mut beat.wants_unfencing));
            let silence = self.silence(broker, now);
            if broker.is_fenced() {
                if is_wanted && heard.is_some() && !broker.stopping && !is_dead(broker) {
                    info!("unfencing broker {node}");
                    due.push(Request::Unfence { node, epoch });
                } else if broker.state == BrokerState::Starting && self.age_of(broker, now).min(silence) > self.timeout
                {
                    warn!("fencing broker {node}: it went silent while starting");
                    due.push(Request::Fence { node, epoch });
                }
            } else if is_dead(broker) {
                warn!("fencing broker {node}: its process has ended");
                due.push(Request::Fence { node, epoch });
            } else if silence > self.timeout {
                warn!("fencing broker {node}: no heartbeat for {} ms", silence.as_millis());
                due.push(Request::Fence { node, epoch });
            }
        }
        due
    }
}

#[cfg(test)]
mod tests {
    use klamm_metadata::{Changes, Context, Registration, decide};

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(3);
    const NODE: NodeId = NodeId(1);
    const EPOCH: BrokerEpoch = BrokerEpoch(1);
    const FENCE: Request = Request::Fence { node: NODE, epoch: EPOCH };
    const UNFENCE: Request = Request::Unfence { node: NODE, epoch: EPOCH };
    const READY: Heartbeat = Heartbeat { epoch: EPOCH.0, wants_unfencing: true };

    fn image_after(requests: &[Request]) -> Image {
        let mut image = Image::default();
        let register = Request::Register(Registration { id: NODE, ..Registration::default() });
        for request in [&register].into_iter().chain(requests) {
            let decision = decide(&image, request.clone(), &mut Context { random: &mut || 1, room: usize::MAX });
            decision.records.iter().for_each(|record| image.apply(record, &mut Changes::default()));
        }
        image
    }

    #[test]
    fn silence_fences_unless_the_controller_itself_was_stalled() {
        let (image, start) = (image_after(&[UNFENCE]), crate::env::now());
        let mut sessions = Sessions::new(TIMEOUT, None, start);
        assert_eq!(sessions.take_due(&image, |_| false, start + TIMEOUT), []);
        assert_eq!(sessions.take_due(&image, |_| false, start + TIMEOUT * 2), [FENCE]);
        sessions.restart(start + TIMEOUT * 2);
        assert_eq!(sessions.take_due(&image, |_| false, start + TIMEOUT * 2), []);
    }

    #[test]
    fn the_last_controllers_silence_counts_from_before_the_election() {
        let (image, heard, second) = (image_after(&[UNFENCE]), crate::env::now(), Duration::from_secs(1));
        for (elected, due) in [(1, 3), (60, 61)] {
            let mut sessions =
                Sessions::new(TIMEOUT, Some(Predecessor { node: NODE, heard }), heard + second * elected);
            let due = heard + second * due;
            assert_eq!(sessions.take_due(&image, |_| false, due), []);
            assert_eq!(sessions.take_due(&image, |_| false, due + second / 10), [FENCE]);
            sessions.heard(NODE, READY, due);
            assert_eq!(sessions.take_due(&image, |_| false, due + TIMEOUT), []);
        }
    }

    #[test]
    fn a_dead_process_is_fenced_at_once_and_stays_fenced() {
        let now = crate::env::now();
        let mut sessions = Sessions::new(TIMEOUT, None, now);
        assert_eq!(sessions.take_due(&image_after(&[UNFENCE]), |_| true, now), [FENCE]);
        sessions.heard(NODE, READY, now);
        assert_eq!(sessions.take_due(&image_after(&[]), |_| true, now), []);
    }

    #[test]
    fn a_starting_broker_has_one_session_from_its_registration_to_be_heard() {
        let (image, start) = (image_after(&[]), crate::env::now());
        let mut sessions = Sessions::new(TIMEOUT, None, start);
        assert_eq!(sessions.take_due(&image, |_| false, start + TIMEOUT * 5), []);
        assert_eq!(sessions.take_due(&image, |_| false, start + TIMEOUT * 7), [FENCE]);
        assert_eq!(sessions.take_due(&image_after(&[FENCE]), |_| false, start + TIMEOUT * 9), []);
    }

    #[test]
    fn only_a_fresh_wish_of_the_present_life_unfences() {
        let (fenced, now) = (image_after(&[]), crate::env::now());
        let mut sessions = Sessions::new(TIMEOUT, None, now);
        sessions.heard(NODE, Heartbeat { epoch: 0, ..READY }, now);
        assert_eq!(sessions.take_due(&fenced, |_| false, now), []);
        sessions.heard(NODE, READY, now);
        assert_eq!(sessions.take_due(&fenced, |_| false, now), [UNFENCE]);
        assert_eq!(sessions.take_due(&fenced, |_| false, now), []);
    }
}
