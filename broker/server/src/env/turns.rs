//! How tasks share a thread: small jobs are gathered, and long ones are broken up.

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::task::{coop, yield_now};

use super::now;

const LONGEST_TURN: Duration = Duration::from_micros(500);

/// Lets the tasks that are ready run first, at no system call's cost. tokio runs a task right after the one that woke
/// it, and a task that serves many would then serve them one by one.
pub async fn let_others_go() {
    let mut has_waited = false;
    poll_fn(|cx| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// Has the task polled again once the thread has looked at its sockets.
pub fn resume_later<T>(cx: &mut Context<'_>) -> Poll<T> {
    let _ = pin!(yield_now()).poll(cx);
    Poll::Pending
}

/// A run of steps that the kernel may hold up, as it does each write when it has too many dirty pages.
pub struct Turn(Instant);

impl Turn {
    pub fn begin() -> Turn {
        Turn(now())
    }

    pub fn began_at(&self) -> Instant {
        self.0
    }

    pub fn is_over(&self, now: Instant) -> bool {
        now - self.0 >= LONGEST_TURN
    }

    /// Call it between steps. Other connections then wait for one slow step, and not for all of them.
    pub async fn pause_if_long(&mut self) {
        if !self.is_over(now()) {
            return coop::consume_budget().await;
        }
        // The first may end at once, where the steps have woken another part of the same task.
        yield_now().await;
        yield_now().await;
        self.0 = now();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use futures::FutureExt;

    use super::*;
    use crate::queue::Queue;

    #[test]
    fn a_task_that_lets_others_go_finds_all_that_they_hand_in() {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).build().unwrap();
        let queue = Arc::new(Queue::default());
        let gather = async move {
            for number in 0..10 {
                let queue = queue.clone();
                tokio::spawn(async move { queue.push(number) });
            }
            let first = queue.take().await;
            let_others_go().await;
            first.len() + queue.drain().len()
        };
        assert_eq!(runtime.block_on(runtime.spawn(gather)).unwrap(), 10);
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_long_turn_is_paused() {
        let mut turn = Turn::begin();
        assert!(turn.pause_if_long().now_or_never().is_some());
        tokio::time::advance(LONGEST_TURN).await;
        assert!(turn.pause_if_long().now_or_never().is_none());
    }
}
