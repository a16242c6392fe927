//! Hands out producer ids from blocks that the controller grants, so that no id is given twice in a cluster.

use std::ops::Range;
use std::time::Duration;

use klamm_metadata::{Request, Response};
use tokio::sync::Mutex;
use tokio::time::timeout;

use crate::control::Control;

const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct ProducerIds(Mutex<Range<i64>>);

impl ProducerIds {
    /// `None` if the block is used up and no controller answers.
    pub async fn next(&self, control: &Control) -> Option<i64> {
        let mut block = timeout(PATIENCE, self.0.lock()).await.ok()?;
        if block.is_empty()
            && let Ok(Response::ProducerIds { first, count }) =
                control.call(Request::AllocateProducerIds, PATIENCE).await
        {
            *block = first..first + count;
        }
        block.next()
    }
}
