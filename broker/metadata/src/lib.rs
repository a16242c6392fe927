//! Cluster metadata: its records, the image they build, and the controller's decisions.
//!
//! [`decide`] turns a [`Request`] into [`Record`]s and a [`Response`]. Nothing has happened until the quorum has
//! committed the records, as one entry, and [`Image::apply`] has replayed them.

pub mod access;
mod broker;
mod changes;
mod controller;
mod format;
mod image;
mod record;
mod request;
mod response;
pub mod settings;
mod shared_list;
mod shared_map;
mod topic;
mod weight;

pub use broker::{Broker, BrokerDefaults, BrokerState, Capacity, FormatLevels, Registration};
pub use changes::Changes;
pub use controller::{
    Context, Decision, MAX_PARTITIONS, MAX_PARTITIONS_PER_REQUEST, UncleanElection, check_support, check_topic_name,
    decide, preferred_elections, repeated, stop_blockers, stop_blockers_of_any,
};
pub use format::{FORMAT_LEVEL, FormatError};
pub use image::Image;
pub use record::Record;
pub use request::{
    ConfigChange, ConfigEdit, ConfigOp, ConfigResource, DirAssignment, ElectionKind, Growth, IsrChange, IsrMember,
    Layout, LogEndReport, Move, NewTopic, PartitionName, Request, TopicRef,
};
pub use response::{CreatedTopic, DeletedTopic, Outcome, Refusal, RefusalKind, Response};
pub use settings::{ReplicationRates, ThrottledReplicas, TopicSettings};
pub use shared_list::SharedList;
pub use topic::{
    Configs, LogEnd, OFFSETS_TOPIC, Partition, Reassignment, TRANSACTIONS_TOPIC, Topic, is_internal_topic,
};
