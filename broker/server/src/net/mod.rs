//! Connections: framing, buffers, clients' requests and links between nodes.

pub mod budget;
pub mod buffers;
mod connection;
pub mod frames;
pub mod holdings;
pub mod limits;
pub mod listener;
pub mod loans;
pub mod login;
mod node_login;
pub mod output;
pub mod peer;
