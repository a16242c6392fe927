#![no_main]

use klamm_fuzz::{batches, plant};

libfuzzer_sys::fuzz_target!(init: plant(batches::seeds), |input: &[u8]| batches::check(input));
