#![no_main]

use klamm_fuzz::{plant, sasl};

libfuzzer_sys::fuzz_target!(init: plant(sasl::seeds), |input: &[u8]| sasl::check(input));
