mod harness;
mod model;
mod offsets;
mod rebalancing;
mod static_members;
mod storage;
