#![no_main]

use klamm_fuzz::{nodes, plant};

libfuzzer_sys::fuzz_target!(init: plant(nodes::seeds), |input: &[u8]| nodes::check(input));
