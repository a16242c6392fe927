//! From a request's frame to its handler, and from the handler's answer to the connection's output.

use std::io;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use klamm_auth::Principal;
use klamm_metadata::access::Access;
use klamm_wire::{ApiKey, DecodeError, Message, Request, decode_header, decode_request, encode_response};

use super::authorize::Rule;
use super::table::APIS;
use super::{api_versions, produce};
use crate::access::{Credentials, Session, Throttle};
use crate::config::ListenerConfig;
use crate::net::output::{Output, Part};
use crate::node::Node;

/// Who is at the other end of a connection.
pub struct Client {
    pub node: Arc<Node>,
    pub listener: Arc<ListenerConfig>,
    pub peer: IpAddr,
    pub session: Arc<Session>,
    pub throttle: Throttle,
    /// What the credentials were last checked against and the quotas taken from, and for which client id.
    reviewed: Option<(Arc<Access>, String)>,
}

/// What a handler knows about a request besides its body.
pub struct Call {
    pub node: Arc<Node>,
    pub version: i16,
    pub client_id: String,
    pub listener: Arc<ListenerConfig>,
    pub peer: IpAddr,
    pub session: Arc<Session>,
    pub throttle: Throttle,
    pub(super) api: &'static Api,
}

pub struct Incoming {
    pub correlation_id: i32,
    pub body: Bytes,
    pub at: Instant,
}

pub enum Reply {
    /// A produce request whose batches are being checked on another thread. The next must not overtake it.
    Checking(BoxFuture<'static, produce::Pending>),
    Produce(produce::Pending),
    Other(BoxFuture<'static, Vec<Part>>),
}

/// Why a connection ends. Kafka's protocol has no answer for a request that cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Hangup {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("a request is malformed: {0}")]
    Malformed(#[from] DecodeError),
    #[error("version {version} of {key:?} is not served on this listener")]
    Unsupported { key: ApiKey, version: i16 },
    #[error("a write with acks=0 failed, and closing is the only way to say so: {0}")]
    UnansweredFailure(String),
    #[error("it is over {0}")]
    OverLimit(&'static str),
    #[error("authentication failed: {0}")]
    Unauthenticated(String),
    #[error("its token cannot be checked, as the issuer's keys cannot be loaded: {0}")]
    IssuerUnreachable(String),
    #[error("the session of {0} has expired, and it did not authenticate again")]
    Expired(Principal),
    #[error("the credentials of {0} have been deleted or revoked")]
    Withdrawn(Principal),
}

#[derive(Clone, Copy)]
pub enum Served {
    ByBrokers,
    /// On controller listeners too.
    Everywhere,
    /// Only on the listeners that nodes use among themselves.
    ToNodes,
}

type Start = fn(Call, Incoming) -> Result<Reply, Hangup>;

pub struct Api {
    pub key: ApiKey,
    pub versions: RangeInclusive<i16>,
    pub rule: Option<Rule>,
    served: Served,
    start: Start,
}

impl Api {
    pub const fn of<R: Request>(served: Served, start: Start) -> Api {
        Api { key: R::KEY, versions: R::VERSIONS, rule: None, served, start }
    }

    pub const fn needs(self, rule: Rule) -> Api {
        Api { rule: Some(rule), ..self }
    }

    /// Takes the request type from the handler's signature.
    pub const fn new<R: Request, F>(_handler: &impl Fn(Call, R) -> F, served: Served, start: Start) -> Api {
        Api::of::<R>(served, start)
    }

    pub fn all_on(listener: &ListenerConfig) -> impl Iterator<Item = &'static Api> {
        APIS.iter().filter(|api| match api.served {
            Served::ByBrokers => !listener.is_controller,
            Served::Everywhere => true,
            Served::ToNodes => listener.is_controller || listener.is_inter_broker || listener.is_for_nodes,
        })
    }
}

impl Client {
    pub fn new(node: Arc<Node>, listener: Arc<ListenerConfig>, peer: IpAddr) -> Client {
        let session = Arc::new(Session::new(Principal::anonymous(), Credentials::default()));
        Client { node, listener, peer, session, throttle: Throttle::default(), reviewed: None }
    }

    pub fn log_in(&mut self, session: Arc<Session>) {
        (self.session, self.reviewed) = (session, None);
    }

    /// Costs two comparisons while nothing changes.
    fn review(&mut self, client_id: &str) -> Result<(), Hangup> {
        let image = self.node.image();
        let (access, Session { principal, credentials, .. }) = (image.access(), &*self.session);
        if self.reviewed.as_ref().is_some_and(|(known, id)| Arc::ptr_eq(known, access) && id == client_id) {
            return Ok(());
        }
        if !credentials.hold_in(access) {
            return Err(Hangup::Withdrawn(principal.clone()));
        }
        self.throttle = self.node.guard.meters.throttle(access, principal, client_id);
        self.reviewed = Some((access.clone(), client_id.to_owned()));
        Ok(())
    }
}

pub fn keys() -> impl Iterator<Item = ApiKey> {
    APIS.iter().map(|api| api.key)
}

pub fn key_of(frame: &[u8]) -> Option<ApiKey> {
    frame.first_chunk().map(|key| ApiKey(i16::from_be_bytes(*key)))
}

pub fn start(client: &mut Client, frame: Bytes, at: Instant) -> Result<Reply, Hangup> {
    let (header, body) = decode_header(frame)?;
    let (key, version, correlation_id) = (header.api_key, header.version, header.correlation_id);
    let Some(api) = Api::all_on(&client.listener).find(|api| api.key == key && api.versions.contains(&version)) else {
        return match key {
            ApiKey::API_VERSIONS => {
                Ok(Reply::Other(ready(vec![Part::Bytes(api_versions::too_new(correlation_id))]).boxed()))
            }
            _ => Err(Hangup::Unsupported { key, version }),
        };
    };
    let client_id = header.client_id.unwrap_or_default();
    client.review(&client_id)?;
    let call = Call {
        node: client.node.clone(),
        version,
        client_id,
        listener: client.listener.clone(),
        peer: client.peer,
        session: client.session.clone(),
        throttle: client.throttle.clone(),
        api,
    };
    (api.start)(call, Incoming { correlation_id, body, at })
}

pub fn answer<R, F>(handler: impl Fn(Call, R) -> F, call: Call, incoming: Incoming) -> Result<Reply, Hangup>
where
    R: Request,
    F: Future<Output = R::Response> + Send + 'static,
{
    let Incoming { correlation_id, body, .. } = incoming;
    let (version, throttle) = (call.version, call.throttle.clone());
    // A copy, since a group may keep a slice of its request for days, and with it a whole pooled buffer.
    let response = handler(call, decode_request(Bytes::copy_from_slice(&body), version)?);
    let encode = move |mut response: R::Response| {
        let wait = throttle.announce();
        if let Some(field) = response.throttle_time_ms() {
            *field = wait;
        }
        vec![Part::Bytes(encode_response::<R>(correlation_id, version, &response).bytes)]
    };
    Ok(Reply::Other(response.map(encode).boxed()))
}

impl Reply {
    /// Whether later requests may start before this one is answered.
    pub fn is_pipelined(&self) -> bool {
        matches!(self, Reply::Produce(_))
    }

    /// When this must be polled again, if nothing else wakes it.
    pub fn deadline(&self) -> Option<Instant> {
        match self {
            Reply::Produce(pending) => Some(pending.deadline),
            Reply::Checking(_) | Reply::Other(_) => None,
        }
    }

    /// Lets a request whose batches are being checked go on, though earlier ones are still unanswered.
    pub fn poll_checks(&mut self, cx: &mut Context<'_>) {
        if let Reply::Checking(checking) = self
            && let Poll::Ready(pending) = checking.poll_unpin(cx)
        {
            *self = Reply::Produce(pending);
        }
    }

    pub fn poll_into(&mut self, cx: &mut Context<'_>, now: Instant, output: &mut Output) -> Poll<Result<(), Hangup>> {
        match self {
            Reply::Checking(_) => return Poll::Pending,
            Reply::Produce(pending) => output.push(Part::Bytes(ready!(pending.poll(cx, now))?)),
            Reply::Other(parts) => ready!(parts.poll_unpin(cx)).into_iter().for_each(|part| output.push(part)),
        }
        Poll::Ready(Ok(()))
    }
}
