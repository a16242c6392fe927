//! What the concerns of a pass are still at, and what follows for the others and for the status.

use crate::Problem;

/// Each of these keeps the cluster from being ready. A concern that has nothing left to do reports none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Other concerns go on.
    Working(Problem),
    /// No ready node is restarted until this is over. Nodes that are down are still replaced.
    Holding(Problem),
    /// This pass stops a node or changes the voters, and so takes no other such step.
    Disrupting(Problem),
}

/// All that one pass has reported so far, in order.
#[derive(Clone, Debug, Default)]
pub struct Agenda(Vec<Progress>);

impl Progress {
    pub fn problem(&self) -> &Problem {
        let (Progress::Working(problem) | Progress::Holding(problem) | Progress::Disrupting(problem)) = self;
        problem
    }
}

impl Agenda {
    pub fn add(&mut self, progress: impl IntoIterator<Item = Progress>) {
        self.0.extend(progress);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Progress> {
        self.0.iter()
    }

    /// Whether the pass's one disruptive step is still to be had.
    pub fn may_disrupt(&self) -> bool {
        !self.iter().any(|progress| matches!(progress, Progress::Disrupting(_)))
    }

    /// Why no ready node may be restarted.
    pub fn hold(&self) -> Option<&Problem> {
        self.iter().find(|progress| !matches!(progress, Progress::Working(_))).map(Progress::problem)
    }

    /// What the status says: a failure, or else the disruptive step, or else whatever was reported first.
    pub fn headline(&self) -> Option<&Problem> {
        let rank = |progress: &&Progress| {
            (!progress.problem().reason.is_failure(), !matches!(progress, Progress::Disrupting(_)))
        };
        self.iter().min_by_key(rank).map(Progress::problem)
    }
}
