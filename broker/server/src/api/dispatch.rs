//! From a request's frame to its handler.

use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::ready;
use klamm_wire::{ApiKey, DecodeError, Message, Request, decode_header, decode_request_within, encode_response};

use super::authorize::Rule;
use super::table::APIS;
use super::{Client, Hangup, Reply, Started, api_versions};
use crate::access::{Session, Throttle};
use crate::config::ListenerConfig;
use crate::net::output::Part;
use crate::node::Node;

/// How many times its size on the wire a request takes while its handler waits, roughly.
const WIRE_GROWTH: usize = 8;
/// The same for its decoded size, which is far larger if it has many tiny elements.
const DECODED_GROWTH: usize = 3;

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

impl Call {
    /// With the weight of its elements, and of an answer to each.
    pub(super) fn decode<R: Request>(&self, body: Bytes) -> Result<(R, usize), DecodeError> {
        let (request, bytes) = decode_request_within(body, self.version, self.node.config.allowances.decoded_request)?;
        Ok((request, bytes * DECODED_GROWTH))
    }
}

pub struct Incoming {
    pub correlation_id: i32,
    pub body: Bytes,
    pub at: Instant,
}

#[derive(Clone, Copy)]
pub enum Served {
    ByBrokers,
    /// On controller listeners too.
    Everywhere,
    /// Only on the listeners that nodes use among themselves.
    ToNodes,
}

type Start = fn(Call, Incoming) -> Result<Started, Hangup>;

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

pub fn keys() -> impl Iterator<Item = ApiKey> {
    APIS.iter().map(|api| api.key)
}

pub fn key_of(frame: &[u8]) -> Option<ApiKey> {
    frame.first_chunk().map(|key| ApiKey(i16::from_be_bytes(*key)))
}

pub fn start(client: &mut Client, frame: Bytes, at: Instant) -> Result<Started, Hangup> {
    let (header, body) = decode_header(frame)?;
    let (key, version, correlation_id) = (header.api_key, header.version, header.correlation_id);
    let Some(api) = Api::all_on(&client.listener).find(|api| api.key == key && api.versions.contains(&version)) else {
        return match key {
            ApiKey::API_VERSIONS => {
                let parts = vec![Part::Bytes(api_versions::too_new(correlation_id))];
                Ok(Started { reply: Reply::Other(ready(parts).boxed()), weight: 0 })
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

pub fn answer<R, F>(handler: impl Fn(Call, R) -> F, call: Call, incoming: Incoming) -> Result<Started, Hangup>
where
    R: Request,
    F: Future<Output = R::Response> + Send + 'static,
{
    let Incoming { correlation_id, body, .. } = incoming;
    let (version, throttle) = (call.version, call.throttle.clone());
    // A copy, since a group may keep a slice of its request for days, and with it a whole pooled buffer.
    let (request, weight) = call.decode(Bytes::copy_from_slice(&body))?;
    let response = handler(call, request);
    let encode = move |mut response: R::Response| {
        let wait = throttle.announce();
        if let Some(field) = response.throttle_time_ms() {
            *field = wait;
        }
        vec![Part::Bytes(encode_response::<R>(correlation_id, version, &response).bytes)]
    };
    Ok(Started { reply: Reply::Other(response.map(encode).boxed()), weight: weight.max(body.len() * WIRE_GROWTH) })
}
