//! The planner against a stand-in for Kubernetes. `INSTA_UPDATE=always cargo test -p klamm-plan` rewrites the
//! snapshots, to be reviewed as a diff.

mod balance;
mod certificates;
mod fleet;
mod gitops;
mod kubernetes;
mod listeners;
mod manifests;
mod monitoring;
mod objects;
mod operations;
mod placement;
mod refused;
mod rolls;
mod rotation;
mod scaling;
mod security;
mod sizes;
mod takeover;
mod tenant_topics;
mod tenant_users;
mod topics;
mod users;
mod validation;
mod world;
