#![no_main]

use klamm_fuzz::{plant, segments};

libfuzzer_sys::fuzz_target!(init: plant(segments::seeds), |input: &[u8]| segments::check(input));
