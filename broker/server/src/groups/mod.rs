//! Runs a group coordinator for each partition of `__consumer_offsets` that this node leads.

mod catalog;
mod machine;
mod timing;

use std::sync::Arc;

use klamm_coordinator::Shard;
use klamm_wire::ErrorCode;
use klamm_wire::messages::list_groups::ListedGroup;

use crate::coordinators::{Context, Coordinators};
pub use catalog::Topics;
pub use timing::{check_timing, timing};

pub type Groups = Coordinators<Shard>;

pub fn start(context: Context) -> Arc<Groups> {
    Arc::new(Coordinators::start(context, Arc::new(())))
}

impl Groups {
    /// Every group that this node coordinates.
    pub fn list(&self) -> Result<Vec<ListedGroup>, ErrorCode> {
        let mut groups = Vec::new();
        self.visit(|shard| groups.extend(shard.list())).map(|()| groups)
    }
}
