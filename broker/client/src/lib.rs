//! A small Kafka admin client.
//!
//! An [`Admin`] talks to one node, one request at a time, and never repeats a request: its caller knows whether
//! that is safe, and which other node to try.

mod admin;
mod cluster;
mod configs;
mod connection;
mod error;
mod topics;

pub use admin::Admin;
pub use cluster::{Broker, Cluster, StopCheck};
pub use configs::{ConfigChanges, Setting};
pub use error::{Error, Refusal};
pub use klamm_types::{Address, NodeId, TopicId};
pub use klamm_wire::ErrorCode;
pub use topics::{NewTopic, Partition, PerTopic, Topic};
