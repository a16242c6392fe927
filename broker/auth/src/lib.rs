//! Decisions about clients: who they are, what they may do, and how fast. Nothing here does I/O or reads a clock.

mod authorizer;
mod principal;

pub use authorizer::{Authorizer, Resource};
pub use klamm_metadata::access::{Operation, ResourceKind};
pub use principal::Principal;
