//! What the admin APIs share: passing writes to the active controller, and putting its answers in Kafka's terms.

pub mod acls;
pub mod alter;
pub mod describe;
mod failure;
pub mod features;
pub mod quotas;
pub mod view;

use std::time::Duration;

use klamm_metadata::access::Acl;
use klamm_metadata::{CreatedTopic, DeletedTopic, Outcome, PartitionName, Request, Response, check_topic_name};
use klamm_types::NodeId;
use klamm_wire::ErrorCode;

pub use failure::{Failure, Verdict, status};

use crate::node::Node;

/// For the APIs that carry no timeout.
pub const DEFAULT_PATIENCE: Duration = Duration::from_secs(30);

/// Old clients send 0 for "do not wait for the brokers", and still expect the controller's answer.
pub fn patience(timeout_ms: i32) -> Duration {
    u64::try_from(timeout_ms).ok().filter(|&ms| ms > 0).map_or(DEFAULT_PATIENCE, Duration::from_millis)
}

pub async fn ask(node: &Node, request: Request, patience: Duration) -> Verdict<Response> {
    match node.control.call(request, patience).await {
        Ok(Response::Refused(refusal)) => Err(refusal.into()),
        Ok(response) => Ok(response),
        Err(error) => {
            Err(Failure::new(ErrorCode::REQUEST_TIMED_OUT, format!("The change may or may not be made: {error}.")))
        }
    }
}

/// Refuses all entries that share a name. The controller cannot, if one of them has failed before it is asked.
pub fn each_once<'a, A, K: Ord + Clone, E>(
    asked: &'a [A],
    name: impl Fn(&'a A) -> K,
    translate: impl Fn(&'a A) -> Verdict<E>,
) -> Vec<Verdict<E>> {
    let repeated = klamm_metadata::repeated(asked.iter().map(&name));
    let judge = |entry: &'a A| match repeated.contains(&name(entry)) {
        true => Err(Failure::invalid_request("The request names this more than once.")),
        false => translate(entry),
    };
    asked.iter().map(judge).collect()
}

/// Sends the entries that have not failed already as one request, and returns a verdict for each entry, in order.
pub async fn ask_each<E, T: Answer>(
    node: &Node,
    entries: Vec<Verdict<E>>,
    patience: Duration,
    request: impl FnOnce(Vec<E>) -> Request,
) -> Vec<Verdict<T>> {
    let mut sound = Vec::new();
    let early: Vec<Verdict> = entries.into_iter().map(|entry| entry.map(|entry| sound.push(entry))).collect();
    let answers = if sound.is_empty() {
        Ok(Vec::new())
    } else {
        ask(node, request(sound), patience).await.map(|response| T::all_in(response).unwrap_or_default())
    };
    let mut answers = answers.map(Vec::into_iter);
    let missing = || Failure::new(ErrorCode::UNKNOWN_SERVER_ERROR, "The controller's answer leaves this entry out.");
    let mut next = || match &mut answers {
        Ok(answers) => answers.next().ok_or_else(missing)?.map_err(Failure::from),
        Err(failure) => Err(failure.clone()),
    };
    early.into_iter().map(|entry| entry.and_then(|()| next())).collect()
}

/// What the controller says about one entry of a request.
pub trait Answer: Sized {
    fn all_in(response: Response) -> Option<Vec<Outcome<Self>>>;
}

macro_rules! answers {
    ($($answer:ty: $variant:ident),*) => {$(
        impl Answer for $answer {
            fn all_in(response: Response) -> Option<Vec<Outcome<Self>>> {
                if let Response::$variant(outcomes) = response { Some(outcomes) } else { None }
            }
        }
    )*};
}

answers!((): Each, CreatedTopic: TopicsCreated, DeletedTopic: TopicsDeleted, Vec<Acl>: AclsDeleted);

pub fn nodes(ids: &[i32]) -> Vec<NodeId> {
    ids.iter().copied().map(NodeId).collect()
}

pub fn ids(nodes: &[NodeId]) -> Vec<i32> {
    nodes.iter().map(|node| node.0).collect()
}

/// Refuses an impossible name here, since a long one would be copied for each of its partitions.
pub fn partition_name(topic: &str, index: i32) -> Verdict<PartitionName> {
    match check_topic_name(topic) {
        Ok(()) => Ok(PartitionName { topic: topic.to_owned(), index }),
        Err(refusal) => Err(Failure::new(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION, refusal.message)),
    }
}
