//! Strimzi's schemas, and what becomes of each of their fields.
//!
//! Only the fields that the operator acts on have Rust types. The others reach the CRDs from `strimzi.yaml`, which no
//! program but the generator holds.

mod complete;
mod fate;
mod shape;
#[cfg(test)]
mod tests;

pub(crate) use complete::{ONLY_STRIMZIS, complete, drop_keyword};
pub use fate::{Fate, UNCHECKED_AFFINITIES, fate, fates, without_effect};
pub use shape::Shape;
