//! Work on the log of a node that is not running.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use klamm_disk::Disk;
use klamm_types::NodeId;

use crate::log_file::{self, LogFile, StorageError, Stored, Write};
use crate::membership::{Identity, Lineage, Member, Membership, RaftId};
use crate::record::{Record, Snapshot};
use crate::{Machine, Malformed};

#[derive(Debug, thiserror::Error)]
pub enum OfflineError {
    #[error(transparent)]
    Storage(#[from] StorageError),
    #[error("{} holds no metadata: this node has not joined a cluster", .0.display())]
    Empty(PathBuf),
    #[error("the metadata log cannot be read: {0}")]
    Unreadable(#[from] Malformed),
}

#[derive(Debug)]
pub struct Inspection {
    pub identity: Identity,
    pub membership: Membership,
    pub term: u64,
    /// The leader of that term, if this node knew one.
    pub leader: Option<NodeId>,
    pub snapshot_index: u64,
    /// The last entry that this node knew to be committed.
    pub commit_index: u64,
    pub last_index: u64,
    /// Of two logs, the one with the higher `(last_term, last_index)` is the more complete.
    pub last_term: u64,
}

#[derive(Debug)]
pub struct Recovery {
    /// The log as it was found. Whatever the old quorum committed after its `last_index` is lost, and entries after
    /// its `commit_index` now count as committed even if they were not.
    pub found: Inspection,
    /// The voters whose logs may hold what is lost. They keep their seats, and regain their votes as they rejoin.
    pub dropped_voters: Vec<Member>,
}

/// Builds `machine` from the committed part of the log in `dir`.
pub fn inspect(disk: &dyn Disk, dir: &Path, machine: &mut impl Machine) -> Result<Inspection, OfflineError> {
    let stored = log_file::read(disk, dir)?.ok_or_else(|| OfflineError::Empty(dir.to_owned()))?;
    replay(&stored, stored.content.commit, dir, machine)
}

/// Makes the node that owns `dir` the only voter of a quorum that starts from all of its log, as changed by `amend`.
///
/// The quorum gets a new generation. A node of an older one never exchanges an entry or a vote with it, and gives up
/// its own log on first contact.
pub fn recover<M: Machine>(
    disk: Arc<dyn Disk>,
    dir: &Path,
    random: u64,
    machine: &mut M,
    amend: impl FnOnce(&mut M),
) -> Result<Recovery, OfflineError> {
    let identity = log_file::read(&*disk, dir)?.ok_or_else(|| OfflineError::Empty(dir.to_owned()))?.identity;
    let (mut log, stored) = LogFile::open(disk, dir, identity.node, identity.dir, random)?;
    let found = replay(&stored, stored.content.last_index(), dir, machine)?;
    amend(machine);

    let old = &found.membership;
    let address = old.member(identity.id).and_then(|member| member.address.clone());
    let membership = Membership {
        cluster_id: old.cluster_id.clone(),
        lineage: Lineage { origin: old.lineage.origin, generation: old.lineage.generation + 1, branch: random.max(1) },
        is_established: true,
        seats: old.seats.iter().copied().chain([identity.node]).collect(),
        members: BTreeMap::from([(identity.node, Member { identity, address, is_voter: true })]),
    };
    let (index, term) = (found.last_index + 1, found.term + 1);
    let snapshot = Snapshot { index, term, membership: membership.encode(), machine: machine.snapshot() };
    let record = Record { snapshot: Some(snapshot), term, commit: index, ..Record::default() };
    log.write(&Write { compacted: Some(record.clone()), record })?;

    let dropped_voters = old.voters().filter(|voter| voter.identity != identity).cloned().collect();
    Ok(Recovery { found, dropped_voters })
}

fn replay(stored: &Stored, through: u64, dir: &Path, machine: &mut impl Machine) -> Result<Inspection, OfflineError> {
    let content = &stored.content;
    let snapshot = content.snapshot.as_ref().ok_or_else(|| OfflineError::Empty(dir.to_owned()))?;
    let mut membership = Membership::decode(&snapshot.membership)?;
    machine.restore(snapshot.index, snapshot.machine.clone())?;
    for entry in content.entries.iter().take_while(|entry| entry.index <= through) {
        if entry.is_membership {
            membership = Membership::decode(&entry.data)?;
        } else if !entry.data.is_empty() {
            machine.apply(entry.index, entry.data.clone())?;
        }
    }
    Ok(Inspection {
        identity: stored.identity,
        leader: membership.member(RaftId(content.leader)).map(|leader| leader.identity.node),
        membership,
        last_term: content.entries.last().map_or(snapshot.term, |entry| entry.term),
        term: content.term,
        snapshot_index: snapshot.index,
        commit_index: content.commit,
        last_index: content.last_index(),
    })
}
