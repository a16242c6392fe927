//! The active controller's decisions: each a function from an image and a request to records and a response.

mod access;
mod brokers;
mod configs;
mod cordon;
mod draft;
mod election;
mod formats;
mod leaders;
mod placement;
mod reassignment;
mod replicas;
mod room;
mod stop;
mod topics;

use std::collections::BTreeSet;

use draft::Draft;
pub use formats::check_support;
use klamm_types::NodeId;
pub use leaders::preferred_elections;
pub use stop::{stop_blockers, stop_blockers_of_any};
pub use topics::{MAX_PARTITIONS, MAX_PARTITIONS_PER_REQUEST, check_topic_name};

use crate::{Image, Outcome, PartitionName, Record, RefusalKind, Request, Response};

pub(crate) const PRODUCER_ID_BLOCK: i64 = 1000;

/// What a decision needs from outside the image.
pub struct Context<'a> {
    /// Random bits, for topic ids.
    pub random: &'a mut dyn FnMut() -> u128,
    /// How much the image may weigh on this node. Only brokers state theirs in the image.
    pub room: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    /// To be committed as one entry: an image built from only some of them breaks its invariants.
    pub records: Vec<Record>,
    /// True once the records are committed.
    pub response: Response,
    /// The elections among the records that may cost acknowledged records.
    pub unclean_elections: Vec<UncleanElection>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UncleanElection {
    pub partition: PartitionName,
    pub leader: NodeId,
    /// The leader has lost its disk, and with it every record.
    pub is_wiped: bool,
}

/// `image` must hold the records of every earlier decision.
pub fn decide(image: &Image, request: Request, context: &mut Context) -> Decision {
    let mut draft = Draft::new(image, context.room);
    match run(&mut draft, request, context) {
        Ok(response) => draft.into_decision(response),
        Err(refusal) => Draft::new(image, context.room).into_decision(Response::Refused(refusal)),
    }
}

fn run(draft: &mut Draft, request: Request, context: &mut Context) -> Outcome<Response> {
    let done = |()| Response::Done;
    match request {
        Request::Found { cluster_id, format_level } => {
            if draft.image().cluster_id().is_none() {
                draft.emit(Record::ClusterFounded { cluster_id, format_level });
            }
            Ok(Response::Done)
        }
        Request::FinalizeFormat { level, validate_only } => {
            draft.keep_records(!validate_only);
            formats::finalize(draft, level).map(done)
        }
        Request::Register(registration) => brokers::register(draft, registration).map(Response::Registered),
        Request::Fence { node, epoch } => brokers::fence(draft, node, epoch).map(done),
        Request::Unfence { node, epoch } => brokers::unfence(draft, node, epoch).map(done),
        Request::BeginShutdown { node, epoch } => brokers::begin_shutdown(draft, node, epoch).map(done),
        Request::UnregisterBroker { node } => brokers::unregister(draft, node).map(done),
        Request::ChangeIsr { node, epoch, changes } => {
            replicas::change_isrs(draft, node, epoch, &changes).map(Response::Each)
        }
        Request::ReportLogEnds { node, epoch, reports } => {
            replicas::report_log_ends(draft, node, epoch, &reports).map(done)
        }
        Request::AssignDirs { node, epoch, assignments } => {
            replicas::assign_dirs(draft, node, epoch, &assignments).map(done)
        }
        Request::ReplicasOffline { node, epoch, partitions } => {
            replicas::take_offline(draft, node, epoch, &partitions).map(done)
        }
        Request::ReplicasDamaged { node, epoch, partitions } => {
            replicas::distrust(draft, node, epoch, &partitions).map(done)
        }
        Request::Resign { node, epoch, partitions } => leaders::resign(draft, node, epoch, &partitions).map(done),
        Request::Access(request) => access::decide(draft, request, context),
        Request::AllocateProducerIds => allocate_producer_ids(draft),
        Request::CreateTopics { topics, validate_only } => {
            draft.keep_records(!validate_only);
            topics::create(draft, topics, context).map(Response::TopicsCreated)
        }
        Request::DeleteTopics { topics } => Ok(Response::TopicsDeleted(topics::delete(draft, &topics))),
        Request::CreatePartitions { topics, validate_only } => {
            draft.keep_records(!validate_only);
            topics::grow(draft, topics).map(Response::Each)
        }
        Request::AlterConfigs { changes, validate_only } => {
            draft.keep_records(!validate_only);
            Ok(Response::Each(configs::alter(draft, &changes)))
        }
        Request::ElectLeaders { kind, partitions } => {
            Ok(Response::Each(partitions.iter().map(|name| leaders::elect(draft, kind, name)).collect()))
        }
        Request::Reassign { moves, allow_replication_factor_change: resize } => {
            Ok(Response::Each(moves.iter().map(|step| reassignment::alter(draft, step, resize)).collect()))
        }
    }
}

fn allocate_producer_ids(draft: &mut Draft) -> Outcome<Response> {
    let first = draft.image().next_producer_id();
    let next = first.checked_add(PRODUCER_ID_BLOCK);
    let next = next.ok_or_else(|| RefusalKind::OverLimit.because("Every producer id has been given out."))?;
    draft.emit(Record::ProducerIdsAllocated { next });
    Ok(Response::ProducerIds { first, count: PRODUCER_ID_BLOCK })
}

/// The keys that occur more than once.
pub fn repeated<K: Ord + Clone>(keys: impl IntoIterator<Item = K>) -> BTreeSet<K> {
    let mut seen = BTreeSet::new();
    keys.into_iter().filter(|key| !seen.insert(key.clone())).collect()
}
