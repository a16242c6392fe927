//! The planner against a stand-in for Kubernetes. `INSTA_UPDATE=always cargo test -p klamm-plan` rewrites the
//! snapshots, to be reviewed as a diff.

mod certificates;
mod objects;
mod rolls;
mod topics;
mod validation;
mod world;
