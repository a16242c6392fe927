//! The planner against a stand-in for Kubernetes. `INSTA_UPDATE=always cargo test -p klamm-plan` rewrites the
//! snapshots, to be reviewed as a diff.

mod balance;
mod certificates;
mod fleet;
mod listeners;
mod objects;
mod placement;
mod operations;
mod rolls;
mod rotation;
mod security;
mod scaling;
mod topics;
mod users;
mod validation;
mod world;
