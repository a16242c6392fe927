#![no_main]

use klamm_fuzz::{plant, snapshots};

libfuzzer_sys::fuzz_target!(init: plant(snapshots::seeds), |input: &[u8]| snapshots::check(input));
