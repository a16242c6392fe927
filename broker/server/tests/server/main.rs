//! Tests against a running `klamm-broker`.

mod admin_client;
mod groups;
mod node;
mod offsets;
mod raw;
