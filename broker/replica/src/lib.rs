//! The rules of leaders and followers: who is in sync, what is committed, and where two logs part.
//!
//! This crate only decides. Time is an argument, and the server does the sending and the writing.

mod isr;
mod leader;
mod matching;
mod progress;

pub use leader::{Assignment, Leader, Proposal};
pub use matching::{LogBounds, Match, Position, match_logs, truncation_point};
