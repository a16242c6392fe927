mod respond;
mod survey;

use std::time::{Duration, Instant};

use futures::FutureExt;
use klamm_metadata::access::QuotaKind;
use klamm_wire::messages::fetch::{FetchRequest, FetchResponse};
use klamm_wire::{Frame, encode_response};
use tokio::time::timeout_at;

use self::respond::{Scope, respond};
use self::survey::Survey;
use super::dispatch::{Api, Incoming, Served};
use super::partition_lookup::FIRST_WITH_TOPIC_IDS;
use super::{Call, Hangup, Reply, Started};
use crate::env;
use crate::fetch_sessions::Interests;
use crate::net::output::Part;

pub const API: Api = Api::of::<FetchRequest>(Served::ByBrokers, start);

const NO_SESSION: i32 = 0;
const OPENING_EPOCH: i32 = 0;
const CLOSING_EPOCH: i32 = -1;
/// The bytes of a partition's interest, its bell and the last look at it.
const WAITING_PARTITION: usize = 480;

/// What becomes of the request's partitions once it is answered.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Session {
    None,
    New,
    Resumed(i32),
}

fn start(call: Call, incoming: Incoming) -> Result<Started, Hangup> {
    let Incoming { correlation_id, body, at } = incoming;
    let (request, elements) = call.decode::<FetchRequest>(body)?;
    let partitions: usize = request.topics.iter().map(|topic| topic.partitions.len()).sum();
    let reply = async move {
        let (mut response, records) = fetch(&call, request, at).await;
        call.throttle.charge(QuotaKind::Fetch, records.iter().map(Part::size).sum());
        response.throttle_time_ms = call.throttle.announce();
        splice(encode_response::<FetchRequest>(correlation_id, call.version, &response), records)
    };
    Ok(Started { reply: Reply::Other(reply.boxed()), weight: elements.max(partitions * WAITING_PARTITION) })
}

async fn fetch(call: &Call, mut request: FetchRequest, at: Instant) -> (FetchResponse, Vec<Part>) {
    let (sessions, uses_topic_ids) = (&call.node.fetch_sessions, call.version >= FIRST_WITH_TOPIC_IDS);
    let (mut session, mut interests) = match (request.session_id, request.session_epoch) {
        (id, epoch @ (OPENING_EPOCH | CLOSING_EPOCH)) => {
            if id != NO_SESSION {
                sessions.close(id);
            }
            (if epoch == OPENING_EPOCH { Session::New } else { Session::None }, Interests::default())
        }
        (id, epoch) => match sessions.resume(id, epoch, uses_topic_ids, at) {
            Ok(interests) => (Session::Resumed(id), interests),
            Err(error) => return (FetchResponse { error_code: error.code(), ..Default::default() }, Vec::new()),
        },
    };
    interests.update(std::mem::take(&mut request.topics));
    if let Session::Resumed(id) = session {
        interests.forget(std::mem::take(&mut request.forgotten_topics_data));
        if interests.is_empty() {
            sessions.close(id);
            session = Session::None;
        }
    }

    // Or a client could get past its quota with a new connection for each fetch.
    if call.throttle.charge(QuotaKind::Fetch, 0) {
        let Session::Resumed(session_id) = session else { return Default::default() };
        sessions.suspend(session_id, interests, env::now());
        return (FetchResponse { session_id, ..Default::default() }, Vec::new());
    }
    request.max_bytes = call.throttle.capacity(QuotaKind::Fetch).min(request.max_bytes.max(0) as usize) as i32;

    let deadline = at + Duration::from_millis(request.max_wait_ms.max(0) as u64);
    let mut survey = Survey::new(call, &request, session != Session::None);
    let mut may_wait = request.max_wait_ms > 0 && !interests.is_empty();
    while !survey.look(&mut interests, may_wait).await && may_wait {
        survey.put_records_back();
        may_wait = timeout_at(deadline.into(), interests.wait()).await.is_ok();
    }
    let scope = if let Session::Resumed(_) = session { Scope::Changes } else { Scope::All };
    let (mut response, records) = respond(call, &mut interests, survey, scope).await;
    response.session_id = match session {
        Session::None => NO_SESSION,
        Session::New => {
            let random = call.node.env.random() as u32;
            sessions.open(interests, uses_topic_ids, random, env::now()).unwrap_or(NO_SESSION)
        }
        Session::Resumed(id) => {
            sessions.suspend(id, interests, env::now());
            id
        }
    };
    (response, records)
}

fn splice(frame: Frame, records: Vec<Part>) -> Vec<Part> {
    let mut parts = Vec::with_capacity(2 * records.len() + 1);
    let mut sent = 0;
    for (&gap, part) in frame.splices.iter().zip(records) {
        parts.extend([Part::Bytes(frame.bytes.slice(sent..gap)), part]);
        sent = gap;
    }
    parts.push(Part::Bytes(frame.bytes.slice(sent..)));
    parts
}
