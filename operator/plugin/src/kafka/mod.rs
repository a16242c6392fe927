//! The brokers: as whom to log in, connections to them, and the questions that several commands share.

mod access;
mod brokers;
pub mod listeners;
pub mod offsets;
mod pinned;
mod scram;

pub use access::{Access, Identity, Purpose};
pub use brokers::Brokers;
