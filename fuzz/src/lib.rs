//! One module for each fuzzer. `check` panics if an input is handled wrongly, and `seeds` gives inputs that are valid.

pub mod batches;
mod metadata;
pub mod nodes;
pub mod requests;
pub mod sasl;
pub mod segments;
pub mod snapshots;

use std::path::PathBuf;

use klamm_types::Timestamp;

const NOW: Timestamp = Timestamp(1_000_000_000);

/// Writes the seeds into the directory that `KLAMM_FUZZ_SEEDS` names. Made anew for each run, they follow the formats.
pub fn plant(seeds: fn() -> Vec<Vec<u8>>) {
    let Some(corpus) = std::env::var_os("KLAMM_FUZZ_SEEDS").map(PathBuf::from) else { return };
    for (number, seed) in seeds().into_iter().enumerate() {
        std::fs::write(corpus.join(format!("seed-{number}")), seed).expect("the corpus can be written");
    }
}

/// An input whose first byte chooses what the rest is.
fn tagged(tag: u8, rest: impl AsRef<[u8]>) -> Vec<u8> {
    [&[tag], rest.as_ref()].concat()
}
