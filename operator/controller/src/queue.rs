//! Runs passes: one at a time for each cluster, and side by side for different ones.
//!
//! kube's `Controller` reconciles only an object that exists. Pools and topics also need a pass when their Kafka does
//! not, and all topics of a cluster share one.

use std::collections::BTreeMap;
use std::pin::pin;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{Stream, StreamExt};
use klamm_plan::names::Names;
use tokio::sync::mpsc::{self, Receiver};
use tokio::time::{Instant, sleep, timeout_at};

use crate::context::ApiError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    /// Something changed, or is worth trying again.
    Changes,
    /// The first pass, and one in every resync period.
    Everything,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// No resource has this cluster's name any more.
    Forget,
    Resync,
    Retry(Duration),
}

impl Next {
    /// For a pass that cannot begin before a namespace has been listed, of which no event tells if it is empty.
    pub const WHILE_LISTING: Next = Next::Retry(Duration::from_secs(1));
}

/// What a pass comes to, from what it had come to and the outcomes for some more of its resources.
pub fn soonest(so_far: Result<Next, ApiError>, outcomes: Vec<Result<Next, ApiError>>) -> Result<Next, ApiError> {
    outcomes.into_iter().fold(so_far, |so_far, outcome| match (so_far, outcome) {
        // Its change brings another pass.
        (so_far, Err(error)) if error.is_outdated() => so_far,
        (_, Err(error)) | (Err(error), _) => Err(error),
        (Ok(Next::Retry(one)), Ok(Next::Retry(other))) => Ok(Next::Retry(one.min(other))),
        (so_far, Ok(Next::Resync)) => so_far,
        (Ok(_), sooner) => sooner,
    })
}

#[derive(Clone, Copy)]
pub struct Timing {
    /// Lets the resources of one `kubectl apply` arrive, and bounds the rate of passes.
    debounce: Duration,
    resync: Duration,
}

impl Timing {
    pub fn new(resync: Duration) -> Timing {
        Timing { debounce: Duration::from_millis(150), resync }
    }
}

/// Ends when `wakes` has ended and every cluster is forgotten. Dropping it abandons all passes at once.
pub async fn run(wakes: impl Stream<Item = Names>, timing: Timing, pass: impl AsyncFn(&Names, Round) -> Next) {
    let mut wakes = pin!(wakes.fuse());
    let mut bells = BTreeMap::new();
    let mut workers = FuturesUnordered::new();
    loop {
        tokio::select! {
            Some(names) = wakes.next() => {
                let bell = bells.entry(names).or_insert_with_key(|names| {
                    let (bell, rings) = mpsc::channel(1);
                    workers.push(work(names.clone(), rings, timing, &pass));
                    bell
                });
                // If it is full, a pass is due already.
                let _ = bell.try_send(());
            }
            Some(names) = workers.next() => drop(bells.remove(&names)),
            else => return,
        }
    }
}

async fn work(
    names: Names,
    mut rings: Receiver<()>,
    timing: Timing,
    pass: &impl AsyncFn(&Names, Round) -> Next,
) -> Names {
    let mut resync = Instant::now();
    loop {
        sleep(timing.debounce).await;
        let _ = rings.try_recv();
        let round = if Instant::now() < resync { Round::Changes } else { Round::Everything };
        let next = pass(&names, round).await;
        if round == Round::Everything {
            resync = Instant::now() + timing.resync;
        }
        let due = match next {
            Next::Forget if rings.is_empty() => return names,
            Next::Forget | Next::Resync => resync,
            Next::Retry(delay) => resync.min(Instant::now() + delay),
        };
        let _ = timeout_at(due, rings.recv()).await;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use tokio::sync::Notify;

    use super::*;

    const TIMING: Timing = Timing { debounce: Duration::ZERO, resync: Duration::from_secs(3600) };

    fn cluster(name: &str) -> Names {
        Names { namespace: "ns".to_owned(), cluster: name.to_owned() }
    }

    #[tokio::test]
    async fn a_stuck_cluster_holds_up_no_other() {
        let (finished, released) = (RefCell::new(Vec::new()), Notify::new());
        run(futures::stream::iter(["stuck", "other"].map(cluster)), TIMING, async |names, _| {
            if names.cluster == "stuck" {
                released.notified().await
            } else {
                released.notify_one()
            }
            finished.borrow_mut().push(names.cluster.clone());
            Next::Forget
        })
        .await;
        assert_eq!(finished.take(), ["other", "stuck"]);
    }

    #[tokio::test]
    async fn changes_during_a_pass_bring_one_more() {
        let (rounds, began, delivered) = (RefCell::new(Vec::new()), Notify::new(), Notify::new());
        let later = futures::stream::iter([cluster("a"), cluster("a")]);
        let later = futures::stream::once(began.notified()).flat_map(|()| later.clone());
        let end = futures::stream::once(async { delivered.notify_one() }).filter_map(async |()| None);
        run(futures::stream::iter([cluster("a")]).chain(later).chain(end), TIMING, async |_, round| {
            rounds.borrow_mut().push(round);
            if round == Round::Everything {
                began.notify_one();
                delivered.notified().await;
            }
            Next::Forget
        })
        .await;
        assert_eq!(rounds.take(), [Round::Everything, Round::Changes]);
    }
}
