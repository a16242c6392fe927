//! Answers the questions that other brokers ask about transactions.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use futures::future::{BoxFuture, ready};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use klamm_coordinator::transactions::Reply;
use klamm_types::NodeId;
use klamm_wire::ErrorCode;
use parking_lot::Mutex;
use prost::Message;
use tokio::sync::oneshot::{self, error::TryRecvError};
use tokio::time::timeout;

use super::Transactions;
use super::message::{Answer, Answers, Matter, Question, Questions};
use crate::net::peer::Link;

/// Less than a line waits, so that a slow write does not pass for a dead link.
const PATIENCE: Duration = Duration::from_secs(2);

/// The latest link of each node. Dropping the sender ends it.
#[derive(Default)]
pub struct Callers(Mutex<BTreeMap<NodeId, oneshot::Sender<()>>>);

impl Transactions {
    pub async fn serve(&self, Link { peer, mut reader, mut writer, .. }: Link) -> io::Result<()> {
        let (latest, mut superseded) = oneshot::channel();
        self.callers.0.lock().insert(peer, latest);
        let mut running = FuturesUnordered::new();
        loop {
            tokio::select! {
                biased;
                _ = &mut superseded => return Ok(()),
                Some(first) = running.next() => {
                    let more = std::iter::from_fn(|| running.next().now_or_never().flatten());
                    let frame = Answers { all: [first].into_iter().chain(more).collect() }.encode_to_vec();
                    timeout(PATIENCE, writer.send(&frame)).await??;
                }
                frame = reader.next() => {
                    let questions = Questions::decode(frame?)?.all;
                    // Under the lock, so that nothing from an older link can start after something from a newer one.
                    let _callers = self.callers.0.lock();
                    if superseded.try_recv() != Err(TryRecvError::Empty) {
                        return Ok(());
                    }
                    running.extend(questions.into_iter().map(|Question { number, matter }| {
                        let unknown = || ready(ErrorCode::UNSUPPORTED_VERSION.into()).boxed();
                        matter.map_or_else(unknown, |matter| self.begin(matter)).map(move |mut answer| {
                            answer.number = number;
                            answer
                        })
                    }));
                }
            }
        }
    }

    /// Hands the matter in at once.
    pub(super) fn begin(&self, matter: Matter) -> BoxFuture<'static, Answer> {
        let enlist = match matter {
            Matter::Enlist(enlist) => enlist,
            Matter::Mark(mark) => {
                let (partition, epoch, marker) = mark.read();
                return self.courier.write_here(partition, epoch, marker).map(Answer::from).boxed();
            }
        };
        let id = &enlist.transactional_id;
        let seat = match self.coordinators.seat_of(id) {
            Ok(seat) => seat,
            Err(code) => return ready(code.into()).boxed(),
        };
        let pending =
            self.coordinators.submit_in(seat, |shard, ticket, now| shard.ask(ticket, id, enlist.ask(), None, now));
        let answer = move |reply| match reply {
            Ok(Reply::Done(_)) => Answer::enlisted_by(seat.epoch),
            Ok(Reply::Refused(code)) => code.into(),
            Ok(Reply::NeedsProducerId) | Err(_) => ErrorCode::COORDINATOR_NOT_AVAILABLE.into(),
        };
        timeout(PATIENCE, pending.reply()).map(answer).boxed()
    }
}
