//! Who a connection is, and what it may do.

mod session;

pub use session::Session;
