//! Node ids. Each pool owns a block of them, which is read back from its record, its StatefulSet or its volumes.

use std::collections::{BTreeMap, BTreeSet};

use klamm_api::Group;

use super::ownership::is_ours;
use crate::Observed;
use crate::model::{NodeId, Pool};
use crate::names::mark;
use crate::observed::name;
use crate::scale::record::Records;

const BLOCK: i32 = 1000;

/// The order of assignment depends only on the pools, so a pass that died halfway is finished with the same ids.
pub(super) fn assign(group: &Group, mut pools: Vec<Pool>, records: &Records, observed: &Observed) -> Vec<Pool> {
    let mut held = held_blocks(group, observed);
    held.extend(records.values().map(|record| (record.name.as_str(), record.first_id / BLOCK)));
    let mut taken: BTreeSet<i32> = held.values().copied().collect();
    pools.sort_by_key(|pool| (!pool.roles.is_broker(), pool.name.clone()));
    for pool in &mut pools {
        let free = || (0..).find(|block| !taken.contains(block)).unwrap_or_default();
        let block = held.get(pool.name.as_str()).copied().unwrap_or_else(free);
        taken.insert(block);
        pool.first_id = NodeId(block * BLOCK);
    }
    pools.sort_by_key(|pool| pool.first_id);
    pools
}

/// By pool. A pool that is gone holds its block for as long as its volumes are kept.
fn held_blocks<'a>(group: &Group, observed: &'a Observed) -> BTreeMap<&'a str, i32> {
    let names = observed.names();
    let claims = observed.claims.iter().map(|claim| &claim.metadata).filter(|claim| is_ours(group, &names, claim));
    let claims = claims.map(|claim| (claim, name(claim).rsplit('-').next().and_then(|id| id.parse::<i64>().ok())));
    let sets = observed.stateful_sets();
    let sets = sets.map(|set| (&set.metadata, Some(set.data["spec"]["ordinals"]["start"].as_i64().unwrap_or(0))));
    let block = |id: i64| i32::try_from(id).ok().filter(|id| *id < i32::MAX - BLOCK).map(|id| id / BLOCK);
    claims.chain(sets).filter_map(|(metadata, id)| Some((group.label(metadata, mark::POOL)?, block(id?)?))).collect()
}
