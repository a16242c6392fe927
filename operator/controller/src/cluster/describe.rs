//! The last step of a pass: with nothing left to do, the cluster is ready once it answers with its id.

use std::fmt::Display;

use klamm_plan::{Phase, Problem, Reason, Warning};

use super::pass::{Pass, Stepped};

pub async fn step(pass: &mut Pass<'_>) -> Stepped {
    // The id in the status is what guards a cluster that holds data. One that waits for a load balancer serves too.
    let is_first_served = !pass.observed.has_been_ready() && pass.plan.nodes.iter().all(|it| it.phase == Phase::Ready);
    if pass.plan.agenda.headline().is_some() && !is_first_served {
        return Ok(None);
    }
    let description = pass.nodes()?.describe().await.map_err(unreachable)?;
    let given = pass.plan.cluster.settings.keys();
    let unused: Vec<_> = given.filter(|name| description.unused_configs.contains(*name)).cloned().collect();
    pass.plan.warnings.extend(Warning::unused_config(&unused));
    pass.findings.cluster_id = Some(description.cluster_id);
    Ok(None)
}

pub fn unreachable(error: impl Display) -> Problem {
    Reason::Unreachable.because(format!("the operator gets no answer: {error}"))
}
