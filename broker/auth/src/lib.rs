//! Decisions about clients: who they are, what they may do, and how fast. Nothing here does I/O or reads a clock.

mod authorizer;
mod certificate;
mod jaas;
mod mapping;
pub mod oauth;
mod principal;
pub mod quota;
pub mod sasl;

pub use authorizer::{Authorizer, Resource};
pub use certificate::Certificate;
pub use jaas::JaasEntry;
pub use klamm_metadata::access::{Operation, ResourceKind};
pub use mapping::MappingRules;
pub use principal::Principal;
