//! What the steps of one pass share, and the order in which they run.

use klamm_api::Kind;
use klamm_plan::names::Names;
use klamm_plan::status::Findings;
use klamm_plan::{Observed, Plan, Problem, Progress};

use super::{budget, describe, formats, leadership, roll, scale, settings};
use crate::context::Context;
use crate::nodes::Nodes;

pub struct Pass<'a> {
    pub context: &'a Context,
    pub names: &'a Names,
    /// As it was before the plan's writes.
    pub observed: &'a Observed,
    pub plan: Plan,
    pub findings: Findings,
}

/// `None` if the concern has nothing left to do. An error is reported, and the other concerns go on.
pub type Stepped = Result<Option<Progress>, Problem>;

impl Pass<'_> {
    /// Runs once the plan's writes are made. An earlier concern has the first call on the one disruptive step.
    pub async fn take_steps(&mut self) {
        self.step(scale::grow_volumes).await;
        self.step(budget::step).await;
        self.step(scale::step).await;
        self.step(settings::step).await;
        self.step(leadership::step).await;
        self.step(roll::step).await;
        self.step(formats::step).await;
        self.step(describe::step).await;
    }

    async fn step(&mut self, concern: impl AsyncFnOnce(&mut Self) -> Stepped) {
        let progress = concern(self).await.unwrap_or_else(|problem| Some(Progress::Working(problem)));
        self.plan.agenda.add(progress);
    }

    pub fn nodes(&self) -> Result<Nodes, Problem> {
        Nodes::of(self.context, self.observed)
    }

    /// Stores an Event about the Kafka.
    pub async fn announce(&self, reason: &str, note: &str) {
        self.context.announce(Kind::Kafka, &self.observed.kafka, reason, note).await;
    }
}
