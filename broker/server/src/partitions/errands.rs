//! What the partitions have to tell the controller, gathered into few requests.

use std::sync::Arc;
use std::time::Duration;

use klamm_metadata::{DirAssignment, IsrChange, IsrMember, LogEndReport, Request, Response};
use klamm_replica::Proposal;
use klamm_types::{BrokerEpoch, PartitionId};
use tracing::{debug, info};

use super::{Partition, Shared};

const PATIENCE: Duration = Duration::from_secs(5);
/// Lets the errands of one event, such as a follower's return, share a request.
const GATHERING: Duration = Duration::from_millis(5);
const RETRY_DELAY: Duration = Duration::from_millis(200);

pub(super) enum Errand {
    ChangeIsr(Arc<Partition>, Proposal),
    ReportLogEnd(LogEndReport),
    AssignDir(DirAssignment),
    Offline(PartitionId),
    Damaged(PartitionId),
    Resign(PartitionId),
}

impl Shared {
    pub(super) async fn run_errands(self: Arc<Self>) {
        loop {
            let first = self.errands.take().await;
            tokio::time::sleep(GATHERING).await;
            let Some(epoch) = *self.broker_epoch.lock() else { continue };
            let (mut proposals, mut reports, mut assignments) = (Vec::new(), Vec::new(), Vec::new());
            let (mut offline, mut damaged, mut resigning) = (Vec::new(), Vec::new(), Vec::new());
            for errand in first.into_iter().chain(self.errands.drain()) {
                match errand {
                    Errand::ChangeIsr(partition, proposal) => proposals.push((partition, proposal)),
                    Errand::ReportLogEnd(report) => reports.push(report),
                    Errand::AssignDir(assignment) => assignments.push(assignment),
                    Errand::Offline(id) => offline.push(id),
                    Errand::Damaged(id) => damaged.push(id),
                    Errand::Resign(id) => resigning.push(id),
                }
            }
            if !proposals.is_empty() {
                tokio::spawn(self.clone().change_isrs(epoch, proposals));
            }
            let node = self.config.node_id;
            let requests = [
                (!assignments.is_empty()).then_some(Request::AssignDirs { node, epoch, assignments }),
                (!reports.is_empty()).then_some(Request::ReportLogEnds { node, epoch, reports }),
                (!offline.is_empty()).then_some(Request::ReplicasOffline { node, epoch, partitions: offline }),
                (!damaged.is_empty()).then_some(Request::ReplicasDamaged { node, epoch, partitions: damaged }),
                (!resigning.is_empty()).then_some(Request::Resign { node, epoch, partitions: resigning }),
            ];
            requests.into_iter().flatten().for_each(|request| drop(tokio::spawn(self.clone().insist(request))));
        }
    }

    async fn insist(self: Arc<Self>, request: Request) {
        // These are sent again by the next tick, if they still hold then.
        let is_renewed = matches!(request, Request::Resign { .. } | Request::ReplicasDamaged { .. });
        while self.control.call(request.clone(), PATIENCE).await.is_err() && !is_renewed {
            tokio::time::sleep(RETRY_DELAY).await;
        }
    }

    async fn change_isrs(self: Arc<Self>, epoch: BrokerEpoch, proposals: Vec<(Arc<Partition>, Proposal)>) {
        let change = |(partition, proposal): &(Arc<Partition>, Proposal)| IsrChange {
            partition: partition.id,
            leader_epoch: proposal.leader_epoch,
            partition_epoch: proposal.partition_epoch,
            isr: proposal.members.iter().map(|&(node, epoch)| IsrMember { node, epoch }).collect(),
        };
        let request =
            Request::ChangeIsr { node: self.config.node_id, epoch, changes: proposals.iter().map(change).collect() };
        let outcomes = match self.control.call(request, PATIENCE).await {
            Ok(Response::Each(outcomes)) => outcomes,
            _ => Vec::new(),
        };
        for (place, (partition, proposal)) in proposals.iter().enumerate() {
            let isr: Vec<_> = proposal.members.iter().map(|(node, _)| node.0).collect();
            match outcomes.get(place) {
                Some(Ok(())) => info!(%partition, ?isr, "changed the ISR"),
                refusal => {
                    debug!(%partition, ?isr, ?refusal, "the ISR was not changed");
                    partition.proposal_failed(proposal).await;
                }
            }
        }
    }
}
