//! The production server on a simulated network, disk and clock. One seed replays one run exactly.
//!
//! `world` is the machines, `cluster` starts and harms nodes on them, and `client` writes the history that
//! `klamm-checker` judges. `seeds` draws its faults at random, and `scenarios` replays known ways to lose data.
#![cfg(test)]

mod client;
mod cluster;
mod rng;
mod scenarios;
mod seeds;
mod world;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
