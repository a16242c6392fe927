//! What each request does to a transactional id.

use std::collections::BTreeSet;
use std::time::Duration;

use klamm_types::{PartitionId, Producer, Timestamp, Verdict};
use klamm_wire::ErrorCode;

use super::{Ask, Decision, Phase, Reply, Transactor};

/// No producer is given a higher epoch, so that one is always left to fence it with.
const LAST_EPOCH: i16 = i16::MAX - 1;

pub(super) struct Step {
    /// The state to store first.
    pub next: Option<Transactor>,
    /// `None` if the request has to wait for a transaction's markers.
    pub reply: Option<Reply>,
}

type Decided = Result<Step, Reply>;

const WAIT: Step = Step { next: None, reply: None };

impl Step {
    fn answer(reply: Reply) -> Step {
        Step { next: None, reply: Some(reply) }
    }

    fn store(next: Transactor) -> Step {
        Step { reply: Some(Reply::Done(next.producer)), next: Some(next) }
    }
}

pub(super) fn decide(known: Option<&Transactor>, ask: &Ask, spare_id: Option<i64>, now: Timestamp) -> Step {
    let decided = match (ask, known) {
        (&Ask::Init { timeout, resuming }, None) => {
            first_life(spare_id).map(|producer| Step::store(Transactor::new(producer, resuming, timeout, now)))
        }
        (_, None) => Err(ErrorCode::INVALID_PRODUCER_ID_MAPPING.into()),
        (&Ask::Init { timeout, resuming }, Some(known)) => known.init(timeout, resuming, spare_id, now),
        (Ask::Add { producer, partitions }, Some(known)) => known.add(*producer, partitions, now),
        (&Ask::Verify { producer, partition }, Some(known)) => known.verify(producer, partition),
        (&Ask::End { producer, verdict, bumps: false }, Some(known)) => known.end(producer, verdict, now),
        (&Ask::End { producer, verdict, bumps: true }, Some(known)) => {
            known.end_and_bump(producer, verdict, spare_id, now)
        }
    };
    decided.unwrap_or_else(|reply| match (reply, known.zip(ask.asker())) {
        (Reply::Refused(_), Some((known, asker))) if !known.has_outlived(asker) => known.refusing_as_leader(reply),
        _ => Step::answer(reply),
    })
}

impl Ask {
    fn asker(&self) -> Option<Producer> {
        match *self {
            Ask::Init { resuming, .. } => resuming,
            Ask::Add { producer, .. } | Ask::Verify { producer, .. } | Ask::End { producer, .. } => Some(producer),
        }
    }
}

fn first_life(spare_id: Option<i64>) -> Result<Producer, Reply> {
    spare_id.map(|id| Producer { id, epoch: 0 }).ok_or(Reply::NeedsProducerId)
}

/// `producer`, or a new id if its epoch is not one to give out.
fn usable(producer: Producer, spare_id: Option<i64>) -> Result<Producer, Reply> {
    if producer.epoch <= LAST_EPOCH { Ok(producer) } else { first_life(spare_id) }
}

fn bumped(producer: Producer) -> Producer {
    Producer { epoch: producer.epoch.saturating_add(1), ..producer }
}

impl Transactor {
    fn new(producer: Producer, previous: Option<Producer>, timeout: Duration, now: Timestamp) -> Transactor {
        let (phase, partitions) = (Phase::Empty, BTreeSet::new());
        Transactor { producer, previous, timeout, phase, partitions, started: None, updated: now }
    }

    fn entering(&self, phase: Phase, now: Timestamp) -> Transactor {
        Transactor { phase, updated: now, ..self.clone() }
    }

    fn identify(&self, asker: Producer) -> Result<(), Reply> {
        if asker.id != self.producer.id {
            Err(ErrorCode::INVALID_PRODUCER_ID_MAPPING.into())
        } else if asker.epoch != self.producer.epoch || asker.epoch > LAST_EPOCH {
            Err(ErrorCode::PRODUCER_FENCED.into())
        } else {
            Ok(())
        }
    }

    fn has_outlived(&self, asker: Producer) -> bool {
        self.previous == Some(asker) || (asker.id == self.producer.id && asker.epoch < self.producer.epoch)
    }

    /// The asker may have gone on under a successor, and a refusal would end it. A deposed coordinator cannot write.
    fn refusing_as_leader(&self, reply: Reply) -> Step {
        match self.phase {
            // Storing it again would send its markers again.
            Phase::Prepared(_) => WAIT,
            _ => Step { next: Some(self.clone()), reply: Some(reply) },
        }
    }

    fn init(&self, timeout: Duration, resuming: Option<Producer>, spare_id: Option<i64>, now: Timestamp) -> Decided {
        let is_repeated = resuming.is_some() && resuming == self.previous;
        // Before anything is aborted, or a zombie could end its successor's transaction.
        if !is_repeated && resuming.is_some_and(|asker| self.identify(asker).is_err()) {
            return Err(ErrorCode::PRODUCER_FENCED.into());
        }
        match self.phase {
            Phase::Ongoing => Ok(Step { next: Some(self.bumping(Verdict::Abort, resuming, now)), reply: None }),
            Phase::Prepared(_) => Ok(WAIT),
            Phase::Empty | Phase::Complete(_) => {
                let producer = usable(if is_repeated { self.producer } else { bumped(self.producer) }, spare_id)?;
                Ok(Step::store(Transactor::new(producer, resuming, timeout, now)))
            }
        }
    }

    fn add(&self, asker: Producer, partitions: &[PartitionId], now: Timestamp) -> Decided {
        self.identify(asker)?;
        let mut next = match self.phase {
            Phase::Prepared(_) => return Ok(WAIT),
            Phase::Ongoing if partitions.iter().all(|partition| self.partitions.contains(partition)) => {
                return Ok(Step::answer(Reply::Done(asker)));
            }
            Phase::Ongoing => self.entering(Phase::Ongoing, now),
            Phase::Empty | Phase::Complete(_) => {
                Transactor { previous: None, started: Some(now), ..self.entering(Phase::Ongoing, now) }
            }
        };
        next.partitions.extend(partitions);
        Ok(Step::store(next))
    }

    fn verify(&self, asker: Producer, partition: PartitionId) -> Decided {
        self.identify(asker)?;
        match self.phase {
            Phase::Prepared(_) => Ok(WAIT),
            Phase::Ongoing if self.partitions.contains(&partition) => Ok(Step::answer(Reply::Done(asker))),
            _ => Err(ErrorCode::TRANSACTION_ABORTABLE.into()),
        }
    }

    fn end(&self, asker: Producer, verdict: Verdict, now: Timestamp) -> Decided {
        self.identify(asker)?;
        match self.phase {
            Phase::Ongoing => {
                let decision = Decision { verdict, producer: asker, is_bumped: false };
                Ok(Step::store(self.entering(Phase::Prepared(decision), now)))
            }
            phase if phase.verdict() == Some(verdict) => Ok(Step::answer(Reply::Done(asker))),
            _ => Err(ErrorCode::INVALID_TXN_STATE.into()),
        }
    }

    /// The asker's epoch names its transaction, so a request that was held up cannot end a later one.
    fn end_and_bump(&self, asker: Producer, verdict: Verdict, spare_id: Option<i64>, now: Timestamp) -> Decided {
        if let Some(reached) = self.phase.verdict().filter(|_| self.previous == Some(asker)) {
            match (reached, verdict) {
                // As after a timeout. Kafka Streams recovers from being fenced, but not from an invalid state.
                (Verdict::Abort, Verdict::Commit) => return Err(ErrorCode::PRODUCER_FENCED.into()),
                (Verdict::Commit, Verdict::Abort) => return Err(ErrorCode::INVALID_TXN_STATE.into()),
                _ => {}
            }
            return Ok(match (self.phase, usable(self.producer, spare_id)?) {
                (_, producer) if producer == self.producer => Step::answer(Reply::Done(producer)),
                (Phase::Prepared(_), _) => WAIT,
                (_, producer) => Step::store(Transactor { producer, ..self.clone() }),
            });
        }
        self.identify(asker)?;
        let next = match (self.phase, verdict) {
            (Phase::Prepared(_), _) => return Ok(WAIT),
            (Phase::Ongoing, _) => self.bumping(verdict, Some(asker), now),
            // The producer cannot know whether a batch that it gave up on is still on its way, so the epoch ends.
            (_, Verdict::Abort) => {
                Transactor { started: Some(now), ..self.bumping(verdict, Some(asker), now).completed(now) }
            }
            (_, Verdict::Commit) => return Err(ErrorCode::INVALID_TXN_STATE.into()),
        };
        Ok(Step::store(Transactor { producer: usable(next.producer, spare_id)?, ..next }))
    }

    /// Ends the transaction with markers that fence the epoch in which it ran.
    fn bumping(&self, verdict: Verdict, previous: Option<Producer>, now: Timestamp) -> Transactor {
        let producer = bumped(self.producer);
        let phase = Phase::Prepared(Decision { verdict, producer, is_bumped: true });
        Transactor { producer, previous, ..self.entering(phase, now) }
    }

    /// A producer that was only slow may go on under the new epoch, once it has asked for it.
    pub(super) fn timed_out(&self, now: Timestamp) -> Transactor {
        self.bumping(Verdict::Abort, Some(self.producer), now)
    }

    pub(super) fn completed(&self, now: Timestamp) -> Transactor {
        let phase = self.phase.verdict().map_or(self.phase, Phase::Complete);
        Transactor { phase, partitions: BTreeSet::new(), updated: now, ..*self }
    }
}
