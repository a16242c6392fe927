//! What a node counts as it works, and what it asks of others to know its groups' lag. `http` makes a page of it.

mod latency;
mod traffic;
pub mod watermarks;

pub use latency::{BOUNDS_MICROS, Latencies};
pub use traffic::{TopicTraffic, Traffic};
