//! The Klamm broker. [`node::run`] is a node's whole life; [`cli`] and [`process`] put it on the real machine.

mod access;
mod admin;
mod api;
pub mod cli;
pub mod computations;
pub mod config;
pub mod control;
mod coordinators;
pub mod env;
pub mod fetch_sessions;
mod groups;
mod http;
mod metrics;
pub mod net;
pub mod node;
pub mod partitions;
pub mod process;
mod producer_ids;
mod queue;
pub mod replication;
pub mod tls;
mod transactions;
