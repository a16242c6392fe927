//! A small Kafka admin client.
//!
//! An [`Admin`] talks to one node, one request at a time, and never repeats a request: its caller knows whether
//! that is safe, and which other node to try.

mod admin;
mod broker_configs;
mod certificates;
mod cluster;
mod configs;
mod connection;
mod elections;
mod error;
mod features;
mod moves;
mod quorum;
pub mod tls;
mod topics;
mod transport;
mod users;

pub use admin::Admin;
pub use certificates::LoadedStore;
pub use cluster::{Broker, Cluster, StopCheck};
pub use configs::{ConfigChanges, Setting};
pub use error::{Error, Refusal};
pub use features::{FORMAT_FEATURE, FormatLevel};
pub use klamm_types::{Address, DirId, NodeId, TopicId};
pub use klamm_wire::ErrorCode;
pub use moves::{Disks, PartitionName, Reassignment};
pub use quorum::{Quorum, QuorumMember};
pub use topics::{NewTopic, Partition, PerTopic, Topic};
pub use transport::{Endpoint, Opening, Stream, Transport};
pub use users::{AclBinding, Outcomes, ScramCredentialDeletion, ScramCredentialUpsertion};
