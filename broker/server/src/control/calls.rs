//! This node's questions to the active controller: sent, repeated where that is safe, and held until the local image
//! has caught up with the answer.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;

use super::frame::{Answer, Ask, Question, Reply};
use super::link::LinkId;

const RETRY_AFTER: Duration = Duration::from_millis(20);

/// The way to or from the controller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Local,
    Link(LinkId),
}

/// Where the leader of one term is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub term: u64,
    pub route: Route,
}

pub struct Call {
    ask: Ask,
    is_repeatable: bool,
    reply: oneshot::Sender<Answer>,
    stage: Stage,
}

enum Stage {
    Unsent,
    Sent(Target),
    Deferred { by: Target, until: Instant },
    Answered { index: u64, answer: Answer },
}

#[derive(Default)]
pub struct Calls {
    /// By the id of the latest attempt, so that the answer to an earlier one is ignored.
    open: BTreeMap<u64, Call>,
    last_id: u64,
}

impl Call {
    pub fn new(ask: Ask, is_repeatable: bool, reply: oneshot::Sender<Answer>) -> Call {
        Call { ask, is_repeatable, reply, stage: Stage::Unsent }
    }
}

impl Calls {
    pub fn add(&mut self, call: Call) {
        self.last_id += 1;
        self.open.insert(self.last_id, call);
    }

    pub fn answered(&mut self, route: Route, reply: Reply, now: Instant) {
        let Some(call) = self.open.get_mut(&reply.id) else { return };
        let Stage::Sent(by) = call.stage else { return };
        if by.route != route {
            return;
        }
        let unknown = || Answer::Unreadable("the answer is of an unknown kind".to_owned());
        call.stage = match reply.answer.unwrap_or_else(unknown) {
            Answer::NotNow(()) => Stage::Deferred { by, until: now + RETRY_AFTER },
            Answer::Lost(()) if call.is_repeatable => Stage::Deferred { by, until: now + RETRY_AFTER },
            answer => Stage::Answered { index: reply.index, answer },
        };
    }

    /// The questions to send to `target` now.
    pub fn take_due(
        &mut self,
        target: Option<Target>,
        is_open: impl Fn(LinkId) -> bool,
        now: Instant,
    ) -> Vec<Question> {
        self.open.retain(|_, call| !call.reply.is_closed());
        let mut due = Vec::new();
        for (id, call) in &mut self.open {
            match call.stage {
                Stage::Sent(to) => {
                    let is_cut = matches!(to.route, Route::Link(link) if !is_open(link));
                    if call.is_repeatable && (is_cut || target.is_some_and(|target| target.term != to.term)) {
                        call.stage = Stage::Unsent;
                    } else if is_cut {
                        call.stage = Stage::Answered { index: 0, answer: Answer::Lost(()) };
                    }
                }
                Stage::Deferred { by, until } if until <= now || target != Some(by) => call.stage = Stage::Unsent,
                _ => {}
            }
            if matches!(call.stage, Stage::Unsent) {
                due.push(*id);
            }
        }
        let Some(target) = target else { return Vec::new() };
        let mut questions = Vec::new();
        for id in due {
            let call = self.open.remove(&id).expect("it was listed just above");
            let ask = Some(call.ask.clone());
            self.add(Call { stage: Stage::Sent(target), ..call });
            questions.push(Question { id: self.last_id, ask });
        }
        questions
    }

    /// Hands over the answers that an image of the entries up to `applied` shows.
    pub fn finish(&mut self, applied: u64) {
        let is_shown =
            |_: &u64, call: &mut Call| matches!(call.stage, Stage::Answered { index, .. } if index <= applied);
        for (_, call) in self.open.extract_if(.., is_shown) {
            if let Stage::Answered { answer, .. } = call.stage {
                let _ = call.reply.send(answer);
            }
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        let deferred = |call: &Call| if let Stage::Deferred { until, .. } = call.stage { Some(until) } else { None };
        self.open.values().filter_map(deferred).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::env::now;

    fn leader(term: u64) -> Option<Target> {
        Some(Target { term, route: Route::Local })
    }

    fn sent(is_repeatable: bool) -> (Calls, u64, oneshot::Receiver<Answer>) {
        let (mut calls, (reply, answer)) = (Calls::default(), oneshot::channel());
        calls.add(Call::new(Ask::Describe(()), is_repeatable, reply));
        let id = calls.take_due(leader(1), |_| true, now())[0].id;
        (calls, id, answer)
    }

    #[test]
    fn only_a_repeatable_question_follows_a_new_leader() {
        for is_repeatable in [true, false] {
            let (mut calls, _, _answer) = sent(is_repeatable);
            assert_eq!(calls.take_due(leader(2), |_| true, now()).len(), usize::from(is_repeatable));
        }
    }

    #[test]
    fn any_question_is_asked_again_once_it_was_turned_away() {
        let (mut calls, id, _answer) = sent(false);
        let at = now();
        calls.answered(Route::Local, Reply { id, index: 0, answer: Some(Answer::NotNow(())) }, at);
        assert!(calls.take_due(leader(1), |_| true, at).is_empty());
        assert_eq!(calls.take_due(leader(1), |_| true, at + RETRY_AFTER).len(), 1);
    }

    #[test]
    fn an_answer_waits_for_the_local_image() {
        let (mut calls, id, mut answer) = sent(false);
        calls.answered(Route::Local, Reply { id, index: 7, answer: Some(Answer::Seated(())) }, now());
        calls.finish(6);
        assert!(answer.try_recv().is_err());
        calls.finish(7);
        assert_eq!(answer.try_recv(), Ok(Answer::Seated(())));
    }
}
