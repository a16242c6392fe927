//! Connections: framing, buffers, clients' requests and links between nodes.

pub mod buffers;
mod connection;
pub mod frames;
pub mod listener;
pub mod output;
pub mod peer;
