//! The in-sync replicas as a leader must see them while the controller may be changing them.

use klamm_types::NodeId;

#[derive(Debug)]
pub(crate) struct Isr {
    /// As the controller committed them.
    members: Vec<NodeId>,
    change: Change,
}

#[derive(Debug)]
enum Change {
    None,
    /// Sent, and either unanswered or accepted. It ends when the partition epoch moves.
    Proposed {
        added: Vec<NodeId>,
    },
    /// Refused or lost. A copy may still be on its way, so only a new partition epoch can end this too.
    Doubtful {
        added: Vec<NodeId>,
    },
}

impl Isr {
    pub fn settled(members: Vec<NodeId>) -> Isr {
        Isr { members, change: Change::None }
    }

    pub fn members(&self) -> &[NodeId] {
        &self.members
    }

    /// The controller may have accepted a proposal and lost its reply, so a replica from any of them could be the
    /// next leader.
    pub fn must_acknowledge(&self, node: NodeId) -> bool {
        self.members.contains(&node)
            || match &self.change {
                Change::None => false,
                Change::Proposed { added } | Change::Doubtful { added } => added.contains(&node),
            }
    }

    pub fn is_settled(&self) -> bool {
        matches!(self.change, Change::None)
    }

    pub fn awaits_controller(&self) -> bool {
        matches!(self.change, Change::Proposed { .. })
    }

    /// Notes `target` as proposed, unless there is no need to propose it.
    pub fn propose(&mut self, target: &[NodeId]) -> bool {
        let mut added = match &mut self.change {
            Change::None if target == self.members => return false,
            Change::None => Vec::new(),
            Change::Proposed { .. } => return false,
            // Even an unchanged ISR is worth proposing: once it is accepted, the doubtful one no longer can be.
            Change::Doubtful { added } => std::mem::take(added),
        };
        for node in target {
            if !self.members.contains(node) && !added.contains(node) {
                added.push(*node);
            }
        }
        self.change = Change::Proposed { added };
        true
    }

    pub fn doubt(&mut self) {
        if let Change::Proposed { added } = &mut self.change {
            self.change = Change::Doubtful { added: std::mem::take(added) };
        }
    }
}
