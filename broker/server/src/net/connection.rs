//! One client's connection. Requests start in order and replies leave in order.
//!
//! Produce requests are pipelined: the next starts while earlier ones wait for their replicas. Any other request
//! runs alone, as in Kafka.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::{AcquireError, OwnedSemaphorePermit};
use tokio::time::{Sleep, sleep_until};

use super::frames::FrameReader;
use super::output::Output;
use crate::api::{self, Client, Hangup, Reply};
use crate::env::{self, Stream};

const MAX_IN_FLIGHT: usize = 128;
/// A request that stops halfway holds memory that other producers may be waiting for.
const ARRIVAL_LIMIT: Duration = Duration::from_secs(30);

pub struct Connection {
    client: Client,
    stream: Box<dyn Stream>,
    frames: FrameReader,
    admission: Admission,
    replies: VecDeque<(Reply, Option<OwnedSemaphorePermit>)>,
    output: Output,
    last_active: Instant,
    timer: Pin<Box<Sleep>>,
}

/// The next request's share of the memory budget, taken before the request is read.
enum Admission {
    Unasked,
    Waiting(BoxFuture<'static, Result<OwnedSemaphorePermit, AcquireError>>),
    Granted(Option<OwnedSemaphorePermit>),
}

impl Connection {
    pub fn new(client: Client, stream: Box<dyn Stream>, frames: FrameReader) -> Connection {
        let now = env::now();
        Connection {
            output: Output::new(client.node.pool.clone()),
            timer: Box::pin(sleep_until((now + client.node.config.idle_timeout).into())),
            client,
            stream,
            frames,
            admission: Admission::Unasked,
            replies: VecDeque::new(),
            last_active: now,
        }
    }

    pub async fn serve(mut self, first_request: Option<bytes::Bytes>) -> Hangup {
        match first_request.map(|frame| api::start(&self.client, frame, self.last_active)).transpose() {
            Ok(reply) => self.replies.extend(reply.map(|reply| (reply, None))),
            Err(hangup) => return hangup,
        }
        poll_fn(|cx| {
            loop {
                if let Err(hangup) = ready!(self.poll_step(cx)) {
                    return Poll::Ready(hangup);
                }
            }
        })
        .await
    }

    /// Ready if a request was started or the timer fired, after which there may be more to do.
    fn poll_step(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Hangup>> {
        let now = env::now();
        self.send_replies(cx, now)?;
        let mut started = false;
        while self.may_start_request() && self.poll_request(cx, now)?.is_ready() {
            started = true;
            self.last_active = now;
        }
        if started { Poll::Ready(Ok(())) } else { self.poll_timer(cx, now) }
    }

    fn send_replies(&mut self, cx: &mut Context<'_>, now: Instant) -> Result<(), Hangup> {
        while let Some((reply, _)) = self.replies.front_mut() {
            if reply.poll_into(cx, now, &mut self.output)?.is_pending() {
                break;
            }
            self.replies.pop_front();
            self.last_active = now;
        }
        let _ = self.output.poll_flush(cx, &mut *self.stream)?;
        Ok(())
    }

    fn may_start_request(&self) -> bool {
        // A client that does not read its replies gets no more of them.
        self.output.is_flushed()
            && self.replies.len() < MAX_IN_FLIGHT
            && self.replies.back().is_none_or(|(reply, _)| reply.is_pipelined())
    }

    fn poll_request(&mut self, cx: &mut Context<'_>, now: Instant) -> Poll<Result<(), Hangup>> {
        let size = ready!(self.frames.poll_size(cx, &mut *self.stream))?;
        loop {
            match &mut self.admission {
                Admission::Unasked => (self.admission, self.last_active) = (self.ask_for(size), now),
                Admission::Waiting(permit) => {
                    self.admission = Admission::Granted(ready!(permit.poll_unpin(cx)).ok());
                    self.last_active = now;
                }
                Admission::Granted(permit) => {
                    let frame = ready!(self.frames.poll_frame(cx, &mut *self.stream))?;
                    let reply = api::start(&self.client, frame, now)?;
                    // Other requests may be parked for minutes, and must not keep producers waiting that long.
                    let permit = permit.take().filter(|_| reply.is_pipelined());
                    self.admission = Admission::Unasked;
                    self.replies.push_back((reply, permit));
                    return Poll::Ready(Ok(()));
                }
            }
        }
    }

    fn ask_for(&self, size: usize) -> Admission {
        /// Heartbeats and fetches must get through while producers have taken the whole budget.
        const ALWAYS_ADMITTED: usize = 4 << 10;
        if size <= ALWAYS_ADMITTED && self.replies.is_empty() {
            return Admission::Granted(None);
        }
        let node = &self.client.node;
        // At most half, or one client that stalls inside a huge request would stop every other producer.
        let share = size.min(node.config.request_memory.div_ceil(2)) as u32;
        match Arc::clone(&node.request_memory).try_acquire_many_owned(share) {
            Ok(permit) => Admission::Granted(Some(permit)),
            Err(_) => Admission::Waiting(Arc::clone(&node.request_memory).acquire_many_owned(share).boxed()),
        }
    }

    fn poll_timer(&mut self, cx: &mut Context<'_>, now: Instant) -> Poll<Result<(), Hangup>> {
        let idle_at = match (&self.admission, self.client.node.config.idle_timeout) {
            (Admission::Granted(Some(_)), limit) => self.last_active + limit.min(ARRIVAL_LIMIT),
            (_, limit) => self.last_active + limit,
        };
        let deadline = match self.replies.front() {
            Some((reply, _)) => ready!(reply.deadline().map_or(Poll::Pending, Poll::Ready)),
            None if now >= idle_at => return Poll::Ready(Err(io::Error::from(io::ErrorKind::TimedOut).into())),
            None => idle_at,
        };
        // Setting a timer for each request would cost more than letting one fire early now and then.
        if self.timer.is_elapsed() || deadline < self.timer.deadline().into_std() {
            self.timer.as_mut().reset(deadline.into());
        }
        self.timer.as_mut().poll(cx).map(Ok)
    }
}
