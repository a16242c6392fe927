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
use std::time::Instant;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use klamm_wire::ApiKey;
use tokio::time::{Sleep, sleep_until};

use super::budget::{Arrival, Share};
use super::buffers;
use super::frames::{self, FrameReader};
use super::holdings::{Evicted, FREE_BYTES, Holding};
use super::login::{Proof, Sasl, Wire};
use super::output::Output;
use crate::api::{self, Client, Hangup, Reply, Started};
use crate::env::{self, Stream, Turn};

const MAX_IN_FLIGHT: usize = 128;
/// Heartbeats and fetches must get through while producers have taken the whole budget.
const ALWAYS_ADMITTED: usize = 4 << 10;
const MAX_READ_AHEAD: usize = 16;
/// Between two looks at the clock.
const REQUESTS_PER_STEP: usize = 8;
/// No further write starts while the unanswered ones weigh more than this beyond their shares.
const MAX_PIPELINED_WEIGHT: usize = 1 << 20;
/// What a small write takes beside its frame.
const WRITE_OVERHEAD: usize = 512;

pub struct Connection {
    client: Client,
    stream: Box<dyn Stream>,
    frames: FrameReader,
    login: Option<(Arc<Sasl>, Proof)>,
    /// Small requests that have been read, and have not had their turn.
    ahead: VecDeque<Bytes>,
    /// It asks to authenticate again, and waits for the replies before it to leave.
    handshake: Option<Bytes>,
    admission: Admission,
    replies: VecDeque<Owed>,
    /// Of all `replies`.
    weight: usize,
    output: Output,
    holding: Holding,
    last_active: Instant,
    timer: Pin<Box<Sleep>>,
}

struct Owed {
    reply: Reply,
    api: Option<ApiKey>,
    began: Instant,
    /// What its share does not cover.
    weight: usize,
    _share: Option<Share>,
}

/// The next request's share of the memory budget, taken before the request is read.
enum Admission {
    Unasked,
    Waiting(BoxFuture<'static, Share>),
    Granted(Share, Arrival),
    Exempt,
}

impl Connection {
    pub fn new(
        client: Client,
        mut stream: Box<dyn Stream>,
        frames: FrameReader,
        login: Option<(Arc<Sasl>, Proof)>,
    ) -> Connection {
        let now = env::now();
        if let Some(bytes) = client.node.config.allowances.unsent {
            stream.limit_unsent(bytes);
        }
        Connection {
            output: Output::to_client(client.node.pool.clone(), client.node.copies.clone()),
            holding: client.node.holdings.enter(),
            timer: Box::pin(sleep_until((now + client.node.config.idle_timeout).into())),
            client,
            stream,
            frames,
            login,
            ahead: VecDeque::new(),
            handshake: None,
            admission: Admission::Unasked,
            replies: VecDeque::new(),
            weight: 0,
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
        self.holding.release();
        if let Some((sasl, proof)) = &mut self.login {
            let wire = Wire { stream: &mut *self.stream, frames: &mut self.frames };
            *proof = Box::pin(sasl.authenticate(&mut self.client, wire, Some((handshake, proof)))).await?;
        }
        Ok(())
    }

    fn poll_until_handshake(&mut self, cx: &mut Context<'_>) -> Poll<Result<Bytes, Hangup>> {
        let turn = Turn::begin();
        let mut now = turn.began_at();
        self.frames.is_sparing = self.client.node.holdings.is_filling();
        while self.holding.poll_room(cx.waker()).is_ready() {
            now = self.send_replies(cx, now)?;
            if let Some(handshake) = self.handshake.take_if(|_| self.replies.is_empty() && self.output.is_flushed()) {
                return Poll::Ready(Ok(handshake));
            }
            // A client that pipelines costly requests would otherwise have the thread to itself. The turn ends after
            // the replies, or a crowd of connections would each hold a decoded request that nobody counts.
            if turn.is_over(now) {
                self.declare_holding(cx, now)?;
                return env::resume_later(cx);
            }
            ready!(self.poll_step(cx, now))?;
            now = env::now();
        }
        self.declare_holding(cx, now)?;
        Poll::Pending
    }

    /// Ready if a request was started or the timer fired, after which there may be more to do.
    fn poll_step(&mut self, cx: &mut Context<'_>, now: Instant) -> Poll<Result<(), Hangup>> {
        let mut started = 0;
        while started < REQUESTS_PER_STEP && self.may_start_request(now) && self.poll_request(cx, now)?.is_ready() {
            started += 1;
            self.last_active = now;
        }
        if started > 0 {
            return Poll::Ready(Ok(()));
        }
        if self.replies.back().is_some_and(|last| last.api == Some(ApiKey::FETCH)) {
            let _ = self.poll_departure(cx)?;
        }
        self.declare_holding(cx, now)?;
        self.poll_timer(cx, now)
    }

    /// Whatever the budget for requests does not cover.
    fn declare_holding(&mut self, cx: &Context<'_>, now: Instant) -> Result<(), Hangup> {
        let mut load = self.output.load();
        load.progress = load.progress.wrapping_add(self.frames.unfinished());
        load.bytes += self.weight;
        load.bytes += match self.admission {
            // Its share is for its size, and no buffer is smaller than this.
            Admission::Granted(..) => self.frames.held().min(buffers::SMALLEST),
            _ => self.frames.held(),
        };
        self.holding.declare(load, cx.waker(), now).map_err(|Evicted| Hangup::Evicted)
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

    /// Returns the time after the handlers' work.
    fn send_replies(&mut self, cx: &mut Context<'_>, mut now: Instant) -> Result<Instant, Hangup> {
        if let Some(last) = self.replies.back_mut() {
            last.reply.poll_checks(cx);
        }
        while let Some(Owed { reply, api, began, weight, .. }) = self.replies.front_mut() {
            if reply.poll_into(cx, now, &mut self.output)?.is_pending() {
                break;
            }
            if !reply.is_pipelined() {
                now = env::now();
            }
            if let Some(api) = *api {
                self.client.node.latencies.record(api, now - *began);
            }
            self.weight -= *weight;
            self.replies.pop_front();
            self.last_active = now;
        }
        let _ = self.output.poll_flush(cx, &mut *self.stream)?;
        Ok(now)
    }

    fn may_start_request(&self, now: Instant) -> bool {
        // A client that does not read its replies gets no more of them.
        self.output.is_flushed()
            && self.handshake.is_none()
            && self.client.throttle.muted_until().is_none_or(|until| until <= now)
            && self.replies.len() < MAX_IN_FLIGHT
            && self.weight <= if self.frames.is_sparing { FREE_BYTES } else { MAX_PIPELINED_WEIGHT }
            && self.replies.back().is_none_or(|last| last.reply.is_pipelined())
    }

    fn poll_request(&mut self, cx: &mut Context<'_>, now: Instant) -> Poll<Result<(), Hangup>> {
        if let Some(frame) = self.ahead.pop_front() {
            return Poll::Ready(self.start(frame, None, now));
        }
        let size = ready!(self.frames.poll_size(cx, &mut *self.stream))?;
        loop {
            match &mut self.admission {
                Admission::Unasked => (self.admission, self.last_active) = (self.ask_for(size, now), now),
                Admission::Waiting(share) => {
                    self.admission = Admission::Granted(ready!(share.poll_unpin(cx)), Arrival::new(now));
                    self.last_active = now;
                }
                Admission::Granted(..) | Admission::Exempt => {
                    let frame = ready!(self.frames.poll_frame(cx, &mut *self.stream))?;
                    let share = match std::mem::replace(&mut self.admission, Admission::Unasked) {
                        Admission::Granted(share, _) => Some(share),
                        _ => None,
                    };
                    return Poll::Ready(self.start(frame, share, now));
                }
            }
        }
    }

    fn start(&mut self, frame: Bytes, share: Option<Share>, now: Instant) -> Result<(), Hangup> {
        let key = api::key_of(&frame);
        if let Some((_, proof)) = &self.login {
            if key == Some(ApiKey::SASL_HANDSHAKE) {
                self.handshake = Some(frame);
                return Ok(());
            } else if proof.expires.is_some_and(|at| at <= now) {
                return Err(Hangup::Expired(self.client.session.principal.clone()));
            }
        }
        let covered = share_for(frame.len());
        let Started { reply, weight } = api::start(&mut self.client, frame, now)?;
        // Other requests may be parked for minutes, and must not keep producers waiting that long.
        let share = share.filter(|_| key == Some(ApiKey::PRODUCE));
        let weight = if share.is_some() { weight.saturating_sub(covered) } else { weight };
        self.weight += weight;
        self.replies.push_back(Owed { reply, api: key, began: now, weight, _share: share });
        Ok(())
    }

    fn ask_for(&self, size: usize, now: Instant) -> Admission {
        if size <= ALWAYS_ADMITTED && self.replies.is_empty() {
            return Admission::Exempt;
        }
        let (budget, size) = (&self.client.node.request_memory, share_for(size) * env::scarcity());
        match budget.try_take(size) {
            Some(share) => Admission::Granted(share, Arrival::new(now)),
            None => Admission::Waiting(budget.take(size).boxed()),
        }
    }

    /// When a connection that is owed no reply is next to be looked at, or `None` if its time is up.
    fn patience(&mut self, now: Instant) -> Option<Instant> {
        let node = &self.client.node;
        let idle_at = Some(self.last_active + node.config.idle_timeout).filter(|&at| now < at)?;
        let Admission::Granted(_, arrival) = &mut self.admission else { return Some(idle_at) };
        Some(idle_at.min(arrival.review(self.frames.unfinished(), node.request_memory.is_contended(), now)?))
    }

    fn poll_timer(&mut self, cx: &mut Context<'_>, now: Instant) -> Poll<Result<(), Hangup>> {
        let deadline = match self.replies.front() {
            Some(first) => ready!(first.reply.deadline().map_or(Poll::Pending, Poll::Ready)),
            None => self.patience(now).ok_or(io::Error::from(io::ErrorKind::TimedOut))?,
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

/// A large frame has a buffer to itself.
fn share_for(size: usize) -> usize {
    if size > buffers::SMALLEST { buffers::rounded(frames::PREFIX + size) } else { size + WRITE_OVERHEAD }
}
