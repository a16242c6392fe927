//! The Kubernetes API: how to reach it, and what it holds about a cluster.

mod api;
mod cluster;
mod flags;
mod tunnel;
mod user;

pub use api::Kubernetes;
pub use cluster::{Choice, Cluster};
pub use flags::Flags;
pub use tunnel::Tunnels;
pub use user::{Credential, User};
