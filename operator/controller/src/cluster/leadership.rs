//! Gives brokers that have come back their partitions again.

use klamm_plan::{Progress, Reason, leadership};
use tracing::info;

use super::apply;
use super::pass::{Pass, Stepped};

pub async fn step(pass: &mut Pass<'_>) -> Stepped {
    let records = leadership::due(pass.context.group(), &pass.plan, pass.observed);
    if records.is_empty() {
        return Ok(None);
    }
    let nodes = pass.nodes()?;
    let elect = async { nodes.broker().await?.1.elect_preferred(None).await.map_err(|error| error.to_string()) };
    match elect.await {
        Ok(0) => {}
        Ok(count) => info!("{}: {count} partitions are led by their preferred replicas again", pass.names),
        Err(error) => {
            let waiting = Reason::NodesNotReady.because(format!("waiting to hand leadership back: {error}"));
            return Ok(Some(Progress::Working(waiting)));
        }
    }
    apply::writes(pass.context, pass.names, &records).await?;
    Ok(None)
}
