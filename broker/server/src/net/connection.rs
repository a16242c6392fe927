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

use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use klamm_wire::ApiKey;
use tokio::sync::{AcquireError, OwnedSemaphorePermit};
use tokio::time::{Sleep, sleep_until};

use super::frames::FrameReader;
use super::login::{Proof, Sasl, Wire};
use super::output::Output;
use crate::api::{self, Client, Hangup, Reply};
use crate::env::{self, Stream};

const MAX_IN_FLIGHT: usize = 128;
/// A request that stops halfway holds memory that other producers may be waiting for.
const ARRIVAL_LIMIT: Duration = Duration::from_secs(30);
/// Heartbeats and fetches must get through while producers have taken the whole budget.
const ALWAYS_ADMITTED: usize = 4 << 10;
const MAX_READ_AHEAD: usize = 16;

pub struct Connection {
    client: Client,
    stream: Box<dyn Stream>,
    frames: FrameReader,
    login: Option<(Arc<Sasl>, Proof)>,
    /// Small requests that have been read, and have not had their turn.
    ahead: VecDeque<Bytes>,
    /// The request that was started last.
    latest: Option<ApiKey>,
    /// It asks to authenticate again, and waits for the replies before it to leave.
    handshake: Option<Bytes>,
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
    pub fn new(
        client: Client,
        stream: Box<dyn Stream>,
        frames: FrameReader,
        login: Option<(Arc<Sasl>, Proof)>,
    ) -> Connection {
        let now = env::now();
        Connection {
            output: Output::new(client.node.pool.clone()),
            timer: Box::pin(sleep_until((now + client.node.config.idle_timeout).into())),
            client,
            stream,
            frames,
            login,
            ahead: VecDeque::new(),
            latest: None,
            handshake: None,
            admission: Admission::Unasked,
            replies: VecDeque::new(),
            last_active: now,
        }
    }

    pub async fn serve(mut self, first_request: Option<Bytes>) -> Hangup {
        self.ahead.extend(first_request);
        loop {
            if let Err(hangup) = self.serve_one_login().await {
                return hangup;
            }
        }
    }

    async fn serve_one_login(&mut self) -> Result<(), Hangup> {
        let handshake = poll_fn(|cx| {
            let began = self.client.throttle.counts_time().then(env::now);
            let polled = self.poll_until_handshake(cx);
            if let Some(began) = began {
                self.client.throttle.spend_time(env::now() - began);
            }
            polled
        });
        let handshake = handshake.await?;
        if let Some((sasl, proof)) = &mut self.login {
            let wire = Wire { stream: &mut *self.stream, frames: &mut self.frames };
            *proof = sasl.authenticate(&mut self.client, wire, Some((handshake, proof))).await?;
        }
        Ok(())
    }

    fn poll_until_handshake(&mut self, cx: &mut Context<'_>) -> Poll<Result<Bytes, Hangup>> {
        loop {
            let stepped = self.poll_step(cx)?;
            if let Some(handshake) = self.handshake.take_if(|_| self.replies.is_empty() && self.output.is_flushed()) {
                return Poll::Ready(Ok(handshake));
            }
            ready!(stepped);
        }
    }

    /// Ready if a request was started or the timer fired, after which there may be more to do.
    fn poll_step(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Hangup>> {
        let now = env::now();
        self.send_replies(cx, now)?;
        let mut started = false;
        while self.may_start_request(now) && self.poll_request(cx, now)?.is_ready() {
            started = true;
            self.last_active = now;
        }
        if started {
            return Poll::Ready(Ok(()));
        }
        if self.latest == Some(ApiKey::FETCH) && !self.replies.is_empty() {
            let _ = self.poll_departure(cx)?;
        }
        self.poll_timer(cx, now)
    }

    /// Fails if the client has gone while its fetch is parked, which could otherwise hold the connection for weeks.
    /// Only reading shows that. It stops at a write, which must be made even if its sender does not wait, and at a
    /// handshake, after which the frames are not requests.
    fn poll_departure(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let ends_reading = |frame: &Bytes| matches!(api::key_of(frame), Some(ApiKey::PRODUCE | ApiKey::SASL_HANDSHAKE));
        while self.ahead.len() < MAX_READ_AHEAD
            && !self.ahead.back().is_some_and(ends_reading)
            && ready!(self.frames.poll_size(cx, &mut *self.stream))? <= ALWAYS_ADMITTED
        {
            self.ahead.push_back(ready!(self.frames.poll_frame(cx, &mut *self.stream))?);
        }
        Poll::Ready(Ok(()))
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

    fn may_start_request(&self, now: Instant) -> bool {
        // A client that does not read its replies gets no more of them.
        self.output.is_flushed()
            && self.handshake.is_none()
            && self.client.throttle.muted_until().is_none_or(|until| until <= now)
            && self.replies.len() < MAX_IN_FLIGHT
            && self.replies.back().is_none_or(|(reply, _)| reply.is_pipelined())
    }

    fn poll_request(&mut self, cx: &mut Context<'_>, now: Instant) -> Poll<Result<(), Hangup>> {
        if let Some(frame) = self.ahead.pop_front() {
            return Poll::Ready(self.start(frame, None, now));
        }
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
                    let permit = permit.take();
                    self.admission = Admission::Unasked;
                    return Poll::Ready(self.start(frame, permit, now));
                }
            }
        }
    }

    fn start(&mut self, frame: Bytes, permit: Option<OwnedSemaphorePermit>, now: Instant) -> Result<(), Hangup> {
        self.latest = api::key_of(&frame);
        if let Some((_, proof)) = &self.login {
            if self.latest == Some(ApiKey::SASL_HANDSHAKE) {
                self.handshake = Some(frame);
                return Ok(());
            } else if proof.expires.is_some_and(|at| at <= now) {
                return Err(Hangup::Expired(self.client.session.principal.clone()));
            }
        }
        let reply = api::start(&mut self.client, frame, now)?;
        // Other requests may be parked for minutes, and must not keep producers waiting that long.
        let permit = permit.filter(|_| reply.is_pipelined());
        self.replies.push_back((reply, permit));
        Ok(())
    }

    fn ask_for(&self, size: usize) -> Admission {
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
        let unmuted = self.client.throttle.muted_until().filter(|&until| until > now);
        let deadline = unmuted.map_or(deadline, |until| until.min(deadline));
        // Setting a timer for each request would cost more than letting one fire early now and then.
        if self.timer.is_elapsed() || deadline < self.timer.deadline().into_std() {
            self.timer.as_mut().reset(deadline.into());
        }
        self.timer.as_mut().poll(cx).map(Ok)
    }
}
