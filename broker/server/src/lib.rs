//! The Klamm broker.

pub mod env;
