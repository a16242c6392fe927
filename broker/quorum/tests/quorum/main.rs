//! Whole quorums on simulated disks and links. One seed replays one run.

mod elections;
mod faults;
mod founding;
mod node;
mod recovery;
mod storage;
mod voters;
mod world;
